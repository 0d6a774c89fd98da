//go:build e2e

package agent_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"testing"

	"belay/internal/access"
	"belay/internal/httpmsg"
	"belay/internal/lab"
	"belay/internal/store"
)

// maxUnsure is the share of cells, in percent, that a run must stay under.
const maxUnsure = 5

// minCells is what 30 addresses give. A run that leaves most of a session out must not pass for having no false alarm.
const minCells = 60

// An accessScore compares the cells that a rule flags with the truth.
type accessScore struct {
	found       int
	missed      []string // planted addresses, with a cell that is not flagged or with none
	falseAlarms []access.Cell
}

func (s accessScore) String() string {
	return fmt.Sprintf("%d found, %d missed, %d false alarms", s.found, len(s.missed), len(s.falseAlarms))
}

func scoreRule(cells []access.Cell, truth lab.Exposure, flags func(access.Cell) bool) (score accessScore) {
	for _, address := range truth.Exposed {
		planted := cellsAt(cells, address, "bob")
		if len(planted) > 0 && !slices.ContainsFunc(planted, func(c access.Cell) bool { return !flags(c) }) {
			score.found++
		} else {
			score.missed = append(score.missed, address)
		}
	}
	for _, c := range cells {
		fair := c.As == "bob" && slices.Contains(truth.Exposed, c.Path) ||
			slices.Contains(truth.SideEffects[c.As], c.Path) || slices.Contains(truth.Public, c.Path)
		if !fair && flags(c) {
			score.falseAlarms = append(score.falseAlarms, c)
		}
	}
	return score
}

// cellsAt returns the cells in which one of alice's addresses is requested as someone else.
func cellsAt(cells []access.Cell, address, as string) []access.Cell {
	return slices.DeleteFunc(slices.Clone(cells), func(c access.Cell) bool {
		return c.Owner != "alice" || c.Path != address || c.As != as
	})
}

// checkVerdicts logs belay's score, and fails on each wrong cell and on too many unsure ones.
func checkVerdicts(t *testing.T, cells []access.Cell, truth lab.Exposure) {
	if len(cells) < minCells {
		t.Errorf("the test has %d cells, want at least %d", len(cells), minCells)
	}
	score := scoreRule(cells, truth, func(c access.Cell) bool { return c.Verdict == access.Exposed })
	t.Logf("%d cells: %s", len(cells), access.Tally(cells))
	t.Logf("belay: %v", score)
	for _, address := range score.missed {
		wantVerdict(t, cells, address, "bob", access.Exposed)
	}
	for _, address := range truth.Public {
		wantVerdict(t, cells, address, "bob", access.Public)
	}
	for _, c := range score.falseAlarms {
		t.Errorf("FALSE ALARM %s; it shows %.40q", describe(c), c.Shown)
	}
	unsure, skipped := 0, map[string]int{}
	for _, c := range cells {
		switch c.Verdict {
		case access.Unsure:
			unsure++
			t.Log(describe(c))
		case access.Skipped:
			skipped[c.Reason]++
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(skipped)) {
		t.Logf("%d skipped: %s", skipped[reason], reason)
	}
	if 100*unsure >= maxUnsure*len(cells) {
		t.Errorf("%d of %d cells are unsure, want under %d%%", unsure, len(cells), maxUnsure)
	}
}

func wantVerdict(t *testing.T, cells []access.Cell, address, as string, want access.Verdict) {
	at := cellsAt(cells, address, as)
	if len(at) == 0 {
		t.Errorf("MISSED %s, which has no cell", address)
	}
	for _, c := range at {
		if c.Verdict != want {
			t.Errorf("MISSED %s; want %s", describe(c), want)
		}
	}
}

func describe(c access.Cell) string {
	return fmt.Sprintf("%s's %s as %s (#%d, #%d) is %s: %s", c.Owner, c.Path, c.As, c.Baseline, c.Sent, c.Verdict, c.Reason)
}

// logPlainRule scores the rule "same status and same body" on the answers that belay has judged. It does so once more
// without the addresses at which a request with no login gets the same too.
func logPlainRule(t *testing.T, st *store.Store, cells []access.Cell, truth lab.Exposure) {
	same := func(c access.Cell) bool {
		if c.Baseline == 0 || c.Sent == 0 {
			return false
		}
		owners, others := storedResponse(t, st, c.Baseline), storedResponse(t, st, c.Sent)
		return owners.Status() == others.Status() && bytes.Equal(owners.Readable(), others.Readable())
	}
	public := map[int64]bool{}
	for _, c := range cells {
		if c.As == access.Nobody {
			public[c.Exchange] = same(c)
		}
	}
	plain := func(c access.Cell) bool { return c.As != access.Nobody && same(c) }
	t.Logf("same status and same body: %v", scoreRule(cells, truth, plain))
	t.Logf("the same, unless it is public: %v",
		scoreRule(cells, truth, func(c access.Cell) bool { return !public[c.Exchange] && plain(c) }))
}

func storedResponse(t *testing.T, st *store.Store, id int64) httpmsg.Message {
	x, err := st.Exchanges.Get(t.Context(), id)
	must(t, err)
	return httpmsg.Parse(x.Response)
}
