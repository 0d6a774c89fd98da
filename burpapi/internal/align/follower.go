// Package align gives ids to the rows of a history that has none. An extension that pages by offset shows only the
// bytes of each row, perhaps cut or redacted, and its offsets shift as rows come and go. So a follower keeps a
// fingerprint of each row, starts each page with rows that it knows already, and numbers the rows in Burp's order.
//
// When the known rows are not where they were, the follower reads the whole history, aligns it with them, and
// decides whether Burp still holds the same project. Start with [NewFollower], then see pull.run.
// [Renumber] does the same for an extension that has Burp's own numbers.
//
// Failed requests are no evidence of a project, nor is what a browser asks for by itself, such as update checks. The first
// line that fits Burp's history decides, and in doubt nothing comes in until the tester accepts it:
//
//	a row in Burp's old or new scope is left, or ten pages of one site         the same project
//	no known row is left, or the scope keeps none of the old includes          in doubt
//	a row of every site that was visited is left                               the same project
//	only the browser's own rows are left, or a site or the scope is new        in doubt
//	three pages of one site are left, or a known site has a new page           the same project
//	anything else                                                              in doubt
package align

import (
	"context"

	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/match"
)

// One sync in thoroughEvery looks further back for changes.
const thoroughEvery = 16

// A Pager reads Burp's history by offset.
type Pager interface {
	// Connect connects if need be, after which Order is that of the extension that answers.
	Connect(ctx context.Context) error
	// Order says how the extension that was last attached lists the history. It never waits.
	Order() Order
	// Page returns at most count rows from offset on, and whether more may follow. A row that cannot be read is there too,
	// with no Request, since the offsets count it. Past offset 0, a denial may read as an empty page.
	Page(ctx context.Context, offset, count int) (rows []Row, more bool, err error)
}

// An Order says how an extension lists the history.
type Order struct {
	// NewestFirst says that offset 0 is the newest row, unless the extension's settings sort the rows in another way.
	NewestFirst bool
	Advice      string // for the tester, if the rows turn out to be in another order
}

// A Row is one row of the history, as the extension shows it.
type Row struct {
	httpmsg.Exchange
	Cut, Redacted bool // why it is Partial
	// Form names the way in which the extension cut and redacted the row. Together with the row's note, it decides
	// how much of a given exchange shows. A hash of it is stored, so an extension's forms must keep their spelling.
	Form   string
	Advice string // see burpapi.Row
	Number int64  // Burp's own; 0 from an extension that gives none
}

type follower struct {
	pager        Pager
	history      burpapi.History
	placeholders match.Placeholders

	syncs    int // that have succeeded
	late     lateResponses
	progress progress
}

// NewFollower returns a follower that polls pager.
// placeholders must know those of every extension that may have filled the history.
func NewFollower(pager Pager, history burpapi.History, placeholders match.Placeholders) burpapi.Follower {
	return &follower{pager: pager, history: history, placeholders: placeholders}
}

func (*follower) Pushed() <-chan struct{} { return nil }

func (f *follower) Stalled() bool { return f.progress.stalled() }

func (f *follower) Sync(ctx context.Context, o burpapi.SyncOptions) (burpapi.SyncResult, error) {
	known, err := f.history.Entries(ctx)
	if err != nil {
		return burpapi.SyncResult{}, err
	}
	depth := lookAtNewest
	switch {
	case o.Reconnected:
		depth = lookAtAll
	case f.syncs%thoroughEvery == 0:
		depth = lookFurther
	}
	p := &pull{
		recognizer: newRecognizer(ctx, f.history, f.placeholders),
		pager:      f.pager,
		history:    f.history,
		progress:   &f.progress,
		known:      known,
		scopes:     scopes{before: o.StoredScope, now: o.Scope},
	}
	p.thorough = depth != lookAtNewest || p.scopes.changed()
	f.progress.start(len(known))
	err = p.run(ctx)
	if err == nil && !p.result.Undecided && !p.realigned {
		err = f.late.fetch(ctx, p, len(known), depth)
	}
	if err == nil {
		f.syncs++
	}
	p.result.Cost = f.progress.finish()
	return p.result, err
}
