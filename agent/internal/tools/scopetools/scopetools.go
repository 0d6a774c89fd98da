// Package scopetools has the tools that ask about the scope and add rules to it. They change belay's scope, never Burp's.
package scopetools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/visible"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

// maxRule is the most bytes of a rule that a model may add.
const maxRule = 500

// Family is what the scope tools work with.
type Family struct {
	Store *store.Store
	Scope scope.Current
	Vault *vault.Vault
}

type urlArgs struct {
	URL string `json:"url"`
}

// Tools returns the family's tools.
func (f Family) Tools() []tools.Tool {
	return []tools.Tool{
		tools.Define(tools.Definition[urlArgs]{
			Name:        privacy.Fixed("scope_check"),
			Description: privacy.Fixed("Say whether a URL is in scope."),
			Tier:        gate.Auto, WorksOn: tools.OnBelay,
			Run: f.checkScope,
		}),
		tools.Define(tools.Definition[urlArgs]{
			Name:        privacy.Fixed("scope_include"),
			Description: privacy.Fixed("Add a URL prefix to belay's scope, not to Burp's. It lifts no exclude."),
			Tier:        gate.ConfirmEach, WorksOn: tools.OnBelay, Effect: tools.Changes, Unsafe: true,
			Prepare: f.prepareInclude,
			Run: f.addRule(store.AddedIncludes,
				"Scope include applied, in belay only. Whatever no include covers is out of scope."),
		}),
		tools.Define(tools.Definition[urlArgs]{
			Name:        privacy.Fixed("scope_exclude"),
			Description: privacy.Fixed("Exclude a URL prefix from belay's scope, not from Burp's."),
			Tier:        gate.Confirm, WorksOn: tools.OnBelay, Effect: tools.Changes, Unsafe: true,
			Prepare: f.prepareExclude,
			Run:     f.addRule(store.AddedExcludes, "Scope exclude applied, in belay only. Only the tester can undo it."),
		}),
	}
}

func (f Family) checkScope(ctx context.Context, args urlArgs, run tools.Invocation) (tools.Output, error) {
	target, path, err := httpmsg.SplitURL(args.URL)
	if err != nil {
		return tools.Output{}, fmt.Errorf("%w; pass a whole URL", err)
	}
	target.Host, err = f.Vault.Host(ctx, target.Host, run.ModelText.Mode())
	if err != nil {
		return tools.Output{}, err
	}
	if err := visible.RefuseGuessAtScope(ctx, f.Scope, f.Vault, args.URL, run.ModelText); err != nil {
		return tools.Output{}, err
	}
	current, err := f.Scope(ctx)
	if err != nil {
		return tools.Output{}, err
	}
	verdict := current.Check(target, path)
	if verdict == scope.Unset {
		return tools.Text("in_scope=false (no scope is set)"), nil
	}
	return tools.Text(fmt.Sprintf("in_scope=%t", verdict == scope.In)), nil
}

// ruleForm splits a rule into what comes before its host, the host, and the rest. It matches no query, because which traffic
// a rule hides would tell the model, letter by letter, what a secret in a query is.
var ruleForm = lazyregexp.New(`^((?:[\w*]+://)?(?:\*\.)?)([^/:\[]*)([^?#]*)$`)

// scopeRule returns the rule that the model means, with the real host in it.
func (f Family) scopeRule(ctx context.Context, written string, mode privacy.Mode) (string, scope.Entry, error) {
	written = strings.TrimSpace(written)
	parts := ruleForm().FindStringSubmatch(written)
	illegal := func(r rune) bool { return r <= ' ' || r > '~' || r == '?' || r == '#' }
	if parts == nil || strings.ContainsFunc(written, illegal) || len(written) > maxRule {
		return "", scope.Entry{}, errors.New("url must be a short ASCII prefix with no query, " +
			"such as https://shop.example/app; encode spaces, and write a foreign name as xn--")
	}
	noStandIn := errors.New("a marker or an alias cannot be part of a rule's path; end the prefix before it")
	refuse := func(string, privacy.Place) ([]privacy.Sighting, error) { return nil, noStandIn }
	if _, _, err := privacy.Restore(parts[3], refuse); err != nil {
		return "", scope.Entry{}, noStandIn
	}
	host, err := f.Vault.Host(ctx, parts[2], mode)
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

func (f Family) prepareInclude(ctx context.Context, args urlArgs, call *gate.Call) error {
	_, entry, err := f.scopeRule(ctx, args.URL, call.ModelText.Mode())
	if err != nil {
		return err
	}
	if err := visible.RefuseGuessAtScope(ctx, f.Scope, f.Vault, args.URL, call.ModelText); err != nil {
		return err
	}
	current, err := f.Scope(ctx)
	if err != nil {
		return err
	}
	if current.Shadows(entry) {
		return &gate.BlockedError{
			Policy: "out_of_scope",
			Reason: "an exclude covers this, and no include lifts one; the tester can see where it comes from with /scope",
		}
	}
	call.Remark("adds " + entry.Included() + "\nwhat is excluded stays excluded; /scope reset undoes this")
	call.Warn(entry.Risk())
	if len(current.Rules().Include) == 0 {
		call.Warn("no scope is set, so this becomes the whole scope and everything else falls outside it")
	}
	return nil
}

func (f Family) prepareExclude(ctx context.Context, args urlArgs, call *gate.Call) error {
	_, entry, err := f.scopeRule(ctx, args.URL, call.ModelText.Mode())
	if err == nil {
		call.Remark("excludes " + entry.Excluded() + "\n/scope reset undoes this")
	}
	return err
}

// addRule returns the Run function of a tool that adds its URL to a list of rules, and answers with done.
func (f Family) addRule(to store.Property, done string) func(context.Context, urlArgs, tools.Invocation) (tools.Output, error) {
	return func(ctx context.Context, args urlArgs, run tools.Invocation) (tools.Output, error) {
		text, _, err := f.scopeRule(ctx, args.URL, run.ModelText.Mode())
		if err != nil {
			return tools.Output{}, err
		}
		return tools.Text(done), f.Store.Properties.AddLine(ctx, to, text)
	}
}
