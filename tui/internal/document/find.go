package document

import (
	"context"

	"belay/internal/needle"
	"belay/internal/screen"
)

// Found is the outcome of a search: how many matches there are, and one of them.
// The rest are not kept, since there may be millions.
type Found struct {
	Number, Count int // the first has number 1

	needle needle.Needle
	start  Place
	end    int
}

// Find looks for text in the messages, in any letter case. It picks the match that lies
// skip matches on from the first at or after a place, and goes round at either end. It gives up when ctx ends.
func (d *Document) Find(ctx context.Context, text string, from Place, skip int) Found {
	found, earlier := Found{needle: needle.New(text)}, 0
	d.eachMatch(ctx, found.needle, func(start Place, _ int) bool {
		found.Count++
		if start.Before(from) {
			earlier++
		}
		return true
	})
	if found.Count > 0 {
		wanted := ((earlier+skip)%found.Count+found.Count)%found.Count + 1
		d.eachMatch(ctx, found.needle, func(start Place, end int) bool {
			found.Number++
			found.start, found.end = start, end
			return found.Number < wanted
		})
	}
	return found
}

func (d *Document) eachMatch(ctx context.Context, n needle.Needle, more func(start Place, end int) bool) {
	for i, p := range d.parts {
		if p.kind < head {
			continue
		}
		for start, end := range n.All(p.data) {
			if ctx.Err() != nil || !more(Place{i, start}, end) {
				return
			}
		}
	}
}

// Start returns the place of the current match.
func (f Found) Start() Place { return f.start }

// highlight marks the matches in a row, and reports whether the current one starts there.
func (f Found) highlight(p part, row Place, styles rowStyles) bool {
	if f.Count == 0 {
		return false
	}
	from := max(0, styles.start-f.needle.Longest())
	for start, end := range f.needle.All(p.data[from:min(len(p.data), styles.end()+f.needle.Longest())]) {
		styles.set(from+start, from+end, screen.Reverse)
	}
	if row.part != f.start.part {
		return false
	}
	styles.set(f.start.at, f.end, screen.Reverse|screen.Bold|screen.Yellow)
	return styles.start <= f.start.at && f.start.at < styles.end()
}
