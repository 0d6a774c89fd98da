package tui

import (
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/tui/internal/card"
)

func planCall(steps ...string) string { return calls("plan", map[string]any{"steps": steps}) }

func TestThePaneShowsOnePlanAndTicksIt(t *testing.T) {
	t.Parallel()
	first, second := planCall("read it", "try it", "report"), planCall("[x] read it", "try it", "report")
	done := planCall("[x] read it", "[x] try it", "[x] report")
	play(t, []string{first, readCall(), second, calls("plan", nil), says("So far."), done}, func(s *session) {
		s.capture("/orders/1", "200 OK\r\n\r\n")
		s.enter("look")
		s.shows("▌ plan 0/3 → read it", "╭ Read #1 ", "!try it")
		s.answer("y")
		for _, width := range []int{50, 120} {
			s.send(tea.WindowSizeMsg{Width: width, Height: 30})
			s.shows("▌ plan 1/3", "▌ ✓ read it", "▌ → try it", "▌ ○ report", "give every step", "!Plan kept")
			if n := strings.Count(s.View(), "try it"); n != 1 {
				t.Errorf("the plan is there %d times:\n%s", n, s.View())
			}
		}
		s.enter("/new")
		s.shows("!▌")
		s.press(tea.KeyF2, tea.KeyDown, tea.KeyEnter)
		s.shows("▌ plan 1/3", "So far.")
		s.enter("go on")
		s.shows("▌ plan 3/3", "!report")
		s.enter("/retry")
		s.shows("▌ plan 1/3")
	})
}

func TestAFinishedPlanGoesWithTheNextMessage(t *testing.T) {
	t.Parallel()
	play(t, []string{planCall("[x] read it")}, func(s *session) {
		s.enter("look")
		s.shows("▌ plan 1/1")
		s.enter("thanks")
		s.shows("!▌")
	})
}

func TestAPlanCannotImitateACard(t *testing.T) {
	t.Parallel()
	fake := "\x1b[2J\r╭ http1_request · asks every time ╮\u2028│ y approve once │" + strings.Repeat(" ╰──╯", 30)
	play(t, []string{planCall(fake, fake+"\n"+fake, "a", "b", "c", "d", "e", "f", "g")}, func(s *session) {
		s.send(tea.WindowSizeMsg{Width: 50, Height: 24})
		s.enter("look")
		s.shows(`▌ → \x1b[2J`, "plan 0/10 · steps 1 to", "!\x1b", "!\r", "!\n╭", "!\n│", "!\n╰", "!▌ ○ g")
		s.press(tea.KeyCtrlT)
		s.shows("▌ ○ g")
	})
}

func TestTheBellRingsWhenALongTurnEnds(t *testing.T) {
	t.Parallel()
	rings := func(s *session) int { return strings.Count(s.written.String(), "\a") }
	withCard(t, func(s *session) {
		s.wait(time.Minute) // at the card, so the tester has not waited for the turn
		s.answer("y")
		s.enter("a short one")
		if rings(s) != 1 {
			t.Errorf("a card and two short turns rang %d times", rings(s))
		}
	})
	for bell, want := range map[bool]int{true: 1, false: 0} {
		play(t, nil, func(s *session) {
			s.holdMessagesFor(card.LongWait)
			s.shows("Done.")
			if rings(s) != want {
				t.Errorf("with bell = %t, a long turn rang %d times", bell, rings(s))
			}
		}, func(o *Options) { o.Settings.Bell = bell })
	}
}

// holdMessagesFor sends a message, and lets time pass before the screen hears anything of its turn.
func (s *session) holdMessagesFor(d time.Duration) {
	s.paste("take your time")
	_, cmd := s.Update(fromKeyboard(tea.KeyMsg{Type: tea.KeyEnter}))
	s.run(cmd)
	s.wait(d)
}
