package feed

import (
	"context"
	"errors"
	"slices"

	"belay/burpapi"
	"belay/internal/store"
)

const (
	pageSize = 100
	// tailRows known rows are read again with each poll, to notice deletions.
	tailRows = 4
	// Among the newest inFlightRows, one with no response is read again too.
	inFlightRows = 200
)

// ErrOtherProject stops a pull that could mix two clients' traffic.
var ErrOtherProject = errors.New("nothing in Burp's history was pulled before, so Burp may hold another project")

var errShifted = errors.New("the history changed while it was being read, or Burp denied a page; sync again")

// Pulled counts what one pull found.
type Pulled struct {
	Added      int
	Cut        int    // new rows that Burp cut short
	Unreadable int    // new rows with no request in them
	Deleted    int    // rows gone from Burp; their exchanges stay
	Advice     string // lines for the tester, each of which a link gives once
}

// A pull brings the mirror of Burp's history up to date. Burp pages by offset
// and gives no ids, so each page starts with rows that are known already.
type pull struct {
	store  *store.Store
	burp   *burpapi.Client
	rows   []store.BurpRow
	counts Pulled
	advice []string
	// thorough has a pull of a newest-first history look beyond its first page, though that is known.
	thorough bool
	empty    bool // Burp has none of the rows, nor any other: whose project it holds is unknown
}

func (p *pull) run(ctx context.Context) error {
	if err := p.burp.Attach(ctx); err != nil { // Burp may have come back with the other extension
		return err
	}
	if p.burp.NewestFirst() {
		return (&backwards{pull: p}).run(ctx)
	}
	for from := p.firstUnsettled(); ; from = len(p.rows) - 1 {
		known := p.rows[from:]
		items, err := p.page(ctx, from, len(known))
		if err != nil {
			return err
		}
		// A denial also ends up here: past offset 0 it reads as an empty page.
		if !startsWith(items, known) {
			return p.realign(ctx, nil, p.pageAfter)
		}
		rows, err := p.save(ctx, items, among(known))
		if err != nil || len(items) < len(known)+pageSize {
			return err
		}
		p.rows = append(p.rows[:from], rows...)
	}
}

func (p *pull) firstUnsettled() int {
	tail := max(0, len(p.rows)-tailRows)
	recent := max(0, len(p.rows)-inFlightRows)
	if i := slices.IndexFunc(p.rows[recent:tail], func(r store.BurpRow) bool { return r.Response == 0 }); i >= 0 {
		return recent + i
	}
	return tail
}

func (p *pull) page(ctx context.Context, offset, known int) ([]*store.Pulled, error) {
	page, err := p.burp.History(ctx, offset, known+pageSize)
	if err == nil && p.burp.NewestFirst() { // the extension has changed
		err = errShifted
	}
	return pulledOf(page.Rows), err
}

// realign reads the whole history and matches it with the mirror. The mirror
// is replaced only at the end: if that is never reached it still holds every
// row, and the next pull doubles nothing. Any rows that were seen already help to tell whose project it is.
func (p *pull) realign(ctx context.Context, seen []*store.Pulled, after reader) error {
	known := newMatcher(p.rows)
	items, more, err := after(ctx, nil)
	if err != nil || len(items) == 0 {
		p.empty = true
		return err
	}
	if !known.overlaps(items) && !known.overlaps(seen) {
		return ErrOtherProject
	}
	var rows []store.BurpRow
	survivors := 0
	for len(items) > 0 {
		saved, err := p.save(ctx, items, func(i int) (store.BurpRow, bool) {
			row, found := known.take(items[i])
			if found {
				survivors++
			}
			return row, found
		})
		if err != nil {
			return err
		}
		rows = append(rows, saved...)
		if !more {
			break
		}
		if items, more, err = after(ctx, rows); err != nil {
			return err
		}
	}
	p.counts.Deleted += len(p.rows) - survivors
	return p.store.SetBurpRows(ctx, rows)
}

// A reader returns the next items after the oldest rows of Burp's history, oldest first.
type reader func(context.Context, []store.BurpRow) (items []*store.Pulled, more bool, err error)

func (p *pull) pageAfter(ctx context.Context, rows []store.BurpRow) ([]*store.Pulled, bool, error) {
	last := rows[max(0, len(rows)-1):]
	items, err := p.page(ctx, len(rows)-len(last), len(last))
	if err != nil {
		return nil, false, err
	}
	if !startsWith(items, last) {
		return nil, false, errShifted
	}
	return items[len(last):], len(items) == len(last)+pageSize, nil
}

// among looks rows up for items that start with the known ones.
func among(known []store.BurpRow) func(int) (store.BurpRow, bool) {
	return func(i int) (store.BurpRow, bool) {
		if i < len(known) {
			return known[i], true
		}
		return store.BurpRow{}, false
	}
}

// save stores what is new in items and returns their rows. lookUp gives the
// known row of item i, if it has one.
func (p *pull) save(ctx context.Context, items []*store.Pulled, lookUp func(i int) (store.BurpRow, bool)) ([]store.BurpRow, error) {
	var fresh, answered []*store.Pulled
	for i, item := range items {
		row, known := lookUp(i)
		item.Row.Exchange = row.Exchange
		if !known {
			fresh = append(fresh, item)
		} else if row.Response == 0 && item.Row.Response != 0 && row.Exchange != 0 {
			answered = append(answered, item)
		}
	}
	if err := p.store.Answer(ctx, answered); err != nil {
		return nil, err
	}
	added, err := p.store.AddPulled(ctx, fresh)
	if err != nil {
		return nil, err
	}
	p.count(added, fresh)
	rows := make([]store.BurpRow, len(items))
	for i, item := range items {
		rows[i] = item.Row
	}
	return rows, nil
}

func (p *pull) count(added int, fresh []*store.Pulled) {
	p.counts.Added += added
	for _, item := range fresh {
		switch {
		case withheld(item):
		case item.Row.Exchange == 0:
			p.counts.Unreadable++
		case item.Exchange.Partial.Any() && item.Row.Request&redactedBit != 0:
			p.advise(AdvicePrivacy)
		case item.Exchange.Partial.Any() && p.burp.NewestFirst():
			p.advise(adviceCut)
		case item.Exchange.Partial.Any():
			p.counts.Cut++
		}
	}
}

func (p *pull) advise(text string) {
	if !slices.Contains(p.advice, text) {
		p.advice = append(p.advice, text)
	}
}
