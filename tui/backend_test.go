package tui

import (
	"context"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent"
)

func TestBackendListsModelsAndSwitchesInMidChat(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.enter("first")
		s.shows("test tiny (local)", " tokens", "!running")
		s.enter("/backend")
		s.shows("/backend test huge", "/backend rules")
		s.enter("/backend test huge")
		s.shows("the chat goes on with huge (local)")
		s.enter("second")
		s.modelGot(2, `"model":"huge"`, "first")
		s.enter("/log")
		s.shows("session-", "chat-turn-", "PROMPT", "REPLY")
		s.press(tea.KeyEsc)
		s.enter("/diagnostics")
		s.shows("openai-compatible", "running")
	})
}

func TestReasoningIsFolded(t *testing.T) {
	t.Parallel()
	play(t, []string{`{"reasoning_content":"let me ponder","content":"An answer."}`}, func(s *session) {
		s.enter("think")
		s.shows("reasoning, 13 B", "An answer.", "!ponder")
		s.press(tea.KeyCtrlT)
		s.shows("let me ponder")
	})
}

func TestATurnPastTheCapAsksFirst(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.enter("/budget 10")
		s.enter("first")
		s.enter("second")
		s.shows("budget CAP", "╭ Go past the token budget?")
		s.answer("n")
		s.modelGot(1)
		s.draftIs("second")
	})
}

func TestTheCapIsANumberOrOff(t *testing.T) {
	t.Parallel()
	for argument, want := range map[string]string{"200,000": "the cap is 200000", "Off": "there is no cap",
		"5off": "write the cap"} {
		play(t, nil, func(s *session) {
			s.enter("/budget " + argument)
			s.shows(want)
		})
	}
}

func TestTheFirstRunOffersWhatItFinds(t *testing.T) {
	t.Parallel()
	discover := func(o *Options) {
		o.Discover = func(context.Context) []agent.Choice {
			return []agent.Choice{{Name: "ollama", Models: []string{"small"}}}
		}
	}
	unchosen := func(o *Options) {
		_ = o.Agent.Close()
		o.Settings.Backend = ""
		o.Settings.Backends = nil
		o.Agent = must(agent.New(context.Background(), o.Engagement, agent.Options{}))
	}
	play(t, nil, func(s *session) { s.shows("!ollama") }, discover)
	play(t, nil, func(s *session) { s.shows("/backend ollama small") }, discover, unchosen)
}
