package tui

import (
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/seeded"
	"belay/internal/store"
)

func TestThePreviewShowsWhatLeavesAndHidesOneMoreValue(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.capture("/orders/1", "200 OK\r\n\r\nfor Jo Bloggs")
		s.paste("see @1")
		s.press(tea.KeyCtrlP)
		s.shows("Preview", "bytes to tiny (local)", "a cookie · the cookie sid of #1", "for Jo Bloggs", "!crumb-of-login")
		s.write("h")
		s.enter("jo bloggs")
		s.shows("Preview", "a value that you hid", "!Jo Bloggs")
		s.press(tea.KeyEnter)
		s.modelGot(1, "for [REDACTED:", "!Bloggs")
		s.shows("2 secrets hidden")

		s.enter("more")
		s.enter("/sent")
		s.shows("Sent 2 of 2", `"model":"tiny"`)
		s.press(tea.KeyLeft)
		s.shows("Sent 1 of 2", "see @1")
	})
}

func TestTheDetailSwitchesToRedacted(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.capture("/orders/1", "200 OK\r\n\r\n")
		s.press(tea.KeyTab, tea.KeyEnter)
		s.shows("crumb-of-login")
		s.write("r")
		s.shows(" redacted", "sid=[STRIPPED:", "!crumb-of-login")
		s.write("r")
		s.shows("crumb-of-login")
	})
}

func TestTheTripwireIsACard(t *testing.T) {
	t.Parallel()
	value := seeded.Password("suspect")
	play(t, nil, func(s *session) {
		s.enter("try " + value)
		s.shows("╭ Tripwire", "h hide")
		s.answer("n")
		s.shows("nothing was sent")
		s.draftIs("try " + value)
		s.press(tea.KeyEnter)
		s.answer("h")
		s.modelGot(1, "try [REDACTED:", "!"+value)
	})
}

func TestSwitchingOffAsksOnceIfTheBackendIsRemote(t *testing.T) {
	t.Parallel()
	// Nothing is sent, so the address is never looked up.
	playAt(t, "https://llm.invalid/v1", func(s *session) {
		s.enter("/mode off")
		s.shows("╭ Give a remote model real secrets?")
		s.answer("n")
		s.shows(" BALANCED ", "! OFF ")
		s.enter("/mode off")
		s.answer("y")
		s.shows(" OFF ", "! BALANCED ")
		s.enter("/mode strict")
		s.enter("/mode off")
		s.shows("!╭", "! STRICT  ")
	})
}

func TestAllowNamesItsFaults(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.enter("/allow aaaaaaaaaa shop.example")
		s.shows("aaaaaaaaaa is no handle")
		s.enter("/allow aaaaaaaaaa")
		s.shows("write /allow HANDLE HOST")
	})
}

func TestScopeShowsItsRulesInANarrowPane(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.send(tea.WindowSizeMsg{Width: 50, Height: 40})
		s.enter("/scope")
		s.shows("No scope is set", "[scope]")
		s.press(tea.KeyEsc)
		for name, value := range map[store.Property]string{
			store.BurpScope: `{"target":{"scope":{"include":[{"prefix":"https://shop.example","include_subdomains":true}],` +
				`"exclude":[{"host":"^old\u001b","file":"(?!x)"}]}}}`,
			store.FileScope:     `{"target":{"scope":{"include":[{"prefix":"stale.example"}]}}}`,
			store.AddedIncludes: "api.example\n",
		} {
			must(0, s.Store.Properties.Set(s.ctx, name, []byte(value)))
		}
		s.enter("/scope")
		s.shows("included, from Burp", "+ https://shop.example and its subdomains", "included, from a card", "+ api.example",
			`- host ^old\x1b, file (?!x)`, "cannot read", "not in force, from an imported file", "stale.example", "!No scope")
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
