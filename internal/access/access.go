// Package access defines the result of an access test: a grid of addresses by users, with a verdict in each cell.
// A Cell is unredacted, so code that shows one to a model must go through the redactor.
package access

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// Nobody stands in the place of a user's name for a request with no login.
const Nobody = "none"

// A Verdict says what another user gets of the owner's content. The values are stored and printed.
type Verdict string

// The verdicts.
const (
	Exposed Verdict = "exposed" // gets it, and nothing shows that they should
	Unsure  Verdict = "unsure"  // the answers allow no verdict
	Shared  Verdict = "shared"  // gets it, and is meant to
	Public  Verdict = "public"  // gets it, and so does a request with no login
	Own     Verdict = "own"     // gets their own page at that address
	Denied  Verdict = "denied"  // does not get it
	Skipped Verdict = "skipped" // was not tested
)

// Verdicts returns the verdicts, starting with those that most need a look.
func Verdicts() []Verdict { return []Verdict{Exposed, Unsure, Shared, Public, Own, Denied, Skipped} }

// A Cell is one address of one owner, requested as someone else.
type Cell struct {
	// These are ids of exchanges. Baseline and Sent are 0 until their requests have been sent.
	Exchange int64 // the owner's captured request
	Baseline int64 // that request, sent again as the owner
	Sent     int64 // that request, sent as the other user

	Method string
	Target httpmsg.Target
	Path   string // with the query

	Owner string
	As    string // a user's name, or Nobody

	Verdict Verdict
	Reason  string   // one sentence, which names users and exchanges but quotes no content
	Shown   []string // some of the owner's content that the other answer holds, with HTML's and JSON's escapes undone
	Finding int64    // the id of the finding that the cell is evidence for, or 0

	// Pending says that the cell has yet to be sent, or to be sent again with a live session. It reads as Skipped until then.
	Pending bool
	// Expected says that the tester has accepted this access. An Exposed or Unsure cell then reads as Shared.
	Expected bool
}

// URL returns the cell's address.
func (c Cell) URL() string { return c.Target.URL(c.Path) }

// A Row is the cells of one address and owner.
type Row []Cell

// Gravest returns the verdict of the row that most needs a look.
func (r Row) Gravest() Verdict { return Verdicts()[r.rank()] }

func (r Row) rank() int {
	order := Verdicts()
	rank := len(order) - 1
	for _, c := range r {
		rank = min(rank, slices.Index(order, c.Verdict))
	}
	return rank
}

// Rows groups cells by their exchange. The gravest rows come first, and rows of one verdict are in the order of their addresses.
func Rows(cells []Cell) (rows []Row) {
	at := map[int64]int{}
	for _, c := range cells {
		i, started := at[c.Exchange]
		if !started {
			i = len(rows)
			at[c.Exchange] = i
			rows = append(rows, nil)
		}
		rows[i] = append(rows[i], c)
	}
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Or(a.rank()-b.rank(), strings.Compare(a[0].URL(), b[0].URL()))
	})
	return rows
}

// Tally counts cells by verdict, as in "2 exposed, 40 denied".
func Tally(cells []Cell) string {
	counts := map[Verdict]int{}
	for _, c := range cells {
		counts[c.Verdict]++
	}
	var parts []string
	for _, v := range Verdicts() {
		if counts[v] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[v], v))
		}
	}
	return strings.Join(parts, ", ")
}
