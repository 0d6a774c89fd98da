package ingest

import (
	"context"
	"errors"
	"math"
	"slices"

	"belay/internal/store"
)

// A lookDepth says how many of the old requests in flight one poll asks about.
type lookDepth int

const (
	lookAtNewest lookDepth = iota // one short run of them, and only while the tester browses
	lookFurther                   // the next few runs in turn
	lookAtAll
)

const (
	// browsingPolls is for how many polls after a new row the tester counts as browsing.
	browsingPolls = 3
	// furtherRows is about how many rows one turn reads.
	furtherRows = 400
	// shortRun rows, with their neighbours, fit a page of burp-ai-agent's.
	shortRun   = 12
	neighbours = 2 // on each side, to make sure of the place
)

func inFlight(row store.BurpRow) bool { return !row.Settled() && row.Exchange != 0 }

// lateResponses fetches the responses to requests that are too far back for each poll to read.
// Most of those never get one, so it must cost Burp little.
type lateResponses struct {
	quietPolls int // since the last new row
	next       int // the turns go on below this index
}

// look follows a pull that has caught up, from a mirror of so many known rows.
func (l *lateResponses) look(ctx context.Context, p *pull, known int, depth lookDepth) error {
	l.quietPolls++
	if len(p.rows) > known {
		l.quietPolls = 0
	}
	end, run := max(0, known-inFlightRows), shortRun
	if depth != lookAtNewest && !p.burp.NewestFirst() { // there, one long page costs less than many short ones
		run = largestPage
	}
	var err error
	switch {
	case depth == lookAtAll:
		_, err = p.rereadInFlight(ctx, end, run, math.MaxInt)
	case depth == lookFurther:
		if l.next > 0 {
			end = min(end, l.next)
		}
		l.next, err = p.rereadInFlight(ctx, end, run, furtherRows)
	case l.quietPolls < browsingPolls:
		_, err = p.rereadInFlight(ctx, end, run, 1)
	}
	if errors.Is(err, errShifted) { // the next poll deals with that
		return nil
	}
	return err
}

// rereadInFlight reads the rows in flight below an index, newest first and in runs of a given length at most,
// until it has read a budget of rows. It returns the index to go on below, or 0 if none is left.
func (p *pull) rereadInFlight(ctx context.Context, end, run, budget int) (next int, err error) {
	for {
		for end > 0 && !inFlight(p.rows[end-1]) {
			end--
		}
		if end == 0 || budget <= 0 {
			return end, nil
		}
		start := max(0, end-run)
		start += slices.IndexFunc(p.rows[start:end], inFlight)
		from, to := max(0, start-neighbours), end+neighbours
		items, err := p.order().reread(ctx, from, to)
		if err == nil {
			_, err = p.save(ctx, items, p.rows[from:to])
		}
		if err != nil {
			return 0, err
		}
		end, budget = start, budget-max(end-start, shortRun)
	}
}
