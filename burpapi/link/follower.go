package link

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"belay/burpapi"
)

// A follower implements burpapi.Follower. It asks Burp only for what the extension has announced, so an idle link makes no call.
type follower struct {
	link    *link
	project burpapi.Project
	present *projectCopier // nil until Burp is known to hold the engagement's project
}

// A projectCopier copies one attachment's traffic.
type projectCopier struct {
	attachment *attachment
	project    *claimedProject
	history    historyCopier
	sockets    socketCopier
}

func (f *follower) Pushed() <-chan struct{} { return f.link.pushed }

// Stalled is false, since the extension asks the tester nothing.
func (*follower) Stalled() bool { return false }

func (f *follower) Sync(ctx context.Context, o burpapi.SyncOptions) (burpapi.SyncResult, error) {
	result, err := f.syncAttachment(ctx, o)
	if errors.Is(err, errReplaced) { // the next attachment tells by what
		return f.syncAttachment(ctx, o)
	}
	return result, err
}

func (f *follower) syncAttachment(ctx context.Context, o burpapi.SyncOptions) (result burpapi.SyncResult, err error) {
	a, err := f.link.attach(ctx)
	if err != nil {
		return result, err
	}
	if f.present == nil || f.present.attachment != a || o.Thorough {
		f.present, err = f.begin(ctx, a, o.Scope)
		if err != nil {
			return result, err
		}
	}
	result, err = f.present.copyNews(ctx, o)
	if err != nil { // what is remembered of the copy may be ahead of the store
		f.present = nil
		return result, err
	}
	if !result.Undecided && f.link.options.URL == a.address.url() { // the tester's choice holds, even of a Burp with no traffic yet
		err = f.present.project.claim(ctx)
	}
	return result, err
}

// begin starts to copy from an attachment, unless Burp holds another project than the engagement does.
// scope is the one that the sync will store.
func (f *follower) begin(ctx context.Context, a *attachment, scope []byte) (*projectCopier, error) {
	stored, err := f.project.Origin(ctx)
	if err != nil {
		return nil, err
	}
	if stored.Project != "" && stored.Project != a.project() {
		return nil, otherProjectError(a.hello.Text("projectName"))
	}
	if scope != nil && a.scope.Load() == nil { // it is from the Burp that was attached before
		if now, err := a.readScope(ctx); err != nil || !bytes.Equal(now, scope) {
			return nil, cmp.Or(err, errReplaced)
		}
	}
	project := &claimedProject{Project: f.project, origin: burpapi.Origin{Project: a.project(), Loading: a.instance()}}
	a.keep(trafficNews)
	return &projectCopier{
		attachment: a, project: project,
		history: historyCopier{attachment: a, project: project, placeholders: f.link.options.Placeholders},
		sockets: socketCopier{attachment: a, project: project, opened: map[int64]bool{}},
	}, nil
}

// copyNews reads the history first, since the other traffic refers to its rows.
func (p *projectCopier) copyNews(ctx context.Context, o burpapi.SyncOptions) (result burpapi.SyncResult, err error) {
	unread := p.attachment.take(trafficNews)
	if unread != 0 {
		if err := p.history.copy(ctx, o); err != nil {
			return result, err
		}
	}
	if p.history.undecided {
		return burpapi.SyncResult{Undecided: true}, nil
	}
	if unread&journalNews != 0 {
		result.Advice, err = copyJournal(ctx, p.attachment, p.project)
	}
	if unread&socketNews != 0 {
		if failure := p.sockets.copy(ctx, func() error { return p.copyLateRows(ctx, o) }); failure != nil && err == nil {
			err = fmt.Errorf("the history was pulled, but not the WebSocket messages: %w", failure)
		}
	}
	return result, err
}

// copyLateRows stores the rows that have come since the history was read.
func (p *projectCopier) copyLateRows(ctx context.Context, o burpapi.SyncOptions) error {
	if err := p.history.copy(ctx, o); err != nil || !p.history.undecided {
		return err
	}
	return errRenumbered
}
