package ingest

import (
	"context"
	"slices"

	"belay/internal/store"
)

// A stretch is a run of rows, newest first, pieced together from pages that overlap.
type stretch struct {
	pull  *pull
	start int // the offset of its first row, which rises as requests arrive
	items []*store.Pulled
	ended bool // it reaches the oldest row
	roomy bool // the last page held several rows, so the next can spare one to overlap
}

// reach reads on until the stretch has n rows, or ends.
func (s *stretch) reach(ctx context.Context, n int) error {
	for len(s.items) < n && !s.ended {
		next := len(s.items)
		if s.roomy {
			next--
		}
		page, err := s.pull.history(ctx, s.start+next, smallestPage)
		if err != nil {
			return err
		}
		items := pulledOf(page.Rows)
		at := next
		for at >= 0 && !s.agrees(at, items) {
			at--
		}
		if at < 0 || !s.pull.burp.NewestFirst() || len(items) == 0 && s.roomy {
			return errShifted
		}
		s.start += next - at
		s.items = append(s.items, items[min(len(items), len(s.items)-at):]...)
		s.ended, s.roomy = !page.More, len(items) > 1
	}
	return nil
}

// agrees reports whether a page starts at a place in the stretch.
func (s *stretch) agrees(at int, page []*store.Pulled) bool {
	n := min(len(page), len(s.items)-at)
	return slices.EqualFunc(s.items[at:at+n], page[:n], func(was, is *store.Pulled) bool { return s.pull.same(was.Row, is) })
}

// fits reports whether the newest of the rows is at a place, with enough of the others below it and nothing else.
func (s *stretch) fits(rows []store.BurpRow, at int) bool {
	below := len(s.items) - at
	if at < 0 || below < min(len(rows), tailRows) || below > len(rows) || s.ended && below < len(rows) || !s.ended && below == 0 {
		return false
	}
	for i, item := range s.items[at:] {
		if !s.pull.same(rows[len(rows)-1-i], item) {
			return false
		}
	}
	return true
}

// anchors returns the first place where the rows fit, or -1.
func (s *stretch) anchors(rows []store.BurpRow) (first int, unique bool) {
	first = -1
	for at := range len(s.items) + 1 {
		if s.fits(rows, at) {
			if first >= 0 {
				return first, false
			}
			first = at
		}
	}
	return first, first >= 0
}

// still reports whether no request has arrived since the stretch was read.
func (s *stretch) still(ctx context.Context) bool {
	page, err := s.pull.history(ctx, 0, tailRows)
	return err == nil && s.start == 0 && s.agrees(0, pulledOf(page.Rows))
}
