package tui

import (
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"belay/tui/internal/ui"
)

func TestEachChatHasItsOwnDraftAndATitleStaysText(t *testing.T) {
	t.Parallel()
	play(t, []string{says("first reply")}, func(s *session) {
		s.enter("one\u202e\x9b2J " + strings.Repeat("long ", 40))
		s.paste("a draft")
		s.press(tea.KeyF2)
		s.write("n")
		s.draftIs("")
		s.paste("/hide not-to-be-saved")
		s.press(tea.KeyF2)
		s.shows(`one\u202e`, "1 turn", "!\u202e", "!draft:")
		s.write("body") // a word typed into the list deletes nothing
		s.press(tea.KeyEsc, tea.KeyEnter)
		s.shows("first reply")
		s.draftIs("a draft")
		s.press(tea.KeyEnter)
		s.modelGot(2, "first reply", "a draft")
	})
}

func TestWhatIsUnsentIsSavedAtOnce(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a line\n", 20)
	play(t, nil, func(s *session) {
		saved := func(want string) {
			t.Helper()
			if got := must(s.Store.Chats.All(s.ctx))[0].Draft; got != want {
				t.Fatalf("a restart would bring back %q, want %q", got, want)
			}
		}
		s.paste("first")
		// The turn is started by itself, since hold would keep back the outcome of the draft's save too.
		s.do(ui.Submit{})
		turn := s.jobs.take()
		release := func() { s.send(turn()) }
		s.send(ui.All())
		s.enter("second")
		s.enter(long)
		s.paste("/hide swordfish")
		saved("second\n" + long)
		s.press(tea.KeyCtrlU)
		s.paste("half")
		saved("second\n" + long + "\nhalf")
		release()
		s.modelGot(3)
		saved("half")
		s.press(tea.KeyUp)
		s.draftIs(long)
		saved("half")
		s.write("!")
		saved("half\n" + long + "!")
	})
}
