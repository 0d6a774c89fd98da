package sitemap

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"belay/internal/store"
	"belay/internal/store/bodyblob"
)

// records are what the store knows of the work on the application.
type records struct {
	makers      store.Makers
	tested      map[int64][]string
	occurrences []store.Occurrence
	marks       []store.DoneMark
}

func readRecords(ctx context.Context, st *store.Store) (r records, err error) {
	var errs [3]error
	r.tested, errs[0] = st.Tested.All(ctx)
	r.occurrences, errs[1] = st.SiteMap.Occurrences(ctx)
	r.marks, errs[2] = st.SiteMap.DoneMarks(ctx)
	r.makers, err = st.Users.Makers(ctx)
	if errors.Is(err, bodyblob.ErrDamaged) { // the map is of use without its users
		r.makers, err = store.NoMakers{}, nil
	}
	return r, cmp.Or(err, cmp.Or(errs[:]...))
}

// exampleRanks is the number of values that exampleRank has.
const exampleRanks = 24

// exampleRank is 0 for the best example: a whole and ordinary request of a user's that had inputs and succeeded.
func exampleRank(v visit, byUser bool) (rank int) {
	for _, flaw := range []struct {
		has    bool
		weight int
	}{
		{v.Traits&isUnusual != 0, 12}, {v.Status == 0 || v.Status >= 400, 4}, {v.Status/100 != 2, 4},
		{v.Traits&hasInputs == 0, 2}, {!byUser, 1},
	} {
		if flaw.has {
			rank += flaw.weight
		}
	}
	return rank
}

// listVisits fills in the exchanges, the statuses and the users.
func (d *draft) listVisits(makers store.Makers) {
	var byRank [exampleRanks][]int64
	users := map[string]bool{}
	for _, v := range d.captured {
		user := makers.NameOfMaker(v.ID)
		rank := exampleRank(v, user != "")
		byRank[rank] = append(byRank[rank], v.ID)
		if user != "" && v.Status != 0 && v.Status < http.StatusBadRequest {
			users[user] = true
		}
	}
	for _, ids := range byRank {
		d.Exchanges = append(d.Exchanges, newestFirst(ids)...)
	}
	for _, v := range d.sent {
		d.Sent = append(d.Sent, v.ID)
		if user := makers.NameOfMaker(v.ID); user != "" && v.Status/100 == 2 { // a redirect may be to the login
			users[user] = true
		}
	}
	d.Sent, d.Users = newestFirst(d.Sent), slices.Sorted(maps.Keys(users))
	for _, v := range d.seenVisits() {
		d.Statuses = withSorted(d.Statuses, int(v.Status))
	}
	if d.captured == nil && d.sent != nil {
		d.Source = Belay
	}
}

func (d *draft) seenVisits() []visit {
	if d.captured != nil {
		return d.captured
	}
	return d.sent
}

func newestFirst(ids []int64) []int64 {
	slices.Sort(ids)
	slices.Reverse(ids)
	return ids
}

// withSorted adds a value to a sorted list, unless the list has it.
func withSorted[T cmp.Ordered](list []T, value T) []T {
	at, found := slices.BinarySearch(list, value)
	if found {
		return list
	}
	return slices.Insert(list, at, value)
}

// addCoverage gives each entry the tests, the findings and the marks of its exchanges.
func (a *assembler) addCoverage() {
	var elsewhere draft // takes what belongs to no entry
	draftOf := func(exchange int64) *draft {
		if at, found := findVisit(a.visits, exchange); found {
			return cmp.Or(a.ofRoute[a.visits[at].Route], &elsewhere)
		}
		return &elsewhere
	}
	for exchange, names := range a.records.tested {
		d := draftOf(exchange)
		for _, name := range names {
			d.Tested = withSorted(d.Tested, name)
		}
	}
	for _, o := range a.records.occurrences {
		d := draftOf(o.Exchange)
		d.Findings = withSorted(d.Findings, o.Finding)
	}
	onMentions := map[string][]store.DoneMark{}
	for _, mark := range a.records.marks {
		if mark.Mention == "" {
			d := draftOf(mark.Exchange)
			d.marks = append(d.marks, mark)
		} else {
			onMentions[mark.Mention] = append(onMentions[mark.Mention], mark)
		}
	}
	for _, d := range a.drafts {
		for i := 0; i < len(d.mentions) && len(onMentions) > 0; i++ {
			d.marks = append(d.marks, onMentions[d.mentions[i].Mention.digest()]...)
		}
		d.Done = len(d.marks) > 0
	}
}

// digest is the same for a mention in any response, and holds none of its text.
func (m Mention) digest() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", m.Target.Authority(), m.Method, m.Shape, m.Operation))
	return hex.EncodeToString(sum[:12])
}

// MarkDone sets or clears the tester's mark on entries. A mark lasts while a template changes, and goes when all the exchanges
// that it was put on are forgotten.
func MarkDone(ctx context.Context, st *store.Store, done bool, entries ...Entry) error {
	var remove, add []store.DoneMark
	for _, e := range entries {
		if done {
			add = append(add, e.newMarks()...)
		} else {
			remove = slices.Concat(remove, e.marks, e.newMarks()) // the entry may be older than its mark
		}
	}
	return st.SiteMap.ChangeDoneMarks(ctx, remove, add)
}

// newMarks returns the marks that would make the entry Done.
func (e Entry) newMarks() (marks []store.DoneMark) {
	const mostExchanges = 200
	for _, id := range e.seen()[:min(e.Seen(), mostExchanges)] {
		marks = append(marks, store.DoneMark{Exchange: id})
	}
	if len(e.Exchanges) == 0 && e.Mention.Exchange != 0 {
		marks = append(marks, store.DoneMark{Exchange: e.Mention.Exchange, Mention: e.Mention.digest()})
	}
	return marks
}
