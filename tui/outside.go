package tui

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/userfile"
	"belay/tui/internal/editing"
)

// editOutside has the tester's own editor change a text, in a private file that is always removed.
func (m *model) editOutside(text, name string, done func(m *model, text string, err error) tea.Cmd) tea.Cmd {
	file, err := editing.Create(m.Store.Dir(), name, text)
	if err != nil {
		return done(m, "", fmt.Errorf("nothing was changed, as the editor's file cannot be written (%w); free some space", err))
	}
	command := editorCommand(file.Path)
	command.Stdin = os.Stdin
	m.answering.away = true
	return tea.ExecProcess(command, func(err error) tea.Msg {
		defer file.Remove()
		var saved []byte
		if err == nil {
			saved, err = userfile.Read(file.Path)
		}
		if err != nil {
			err = fmt.Errorf("nothing was changed, as the editor failed (%w); set $VISUAL or $EDITOR to one that works", err)
		}
		return result(func(m *model) tea.Cmd {
			m.answering.away = false
			return done(m, withEndOf(text, string(saved)), err)
		})
	})
}

// editorCommand goes through the shell as git does, so that the variable may hold arguments and quotes.
func editorCommand(path string) *exec.Cmd {
	editor := cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")))
	if runtime.GOOS == "windows" {
		words := strings.Fields(cmp.Or(editor, "notepad"))
		return exec.Command(words[0], append(words[1:], path)...)
	}
	return exec.Command("/bin/sh", "-c", cmp.Or(editor, "vi")+` "$1"`, "editor", path)
}

// withEndOf takes off the line end that editors add to a file that had none.
func withEndOf(before, after string) string {
	if trimmed, added := strings.CutSuffix(after, "\n"); added && !strings.HasSuffix(before, "\n") {
		return strings.TrimSuffix(trimmed, "\r")
	}
	return after
}
