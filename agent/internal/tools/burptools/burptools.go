// Package burptools has the tools that pass through to Burp: Repeater, Intruder, Scanner, Collaborator, Comparer, the message
// editor, Burp's settings and its issues. Each hands its permit to package send, which runs Burp's tool of the same name.
package burptools

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"belay/agent/internal/gate"
	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/prepare"
	"belay/agent/internal/tools/visible"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/vault"
	"belay/privacy"
)

// maxRemembered is the most bytes that are remembered of the arguments that went to Burp.
const maxRemembered = 4 * tools.MaxArguments

// Family is what the Burp tools work with.
type Family struct {
	Store    *store.Store
	Traffic  *visible.Traffic
	Vault    *vault.Vault
	Preparer prepare.Preparer
	Sender   *send.Sender
	// CheckPolicy is the gate's Check, for a request that Burp will change before it sends it.
	CheckPolicy func(context.Context, gate.Call) (scope.Verdict, error)
}

// Tools returns the family's tools.
func (f Family) Tools() []tools.Tool {
	b := &burp{Capabilities: f.Sender.Capabilities(), sender: f.Sender, answers: map[string]string{}}
	return slices.Concat(
		repeaterTools(b, f.Preparer),
		intruder{burp: b, preparer: f.Preparer, checkPolicy: f.CheckPolicy}.tools(),
		controls{burp: b, traffic: f.Traffic}.tools(),
		optionTools(b),
		collaborator{burp: b, store: f.Store}.tools(),
		taskTools(b),
		issues{burp: b, store: f.Store, traffic: f.Traffic, vault: f.Vault}.tools(),
		scanner{burp: b, preparer: f.Preparer}.tools(),
	)
}

// burp is the way to Burp that the family's tools share, and what they remember of earlier calls.
type burp struct {
	send.Capabilities
	sender *send.Sender

	written tools.Drafts // the arguments that went to Burp

	mu      sync.Mutex
	answers map[string]string // each tool's last long answer, for a model to read on in
}

// inBurp defines a tool that needs Burp's tool of the same name, unless the definition says what else it needs.
// The tool's arguments are remembered as written to Burp.
func inBurp[A any](b *burp, d tools.Definition[A]) tools.Tool {
	d.WorksOn = tools.OnBurp
	if d.Unavailable == nil {
		d.Unavailable = b.Needs(d.Name.String())
	}
	runInBurp := d.Run
	d.Run = func(ctx context.Context, args A, run tools.Invocation) (tools.Output, error) {
		b.remember(run.ModelText.Draft(run.Arguments, run.Redactor))
		return runInBurp(ctx, args, run)
	}
	return tools.Define(d)
}

func (b *burp) remember(arguments httpmsg.Draft) { b.written.Add(arguments, maxRemembered) }

// redact redacts Burp's text without telling the model which of its own words in that text are secrets.
func (b *burp) redact(text string, r *privacy.Redactor) privacy.Clean {
	return r.QuotingDrafts(text, b.written.All()...)
}

// doAndSay runs a tool in Burp and answers with done, since Burp's own answer would only echo the model's words.
func (b *burp) doAndSay(ctx context.Context, run tools.Invocation, arguments map[string]any, done string) (tools.Output, error) {
	_, err := b.sender.Do(ctx, run.Permit, arguments)
	return tools.Text(done), err
}

type offsetArgs struct {
	Offset int `json:"offset,omitempty"`
}

func (a offsetArgs) check() error {
	if a.Offset < 0 {
		return errors.New("offset must be 0 or more")
	}
	return nil
}

// slice shows part of a tool's long answer. Only offset 0 asks Burp again, so that the slices fit together.
func (b *burp) slice(tool string, offset int, ask func() (string, error)) (tools.Output, error) {
	b.mu.Lock()
	text, kept := b.answers[tool]
	b.mu.Unlock()
	if offset == 0 || !kept {
		var err error
		text, err = ask()
		if err != nil {
			return tools.Output{}, err
		}
		b.mu.Lock()
		b.answers[tool] = text
		b.mu.Unlock()
	}
	return tools.Rendered(func(r *privacy.Redactor) privacy.Clean {
		return tools.Part(b.redact(text, r), offset, func(size, next privacy.Clean) (pastEnd, readOn privacy.Clean) {
			return privacy.Format("[there are only %s bytes]", size),
				privacy.Format("\n[of %s bytes; call again with offset %s to read on]", size, next)
		})
	}), nil
}

// oneOf returns the choice that a value means, in any letter case.
func oneOf(argument, value string, choices ...string) (string, error) {
	if i := slices.Index(choices, strings.ToUpper(strings.TrimSpace(value))); i >= 0 {
		return choices[i], nil
	}
	return "", errors.New(argument + " must be one of " + strings.Join(choices, ", "))
}
