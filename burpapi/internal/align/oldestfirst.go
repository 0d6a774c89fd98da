package align

import (
	"context"

	"belay/internal/match"
)

// An oldestFirstWalker reads a history that is listed oldest first, where only a deletion shifts an offset.
type oldestFirstWalker struct{ *pull }

func (w oldestFirstWalker) catchUp(ctx context.Context) error {
	for from := w.firstToCheck(); ; from = len(w.known) - overlapRows {
		known := w.known[from:]
		rows, more, err := w.read(ctx, from, len(known)+pageAfter(len(w.known)))
		if err != nil {
			return err
		}
		// A denial also ends up here, since past offset 0 it reads as an empty page.
		if !w.startsWith(rows, known) {
			return errMoved
		}
		entries, err := w.save(ctx, rows, known, 0)
		if err != nil {
			return err
		}
		w.known = append(w.known[:from], entries...)
		if !more {
			return nil
		}
	}
}

// pageAfter returns how many more rows to ask for after so many.
func pageAfter(rows int) int { return min(max(smallestPage, 4*rows), largestPage) }

func (w oldestFirstWalker) read(ctx context.Context, offset, count int) (rows []*shownRow, more bool, err error) {
	rows, more, err = w.page(ctx, offset, count)
	if err == nil && w.newestFirst() { // the extension has changed
		err = errShifted
	}
	return rows, more, err
}

func (w oldestFirstWalker) fromOldest() nextRows {
	return func(ctx context.Context, before []match.Entry) ([]*shownRow, bool, error) {
		overlap := before[max(0, len(before)-overlapRows):]
		rows, more, err := w.read(ctx, len(before)-len(overlap), len(overlap)+pageAfter(len(before)))
		if err != nil {
			return nil, false, err
		}
		if !w.startsWith(rows, overlap) {
			return nil, false, errShifted
		}
		return rows[len(overlap):], more, nil
	}
}

func (w oldestFirstWalker) reread(ctx context.Context, from, to int) ([]*shownRow, error) {
	rows, _, err := w.read(ctx, from, to-from)
	if err != nil || !w.startsWith(rows, w.known[from:to]) {
		return nil, err
	}
	return rows, nil
}
