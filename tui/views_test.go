package tui

import (
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
)

func alt(key string) tea.KeyMsg {
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(key), Alt: true}
}

func (s *session) barIs(want string) {
	s.t.Helper()
	if got := strings.TrimSpace(strings.Split(s.View(), "\n")[1]); got != want {
		s.t.Fatalf("the bar is %q, want %q", got, want)
	}
}

func TestDigitsAndBracketsGoBetweenTheViews(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.capture("/orders/1041", "200 OK\r\n\r\n")
		s.write("2]")
		s.draftIs("2]")
		s.send(alt("2"))
		s.shows("[2 History]", "/orders/1041")
		s.press(tea.KeyEnter)
		s.shows("[2 History]", "── request")
		for _, step := range []struct{ key, bar, body string }{
			{"3", "[3 Users]", "sid"}, {"]", "[4 Grid]", "No access test yet"}, {"]", "[5 Map]", "/orders/{id}"},
			{"v", "[2 History]", "/orders/1041"}, {"v", "[5 Map]", "/orders/{id}"}, {"7", "[7 Notes]", "/note "},
			{"[", "[6 Findings]", "confirm"}, {"1", "[1 Chat]", "> 2]"},
		} {
			s.write(step.key)
			s.shows(step.bar, step.body)
		}
	})
}

func TestTheBarFitsItsTerminal(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.send(alt("3"))
		for width, want := range map[int]string{
			60: "1 Chat 2 History [3 Users] 4 Grid 5 Map 6 Findings 7 Notes",
			50: "Chat History [Users] Grid Map Findings Notes",
			40: "1 2 History [3 Users] 4 Grid 5 6 7",
		} {
			s.send(tea.WindowSizeMsg{Width: width, Height: 24})
			s.barIs(want)
		}
		s.send(tea.WindowSizeMsg{Width: 140, Height: 24})
		s.shows("1 Chat  ───", "[3 Users]", "━")
		s.write("1")
		s.shows("[1 Chat] ━━━", "(3 Users)", "No users yet")
		s.send(tea.WindowSizeMsg{Width: 60, Height: 10})
		s.shows("BALANCED", "!Chat]")
	})
}

func TestBunchedKeysDoNotActOnAViewThatTheyOpen(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.capture("/orders/1041", "200 OK\r\n\r\nmine")
		s.addFinding(quoting("Orders of others", "mine"))
		s.press(tea.KeyF3)
		s.write("2")
		s.together(typed("6d"))
		s.shows("[6 Findings]", "Orders of others", "were ignored", "!dismissed")
		s.together(typed("1hi"), tea.KeyMsg{Type: tea.KeyEnter})
		s.draftIs("")
		s.shows("[1 Chat]", "!Done.")
	})
}
