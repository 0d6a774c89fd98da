package tui

import (
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/store"
)

func TestScopeShowsItsRulesInANarrowPane(t *testing.T) {
	play(t, nil, func(s *session) {
		s.send(tea.WindowSizeMsg{Width: 50, Height: 40})
		s.enter("/scope")
		s.shows("No scope is set", "[scope]")
		s.press(tea.KeyEsc)
		for name, value := range map[store.Property]string{
			store.BurpScope:     `{"target":{"scope":{"include":[{"prefix":"https://shop.example","include_subdomains":true}],"exclude":[{"host":"^old\u001b","file":"(?!x)"}]}}}`,
			store.FileScope:     `{"target":{"scope":{"include":[{"prefix":"stale.example"}]}}}`,
			store.AddedIncludes: "api.example\n",
		} {
			must(0, s.Store.Properties.Set(s.ctx, name, []byte(value)))
		}
		s.enter("/scope")
		s.shows("included, from Burp", "+ https://shop.example and its subdomains", "included, from a card", "+ api.example",
			`- host ^old\x1b, file (?!x)`, "cannot read", "not in force, from an imported file", "stale.example", "!No scope")
		t.Log(s.View())
		s.press(tea.KeyEsc)
		s.send(tea.WindowSizeMsg{Width: 100, Height: 40})
		s.enter("/scope api.example/?to=http://x")
		s.shows("in scope, by the rule api.example from a card")
		s.enter("/scope reset")
		s.shows("removed 1 rule that")
		s.enter("/scope https://api.example")
		s.shows("out of scope, as no include covers it")
		s.enter("/scope ftp://x")
		s.shows("/scope takes a URL")
	})
}
