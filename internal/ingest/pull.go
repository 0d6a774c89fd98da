package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/burpapi"
	"belay/internal/store"
)

const (
	// A page of PortSwigger's costs Burp all the rows before it too, so pages grow with their offset.
	smallestPage, largestPage = 100, 2500
	// tailRows known rows tie a page to the one before.
	tailRows = 4
	// At least checkedRows known rows are read again with each poll, to notice deletions and other projects.
	checkedRows = 12
	// Among the newest inFlightRows, one with no response is read again too.
	inFlightRows = 200
)

// ErrOtherProject stops a pull that could mix two clients' traffic.
var ErrOtherProject = errors.New("too little of Burp's history was pulled before, so Burp may hold another project")

var (
	errShifted  = errors.New("the history changed while it was being read, or Burp denied a page; sync again")
	errNoAnchor = errors.New("the known rows are not where they were")
)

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
	recognizer
	store    *store.Store
	burp     *burpapi.Client
	progress *progress
	rows     []store.BurpRow
	scopes   scopes
	// thorough has a pull check more known rows, and on a newest-first history look beyond a first page that is known.
	thorough bool

	counts    Pulled
	advice    []string
	realigned bool // it has read the whole history
	undecided bool // Burp has no rows, or too few to tell whose project it holds
}

// An order reads a history in the order that its extension lists it in.
type order interface {
	// catchUp stores the rows after the known ones, or returns errNoAnchor.
	catchUp(ctx context.Context) error
	// reader starts a new reading.
	reader() reader
	// reread returns the known rows from one index up to another as Burp shows them now, or none if they have moved.
	reread(ctx context.Context, from, to int) ([]*store.Pulled, error)
}

// A reader returns the next items after the oldest rows of Burp's history, oldest first.
type reader func(context.Context, []store.BurpRow) (items []*store.Pulled, more bool, err error)

func (p *pull) order() order {
	if p.burp.NewestFirst() {
		return &backwards{pull: p}
	}
	return forwards{p}
}

func (p *pull) run(ctx context.Context) error {
	if err := p.burp.Attach(ctx); err != nil { // Burp may have come back with the other extension
		return err
	}
	if len(p.rows) == 0 {
		former, err := p.store.Mirror.FormerBurpRows(ctx)
		if err != nil {
			return err
		}
		if len(former) > 0 {
			return p.resume(ctx, former)
		}
	} else if p.scopes.replaced() && !slices.ContainsFunc(p.rows, marksProject) {
		return ErrOtherProject
	}
	err := p.order().catchUp(ctx)
	if errors.Is(err, errNoAnchor) {
		return p.realign(ctx)
	}
	return err
}

// firstToCheck returns the oldest of the known rows that must be found in their places before any is added.
func (p *pull) firstToCheck() int {
	first := min(max(0, len(p.rows)-checkedRows), p.landmark())
	recent := min(first, max(0, len(p.rows)-inFlightRows))
	if i := slices.IndexFunc(p.rows[recent:first], inFlight); i >= 0 {
		return recent + i
	}
	return first
}

// landmark returns the newest row before the tail that marks the project, and that no later row repeats. Rows
// that repeat can slide into each other's places unseen. Only a thorough pull looks far back for one.
func (p *pull) landmark() int {
	oldest := max(0, len(p.rows)-inFlightRows)
	if p.thorough {
		oldest = max(0, len(p.rows)-largestPage)
	}
	later := map[[2]int64]bool{}
	for i := len(p.rows) - 1; i >= oldest; i-- {
		if row := p.rows[i]; i <= len(p.rows)-tailRows && row.Settled() && marksProject(row) && !later[keysOf(row)] {
			return i
		}
		later[keysOf(p.rows[i])] = true
	}
	if p.thorough {
		return oldest
	}
	return len(p.rows)
}

// history asks for one page.
func (p *pull) history(ctx context.Context, offset, count int) (burpapi.Page, error) {
	p.progress.asking(offset)
	defer p.progress.answered()
	return p.burp.History(ctx, offset, count)
}

// save stores what is new in items, which start with the known rows, and returns their rows.
func (p *pull) save(ctx context.Context, items []*store.Pulled, known []store.BurpRow) ([]store.BurpRow, error) {
	return p.saveMixed(ctx, items, func(i int) (store.BurpRow, bool) {
		if i < len(known) {
			return known[i], true
		}
		return store.BurpRow{}, false
	})
}

// saveMixed is save for known and new items in any order. lookUp gives the known row of item i, if it has one.
func (p *pull) saveMixed(ctx context.Context, items []*store.Pulled, lookUp func(i int) (store.BurpRow, bool)) ([]store.BurpRow, error) {
	if p.failed != nil {
		return nil, p.failed
	}
	var fresh, changed []*store.Pulled
	for i, item := range items {
		row, known := lookUp(i)
		item.Row.Exchange = row.Exchange
		if !known {
			fresh = append(fresh, item)
		} else if row != item.Row && row.Exchange != 0 {
			changed = append(changed, item)
		}
	}
	if err := p.store.Mirror.UpdatePulled(ctx, changed); err != nil {
		return nil, err
	}
	added, err := p.store.Mirror.AddPulled(ctx, fresh)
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

// Oddities returns a sentence for each thing in a pull that was not a whole new item.
func (p Pulled) Oddities() []string {
	var sentences []string
	for _, odd := range []struct {
		count int
		text  string
	}{
		{p.Cut, `cut short by Burp: %d; "Save items" in Burp exports them whole`},
		{p.Unreadable, "items from Burp with no request in them, skipped: %d"},
		{p.Deleted, "rows deleted in Burp: %d; belay keeps its copies"},
	} {
		if odd.count > 0 {
			sentences = append(sentences, fmt.Sprintf(odd.text, odd.count))
		}
	}
	if p.Advice != "" {
		sentences = append(sentences, strings.Split(p.Advice, "\n")...)
	}
	return sentences
}
