package tui

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/docstest"
	"belay/internal/store"
)

func TestGoldenScreensAreCurrent(t *testing.T) {
	t.Parallel()
	for _, width := range []int{40, 80, 120} {
		var screens strings.Builder
		play(t, []string{says(richReply), sendCall("GET /orders/1042 HTTP/1.1\r\nHost: shop.example\r\n\r\n")}, func(s *session) {
			shoot := func(name string) {
				fmt.Fprintf(&screens, "===== %s\n", name)
				for line := range strings.Lines(s.View()) {
					screens.WriteString(strings.TrimRight(line, " \n") + "\n")
				}
			}
			must(0, s.Store.Properties.Set(s.ctx, store.Salt, []byte("for equal handles in each run")))
			s.send(tea.WindowSizeMsg{Width: width, Height: 24})
			shoot("empty")
			s.capture("/orders/1041", "200 OK\r\nContent-Type: application/json\r\n\r\n"+`{"id":1041,"owner":"アリス"}`)
			s.enter("/unsafe on")
			s.enter("what is wrong with @1?")
			shoot("reply")
			s.press(tea.KeyCtrlO)
			shoot("picker")
			s.press(tea.KeyEsc)
			s.enter("try it")
			shoot("card")
			s.press(tea.KeyEsc, tea.KeyTab)
			shoot("history")
			s.press(tea.KeyEnter)
			shoot("exchange")
			s.addFinding(quoting("Orders of other users can be read", `"owner":"アリス"`))
			s.press(tea.KeyEsc, tea.KeyF3)
			shoot("findings")
			s.press(tea.KeyEnter)
			shoot("finding")
		})
		docstest.File(t, fmt.Sprintf("testdata/%d-columns.txt", width), screens.String())
	}
}

func TestKeysPageIsCurrent(t *testing.T) {
	t.Parallel()
	m := emptyChat(t, 80)
	var page strings.Builder
	page.WriteString("# Keys\n\nThis page is generated from the screen's own table by " +
		"`go tool -modfile=task.mod task docs`. F1 shows the same.\n")
	cell := strings.NewReplacer("|", `\|`).Replace
	for _, topic := range m.keys.help(m.commands) {
		fmt.Fprintf(&page, "\n## %s\n\n| Type | To |\n|---|---|\n", topic.Title)
		for _, b := range topic.Keys {
			fmt.Fprintf(&page, "| `%s` | %s |\n", cell(b.Label), cell(b.Help))
		}
	}
	docstest.File(t, "../docs/keys.md", page.String())
}

func TestNoKeyHasTwoJobsOrBelongsToTmux(t *testing.T) {
	t.Parallel()
	m := emptyChat(t, 80)
	table, viewKeys := m.keys, slices.Concat(m.viewKeys())
	for _, scene := range table.scenes {
		taken := map[string]bool{"ctrl+b": true, "ctrl+h": true, "ctrl+k": true, "ctrl+l": true}
		for _, b := range slices.Concat(scene.Keys, scene.Shared.Keys, table.everywhere, viewKeys) {
			for _, key := range b.Names {
				if taken[key] {
					t.Errorf("%s: %s is taken", scene.Title, key)
				}
				taken[key] = true
			}
		}
	}
}
