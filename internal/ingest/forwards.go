package ingest

import (
	"context"

	"belay/internal/store"
)

// forwards pulls a history that is listed oldest first, where only a deletion shifts an offset.
type forwards struct{ *pull }

func (f forwards) catchUp(ctx context.Context) error {
	for from := f.firstToCheck(); ; from = len(f.rows) - tailRows {
		known := f.rows[from:]
		items, more, err := f.page(ctx, from, len(known)+pageAfter(len(f.rows)))
		if err != nil {
			return err
		}
		// A denial also ends up here: past offset 0 it reads as an empty page.
		if !f.startsWith(items, known) {
			return errNoAnchor
		}
		rows, err := f.save(ctx, items, known)
		if err != nil {
			return err
		}
		f.rows = append(f.rows[:from], rows...)
		if !more {
			return nil
		}
	}
}

// pageAfter returns how many more rows to ask for after so many.
func pageAfter(rows int) int { return min(max(smallestPage, 4*rows), largestPage) }

func (f forwards) page(ctx context.Context, offset, count int) (items []*store.Pulled, more bool, err error) {
	page, err := f.history(ctx, offset, count)
	if err == nil && f.burp.NewestFirst() { // the extension has changed
		err = errShifted
	}
	return pulledOf(page.Rows), page.More, err
}

func (f forwards) reader() reader {
	return func(ctx context.Context, rows []store.BurpRow) ([]*store.Pulled, bool, error) {
		last := rows[max(0, len(rows)-tailRows):]
		items, more, err := f.page(ctx, len(rows)-len(last), len(last)+pageAfter(len(rows)))
		if err != nil {
			return nil, false, err
		}
		if !f.startsWith(items, last) {
			return nil, false, errShifted
		}
		return items[len(last):], more, nil
	}
}

func (f forwards) reread(ctx context.Context, from, to int) ([]*store.Pulled, error) {
	items, _, err := f.page(ctx, from, to-from)
	if err != nil || !f.startsWith(items, f.rows[from:to]) {
		return nil, err
	}
	return items, nil
}
