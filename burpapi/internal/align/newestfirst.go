package align

import (
	"context"
	"errors"
	"slices"

	"belay/internal/match"
)

const (
	// chunkRows are held in memory at a time, so that they can be stored oldest first.
	chunkRows = 380
	// slackRows may have been deleted unnoticed before the whole history is read again.
	slackRows = 200
)

// A newestFirstWalker reads a history that is listed newest first, where each new request
// shifts every offset. Reading towards the old end can then repeat rows, but cannot miss any.
type newestFirstWalker struct {
	*pull
	newer int // rows in Burp that are newer than those stored, as far as is known
}

func (w *newestFirstWalker) catchUp(ctx context.Context) error {
	top := &window{pull: w.pull}
	if err := top.extendTo(ctx, 2*overlapRows); err != nil || len(top.rows) == 0 {
		w.result.Undecided = true
		return err
	}
	at, unique := top.find(w.known)
	w.newer = at
	if !unique || w.thorough {
		// Identical rows fit in several places, and rows further down may have come or gone. The total tells which.
		total, err := w.total(ctx, len(w.known)+max(0, at))
		if err != nil {
			return err
		}
		if !unique {
			w.newer = total - len(w.known)
		}
		if w.newer < 0 || unique && total != len(w.known)+at && top.stillOnTop(ctx) {
			return errMoved
		}
	}
	if top.fits(w.known, w.newer) {
		return w.saveAbove(ctx, top, w.newer)
	}
	for more := true; more; more = w.newer > 0 {
		chunk, at, err := w.nextChunk(ctx, w.known)
		if err == nil {
			err = w.saveAbove(ctx, chunk, at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// saveAbove stores the rows of a window above the index at which the known rows start.
// It also stores the responses to known rows that were in flight.
func (w *newestFirstWalker) saveAbove(ctx context.Context, chunk *window, at int) error {
	if at > 0 || w.thorough {
		if err := chunk.extendTo(ctx, at+len(w.known)-w.firstToCheck()); err != nil {
			return err
		}
	}
	if !chunk.fits(w.known, at) {
		return errMoved
	}
	from := len(w.known) - (len(chunk.rows) - at)
	rows := slices.Clone(chunk.rows)
	slices.Reverse(rows)
	entries, err := w.save(ctx, rows, w.known[from:], 0)
	if err == nil {
		w.known = append(w.known[:from], entries...)
		w.thorough = false // once is enough, however many chunks follow
	}
	return err
}

// nextChunk reads the next rows that are newer than the given ones, down to those. It returns the index at which those start.
func (w *newestFirstWalker) nextChunk(ctx context.Context, older []match.Entry) (*window, int, error) {
	chunk := &window{pull: w.pull, offset: max(0, w.newer-chunkRows)}
	expected := w.newer - chunk.offset
	for at := expected; len(older) == 0 || at < expected+slackRows; at++ {
		if err := chunk.extendTo(ctx, at+overlapRows); err != nil {
			return nil, 0, err
		}
		if at > len(chunk.rows) {
			break
		}
		if chunk.fits(older, at) {
			w.newer = chunk.offset
			return chunk, at, nil
		}
	}
	if len(older) == 0 {
		return nil, 0, errShifted
	}
	return nil, 0, errMoved
}

func (w *newestFirstWalker) fromOldest() nextRows {
	counted := false
	return func(ctx context.Context, before []match.Entry) ([]*shownRow, bool, error) {
		if !counted {
			total, err := w.total(ctx, len(w.known))
			if err != nil {
				return nil, false, err
			}
			w.newer = max(0, total-len(before))
			counted = true
		}
		chunk, at, err := w.nextChunk(ctx, before)
		if errors.Is(err, errMoved) {
			err = errShifted
		}
		if err != nil {
			return nil, false, err
		}
		slices.Reverse(chunk.rows[:at])
		return chunk.rows[:at], w.newer > 0, nil
	}
}

// reread allows for a few requests that have arrived since catchUp.
func (w *newestFirstWalker) reread(ctx context.Context, from, to int) ([]*shownRow, error) {
	known := w.known[from:to]
	chunk := &window{pull: w.pull, offset: len(w.known) - to}
	if err := chunk.extendTo(ctx, len(known)+overlapRows); err != nil {
		return nil, err
	}
	slices.Reverse(chunk.rows)
	for at := len(chunk.rows) - len(known); at >= 0; at-- {
		if w.startsWith(chunk.rows[at:], known) {
			return chunk.rows[at : at+len(known)], nil
		}
	}
	return nil, nil
}

// total counts Burp's rows by searching for the last offset. That takes one call if the guess is right.
func (w *newestFirstWalker) total(ctx context.Context, guess int) (int, error) {
	atLeast, atMost := 0, -1
	for offset, step := max(0, guess-1), 2; atLeast != atMost; step *= 2 {
		rows, more, err := w.page(ctx, offset, 2)
		switch {
		case err != nil:
			return 0, err
		case len(rows) == 0:
			atMost = offset
		case !more:
			return offset + len(rows), nil
		default:
			atLeast = offset + len(rows)
		}
		offset = atLeast + step
		if atMost >= 0 {
			atLeast = min(atLeast, atMost) // the history may have grown meanwhile
			offset = (atLeast + atMost - 1) / 2
		}
	}
	return atLeast, nil
}

// A window is a run of rows, newest first, pieced together from pages that overlap.
type window struct {
	pull       *pull
	offset     int // of its first row; it rises as requests arrive
	rows       []*shownRow
	ended      bool // it reaches the oldest row
	canOverlap bool // the last page held several rows, so the next page can spare one to overlap
}

// extendTo reads on until the window has n rows, or ends.
func (w *window) extendTo(ctx context.Context, n int) error {
	for len(w.rows) < n && !w.ended {
		next := len(w.rows)
		if w.canOverlap {
			next--
		}
		rows, more, err := w.pull.page(ctx, w.offset+next, smallestPage)
		if err != nil {
			return err
		}
		at := next
		for at >= 0 && !w.agrees(at, rows) {
			at--
		}
		if at < 0 || !w.pull.newestFirst() || len(rows) == 0 && w.canOverlap {
			return errShifted
		}
		w.offset += next - at
		w.rows = append(w.rows, rows[min(len(rows), len(w.rows)-at):]...)
		w.ended = !more
		w.canOverlap = len(rows) > 1
	}
	return nil
}

// agrees reports whether a page starts at an index of the window.
func (w *window) agrees(at int, page []*shownRow) bool {
	n := min(len(page), len(w.rows)-at)
	return slices.EqualFunc(w.rows[at:at+n], page[:n], func(was, is *shownRow) bool {
		return w.pull.same(match.Entry{Fingerprint: was.Fingerprint}, is)
	})
}

// fits reports whether the newest known row is at an index, with enough of the others below it and nothing else.
func (w *window) fits(known []match.Entry, at int) bool {
	below := len(w.rows) - at
	tooFew := below < min(len(known), overlapRows) || w.ended && below < len(known) || !w.ended && below == 0
	if at < 0 || tooFew || below > len(known) {
		return false
	}
	for i, row := range w.rows[at:] {
		if !w.pull.same(known[len(known)-1-i], row) {
			return false
		}
	}
	return true
}

// find returns the first index at which the known rows fit, or -1.
func (w *window) find(known []match.Entry) (first int, unique bool) {
	first = -1
	for at := range len(w.rows) + 1 {
		if w.fits(known, at) {
			if first >= 0 {
				return first, false
			}
			first = at
		}
	}
	return first, first >= 0
}

// stillOnTop reports whether no request has arrived since the window was read.
func (w *window) stillOnTop(ctx context.Context) bool {
	rows, _, err := w.pull.page(ctx, 0, overlapRows)
	return err == nil && w.offset == 0 && w.agrees(0, rows)
}
