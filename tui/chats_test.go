package tui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/agent/events"

	tea "github.com/charmbracelet/bubbletea"
)

func TestEachChatHasItsOwnDraftAndATitleStaysText(t *testing.T) {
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
		s.told(2, "first reply", "a draft")
	})
}

func TestThePastGoesAboveAReplyThatIsGrowing(t *testing.T) {
	tr := newTranscript()
	tr.said("new question")
	tr.show(events.Text{Delta: "new "})
	tr.replay([]events.Event{events.Asked{Text: "old question"}, events.Text{Delta: "old answer"}})
	tr.show(events.Text{Delta: "answer"})
	var words []string
	for _, line := range tr.view(40, 20) {
		words = append(words, strings.Fields(line.Unstyled())...)
	}
	if got := strings.Join(words, " "); got != "› old question ◆ old answer › new question ◆ new answer" {
		t.Error(got)
	}
}

func TestAnExportIntoAFolderFindsAFreeName(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"chat.md", "chat-2.md"} {
		if path := must(writeExport(folder, "chat", name)); path != filepath.Join(folder, name) {
			t.Errorf("%s went to %s", name, path)
		}
	}
	if text := string(must(os.ReadFile(filepath.Join(folder, "chat.md")))); text != "chat.md" {
		t.Errorf("the first file holds %q", text)
	}
}

func BenchmarkReplay500Messages(b *testing.B) {
	var past []events.Event
	for range 250 {
		past = append(past, events.Asked{Text: "and now?"}, events.Text{Delta: strings.Repeat(richReply, 3)})
	}
	for b.Loop() {
		tr := newTranscript()
		tr.replay(past)
		tr.view(100, 50)
	}
}

func TestWhatIsUnsentIsSavedAtOnce(t *testing.T) {
	long := strings.Repeat("a line\n", 20)
	play(t, nil, func(s *session) {
		saved := func(want string) {
			t.Helper()
			if got := must(s.Store.Chats.All(s.ctx))[0].Draft; got != want {
				t.Fatalf("a restart would bring back %q, want %q", got, want)
			}
		}
		s.paste("first")
		release := s.hold(tea.KeyMsg{Type: tea.KeyEnter})
		s.keeper.busy = false // hold keeps back the answer of that save too
		s.enter("second")
		s.enter(long)
		s.paste("/hide swordfish")
		saved("second\n" + long)
		s.press(tea.KeyCtrlU)
		s.paste("half")
		saved("second\n" + long + "\nhalf")
		release()
		s.told(3)
		saved("half")
		s.press(tea.KeyUp)
		s.draftIs(long)
		saved("half")
		s.write("!")
		saved("half\n" + long + "!")
	})
}
