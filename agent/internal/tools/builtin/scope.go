package builtin

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/privacy"
)

type scopeArgs struct {
	URL string `json:"url"`
}

func (e Env) scopeTools() []tools.Tool {
	return []tools.Tool{
		tools.Define(tools.Definition[scopeArgs]{
			Name:        privacy.Fixed("scope_check"),
			Description: privacy.Fixed("Say whether a URL is in scope."),
			Tier:        gate.Auto, Source: tools.FromBelay, Working: true,
			Run: e.checkScope,
		}),
		tools.Define(tools.Definition[scopeArgs]{
			Name:        privacy.Fixed("scope_include"),
			Description: privacy.Fixed("Add a URL prefix to belay's scope, not to Burp's. It lifts no exclude."),
			Tier:        gate.ConfirmEach, Unsafe: true, Source: tools.FromBelay,
			Prepare: e.prepareInclude,
			Run:     e.addRule(store.AddedIncludes, "Scope include applied, in belay only. Whatever no include covers is out of scope."),
		}),
		tools.Define(tools.Definition[scopeArgs]{
			Name:        privacy.Fixed("scope_exclude"),
			Description: privacy.Fixed("Exclude a URL prefix from belay's scope, not from Burp's."),
			Tier:        gate.Confirm, Unsafe: true, Source: tools.FromBelay,
			Prepare: e.prepareExclude,
			Run:     e.addRule(store.AddedExcludes, "Scope exclude applied, in belay only. Only the tester can undo it."),
		}),
	}
}

func (e Env) checkScope(ctx context.Context, args scopeArgs, run tools.Running) (tools.Output, error) {
	target, path, err := httpmsg.SplitURL(args.URL)
	if err != nil {
		return tools.Output{}, fmt.Errorf("%w; pass a whole URL", err)
	}
	if target.Host, err = e.Vault.Host(ctx, target.Host, run.Words.Mode()); err != nil {
		return tools.Output{}, err
	}
	if err := e.refuseGuessAtScope(ctx, args.URL, run.Words); err != nil {
		return tools.Output{}, err
	}
	current, err := e.Scope(ctx)
	if err != nil {
		return tools.Output{}, err
	}
	verdict := current.Check(target, path)
	if verdict == scope.Unset {
		return tools.Text("in_scope=false (no scope is set)"), nil
	}
	return tools.Text(fmt.Sprintf("in_scope=%t", verdict == scope.In)), nil
}

// refuseGuessAtScope keeps the scope's verdict on an address from confirming a hidden value that stands in a rule.
func (e Env) refuseGuessAtScope(ctx context.Context, address string, call privacy.Words) error {
	current, err := e.Scope(ctx)
	if err != nil {
		return err
	}
	r, err := e.Vault.Redactor(ctx)
	if err != nil {
		return err
	}
	rules := current.Rules()
	holdsHidden := func(rule scope.Rule) bool { return len(r.In(privacy.Off).Text(rule.Text).Hidden()) > 0 }
	if r.MayGuess(address, call) && slices.ContainsFunc(slices.Concat(rules.Include, rules.Exclude), holdsHidden) {
		return errors.New("a part of the scope is hidden, so this takes only addresses that you have read; copy one, or use exchange_replay")
	}
	return nil
}

// ruleForm splits a rule round its host. It takes no query: which traffic a
// rule hides would tell the model, letter by letter, what a secret there is.
var ruleForm = regexp.MustCompile(`^((?:[\w*]+://)?(?:\*\.)?)([^/:\[]*)([^?#]*)$`)

// scopeRule returns the rule that the model means, with the real host in it.
func (e Env) scopeRule(ctx context.Context, written string, mode privacy.Mode) (string, scope.Entry, error) {
	written = strings.TrimSpace(written)
	parts := ruleForm.FindStringSubmatch(written)
	if parts == nil || strings.ContainsFunc(written, func(r rune) bool { return r <= ' ' || r > '~' || r == '?' || r == '#' }) || len(written) > maxRule {
		return "", scope.Entry{}, errors.New("url must be a short ASCII prefix with no query, such as https://shop.example/app; encode spaces, and write a foreign name as xn--")
	}
	noStandIn := errors.New("a marker or an alias cannot be part of a rule's path; end the prefix before it")
	if _, _, err := privacy.Restore(parts[3], func(string, privacy.Place) ([]privacy.Sighting, error) { return nil, noStandIn }); err != nil {
		return "", scope.Entry{}, noStandIn
	}
	host, err := e.Vault.Host(ctx, parts[2], mode)
	if err != nil {
		return "", scope.Entry{}, err
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	text := parts[1] + host + parts[3]
	entry, err := scope.ParseEntry(text)
	return text, entry, err
}

const maxRule = 500

func (e Env) prepareInclude(ctx context.Context, args scopeArgs, call *gate.Call) error {
	_, entry, err := e.scopeRule(ctx, args.URL, call.Words.Mode())
	if err != nil {
		return err
	}
	if err := e.refuseGuessAtScope(ctx, args.URL, call.Words); err != nil {
		return err
	}
	current, err := e.Scope(ctx)
	if err != nil {
		return err
	}
	if current.Shadows(entry) {
		return &gate.BlockedError{Policy: "out_of_scope", Reason: "an exclude covers this, and no include lifts one; the tester can see where it comes from with /scope"}
	}
	call.Remark("comes into scope: " + entry.Included() + "\nexcludes still hold; this is kept until /scope reset")
	call.Warn(entry.Risk())
	if len(current.Rules().Include) == 0 {
		call.Warn("no scope is set, so this becomes the whole scope, and everything else is then out of it")
	}
	return nil
}

func (e Env) prepareExclude(ctx context.Context, args scopeArgs, call *gate.Call) error {
	_, entry, err := e.scopeRule(ctx, args.URL, call.Words.Mode())
	if err == nil {
		call.Remark("goes out of scope: " + entry.Excluded() + "\nthis is kept until /scope reset")
	}
	return err
}

func (e Env) addRule(to store.Property, done string) func(context.Context, scopeArgs, tools.Running) (tools.Output, error) {
	return func(ctx context.Context, args scopeArgs, run tools.Running) (tools.Output, error) {
		text, _, err := e.scopeRule(ctx, args.URL, run.Words.Mode())
		if err != nil {
			return tools.Output{}, err
		}
		return tools.Text(done), e.Store.Properties.AddLine(ctx, to, text)
	}
}
