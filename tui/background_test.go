package tui

import (
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/background"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

func withChecks(o *Options) { o.Checks = true }

func TestNewFindingsGetALineOnce(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		reflect := func() {
			s.capture("/find?q=%3Cb%3Ehello%3C/b%3E", "200 OK\r\nContent-Type: text/html\r\n\r\n<html><p><b>hello</b></p></html>")
			s.wait(background.ChecksRest)
		}
		s.capture("/", "200 OK\r\nContent-Type: text/html\r\n\r\n<html></html>")
		s.wait(background.ChecksRest)
		s.shows("!New finding")
		reflect()
		s.shows("New finding", "See /findings")
		s.enter("/clear")
		reflect()
		s.shows("!New finding")
	}, withChecks)
}

func TestEndpointsInScriptsAreListedUntilVisited(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.capture("/app.js", "200 OK\r\nContent-Type: text/javascript\r\n\r\nfetch('/refunds/'+id)")
		s.press(tea.KeyTab)
		s.write("v")
		s.shows("1 not visited", "> GET  /refunds/{id}", "https://shop.example/refunds/{id}", "(script)", "not yet visited")
		s.write("g")
		s.press(tea.KeyEnter)
		s.shows("GET /app.js", "fetch('/refunds/'")
		s.shows("/ refunds")
		s.write("q")
		s.write("/app")
		s.shows("!refunds")
		s.press(tea.KeyEsc)
		s.shows("not yet visited")
		s.capture("/refunds/1234", "200 OK\r\n\r\n")
		s.shows("/refunds/{id}", "!not yet visited")
	})
}

func TestSteppingThroughTheEndpointsOfOneScript(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.capture("/app.js", "200 OK\r\nContent-Type: text/javascript\r\n\r\nfetch('/api/alpha');\nfetch('/api/omega')")
		s.press(tea.KeyTab)
		s.write("v")
		s.press(tea.KeyEnter)
		s.write("J")
		s.shows("!no more that way")
		s.shows("/ omega")
		s.write("JJ")
		s.shows("no more that way")
	})
}

func TestInboxIsAnnouncedAsText(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		x := httpmsg.Exchange{Target: httpmsg.Target{Host: "shop.example", Port: 80}, Request: []byte("GET /a\x1b[2J HTTP/1.1\r\n\r\n")}
		must(s.Store.Inbox.Receive(s.ctx, store.InboxItem{Number: 1}, x))
		s.wait(background.PollInterval)
		if frame := s.View(); !strings.Contains(frame, "inbox: #1 GET shop.example/a") || strings.Contains(frame, "\x1b[2J") {
			t.Errorf("the frame is:\n%q", frame)
		}
	})
}
