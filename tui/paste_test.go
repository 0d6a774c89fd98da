package tui

import (
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
)

func TestAPasteFiresNoKeyOfAList(t *testing.T) {
	play(t, nil, func(s *session) {
		for _, path := range []string{"/a", "/b", "/c", "/d", "/zebra"} {
			s.capture(path, "200 OK\r\n\r\n")
		}
		s.press(tea.KeyTab)
		s.paste("e\tf\r")
		s.shows("a paste does nothing here", "> #5")
		s.bunch(typed("feature"), tea.KeyMsg{Type: tea.KeyEnter})
		s.shows("a paste does nothing here", "> #5")
		if heard := s.server.heard(); len(heard) > 0 {
			t.Errorf("a paste sent %.100q", heard)
		}
		s.bunch(typed("jjjjk"))
		s.shows("> #2")
		s.bunch(typed("/zebra"), tea.KeyMsg{Type: tea.KeyEnter})
		s.shows("1/1", "> #5")
	})
}

func TestALineAndEnterThatArriveTogetherAreTyping(t *testing.T) {
	play(t, nil, func(s *session) {
		s.bunch(typed("/mode strict"), tea.KeyMsg{Type: tea.KeyEnter})
		s.shows("STRICT")
		s.bunch(typed("hello there"), tea.KeyMsg{Type: tea.KeyEnter})
		s.told(1, "hello there")
	})
}

func TestBytesThatAreNotUTF8AreKept(t *testing.T) {
	const request = "POST /a HTTP/1.1\r\nHost: shop.example\r\nContent-Length: 6\r\n\r\n\xe9\xff\x00\ufffd"
	play(t, nil, func(s *session) {
		s.paste("caf\xe9 \ufffd")
		s.draftIs(`caf\xe9 ` + "\ufffd")
		s.shows("not all UTF-8")
		s.paste(strings.Repeat("\xff", 2000))
		s.draftIs(`caf\xe9 ` + "\ufffd" + strings.Repeat(`\xff`, 2000))
		s.paste(request)
		if got := string(must(s.Store.Exchanges.Get(s.ctx, 1)).Request); got != request {
			t.Errorf("stored %q", got)
		}
	})
}
