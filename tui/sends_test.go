package tui

import (
	"fmt"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"belay/tui/internal/card"
)

// withSends runs script from the moment that a card for so many sends appears. The last of them is a DELETE.
func withSends(t *testing.T, count int, script func(*session)) {
	t.Helper()
	var all []string
	for i := range count {
		method := map[bool]string{false: "GET", true: "DELETE"}[i == count-1]
		one := sendCall(fmt.Sprintf("%s /orders/%d HTTP/1.1\r\n\r\n", method, i+1))
		one = strings.TrimSuffix(strings.TrimPrefix(one, `{"tool_calls":[{`), "]}")
		all = append(all, fmt.Sprintf(`{"index":%d,%s`, i, one))
	}
	play(t, []string{`{"tool_calls":[` + strings.Join(all, ",") + `]}`}, func(s *session) {
		s.enter("/unsafe on")
		s.enter("try them")
		script(s)
	})
}

func TestStrikesComeBackOnACardThatNeedsItsOwnTimeInView(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*session){
		"Esc":        func(s *session) { s.press(tea.KeyEsc) },
		"with a key": func(s *session) { s.together(typed("q"), typed("y"), tea.KeyMsg{Type: tea.KeyBackspace}) },
	} {
		t.Run(name, func(t *testing.T) {
			withSends(t, 3, func(s *session) {
				s.shows("╭ Send 3 requests", "y approve all 3", "1 · GET /orders/1", "── 3 · Send 1 request")
				s.answer("s")
				s.write("js")
				s.shows("3 sends · 1 struck", "2 of 3 · STRUCK", "!╭")
				s.wait(card.TimeToRead)
				leave(s)
				s.shows("y approve 2 of 3", "2 ✗ struck GET /orders/2", "!── 2 · Send")
				s.write("y")
				s.press(tea.KeyEnter)
				s.stillWaits("y")
				s.press(tea.KeyBackspace)
				s.answer("n")
				s.shows("· denied", "!✓ sent")
				if rings := strings.Count(s.written.String(), "\a"); rings != 1 {
					t.Errorf("the bell rang %d times", rings)
				}
			})
		})
	}
}

func TestLeavingTheListOfSendsUnchangedStartsTheCardsTimeAgain(t *testing.T) {
	t.Parallel()
	withSends(t, 2, func(s *session) {
		s.wait(card.TimeToRead)
		s.press(tea.KeyTab)
		s.write("s")
		s.press(tea.KeyEnter)
		s.shows("1 of 2 · Send 1 request", "to https://shop.example", "no scope is set", "GET /orders/1 HTTP/1.1")
		s.wait(card.TimeToRead)
		s.write("qqy")
		s.stillWaits("y")
	})
}

func TestACardWithEverySendStruckOffersNoApproval(t *testing.T) {
	t.Parallel()
	withSends(t, 2, func(s *session) {
		s.answer("s")
		s.write("sjsq")
		s.shows("nothing to send", "!y approve")
		s.answer("y")
		s.stillWaits("y")
	})
}

func TestSixteenSendsInANarrowPane(t *testing.T) {
	t.Parallel()
	withSends(t, 16, func(s *session) {
		s.send(tea.WindowSizeMsg{Width: 50, Height: 20})
		s.shows("Send 16 requests", "15 GET, 1 DELETE", "to https://shop.example", "more lines",
			"│ ! send 16: DELETE may change", "s strike")
		s.answer("s")
		s.write("G")
		s.shows("> 16 ! DELETE /orders/16", "16 of 16")
		s.press(tea.KeyCtrlC)
		s.shows("stopped", "!16 of 16")
	})
}
