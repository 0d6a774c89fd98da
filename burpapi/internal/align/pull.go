package align

import (
	"context"
	"errors"
	"slices"

	"belay/burpapi"
	"belay/internal/match"
)

const (
	// A page of an oldest-first history costs Burp all the rows before it too, so pages grow with their offset.
	smallestPage, largestPage = 100, 2500
	// overlapRows known rows tie a page to the page before it.
	overlapRows = 4
	// At least checkedRows known rows are read again with each sync, to notice deletions and other projects.
	checkedRows = 12
	// Among the newest inFlightRows, a row with no response is read again too.
	inFlightRows = 200
)

var (
	errShifted = errors.New("the history changed while it was being read, or Burp denied a page; sync again")
	errMoved   = errors.New("the known rows are not where they were")
)

// A pull is one sync of a follower.
type pull struct {
	*recognizer
	pager    Pager
	history  burpapi.History
	progress *progress
	known    []match.Entry // the stored rows, oldest first
	scopes   scopes
	// thorough has a pull check more known rows, and on a newest-first history look beyond a first page that is known.
	thorough bool

	result    burpapi.SyncResult
	realigned bool // it has read the whole history
}

// A walker reads a history in the order in which its extension lists it.
type walker interface {
	// catchUp stores the rows after the known ones, or returns errMoved.
	catchUp(ctx context.Context) error
	// fromOldest starts a new reading of the whole history.
	fromOldest() nextRows
	// reread returns the known rows from one index up to another as Burp shows them now, or none if they have moved.
	reread(ctx context.Context, from, to int) ([]*shownRow, error)
}

// nextRows returns the next rows of Burp's history, oldest first, given all the rows before them.
type nextRows func(ctx context.Context, before []match.Entry) (rows []*shownRow, more bool, err error)

func (p *pull) newestFirst() bool { return p.pager.Order().NewestFirst }

func (p *pull) walker() walker {
	if p.newestFirst() {
		return &newestFirstWalker{pull: p}
	}
	return oldestFirstWalker{p}
}

func (p *pull) run(ctx context.Context) error {
	if err := p.pager.Connect(ctx); err != nil { // Burp may have come back with another extension
		return err
	}
	if len(p.known) == 0 {
		archived, err := p.history.Archived(ctx)
		if err != nil {
			return err
		}
		if len(archived) > 0 {
			return p.resume(ctx, archived)
		}
	} else if p.scopes.replaced() && !slices.ContainsFunc(p.known, marksProject) {
		return burpapi.ErrOtherProject
	}
	err := p.walker().catchUp(ctx)
	if errors.Is(err, errMoved) {
		return p.realign(ctx)
	}
	return err
}

// firstToCheck returns the index of the oldest known row that must be found in its place before any row is added.
func (p *pull) firstToCheck() int {
	first := min(max(0, len(p.known)-checkedRows), p.newestUnique())
	recent := min(first, max(0, len(p.known)-inFlightRows))
	if i := slices.IndexFunc(p.known[recent:], inFlight); i >= 0 {
		// If that row is deleted, an answered row with the same request can slide into its place. The rows before it show that.
		return min(first, max(0, recent+i-neighbours))
	}
	return first
}

// newestUnique returns the index of the newest row before the overlap that marks the project, and that no later row
// repeats. Rows that repeat can slide into each other's places unseen. Only a thorough pull looks far back for such a row.
func (p *pull) newestUnique() int {
	oldest := max(0, len(p.known)-inFlightRows)
	if p.thorough {
		oldest = max(0, len(p.known)-largestPage)
	}
	later := map[keys]bool{}
	for i := len(p.known) - 1; i >= oldest; i-- {
		row := p.known[i]
		if i <= len(p.known)-overlapRows && row.Answered() && marksProject(row) && !later[keysOf(row.Fingerprint)] {
			return i
		}
		later[keysOf(row.Fingerprint)] = true
	}
	if p.thorough {
		return oldest
	}
	return len(p.known)
}

// page asks Burp for one page, and times the answer.
func (p *pull) page(ctx context.Context, offset, count int) (_ []*shownRow, more bool, err error) {
	p.progress.asking(offset)
	rows, more, err := p.pager.Page(ctx, offset, count)
	p.progress.answered()
	return shownRows(rows), more, err
}

// save stores what is new in rows, and returns their entries. known holds the entries of the first rows, with no ID for a
// new row. A new row gets the id after that of the row before it.
// lastID is the id before the first row, and counts only if that row is new.
func (p *pull) save(ctx context.Context, rows []*shownRow, known []match.Entry, lastID int64) ([]match.Entry, error) {
	if p.failed != nil {
		return nil, p.failed
	}
	entries := make([]match.Entry, len(rows))
	copy(entries, known)
	var news []burpapi.Row
	var indexes []int // of the news among the rows
	for i, row := range rows {
		entry := &entries[i]
		unknown := entry.ID == 0
		if unknown {
			entry.ID = lastID + 1
		}
		if unknown || entry.Fingerprint != row.Fingerprint && entry.ExchangeID != 0 {
			news = append(news, burpapi.Row{ID: entry.ID, Fingerprint: row.Fingerprint, Exchange: row.exchange, Advice: row.advice})
			indexes = append(indexes, i)
		}
		entry.Fingerprint = row.Fingerprint
		lastID = entry.ID
	}
	stored, err := p.history.Put(ctx, news)
	if err != nil {
		return nil, err
	}
	for i, entry := range stored {
		entries[indexes[i]] = entry
	}
	return entries, nil
}
