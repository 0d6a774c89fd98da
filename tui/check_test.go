package tui

import (
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/store"
)

func TestTheKeyAndTheCommandPutAPlanOnOneCard(t *testing.T) {
	play(t, nil, func(s *session) {
		s.capture("/orders/5", "200 OK\r\n\r\n")
		s.enter("/check")
		s.shows("name an exchange first")
		s.press(tea.KeyCtrlU)
		s.enter("/check 1")
		s.shows("unsafe", "!╭")
		s.enter("/unsafe on")
		s.enter("/check 1")
		s.shows("needs a scope", "!╭")

		must(0, s.Store.Properties.Set(s.ctx, store.AddedIncludes, []byte("shop.example\n")))
		s.enter("/check #1 origin")
		s.shows("3 requests to https://shop.example:443", "5 a second", "2-3 origin", "!e edit", "!crumb-of-login")
		s.answer("n")
		s.press(tea.KeyTab)
		s.write("t")
		s.shows("8 requests to", "2 anonymous", "/orders/6")
		s.answer("n")
		if heard := s.server.heard(); len(heard) > 0 {
			t.Errorf("a model was asked: %v", heard)
		}
	})
}
