// Package policy has the commands that decide what the model may see and do: /mode, /allow, /unsafe, /rate,
// /tools, /grants and /scope.
package policy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/agent"
	"belay/agent/events"
	"belay/internal/screen"
	"belay/privacy"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// Privacy is the commands about what is hidden from the model.
type Privacy struct {
	ctx       context.Context
	vault     Vault
	askBefore func(privacy.Mode) *events.Card
}

// A Vault holds the privacy mode, and the hosts that each secret may go to.
type Vault interface {
	SetMode(privacy.Mode)
	KeepMode(context.Context) error
	Allow(ctx context.Context, handles []string, host string) error
}

// NewPrivacy returns the commands. askBefore returns the question that the backend in use needs before a mode, or nil.
func NewPrivacy(ctx context.Context, vault Vault, askBefore func(privacy.Mode) *events.Card) *Privacy {
	return &Privacy{ctx: ctx, vault: vault, askBefore: askBefore}
}

// ModeCommand is /mode.
func (p *Privacy) ModeCommand(s ui.State, argument string) (ui.Intent, error) {
	mode, err := privacy.ParseMode(argument)
	if err != nil {
		return nil, err
	}
	question := p.askBefore(mode)
	switch {
	case question == nil:
		return p.switchTo(s, mode), nil
	case s.Replying:
		return nil, ui.ErrReplying
	}
	return ui.Ask{Card: question, Approved: ui.Then(func(s ui.State) ui.Intent { return p.switchTo(s, mode) })}, nil
}

// switchTo takes effect before the store is written, so that the very next message is covered.
func (p *Privacy) switchTo(s ui.State, mode privacy.Mode) ui.Intent {
	p.vault.SetMode(mode)
	s.Status.Mode = mode
	keep := ui.Run(func() ui.Intent { return ui.Fail(p.vault.KeepMode(p.ctx)) })
	return ui.All(ui.Notice(mode.String()+": "+meaningOf(mode)+", in earlier turns too"), keep, ui.SetStatus(s.Status))
}

func meaningOf(mode privacy.Mode) string {
	switch mode {
	case privacy.Strict:
		return "cookies, credentials and hosts are hidden from the model"
	case privacy.Off:
		return "the model sees cookies, credentials and hosts"
	}
	return "cookies and credentials are hidden from the model"
}

// AllowCommand is /allow.
func (p *Privacy) AllowCommand(_ ui.State, argument string) (ui.Intent, error) {
	words := strings.Fields(argument)
	if len(words) < 2 {
		return nil, errors.New("write /allow HANDLE HOST, such as /allow k3f7a2mq4x api.shop.example")
	}
	handles, host := words[:len(words)-1], words[len(words)-1]
	notice := strings.Join(handles, ", ") + " may go to " + host + " until belay ends; each request still gets a card"
	return ui.Report(func() (string, error) { return notice, p.vault.Allow(p.ctx, handles, host) }), nil
}

// Tools are the model's tools, which can be switched on and off.
type Tools interface {
	SetUnsafe(on bool)
	SetEnabled(on bool)
}

// UnsafeCommand returns /unsafe.
func UnsafeCommand(tools Tools) ui.Handler {
	return func(s ui.State, argument string) (ui.Intent, error) {
		on, err := parseSwitch(argument, s.Status.Unsafe)
		if err != nil {
			return nil, err
		}
		tools.SetUnsafe(on)
		s.Status.Unsafe = on
		outcome := "unsafe is off: no tool can send a request"
		if on {
			outcome = "unsafe is on: requests may now be sent, each after you approve its card"
		}
		return ui.All(ui.Notice(outcome), ui.SetStatus(s.Status)), nil
	}
}

// ToolsCommand returns /tools.
func ToolsCommand(tools Tools) ui.Handler {
	return func(s ui.State, argument string) (ui.Intent, error) {
		on, err := parseSwitch(argument, !s.Status.ToolsOff)
		if err != nil {
			return nil, err
		}
		tools.SetEnabled(on)
		s.Status.ToolsOff = !on
		outcome := "tools are off: the model sees only what you type and attach"
		if on {
			outcome = "tools are on"
		}
		return ui.All(ui.Notice(outcome), ui.SetStatus(s.Status)), nil
	}
}

// parseSwitch reads "on" or "off". No word at all flips the switch.
func parseSwitch(word string, now bool) (bool, error) {
	switch strings.ToLower(word) {
	case "":
		return !now, nil
	case "on":
		return true, nil
	case "off":
		return false, nil
	}
	return now, errors.New(`a switch is "on" or "off"`)
}

// ChatGrants are a chat's standing answers to cards. Grants says for each whether it approves or denies.
type ChatGrants interface {
	Grants() map[string]bool
	GrantOf(tool string) string
	Revoke(tool string)
}

// A grant is a standing answer, for the open chat or for an MCP client.
type grant struct {
	tool, holder string
	approved     bool
	revoke       func()
}

// GrantsCommand returns /grants.
func GrantsCommand(openChat func() ChatGrants, ofClients func() []events.ClientGrant) ui.Handler {
	return func(_ ui.State, argument string) (ui.Intent, error) {
		grants := allGrants(openChat(), ofClients())
		switch words := strings.Fields(strings.ToLower(argument)); {
		case len(words) == 0:
			return sayGrants(grants), nil
		case words[0] != "revoke" || len(words) > 2:
			return nil, errors.New("write /grants, /grants revoke TOOL, or /grants revoke for all of them")
		case len(words) == 2 && words[1] != "all":
			named := openChat().GrantOf(words[1])
			grants = slices.DeleteFunc(grants, func(g grant) bool { return g.tool != named })
			if len(grants) == 0 {
				return nil, errors.New("that tool has no grant; /grants lists those that have")
			}
		}
		for _, g := range grants {
			g.revoke()
		}
		return ui.Notice("revoked " + screen.Count(len(grants), "grant") + "; the next call gets a card"), nil
	}
}

func allGrants(open ChatGrants, ofClients []events.ClientGrant) (all []grant) {
	approved := open.Grants()
	for _, tool := range slices.Sorted(maps.Keys(approved)) {
		all = append(all, grant{tool: tool, holder: "this chat", approved: approved[tool], revoke: func() { open.Revoke(tool) }})
	}
	for _, g := range ofClients {
		all = append(all, grant{tool: g.Tool, holder: fmt.Sprintf("MCP client %q", g.Client), approved: g.Approved, revoke: g.Revoke})
	}
	return all
}

func sayGrants(grants []grant) ui.Intent {
	if len(grants) == 0 {
		return ui.Notice("there are no grants; a or d on a card makes one")
	}
	line := view.Notice("Grants. /grants revoke TOOL ends a tool's, and /grants revoke all of them.")
	for _, g := range grants {
		answer := screen.Fixed("denied   ").Styled(screen.Yellow)
		if g.approved {
			answer = screen.Fixed("approved ").Styled(screen.Green)
		}
		covers := g.tool
		if g.tool == agent.AllReads {
			covers += " of " + view.WhatReadsCover
		}
		line.Below = append(line.Below, screen.Join(answer, screen.Escape(covers+" for "+g.holder)))
	}
	return ui.Say(line)
}
