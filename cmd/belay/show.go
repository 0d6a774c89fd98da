package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"belay/internal/httpmsg"
	"belay/internal/screen"
	"belay/tui/view"
)

func newShowCommand(f *flags) *cobra.Command {
	var redacted bool
	command := &cobra.Command{
		Use:   "show ID",
		Short: "Print an exchange's request, then its response",
		Long: `Print an exchange's request, then its response, unredacted. A pipe gets the
exact bytes. A terminal gets bodies unpacked, and controls as visible escapes.`,
		Args: cobra.ExactArgs(1),
		RunE: f.readingWorkspace(func(ctx context.Context, w *workspace, args []string) error { return show(ctx, w, args[0], redacted) }),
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
	for _, remark := range view.Remarks(x) {
		warn(remark)
	}
	if !isTerminal(os.Stdout) {
		_, err = os.Stdout.Write(slices.Concat(x.Request, x.Response))
		return err
	}
	_, err = fmt.Println(strings.TrimSpace(readable(x.Request) + "\n\n" + readable(x.Response)))
	return err
}

func readable(raw []byte) string {
	m := httpmsg.Parse(raw)
	return strings.TrimRight(screen.Plain(string(m.Head)+string(m.Readable())), "\n")
}

// parseID also takes an id as the chat writes it.
func parseID(text string) (int64, error) {
	id, err := strconv.ParseInt(strings.TrimLeft(strings.TrimSpace(text), "#@"), 10, 64)
	if err != nil {
		return 0, usageError{errors.New("an exchange's id is a number, such as 12; belay history lists them")}
	}
	return id, nil
}
