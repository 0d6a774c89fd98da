package align

import (
	"context"
	"errors"
	"math"
	"slices"

	"belay/internal/match"
)

// A lookDepth says how many of the old requests in flight one sync asks about.
type lookDepth int

const (
	lookAtNewest lookDepth = iota // one short run of them, and only while the tester browses
	lookFurther                   // the next few runs, going on from the last such sync
	lookAtAll
)

const (
	// browsingSyncs is for how many syncs after a new row the tester counts as browsing.
	browsingSyncs = 3
	// furtherRows is about how many rows are read for lookFurther.
	furtherRows = 400
	// shortRun rows, with their neighbours, fit the small pages of a newest-first history.
	shortRun = 12
	// neighbours on each side of a run are read too, to make sure of its place.
	neighbours = 2
)

func inFlight(row match.Entry) bool { return !row.Answered() && row.ExchangeID != 0 }

// lateResponses fetches the responses to requests that are too far back for each sync to read.
// Most of those requests never get one, so the search must cost Burp little.
type lateResponses struct {
	quietSyncs int // since the last new row
	next       int // lookFurther goes on below this index
}

// fetch follows a pull that has caught up. knownBefore is how many rows were stored when that pull began.
func (l *lateResponses) fetch(ctx context.Context, p *pull, knownBefore int, depth lookDepth) error {
	l.quietSyncs++
	if len(p.known) > knownBefore {
		l.quietSyncs = 0
	}
	end := max(0, knownBefore-inFlightRows)
	run := shortRun
	if depth != lookAtNewest && !p.newestFirst() { // there, one long page costs less than many short ones
		run = largestPage
	}
	var err error
	switch {
	case depth == lookAtAll:
		_, err = rereadInFlight(ctx, p, end, run, math.MaxInt)
	case depth == lookFurther:
		if l.next > 0 {
			end = min(end, l.next)
		}
		l.next, err = rereadInFlight(ctx, p, end, run, furtherRows)
	case l.quietSyncs < browsingSyncs:
		_, err = rereadInFlight(ctx, p, end, run, 1)
	}
	if errors.Is(err, errShifted) { // the next sync deals with that
		return nil
	}
	return err
}

// rereadInFlight reads the rows in flight below the index end, newest first and in runs of a given length at most,
// until it has read a budget of rows. It returns the index to go on below, or 0 if no row is left.
func rereadInFlight(ctx context.Context, p *pull, end, run, budget int) (next int, err error) {
	for {
		for end > 0 && !inFlight(p.known[end-1]) {
			end--
		}
		if end == 0 || budget <= 0 {
			return end, nil
		}
		start := max(0, end-run)
		start += slices.IndexFunc(p.known[start:end], inFlight)
		from, to := max(0, start-neighbours), end+neighbours
		rows, err := p.walker().reread(ctx, from, to)
		if err == nil {
			_, err = p.save(ctx, rows, p.known[from:to], 0)
		}
		if err != nil {
			return 0, err
		}
		budget -= max(end-start, shortRun)
		end = start
	}
}
