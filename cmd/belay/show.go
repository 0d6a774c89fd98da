package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/httpmsg"
	"belay/internal/screen"
	"belay/tui/view"
)

func newShowCommand(f *globalFlags) *cobra.Command {
	var redacted bool
	command := &cobra.Command{
		Use:   "show ID",
		Short: "Print an exchange's request, then its response",
		Long: `Print an exchange's request, then its response, unredacted. A pipe gets the
exact bytes. A terminal gets bodies unpacked, and controls as visible escapes.`,
		Args: cobra.ExactArgs(1),
		RunE: f.inWorkspace(readOnly, func(ctx context.Context, w *workspace, args []string) error {
			return show(ctx, w, args[0], redacted)
		}),
	}
	command.Flags().BoolVar(&redacted, "redacted", false, "print it as a model would get it, in the current mode")
	return command
}

func show(ctx context.Context, w *workspace, text string, redacted bool) error {
	id, err := parseID(text)
	if err != nil {
		return err
	}
	read := w.Store.Exchanges.Get
	if redacted {
		if err := w.LearnSecrets(ctx); err != nil {
			return err
		}
		read = w.Vault.Redacted
	}
	x, err := read(ctx, id)
	if err != nil {
		return err
	}
	warnEach(view.Remarks(x))
	if !isTerminal(os.Stdout) {
		_, err = os.Stdout.Write(slices.Concat(x.Request, x.Response))
		return err
	}
	_, err = fmt.Println(strings.TrimSpace(readable(x.Request) + "\n\n" + readable(x.Response)))
	return err
}

// readable returns a message for a terminal: its body unpacked, and its control characters escaped.
func readable(raw []byte) string {
	m := httpmsg.Parse(raw)
	return strings.TrimRight(screen.Plain(string(m.Head)+string(m.Readable())), "\n")
}
