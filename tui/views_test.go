package tui

import (
	"fmt"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/access"
	"belay/internal/docstest"
	"belay/internal/httpmsg"
	"belay/tui/internal/card"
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

func TestACardIsNotAnsweredOnTheWayBackFromAnotherView(t *testing.T) {
	t.Parallel()
	withCard(t, func(s *session) {
		s.wait(card.TimeToRead)
		s.send(alt("4"))
		s.shows("a card waits")
		s.wait(card.TimeToRead)
		s.write("1y")
		s.press(tea.KeyEnter)
		s.modelGot(1, "!"+secret)
		s.press(tea.KeyBackspace)
		s.answer("y")
		s.modelGot(2, secret)
	})
}

// The golden screens have no styles, so they are what a terminal with NO_COLOR shows.
func TestGoldenViewsAreCurrent(t *testing.T) {
	t.Parallel()
	var screens strings.Builder
	play(t, nil, func(s *session) {
		paths := []string{"/orders/1041", "/利用者/設定", "/files/raw/reports/2026/salaries.csv", "/files/src/reports/2026/salaries.csv"}
		var cells []access.Cell
		for i, path := range paths {
			s.capture(path, "200 OK\r\nContent-Type: text/html\r\n\r\nアリス <a href=/admin>")
			for j, as := range []string{"bob", access.Nobody} {
				cells = append(cells, access.Cell{
					Exchange: int64(i + 1), Method: "GET", Target: httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}, Path: path,
					Owner: "alice", As: as, Verdict: access.Verdicts()[max(i, 5*j)], Reason: "the reason for the verdict",
				})
			}
			f := quoting(fmt.Sprint("Orders of other users can be read", strings.Repeat(" too", i/3)), "アリス")
			f.Key, f.Path, f.Target = path, path, cells[0].Target
			_, _, err := s.Store.Findings.Record(s.ctx, f)
			must(0, err)
		}
		must(0, s.Store.Access.Begin(s.ctx, "all", cells))
		must(0, s.Store.Access.Finish(s.ctx))
		s.enter("/note never touch the billing API")
		for _, width := range []int{40, 50, 60, 140} {
			s.send(tea.WindowSizeMsg{Width: width, Height: 20})
			for _, digit := range "234567" {
				s.send(alt(string(digit)))
				fmt.Fprintf(&screens, "===== view %c at %d columns\n", digit, width)
				for _, line := range strings.Split(s.View(), "\n")[1:] {
					if width == 140 { // the chat has golden screens of its own
						_, line, _ = strings.Cut(line, " │ ")
					}
					screens.WriteString(strings.TrimRight(line, " ") + "\n")
				}
			}
		}
	})
	docstest.File(t, "testdata/views.txt", screens.String())
}
