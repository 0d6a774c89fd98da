package main

import (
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
	command := &cobra.Command{
		Use:   "sync",
		Short: "Pull what Burp holds, and import the watched folder, once",
		Args:  cobra.NoArgs,
		RunE: f.inWorkspace(readWrite, func(ctx context.Context, w *workspace, _ []string) error {
			if w.Syncer == nil && w.Settings.Burp.Watch == "" {
				return errors.New("the link to Burp is off; pass --burp with the extension's address, or set burp.watch")
			}
			return errors.Join(syncBurp(ctx, w, accept), syncFolder(ctx, w))
		}),
	}
	command.Flags().BoolVar(&accept, "accept", false, "take Burp's history as this engagement's, though it may be another project's")
	return command
}

func syncBurp(ctx context.Context, w *workspace, accept bool) error {
	if w.Syncer == nil {
		return nil
	}
	pulled, err := pullHistory(ctx, w)
	if errors.Is(err, burpapi.ErrOtherProject) && accept {
		err = w.Syncer.Accept(ctx)
		if err == nil {
			pulled, err = pullHistory(ctx, w)
		}
	}
	if err == nil || pulled.Added > 0 {
		fmt.Printf("%d added\n", pulled.Added)
	}
	printAdded(ingest.Sockets, pulled.SocketMessages)
	if err != nil {
		return err
	}
	for _, list := range []ingest.List{ingest.Sockets, ingest.Issues, ingest.Inbox} {
		if w.Burp.Lacks(list.Tool()) == nil && ctx.Err() == nil {
			syncList(ctx, w, list)
		}
	}
	return ctx.Err()
}

// syncList pulls one of Burp's other lists. It only warns of a failure, since the history has been pulled.
func syncList(ctx context.Context, w *workspace, list ingest.List) {
	if hint := w.Burp.DialogHint(list.Tool()); hint != "" {
		defer time.AfterFunc(2*time.Second, func() { warn(hint) }).Stop()
	}
	added, err := w.Syncer.PullAfterSync(ctx, list)
	printAdded(list, added)
	if err != nil && ctx.Err() == nil {
		warn(fmt.Sprintf("%s were not pulled: %v", list, err))
	}
}

func printAdded(list ingest.List, added int) {
	if added > 0 {
		fmt.Printf("%s: %d added\n", list, added)
	}
}

func syncFolder(ctx context.Context, w *workspace) error {
	if w.Settings.Burp.Watch == "" {
		return nil
	}
	err := ingest.NewFolder(w.Store, w.Settings.Burp.Watch).Once(ctx, fileStableFor, printResult)
	if errors.Is(err, ingest.ErrWatchedElsewhere) {
		warn(err.Error())
		return nil
	}
	return err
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
