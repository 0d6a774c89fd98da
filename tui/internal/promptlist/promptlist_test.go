package promptlist

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"belay/agent"
	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

func newList(t *testing.T) (*List, *uitest.Root) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, fstest.MapFS{"prompts/aaa.md": {Data: []byte("# Mine\nLook closely.")}}); err != nil {
		t.Fatal(err)
	}
	l := New(filepath.Join(folder, "config.toml"), func() *agent.Chat { return nil })
	r := uitest.New(t, l.Scenes()...)
	r.State.Focus = ui.History
	return l, r
}

func TestAChosenPromptIsSentWithItsExchanges(t *testing.T) {
	for _, replying := range []bool{false, true} {
		l, r := newList(t)
		r.State.Replying = replying
		r.Do(l.Open(r.State, []int64{3, 4}))
		r.Shows("Ask the model about 2 exchanges", "> aaa", "explain", "Look closely.")
		r.Press("enter")
		r.Do(l.Send(r.State, uitest.Only[ui.SendPrompt](t, r.Intents...)))
		if sent := uitest.Only[ui.Send](t, r.Intents...); sent.Message.Text() != "@3 @4 Look closely." {
			t.Errorf("sent %q", sent.Message.Text())
		}
		// During a reply the tester stays on the rows, where no letter answers a card.
		if stayed := r.State.Focus == ui.History; stayed != replying {
			t.Errorf("replying: %t, and the focus is in %q", replying, r.State.Focus)
		}
	}
}

func TestAPromptDoesNotOvertakeAChange(t *testing.T) {
	l, r := newList(t)
	r.State.Changing = true
	r.Run(l.PromptCommand, "aaa @last")
	r.Asks(ui.ReturnMessage{Message: editor.With("Look closely. @last")})
}

func TestTheCommandsListAndRefuse(t *testing.T) {
	l, r := newList(t)
	r.Run(l.PromptCommand, "")
	r.Says("/prompt aaa", "Mine", "Your own .md files")
	r.Run(l.PromptCommand, "nope")
	r.Says("prompt: none has that name")
	r.State.Replying = true
	r.Refuses(l.ProfileCommand, "bughunter", "a reply is running")
}
