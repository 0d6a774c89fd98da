package tui

import (
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"belay/tui/internal/card"
)

func (s *session) copied(want string) {
	s.t.Helper()
	if got := s.written.String(); got != ansi.SetSystemClipboard(want) {
		s.t.Fatalf("the terminal got %q, not %q", got, want)
	}
	s.shows("sent to the clipboard")
	s.written.Reset()
}

func TestPickingOpensAndCopies(t *testing.T) {
	t.Parallel()
	const reply = "See **#1**, not &#39; or #9.\n\n```\n<a>\t&amp;\n```\n"
	play(t, []string{says(reply)}, func(s *session) {
		s.capture("/orders/1", "200 OK\r\n\r\nrope")
		s.press(tea.KeyCtrlY)
		s.shows("no reply")
		s.enter("hello")
		s.press(tea.KeyCtrlY)
		s.copied(reply)
		s.press(tea.KeyCtrlO)
		s.shows("> reply", "#9", "!  #39")
		s.write("jc")
		s.copied("<a>\t&amp;")
		s.write("jc")
		s.copied("curl --globoff --path-as-is --include -H 'Cookie: sid=crumb-of-login' " +
			"-H 'User-Agent:' -H 'Accept:' 'https://shop.example/orders/1'")
		s.press(tea.KeyEnter)
		s.shows("rope")
		s.write("qj")
		s.press(tea.KeyEnter)
		s.shows("no such exchange")
		s.write("qq")
		s.enter("#1")
		s.shows("rope")
		s.modelGot(1)
	})
}

func TestACardRingsOnceAndTakesAReason(t *testing.T) {
	t.Parallel()
	withCard(t, func(s *session) {
		s.shows("1 card")
		s.answer("r")
		s.write("y")
		s.wait(2 * card.TimeToRead)
		s.enter("ou may not; password=" + secret + "-again")
		s.modelGot(2, "not authorised", "note: you may not; password=[REDACTED", "!"+secret)
		s.shows("· denied", "!1 card")
		if rung := s.written.String(); rung != "\a" {
			t.Errorf("the terminal got %q", rung)
		}
	})
}

func TestGrantsAreListedAndRevoked(t *testing.T) {
	t.Parallel()
	withCard(t, func(s *session) {
		s.answer("a")
		s.shows("!" + secret)
		s.press(tea.KeyCtrlT)
		s.shows("┆ " + secret)
		s.enter("/grants")
		s.shows("approved reads of stored traffic")
		s.enter("/grants revoke exchange_get")
		s.enter("again")
		s.shows("1 card")
	}, says("ok"), readCall())
}

func TestTheTesterOpensTheViewThatAModelGets(t *testing.T) {
	t.Parallel()
	play(t, []string{says("seen")}, func(s *session) {
		s.capture("/orders/1", "200 OK\r\nContent-Type: text/html\r\n\r\n<h1>Rope</h1><img src=/rope.png><form action=/buy></form>"+
			strings.Repeat("<div class=padding></div>", 200))
		s.enter("#1")
		s.write("v")
		s.shows("the model's view", "| # Rope", "1. GET /buy", "sid=[STRIPPED:", "!crumb-of-login", "!/rope.png")
		s.write("V")
		s.press(tea.KeyTab)
		s.shows("show: part=links")
		s.press(tea.KeyEnter)
		s.shows("img src=/rope.png", "!| # Rope")
		s.write("V")
		s.enter("forms")
		s.shows("a view takes no")
		s.press(tea.KeyEsc)
		s.write("V")
		s.enter("offset=0")
		s.shows("<h1>Rope</h1>", "!crumb-of-login")
		s.write("v")
		s.shows("crumb-of-login", "!the model's view")
		s.press(tea.KeyTab)
		s.enter("read @1")
		s.modelGot(1, "| # Rope", "1. GET /buy")
	})
}
