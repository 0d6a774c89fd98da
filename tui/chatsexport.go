package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/userfile"
	"belay/tui/view"
)

func (m *model) export(argument string) (tea.Cmd, error) {
	first, rest, _ := strings.Cut(argument, " ")
	raw, state := strings.EqualFold(first, "raw"), "redacted"
	if raw {
		argument, state = strings.TrimSpace(rest), "NOT redacted"
	}
	chat := m.chat
	return m.inOrder(func(ctx context.Context) tea.Msg {
		text, err := chat.Export(ctx, raw)
		if err != nil {
			return failed(err)
		}
		path, err := writeExport(strings.Trim(argument, `"'`), fmt.Sprint("belay-chat-", chat.ID()), text)
		if err != nil {
			return failed(err)
		}
		return result(act(func(m *model) { m.say(view.Notice("exported, " + state + ", to " + path)) }))
	}), nil
}

// writeExport writes a new file at path. In a folder, it finds a free name that starts with stem.
func writeExport(path, stem, text string) (string, error) {
	path, err := userfile.Expand(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return "", err
	}
	if info, statErr := os.Stat(path); statErr != nil || !info.IsDir() {
		err = writeNew(path, text)
	} else {
		folder := path
		path = filepath.Join(folder, stem+".md")
		for n := 2; ; n++ {
			if err = writeNew(path, text); !errors.Is(err, os.ErrExist) {
				break
			}
			path = filepath.Join(folder, fmt.Sprintf("%s-%d.md", stem, n))
		}
	}
	if err != nil {
		return "", fmt.Errorf("nothing was exported: %w; give /export another file name", err)
	}
	return path, nil
}

func writeNew(path, text string) error {
	return userfile.WriteNew(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}
