package link

import (
	"context"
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

func (f *follower) Sync(ctx context.Context, o burpapi.SyncOptions) (result burpapi.SyncResult, err error) {
	a, err := f.link.attach(ctx)
	if err != nil {
		return result, err
	}
	if f.present == nil || f.present.attachment != a || o.Thorough {
		f.present, err = f.begin(ctx, a)
		if err != nil {
			return result, err
		}
	}
	result, err = f.present.copyNews(ctx, o)
	if err != nil { // what is remembered of the copy may be ahead of the store
		f.present = nil
	}
	return result, err
}

// begin starts to copy from an attachment, unless Burp holds another project than the engagement does.
func (f *follower) begin(ctx context.Context, a *attachment) (*projectCopier, error) {
	stored, err := f.project.ID(ctx)
	if err != nil {
		return nil, err
	}
	if stored != "" && stored != a.project() {
		return nil, otherProjectError(a.hello.Text("projectName"))
	}
	a.keep(trafficNews)
	project := &claimedProject{Project: f.project, id: a.project()}
	return &projectCopier{
		attachment: a, project: project,
		history: historyCopier{attachment: a, project: project, placeholders: f.link.options.Placeholders},
		sockets: socketCopier{attachment: a, project: project},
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
	if unread&socketNews != 0 {
		if err := p.sockets.copy(ctx); err != nil {
			return result, err
		}
	}
	if unread&journalNews != 0 {
		result.Advice, err = copyJournal(ctx, p.attachment, p.project)
	}
	return result, err
}

// A claimedProject is the engagement's copy of one of Burp's projects. An engagement that has taken nothing from a project is
// not tied to it, so a Burp that was only passed through raises no question later.
type claimedProject struct {
	burpapi.Project
	id string
}

// claim must come before anything is stored.
func (p *claimedProject) claim(ctx context.Context) error { return p.SetID(ctx, p.id) }

// An otherProjectError matches burpapi.ErrOtherProject. It is the project's name.
type otherProjectError string

func (otherProjectError) Is(target error) bool { return target == burpapi.ErrOtherProject }

func (e otherProjectError) Error() string {
	return fmt.Sprintf("the project in Burp, %.60q, is not the one that this engagement was filled from", string(e))
}

// A batch gathers items for one transaction of the store.
type batch[T any] struct {
	store func([]T) error
	items []T
	bytes int
}

func (b *batch[T]) add(item T, size int) error {
	const fullItems, fullBytes = 1000, 8 << 20
	b.items = append(b.items, item)
	b.bytes += size
	if len(b.items) < fullItems && b.bytes < fullBytes {
		return nil
	}
	return b.flush()
}

func (b *batch[T]) flush() error {
	if len(b.items) == 0 {
		return nil
	}
	items := b.items
	b.items, b.bytes = nil, 0
	return b.store(items)
}
