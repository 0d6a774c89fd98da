package ingest

import (
	"context"
	"errors"
	"slices"

	"belay/internal/store"
)

const (
	// chunkRows are held in memory at a time, so that they are stored oldest first.
	chunkRows = 380
	// slackRows may have been deleted unnoticed before the whole history is read again.
	slackRows = 200
)

// backwards pulls a history that is listed newest first, where each new request
// shifts every offset. Reading towards the old end can then repeat rows, but not miss any.
type backwards struct {
	*pull
	newer int // rows in Burp that are newer than those stored, as far as is known
}

func (b *backwards) catchUp(ctx context.Context) error {
	top := &stretch{pull: b.pull}
	if err := top.reach(ctx, 2*tailRows); err != nil || len(top.items) == 0 {
		b.undecided = true
		return err
	}
	at, unique := top.anchors(b.rows)
	b.newer = at
	if !unique || b.thorough {
		// Identical rows fit in several places, and rows further down may have come or gone. The total tells.
		total, err := b.total(ctx, len(b.rows)+max(0, at))
		if err != nil {
			return err
		}
		if !unique {
			b.newer = total - len(b.rows)
		}
		if b.newer < 0 || unique && total != len(b.rows)+at && top.still(ctx) {
			return errNoAnchor
		}
	}
	if top.fits(b.rows, b.newer) {
		return b.take(ctx, top, b.newer)
	}
	for more := true; more; more = b.newer > 0 {
		s, at, err := b.locate(ctx, b.rows)
		if err == nil {
			err = b.take(ctx, s, at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// take stores the items above the anchor, and the answers to known rows that were in flight.
func (b *backwards) take(ctx context.Context, s *stretch, at int) error {
	if at > 0 || b.thorough {
		if err := s.reach(ctx, at+len(b.rows)-b.firstToCheck()); err != nil {
			return err
		}
	}
	if !s.fits(b.rows, at) {
		return errNoAnchor
	}
	from := len(b.rows) - (len(s.items) - at)
	known, items := b.rows[from:], slices.Clone(s.items)
	slices.Reverse(items)
	rows, err := b.save(ctx, items, known)
	if err == nil {
		b.rows = append(b.rows[:from], rows...)
		b.thorough = false // once is enough, however many chunks follow
	}
	return err
}

// locate reads the next chunk of rows that are newer than the given ones, down to those.
func (b *backwards) locate(ctx context.Context, rows []store.BurpRow) (*stretch, int, error) {
	s := &stretch{pull: b.pull, start: max(0, b.newer-chunkRows)}
	expected := b.newer - s.start
	for at := expected; len(rows) == 0 || at < expected+slackRows; at++ {
		if err := s.reach(ctx, at+tailRows); err != nil {
			return nil, 0, err
		}
		if at > len(s.items) {
			break
		}
		if s.fits(rows, at) {
			b.newer = s.start
			return s, at, nil
		}
	}
	if len(rows) == 0 {
		return nil, 0, errShifted
	}
	return nil, 0, errNoAnchor
}

func (b *backwards) reader() reader {
	counted := false
	return func(ctx context.Context, rows []store.BurpRow) ([]*store.Pulled, bool, error) {
		if !counted {
			total, err := b.total(ctx, len(b.rows))
			if err != nil {
				return nil, false, err
			}
			b.newer, counted = max(0, total-len(rows)), true
		}
		return b.after(ctx, rows)
	}
}

func (b *backwards) after(ctx context.Context, rows []store.BurpRow) (items []*store.Pulled, more bool, err error) {
	s, at, err := b.locate(ctx, rows)
	if errors.Is(err, errNoAnchor) {
		err = errShifted
	}
	if err != nil {
		return nil, false, err
	}
	slices.Reverse(s.items[:at])
	return s.items[:at], b.newer > 0, nil
}

// reread allows for a few requests that have arrived since the catching up.
func (b *backwards) reread(ctx context.Context, from, to int) ([]*store.Pulled, error) {
	known := b.rows[from:to]
	s := &stretch{pull: b.pull, start: len(b.rows) - to}
	if err := s.reach(ctx, len(known)+tailRows); err != nil {
		return nil, err
	}
	slices.Reverse(s.items)
	for at := len(s.items) - len(known); at >= 0; at-- {
		if b.startsWith(s.items[at:], known) {
			return s.items[at : at+len(known)], nil
		}
	}
	return nil, nil
}

// total counts Burp's rows by asking for offsets, in one call if the guess is right.
func (b *backwards) total(ctx context.Context, guess int) (int, error) {
	atLeast, atMost := 0, -1
	for offset, step := max(0, guess-1), 2; atLeast != atMost; step *= 2 {
		page, err := b.history(ctx, offset, 2)
		switch {
		case err != nil:
			return 0, err
		case len(page.Rows) == 0:
			atMost = offset
		case !page.More:
			return offset + len(page.Rows), nil
		default:
			atLeast = offset + len(page.Rows)
		}
		if offset = atLeast + step; atMost >= 0 {
			atLeast = min(atLeast, atMost) // it may have grown meanwhile
			offset = (atLeast + atMost - 1) / 2
		}
	}
	return atLeast, nil
}
