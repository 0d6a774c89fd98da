package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"belay/agent"
	"belay/internal/httpmsg"
	"belay/internal/readable"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/tui/view"
)

func newShowCommand(f *globalFlags) *cobra.Command {
	var redacted, asView bool
	var out results
	command := &cobra.Command{
		Use:   "show ID [--view [ARGUMENT...]]",
		Short: "Print an exchange's request, then its response",
		Long: `Print an exchange's request, then its response, unredacted. A pipe gets the
exact bytes. On a terminal, bodies are unpacked and control characters are shown
as escapes.

With --view, print the view that a model reads. The view names the arguments
that show more, such as part=forms, path=items[3], from=40 and offset=1200.`,
		Args: func(command *cobra.Command, args []string) error {
			if asView {
				return cobra.MinimumNArgs(1)(command, args)
			}
			return cobra.ExactArgs(1)(command, args)
		},
		RunE: f.inWorkspace(readOnly, func(ctx context.Context, w *workspace, args []string) error {
			if asView {
				return showView(ctx, w, args[0], strings.Join(args[1:], " "), &out)
			}
			return show(ctx, w, args[0], redacted, &out)
		}),
	}
	command.Flags().BoolVar(&redacted, "redacted", false, "print it redacted, in the current mode")
	command.Flags().BoolVar(&asView, "view", false, "print the view that a model reads, in the current mode")
	return out.addFlagTo(command)
}

// A showRecord is the line of belay show --json. With --view it has only the id and the view.
type showRecord struct {
	ID            int64    `json:"id"`
	URL           string   `json:"url,omitempty"`
	Request       string   `json:"request,omitempty"`         // as text, with its body unpacked
	Response      string   `json:"response,omitempty"`        // likewise; not there if none was recorded
	RequestBytes  string   `json:"request_base64,omitempty"`  // the exact bytes
	ResponseBytes string   `json:"response_base64,omitempty"` // the exact bytes
	Remarks       []string `json:"remarks,omitempty"`         // such as that a message is partial
	View          string   `json:"view,omitempty"`
}

func newShowRecord(x httpmsg.Exchange) showRecord {
	encode := base64.StdEncoding.EncodeToString
	return showRecord{
		ID: x.ID, URL: store.Summarize(x).URL(), Request: unpacked(x.Request), Response: unpacked(x.Response),
		RequestBytes: encode(x.Request), ResponseBytes: encode(x.Response), Remarks: view.Remarks(x),
	}
}

func show(ctx context.Context, w *workspace, text string, redacted bool, out *results) error {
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
	if out.asJSON {
		return out.print(newShowRecord(x))
	}
	warnEach(view.Remarks(x))
	if !isTerminal(os.Stdout) {
		_, err = os.Stdout.Write(slices.Concat(x.Request, x.Response))
		return err
	}
	_, err = fmt.Println(strings.TrimSpace(forTerminal(x.Request) + "\n\n" + forTerminal(x.Response)))
	return err
}

func showView(ctx context.Context, w *workspace, text, argumentText string, out *results) error {
	id, err := parseID(text)
	if err != nil {
		return err
	}
	arguments, err := readable.ParseArguments(argumentText)
	if err != nil {
		return usageError{err}
	}
	if err := w.LearnSecrets(ctx); err != nil {
		return err
	}
	shown, err := agent.Views{Engagement: w.Engagement}.View(ctx, id, arguments)
	if err != nil {
		return err
	}
	if out.asJSON {
		return out.print(showRecord{ID: id, View: shown})
	}
	if isTerminal(os.Stdout) {
		shown = screen.Plain(shown)
	}
	_, err = fmt.Println(shown)
	return err
}

// forTerminal returns a message for a terminal: its body unpacked, and its control characters escaped.
func forTerminal(raw []byte) string { return strings.TrimRight(screen.Plain(unpacked(raw)), "\n") }

func unpacked(raw []byte) string {
	m := httpmsg.Parse(raw)
	return string(m.Head) + string(m.Readable())
}
