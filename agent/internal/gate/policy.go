package gate

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"belay/internal/scope"
)

// Gate holds the policy. It is safe for concurrent use.
type Gate struct {
	Unsafe   atomic.Bool // the unsafe switch
	ToolsOff atomic.Bool

	enabled, disabled []string
	scope             scope.Current
}

// New returns a gate with the unsafe switch off. It calls currentScope for
// every request that it checks.
func New(enabled, disabled []string, currentScope scope.Current) *Gate {
	return &Gate{enabled: enabled, disabled: disabled, scope: currentScope}
}

// BlockedError is a refusal by policy, made before any card.
type BlockedError struct {
	Policy string // disabled, unsafe_blocked, pro_only, out_of_scope or concurrency_limited
	Reason string // says how the tester can lift the block
}

func (e *BlockedError) Error() string { return e.Policy + ": " + e.Reason }

func blocked(policy, reason string) error { return &BlockedError{Policy: policy, Reason: reason} }

// Allows returns a *BlockedError if policy lets no call of tool run now.
func (g *Gate) Allows(tool Tool) error {
	switch {
	case g.ToolsOff.Load():
		return blocked("disabled", "tools are switched off; the tester can type /tools on")
	case slices.Contains(g.disabled, tool.Name):
		return Disabled()
	case tool.OptIn && !slices.Contains(g.enabled, tool.Name):
		return blocked("disabled", "this tool is off until it is named; the tester can list it under [tools] enabled")
	case tool.Unsafe && !g.Unsafe.Load():
		return blocked("unsafe_blocked", "the unsafe switch is off; the tester can type /unsafe on, or pass --unsafe")
	}
	return nil
}

// Check applies the whole policy to a call and returns its scope verdict.
func (g *Gate) Check(ctx context.Context, call Call) (scope.Verdict, error) {
	if err := g.Allows(call.Tool); err != nil || len(call.Requests) == 0 {
		return scope.Unset, err
	}
	current, err := g.scope(ctx)
	if err != nil {
		return scope.Unset, fmt.Errorf("cannot read the scope: %w", err)
	}
	var verdict scope.Verdict
	for _, r := range call.Requests {
		verdict = current.CheckRequest(r.Target, []byte(r.Bytes))
		if verdict == scope.Out {
			return verdict, OutOfScope("the destination")
		}
		if verdict == scope.Unset && call.Tool.NeedsScope {
			return verdict, NoScope(scope.Advice{Likely: r.Target})
		}
	}
	return verdict, nil
}

// NoScope returns the refusal of a tool that needs a scope while none is set.
func NoScope(advice scope.Advice) error {
	return fmt.Errorf("%w; %w", blocked("out_of_scope", "this tool needs a scope, and none is set"), advice)
}

// OutOfScope returns the refusal for something outside the scope.
func OutOfScope(what string) error {
	return blocked("out_of_scope",
		what+" is outside the scope; the tester can change that with /scope add, in Burp or under [scope] in the settings")
}

// Disabled returns the refusal of a tool that the settings switch off.
func Disabled() error {
	return blocked("disabled", "this tool is listed under [tools] disabled; the tester can remove it there")
}
