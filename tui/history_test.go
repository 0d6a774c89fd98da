package tui

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/background"
	"belay/internal/httpmsg"
	"belay/tui/internal/awkward"
	"belay/tui/internal/keyboard"
	"belay/tui/internal/ui"
)

func TestHistoryFilterAndDetail(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.press(tea.KeyTab)
		s.shows("No traffic yet")
		s.capture("/orders/1", "200 OK\r\n\r\nthe first order")
		s.capture("/admin", "403 Forbidden\r\n\r\nkeep out")
		s.shows("> #1 200", "#2 403")
		s.write("/~c 403")
		s.shows("/admin", "!/orders/1")
		s.write(" & (")
		s.shows("\n! ", "/admin", "!/orders/1")
		s.write("~u nowhere)")
		s.shows("Nothing matches")
		s.press(tea.KeyEsc)
		s.shows("> #2 403", "/orders/1")
		s.write("/orders")
		s.press(tea.KeyEnter, tea.KeyEnter)
		s.shows("#1 https://shop.example", "sid=crumb-of-login", "the first order", "!keep out")
		s.press(tea.KeyEsc)
		s.shows("> #1 200", "!/admin")
		s.write("@")
		s.draftIs(" @1 ")
	})
}

func TestALongHistoryLoadsAsTheTesterMoves(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		for i := range 250 {
			s.capture(fmt.Sprint("/page/", i+1), "200 OK\r\n\r\n")
		}
		s.press(tea.KeyTab)
		s.shows("> #250")
		for range 6 {
			s.press(tea.KeyPgDown)
		}
		s.shows("> #70 ")
		s.capture("/newer", "200 OK\r\n\r\n")
		s.shows("> #70 ")
		s.write("G")
		s.shows("> #1 ")
		s.write("g")
		s.shows("> #251", "/newer")
	})
}

// importMany stores many exchanges at once, each with this body.
func (s *session) importMany(count int, body string) {
	var batch []httpmsg.Exchange
	for i := range count {
		batch = append(batch, httpmsg.Exchange{
			Target: httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}, Source: httpmsg.FromHAR,
			Request: fmt.Appendf(nil, "GET /item/%d HTTP/1.1\r\n\r\n", i+1), Response: []byte("HTTP/1.1 200 OK\r\n\r\n" + body),
		})
	}
	must(s.Store.Exchanges.NewImporter(nil).Add(s.ctx, batch))
	s.wait(background.PollInterval)
}

func TestASearchShowsHitsAsTheyComeAndCanBeStopped(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.importMany(1000, "the hay")
		s.press(tea.KeyTab)
		s.write("/")
		// Only the search's first step is let through.
		_, first := s.Update(keyboard.Burst{Paste: "~b hay"})
		_, next := s.Update(first())
		s.shows("#1000", "Searching, 50%")
		s.press(tea.KeyCtrlC)
		s.run(next)
		s.wait(background.PollInterval)
		s.shows("1/489", "Stopped at 50%")
		if s.quit {
			t.Fatal("Ctrl+C quit")
		}
		s.press(tea.KeyEnter)
		s.shows("1/1,000", "!Stopped", "!Searching")
		s.press(tea.KeyEnter)
		s.shows("/ hay", "1/1", "> the hay")
		s.press(tea.KeyEsc)
		s.shows("> #1000")
	})
}

func TestFoldsAndEndpointsFollowNewTraffic(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		for _, path := range []string{"/poll", "/orders/1", "/poll", "/app.js", "/orders/2"} {
			s.capture(path, "200 OK\r\n\r\n")
		}
		s.press(tea.KeyTab)
		s.write("Gz")
		s.shows("> #3 ", "×2", "!#1 ")
		s.capture("/poll", "200 OK\r\n\r\n")
		s.shows("> #6 ", "×3", "2 folded")
		s.capture("/poll", "500 Oops\r\n\r\n")
		s.shows("#7 500", "> #6 ", "×3")
		s.write("Zv")
		s.shows("> GET  /orders/{id}", "2×", "200 500", "!app.js")
		s.press(tea.KeyEnter)
		s.capture("/orders/3", "403 No\r\n\r\n")
		s.shows("#8 403", "> #5 ", "#2 ", "!/poll")
		s.write("/~c 404")
		s.shows("Esc goes back to the map")
		s.press(tea.KeyEsc, tea.KeyEsc)
		s.shows("> GET  /orders/{id}", "3×", "200 403")
		s.write("/.js")
		s.shows("Z shows them")
	})
}

func TestAnExchangeOpenedFromTheChatGoesBackThere(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.importMany(2, "fine")
		s.send(ui.OpenExchange{ID: 1})
		s.write("J")
		s.shows("no more that way")
		s.write("K")
		s.shows("GET /item/2")
		s.press(tea.KeyEsc)
		s.send(ui.OpenExchange{ID: 9})
		s.wait(0)
		s.shows("no such exchange")
		s.write("/xGn")
		s.press(tea.KeyEsc, tea.KeyEsc)
		s.write("hello")
		s.draftIs("hello")
	})
}

func TestAllOfAHugeLineIsInReach(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		half := strings.Repeat("ab界", 100_000)
		s.importMany(1, "first"+half+"middle"+half+"last")
		s.press(tea.KeyTab, tea.KeyEnter)
		s.shows("first", "0%")
		s.write("G")
		s.holds(strings.ReplaceAll(s.View(), "\n", ""), "last", "100%")
		s.press(tea.KeyEsc)
		s.send(tea.KeyMsg{Type: tea.KeyEnter})
		s.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("xG")}) // G comes before the exchange has been read
		s.shows("exact bytes", "100%")
		s.write("/MIDDLE")
		s.holds(strings.NewReplacer("\n ", "", "\n>", "").Replace(s.View()), "middle", "1/1", "50%")
	})
}

func TestAnyKeysInTheHistoryLeaveASoundFrame(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 1))
		play(t, nil, func(s *session) {
			for range 150 {
				const letters = "jkgGJKnNxxrozZvmu /1"
				switch pick := random.IntN(len(letters) + 10); {
				case s.inChat():
					s.press(tea.KeyTab)
				case pick < len(letters):
					s.write(letters[pick : pick+1])
				case pick == len(letters):
					s.capture("/"+strings.Map(func(r rune) rune { return max(r, '!') }, awkward.Text(random)),
						"200 OK\r\n\r\n"+awkward.Text(random))
				default:
					s.press([]tea.KeyType{tea.KeyEnter, tea.KeyEnter, tea.KeyEsc, tea.KeyPgDown, tea.KeyPgUp}[random.IntN(5)])
				}
				s.send(tea.WindowSizeMsg{Width: random.IntN(12), Height: random.IntN(6)})
				s.View()
				s.fits(random, "BALANCED")
				s.shows("!is read again")
			}
		})
	}
}
