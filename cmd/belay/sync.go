package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"belay/burpapi"
	"belay/internal/ingest"
)

// fileStableFor is how long a file in the watched folder must stay unchanged before it is imported.
const fileStableFor = time.Second

func newSyncCommand(f *globalFlags) *cobra.Command {
	var accept bool
	var out results
	command := &cobra.Command{
		Use:   "sync",
		Short: "Fetch what is new in Burp and in the watched folder, once",
		Args:  cobra.NoArgs,
		RunE: f.inWorkspace(readWrite, func(ctx context.Context, w *workspace, _ []string) error {
			if w.Syncer == nil && w.Settings.Burp.Watch == "" {
				return errors.New("the link to Burp is off; pass --burp with the extension's address, or set burp.watch")
			}
			var burpErr error
			if w.Syncer != nil {
				record, err := syncBurp(ctx, w, accept)
				burpErr = errors.Join(err, out.print(record, record.summary...))
			}
			return errors.Join(burpErr, syncFolder(ctx, w, &out))
		}),
	}
	command.Flags().BoolVar(&accept, "accept", false, "take Burp's history as this engagement's, though it may be another project's")
	return out.addFlagTo(command)
}

// syncBurp pulls Burp's history, and then its other lists.
func syncBurp(ctx context.Context, w *workspace, accept bool) (importRecord, error) {
	pulled, err := pullHistory(ctx, w)
	if errors.Is(err, burpapi.ErrOtherProject) && accept {
		err = w.Syncer.Accept(ctx)
		if err == nil {
			pulled, err = pullHistory(ctx, w)
		}
	}
	r := importRecord{Source: "burp", Added: pulled.Added, Partial: pulled.Cut, Skipped: pulled.Unreadable}
	if err == nil || pulled.Added > 0 {
		r.summary = []string{fmt.Sprintf("%d added", pulled.Added)}
	}
	added := map[ingest.List]int{ingest.Sockets: pulled.SocketMessages}
	for _, list := range []ingest.List{ingest.Sockets, ingest.Issues, ingest.Inbox} {
		if err == nil && w.Burp.Lacks(list.Tool()) == nil && ctx.Err() == nil {
			added[list] += syncList(ctx, w, list)
		}
		if added[list] > 0 {
			r.summary = append(r.summary, fmt.Sprintf("%s: %d added", list, added[list]))
		}
	}
	r.SocketMessages, r.Issues, r.OrganizerItems = added[ingest.Sockets], added[ingest.Issues], added[ingest.Inbox]
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		r.Error = err.Error()
	}
	return r, err
}

// syncList pulls one of Burp's other lists. It only warns of a failure, since the history has been pulled.
func syncList(ctx context.Context, w *workspace, list ingest.List) (added int) {
	if hint := w.Burp.DialogHint(list.Tool()); hint != "" {
		defer time.AfterFunc(2*time.Second, func() { warn(hint) }).Stop()
	}
	added, err := w.Syncer.PullAfterSync(ctx, list)
	if err != nil && ctx.Err() == nil {
		warn(fmt.Sprintf("%s were not pulled: %v", list, err))
	}
	return added
}

func syncFolder(ctx context.Context, w *workspace, out *results) error {
	if w.Settings.Burp.Watch == "" {
		return nil
	}
	var unprinted error
	err := ingest.NewFolder(w.Store, w.Settings.Burp.Watch).Once(ctx, fileStableFor, func(name string, report ingest.FileReport) {
		unprinted = cmp.Or(unprinted, out.print(newImportRecord(name, report.Imported, report.Err), name+": "+report.String()))
	})
	if errors.Is(err, ingest.ErrWatchedElsewhere) {
		warn(err.Error())
		return nil
	}
	return errors.Join(err, unprinted)
}

// pullHistory pulls Burp's history and scope once, and prints the warnings.
func pullHistory(ctx context.Context, w *workspace) (ingest.Pulled, error) {
	pulled, err := w.Syncer.Sync(ctx, warn)
	warnEach(pulled.Warnings())
	if errors.Is(err, burpapi.ErrOtherProject) {
		err = fmt.Errorf("%w; if it is this client's, run belay sync --accept, and if not, pass another --engagement", err)
	}
	if err != nil {
		return pulled, err
	}
	return pulled, w.warnOfUnreadableScope(ctx)
}
