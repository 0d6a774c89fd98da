package policy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/screen"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

const noScope = `No scope is set: a request may go to any host that you approve, and tools see all traffic that is not excluded.
To set one, type /scope add URL, set Burp's target scope, import Burp's saved project settings, or put this in the settings:`

// An Engagement has a scope.
type Engagement interface {
	Scope(context.Context) (scope.Scope, error)
	AddToScope(ctx context.Context, typed string) (told string, err error)
	ExcludeFromScope(ctx context.Context, typed string) (told string, err error)
	ResetScope(context.Context) (removed int, err error)
}

// ScopeCommand returns /scope.
func ScopeCommand(ctx context.Context, e Engagement) ui.Handler {
	return func(_ ui.State, argument string) (ui.Intent, error) {
		verb, rule, _ := strings.Cut(argument, " ")
		rule = strings.TrimSpace(rule)
		switch strings.ToLower(verb) {
		case "add", "include":
			return ui.Report(func() (string, error) { return e.AddToScope(ctx, rule) }), nil
		case "exclude":
			return ui.Report(func() (string, error) { return e.ExcludeFromScope(ctx, rule) }), nil
		}
		switch strings.ToLower(argument) {
		case "":
			return ui.OpenPage{Draw: func() []pager.Block { return scopePage(ctx, e) }}, nil
		case "reset":
			return ui.Report(func() (string, error) {
				removed, err := e.ResetScope(ctx)
				return "removed " + screen.Count(removed, "rule") + " that you or cards had added; /scope shows what is left", err
			}), nil
		}
		if first, _, _ := strings.Cut(argument, "/"); !strings.HasSuffix(first, ":") {
			argument = "https://" + argument
		}
		target, path, err := httpmsg.SplitURL(argument)
		if err != nil {
			return nil, fmt.Errorf(`%w; /scope takes a URL, "add URL", "exclude URL", "reset" or nothing`, err)
		}
		return ui.Report(func() (string, error) {
			current, err := e.Scope(ctx)
			return target.URL(path) + ": " + current.Explain(target, path), err
		}), nil
	}
}

func scopePage(ctx context.Context, e Engagement) []pager.Block {
	current, err := e.Scope(ctx)
	if err != nil {
		return []pager.Block{pager.Cached(view.Failure(err).Wrap)}
	}
	rules := current.Rules()
	var blocks []pager.Block
	say := func(text string, style screen.Style) {
		for _, line := range screen.Lines(text) {
			blocks = append(blocks, pager.Prose(line.Styled(style)))
		}
	}
	say("Scope", screen.Bold)
	if len(rules.Include) == 0 {
		say(noScope, screen.Yellow)
		say("[scope]\n"+`include = ["https://shop.example"]`, screen.Cyan)
	}
	blocks = slices.Concat(blocks,
		ruleBlocks("included", screen.Fixed("+").Styled(screen.Green), rules.Include),
		ruleBlocks("excluded", screen.Fixed("-").Styled(screen.Red), rules.Exclude),
		ruleBlocks("not in force", screen.Fixed("·"), rules.Overridden))
	if len(rules.Overridden) > 0 {
		say("The includes from "+rules.Include[0].Source+" override these.", screen.Faint)
	}
	say("\n/scope URL says whether it is in scope.\n/scope add URL and /scope exclude URL add a rule.\n"+
		"/scope reset removes what you and cards added.", screen.Faint)
	return blocks
}

// ruleBlocks puts the rules of each source under a heading.
func ruleBlocks(title string, mark screen.Text, rules []scope.Rule) (blocks []pager.Block) {
	for i, r := range rules {
		if i == 0 || r.Source != rules[i-1].Source {
			blocks = append(blocks, pager.Rule(title+", from "+r.Source))
		}
		blocks = append(blocks, pager.Cached(view.Line{Mark: mark, Text: screen.Escape(r.Text)}.Wrap))
		if r.Problem != "" {
			blocks = append(blocks, pager.Block{Draw: screen.Escape(r.Problem).Styled(screen.Yellow).Wrap, Indent: view.Indent})
		}
	}
	return blocks
}
