package tui

import (
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/porttest"
	"belay/internal/store"
)

func TestModeCoversEarlierTurnsAndIsKept(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.capture("/orders/1", "200 OK\r\n\r\n")
		s.enter("explain @1")
		s.shows(" BALANCED ", "tiny (local)", "+ #1 GET", "Done.")
		s.modelGot(1, "shop.example", "!crumb-of-login")
		s.enter("/mode off")
		s.enter("again")
		s.modelGot(2, "crumb-of-login")
		s.enter("/mode STRICT")
		s.enter("again")
		s.modelGot(3, "!shop.example", "!crumb-of-login")
		s.holds(s.statusLine(), " STRICT ")
		s.holds(string(must(s.Store.Properties.Get(s.ctx, store.Mode))), "STRICT")
	})
}

func TestUnsafeAndToolsSwitches(t *testing.T) {
	t.Parallel()
	send := sendCall("GET / HTTP/1.1\r\nHost: shop.example\r\n\r\n")
	play(t, []string{send, says("Blocked."), says("On."), says("Off."), readCall()}, func(s *session) {
		s.enter("one")
		s.shows("not run", "the unsafe switch is off", "!UNSAFE", "!╭")
		s.modelGot(2, `"tools":`, "!Send a raw")
		s.enter("/unsafe on")
		s.enter("two")
		s.shows("UNSAFE")
		s.modelGot(3, "Send a raw")
		s.enter("/unsafe")
		s.enter("three")
		s.shows("!UNSAFE")
		s.modelGot(4, "!Send a raw")
		s.enter("/tools off")
		s.enter("four")
		s.modelGot(6, `!"tools":`, "tools are switched off")
		s.holds(s.statusLine(), "tools off")
	})
}

func TestAFaultyCommandStaysInTheComposer(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{"/mode lax": "strict", "/unsafe yes": `"on" or "off"`,
		"/nope": "no such command", "/sync": "Burp is off"} {
		play(t, nil, func(s *session) {
			s.enter(command)
			s.draftIs(command)
			s.shows("\n! ", want, " BALANCED ", "!UNSAFE")
			s.press(tea.KeyCtrlU)
			s.enter("/api/orders is odd")
			s.modelGot(1, "/api/orders is odd", "!"+command)
		})
	}
}

func TestADeadModelServerLeavesTheDraft(t *testing.T) {
	t.Parallel()
	dead := porttest.Free(t)
	playAt(t, "http://"+dead, func(s *session) {
		s.enter("a long\nquestion")
		s.wait(5 * time.Second)
		s.shows("nothing answers at "+dead, "retry 4 in 2s", "!working")
		s.draftIs("a long\nquestion")
		s.write("/restart")
		s.press(tea.KeyEnter)
		s.shows("gets a fresh start")
		s.draftIs("a long\nquestion")
	})
}
