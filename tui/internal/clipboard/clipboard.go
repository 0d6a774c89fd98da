// Package clipboard copies texts and requests, through tmux or the terminal.
package clipboard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/curl"
	"belay/internal/httpmsg"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// maxCopied is about what the most generous terminals take.
const maxCopied = 8 << 20

// Exchanges is where requests are read.
type Exchanges interface {
	Get(ctx context.Context, id int64) (httpmsg.Exchange, error)
}

// A Clipboard is the tester's clipboard.
type Clipboard struct {
	Terminal  io.Writer
	InTmux    bool // tmux drops a program's OSC 52, so there the text goes through its own command
	Exchanges Exchanges
}

// Copy sends a text. Its message says "sent", since no terminal tells whether it took the text.
func (c Clipboard) Copy(ctx context.Context, copied ui.Copy) ui.Flash {
	if err := c.send(ctx, copied.Text); err != nil {
		return notCopied(err)
	}
	outcome := ui.Flash(fmt.Sprintf("%s sent to the clipboard, %s", copied.What, view.Size(len(copied.Text))))
	if strings.ContainsFunc(copied.Text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
		return "has control characters: paste with care; " + outcome
	}
	return outcome
}

// CopyRequests sends the requests of exchanges, one after another.
func (c Clipboard) CopyRequests(ctx context.Context, requests ui.CopyRequests) ui.Flash {
	what, write := "request", func(x httpmsg.Exchange) (string, error) { return string(x.Request), nil }
	if requests.AsCurl {
		what, write = "curl", curl.Command
	}
	var texts []string
	for _, id := range requests.IDs {
		x, err := c.Exchanges.Get(ctx, id)
		if err != nil {
			return notCopied(err)
		}
		if x.Partial.Request {
			return notCopied(fmt.Errorf("the request of #%d is partial; import an export that holds it whole", id))
		}
		text, err := write(x)
		if err != nil {
			return notCopied(fmt.Errorf("#%d: %w", id, err))
		}
		texts = append(texts, text)
	}
	return c.Copy(ctx, ui.Copy{What: what, Text: strings.Join(texts, "\n")})
}

func notCopied(err error) ui.Flash { return ui.Flash("not copied: " + err.Error()) }

func (c Clipboard) send(ctx context.Context, text string) error {
	if len(text) > maxCopied {
		return errors.New("it is over 8 MiB; use belay show or /export")
	}
	if !c.InTmux {
		_, err := io.WriteString(c.Terminal, ansi.SetSystemClipboard(text))
		return err
	}
	load := exec.CommandContext(ctx, "tmux", "load-buffer", "-w", "-")
	load.Stdin = strings.NewReader(text)
	if err := load.Run(); err != nil {
		return fmt.Errorf("tmux did not take it (%w); it must be 3.2 or later, and on the PATH", err)
	}
	return nil
}
