package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"belay/internal/httpmsg"
	"belay/tui/internal/curl"
	"belay/tui/view"
)

// maxCopied is about what the most generous terminals take.
const maxCopied = 8 << 20

// toClipboard goes through tmux where it can, which otherwise drops a program's OSC 52.
func toClipboard(ctx context.Context, terminal io.Writer, text string) error {
	if os.Getenv("TMUX") == "" {
		_, err := io.WriteString(terminal, ansi.SetSystemClipboard(text))
		return err
	}
	load := exec.CommandContext(ctx, "tmux", "load-buffer", "-w", "-")
	load.Stdin = strings.NewReader(text)
	if err := load.Run(); err != nil {
		return fmt.Errorf("tmux did not take it (%w); it must be 3.2 or later, and on the PATH", err)
	}
	return nil
}

// copyOf says "sent", since no terminal tells whether it took the text.
func (m *model) copyOf(what string, get func() (string, error)) tea.Cmd {
	return func() tea.Msg {
		text, err := get()
		if err == nil && len(text) > maxCopied {
			err = errors.New("it is over 8 MiB; use belay show or /export")
		}
		if err == nil {
			err = toClipboard(m.ctx, m.terminal, text)
		}
		flash := fmt.Sprintf("%s sent to the clipboard, %s", what, view.Size(len(text)))
		if err != nil {
			flash = "not copied: " + err.Error()
		} else if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
			flash = "has controls: paste with care; " + flash
		}
		return result(act(func(m *model) { m.flash = flash }))
	}
}

func (m *model) copyText(what, text string) tea.Cmd {
	return m.copyOf(what, func() (string, error) { return text, nil })
}

func (m *model) copyReply() tea.Cmd {
	if m.transcript.lastReply == nil {
		m.flash = "there is no reply to copy yet"
		return nil
	}
	return m.copyText("reply", m.transcript.lastReply.Source())
}

func (m *model) copyCurl(ids []int64) tea.Cmd { return m.copyRequests("curl", ids, curl.Command) }

func (m *model) copyRaw(ids []int64) tea.Cmd {
	return m.copyRequests("request", ids, func(x httpmsg.Exchange) (string, error) { return string(x.Request), nil })
}

func (m *model) copyRequests(what string, ids []int64, write func(httpmsg.Exchange) (string, error)) tea.Cmd {
	if len(ids) == 0 {
		return nil
	}
	return m.copyOf(what, func() (string, error) {
		var texts []string
		for _, id := range ids {
			x, err := m.Store.Exchanges.Get(m.ctx, id)
			if err != nil {
				return "", err
			}
			if x.Partial.Request {
				return "", fmt.Errorf("the request of #%d is partial; import an export that holds it whole", id)
			}
			text, err := write(x)
			if err != nil {
				return "", fmt.Errorf("#%d: %w", id, err)
			}
			texts = append(texts, text)
		}
		return strings.Join(texts, "\n"), nil
	})
}
