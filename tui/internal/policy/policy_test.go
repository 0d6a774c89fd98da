package policy

import (
	"context"
	"testing"

	"belay/agent/events"
	"belay/internal/engagement"
	"belay/internal/scope"
	"belay/privacy"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

// settings records what the commands change.
type settings struct {
	Vault
	Engagement
	mode, kept      privacy.Mode
	unsafe, enabled bool
	grants          map[string]bool
}

func (s *settings) SetMode(mode privacy.Mode) { s.mode = mode }
func (s *settings) SetUnsafe(on bool)         { s.unsafe = on }
func (s *settings) SetEnabled(on bool)        { s.enabled = on }
func (s *settings) Grants() map[string]bool   { return s.grants }
func (*settings) GrantOf(tool string) string  { return tool }
func (s *settings) Revoke(tool string)        { delete(s.grants, tool) }

func (s *settings) KeepMode(context.Context) error {
	s.kept = s.mode
	return nil
}

func (s *settings) Scope(context.Context) (scope.Scope, error) {
	return scope.FromPrefixes([]string{"https://shop.example"}, nil)
}

func TestAModeThatNeedsAYesWaitsForIt(t *testing.T) {
	s := &settings{mode: privacy.Strict, kept: privacy.Strict}
	p := NewPrivacy(t.Context(), s, func(privacy.Mode) *events.Card { return &events.Card{} })
	r := uitest.New(t)
	r.Run(p.ModeCommand, "off")
	ask := uitest.Only[ui.Ask](t, r.Intents...)
	if s.mode != privacy.Strict {
		t.Fatal("the mode changed before the answer")
	}
	r.Do(ask.Approved)
	shown := uitest.Only[ui.SetStatus](t, r.Intents...).Mode
	if s.mode != privacy.Off || s.kept != privacy.Off || shown != privacy.Off {
		t.Errorf("the mode is %v, kept as %v and shown as %v", s.mode, s.kept, shown)
	}
	r.State.Replying = true
	r.Refuses(p.ModeCommand, "off", "a reply is running")
}

func TestASwitchWithNoWordFlips(t *testing.T) {
	s := &settings{enabled: true}
	r := uitest.New(t)
	r.Run(UnsafeCommand(s), "")
	r.Run(ToolsCommand(s), "")
	if !s.unsafe || s.enabled || !uitest.Only[ui.SetStatus](t, r.Intents...).ToolsOff {
		t.Errorf("unsafe is %t, and the tools are on: %t", s.unsafe, s.enabled)
	}
	r.Refuses(UnsafeCommand(s), "yes", `"on" or "off"`)
}

func TestRevokingAToolEndsItsGrantsEverywhere(t *testing.T) {
	s, revoked := &settings{grants: map[string]bool{"a": true, "b": false}}, false
	command := GrantsCommand(func() ChatGrants { return s }, func() []events.ClientGrant {
		return []events.ClientGrant{{Client: "coder", Tool: "a", Revoke: func() { revoked = true }}}
	})
	r := uitest.New(t)
	r.Run(command, "")
	r.Says("approved a for this chat", "denied   b for this chat", `denied   a for MCP client "coder"`)
	r.Refuses(command, "revoke c", "no grant")
	r.Run(command, "revoke a")
	if len(s.grants) != 1 || !revoked {
		t.Errorf("the chat has %v, and the client's is revoked: %t", s.grants, revoked)
	}
}

func TestTheScopeIsShownAndAsked(t *testing.T) {
	command := ScopeCommand(t.Context(), &settings{})
	r := uitest.New(t)
	r.Run(command, "")
	r.Says("+ https://shop.example", "!No scope")
	r.Run(command, "other.example/?to=http://x")
	r.Says("https://other.example/", "out of scope")
	r.Refuses(command, "ftp://x", "/scope takes a URL")
}

func inMemory(t *testing.T) *engagement.Engagement {
	e, err := engagement.OpenOffline(t.Context(), engagement.Options{Ephemeral: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func TestTypedRulesAreListedAndReset(t *testing.T) {
	command := ScopeCommand(t.Context(), inMemory(t))
	r := uitest.New(t)
	for _, step := range [][2]string{
		{"ADD  Git.example:3000/", "now in scope: git.example"},
		{"exclude git.example/logout", "now out of scope: git.example"},
		{"http://git.example:3000/a", "in scope, by the rule git.example:3000 from /scope"},
		{"", "excluded, from /scope"},
		{"reset", "removed 2 rules"},
		{"", "No scope is set"},
	} {
		r.Run(command, step[0])
		r.Says(step[1])
	}
}

func TestTheRateIsSetAndReset(t *testing.T) {
	command := RateCommand(t.Context(), inMemory(t).Rate)
	r := uitest.New(t)
	for _, step := range [][2]string{{"0.5", "up to 0.5 a"}, {"1000", "out of range"}, {"", "up to 0.5 a"}, {"reset", "up to 5 a"}} {
		r.Run(command, step[0])
		r.Says(step[1])
	}
	r.Refuses(command, "fast", "/rate 2")
}
