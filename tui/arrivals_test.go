package tui

import (
	"belay/agent/background"

	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/store"
)

func TestInboxIsAnnouncedAsText(t *testing.T) {
	play(t, nil, func(s *session) {
		x := httpmsg.Exchange{Target: httpmsg.Target{Host: "shop.example", Port: 80}, Request: []byte("GET /a\x1b[2J HTTP/1.1\r\n\r\n")}
		must(s.Store.Inbox.Receive(s.ctx, store.InboxItem{Number: 1}, x))
		s.wait(background.PollInterval)
		if frame := s.View(); !strings.Contains(frame, "inbox: #1 GET shop.example/a") || strings.Contains(frame, "\x1b[2J") {
			t.Errorf("the frame is:\n%q", frame)
		}
	})
}
