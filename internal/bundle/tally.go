package bundle

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// These keep the account to a page, however long the chat.
const (
	maxRows   = 15
	maxRanges = 8
)

// A tally counts equal rows, in the order in which they first appear.
type tally struct {
	order []*row
	rows  map[string]*row
}

type row struct {
	cells        string // the cells that identify the row, joined
	count, bytes int
	exchanges    map[int64]bool
}

func (t *tally) add(bytes int, exchanges []int64, cells ...string) {
	key := strings.Join(cells, " | ")
	if t.rows == nil {
		t.rows = map[string]*row{}
	}
	r := t.rows[key]
	if r == nil {
		r = &row{cells: key, exchanges: map[int64]bool{}}
		t.rows[key] = r
		t.order = append(t.order, r)
	}
	r.count++
	r.bytes += bytes
	for _, id := range exchanges {
		r.exchanges[id] = true
	}
}

// table returns the rows in Markdown. The heading must end in a column for the count and, with sizes, two more for the
// bytes and the exchanges.
func (t *tally) table(sizes bool, heading ...string) string {
	if len(t.order) == 0 {
		return "Nothing."
	}
	lines := []string{"| " + strings.Join(heading, " | ") + " |", strings.Repeat("|---", len(heading)) + "|"}
	for _, r := range t.order[:min(len(t.order), maxRows)] {
		line := fmt.Sprintf("| %s | %d |", r.cells, r.count)
		if sizes {
			line += fmt.Sprintf(" %d | %s |", r.bytes, idRanges(r.exchanges))
		}
		lines = append(lines, line)
	}
	if more := len(t.order) - maxRows; more > 0 {
		lines = append(lines, fmt.Sprintf("\n**Rows left out here: %d.** records.jsonl has them all.", more))
	}
	return strings.Join(lines, "\n")
}

func idRanges(set map[int64]bool) string {
	var parts []string
	for ids := slices.Sorted(maps.Keys(set)); len(ids) > 0; {
		if len(parts) == maxRanges {
			return strings.Join(parts, ", ") + fmt.Sprintf(" and %d more", len(ids))
		}
		n := 1
		part := fmt.Sprint(ids[0])
		for n < len(ids) && ids[n] == ids[n-1]+1 {
			n++
		}
		if n > 1 {
			part += fmt.Sprint("–", ids[n-1])
		}
		parts = append(parts, part)
		ids = ids[n:]
	}
	return strings.Join(parts, ", ")
}
