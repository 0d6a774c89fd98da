// Package rules is the backend with no model. It answers from the local checks
// and proposes tool calls, which pass the gate like any model's. It implements
// backend.Backend but stands outside that tree, because it reads the store. Start at [Backend.Stream].
package rules

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"belay/agent/internal/backend"
	"belay/agent/internal/checks/local"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/vault"
)

const (
	readTool  = "exchange_get"
	sendTool  = "http1_request"
	checkTool = "active_check"
)

// Backend is the rules backend. It keeps no state: like a model, it reads the chat to see what it has done so far.
type Backend struct {
	store *store.Store
	scope scope.Current
	vault *vault.Vault
}

// New returns the rules for one engagement.
func New(st *store.Store, currentScope scope.Current, v *vault.Vault) *Backend {
	return &Backend{store: st, scope: currentScope, vault: v}
}

// Encode returns nil: the rules send nothing anywhere.
func (*Backend) Encode(backend.Request) []byte { return nil }

// Info describes the backend.
func (*Backend) Info() backend.Info { return backend.Info{Local: true, NoModel: true} }

// Stream answers the last message.
func (b *Backend) Stream(ctx context.Context, request backend.Request, emit func(backend.Delta)) (backend.Reply, error) {
	reply, err := b.answer(ctx, request)
	if err != nil {
		return backend.Reply{}, err
	}
	emit(backend.Delta{Text: reply.Text})
	return reply, nil
}

func (b *Backend) answer(ctx context.Context, request backend.Request) (backend.Reply, error) {
	last := request.Messages[len(request.Messages)-1]
	if last.Role == backend.User {
		return b.answerQuestion(ctx, request, last)
	}
	// The rules make one call at a time, so the call is in the message before its result.
	switch called := request.Messages[len(request.Messages)-2].Calls; {
	case len(called) > 0 && called[0].Name.String() == checkTool:
		return backend.Reply{Text: "Whatever a check proves is in the findings. Ask again for the next lead."}, nil
	case len(last.Exchanges) == 0:
		return backend.Reply{Text: "That call brought nothing to look at, so I stop here. Ask again for the next lead."}, nil
	case called[0].Name.String() == sendTool:
		return b.reportProbe(ctx, last.Exchanges[0])
	}
	return b.proposeProbe(ctx, request, last.Exchanges[0])
}

// listLeads lists the leads, then proposes a step for the best lead that has not been tried.
func (b *Backend) listLeads(ctx context.Context, request backend.Request, attached []int64) (backend.Reply, error) {
	s, err := b.gatherLeads(ctx, attached)
	if err != nil {
		return backend.Reply{}, err
	}
	out, err := b.newFormatter(ctx)
	if err != nil {
		return backend.Reply{}, err
	}
	reply := backend.Reply{Text: s.text(out)}
	for _, lead := range s.leads {
		if len(attached) > 0 && lead.testable {
			step, err := b.proposeProbe(ctx, request, lead.ids[0])
			return backend.Reply{Text: reply.Text + "\n" + step.Text, Calls: step.Calls}, err
		}
		call := newCall(readTool, map[string]any{"id": lead.ids[0]})
		if len(attached) == 0 && offered(request, readTool) && !proposed(request, call) {
			reply.Text += fmt.Sprintf("\nNext I would read #%d.", lead.ids[0])
			reply.Calls = []backend.Call{call}
			break
		}
	}
	return reply, nil
}

// proposeProbe proposes a request that tests an exchange. It writes the request with stand-ins, as a model must.
func (b *Backend) proposeProbe(ctx context.Context, request backend.Request, id int64) (backend.Reply, error) {
	x, err := b.vault.Redacted(ctx, id)
	if err != nil {
		return backend.Reply{}, err
	}
	probe := local.Neighbour(x)
	switch {
	case probe == local.Probe{}:
		return b.proposeTrial(ctx, request, x)
	case !offered(request, sendTool):
		text := fmt.Sprintf("To test #%d, ask for %s. I can propose that request once Burp is linked and the unsafe switch is on.",
			id, probe.Purpose)
		return backend.Reply{Text: text}, nil
	}
	return backend.Reply{
		Text: fmt.Sprintf("To test #%d, I would ask for %s.", id, probe.Purpose),
		Calls: []backend.Call{newCall(sendTool, map[string]any{
			"content": probe.Request, "targetHostname": x.Target.Host, "targetPort": x.Target.Port, "usesHttps": x.Target.TLS,
		})},
	}, nil
}

// proposeTrial proposes the active check that would settle a lead in a redacted exchange, unless the request may change state.
func (b *Backend) proposeTrial(ctx context.Context, request backend.Request, x httpmsg.Exchange) (backend.Reply, error) {
	found, err := b.check(ctx, x.ID)
	sent := httpmsg.Parse(x.Request)
	onlyReads := sent.Method() == http.MethodGet && !local.ReadsLikeAction(sent.Path(), string(sent.Head))
	i := slices.IndexFunc(found, func(f finding.Finding) bool { return f.IsLead && f.Trial.Exchange != 0 })
	if i < 0 || !onlyReads || x.Partial.Request || !offered(request, checkTool) {
		text := fmt.Sprintf("I have no safe request that would test #%d, so that one is yours. Ask again for the next lead.", x.ID)
		return backend.Reply{Text: text}, err
	}
	trial := found[i].Trial
	arguments := map[string]any{"id": x.ID, "checks": []string{trial.Check}}
	// A name that the redactor hides must not be written out.
	if slices.Contains(inputNames(sent, func(string) bool { return true }), trial.Input) {
		arguments["inputs"] = []string{trial.Input}
	}
	return backend.Reply{
		Text:  fmt.Sprintf("To settle **%s** in #%d, I would run the check %s.", found[i].Title, x.ID, trial.Check),
		Calls: []backend.Call{newCall(checkTool, arguments)},
	}, err
}

// reportProbe says what the answer to a probe, stored as exchange id, may mean.
func (b *Backend) reportProbe(ctx context.Context, id int64) (backend.Reply, error) {
	x, err := b.store.Exchanges.Get(ctx, id)
	s := store.Summarize(x)
	meaning := "That shows neither a flaw nor a check."
	switch s.Status {
	case http.StatusOK:
		meaning = "Read it: if that record is another user's, **access control is broken**."
	case http.StatusUnauthorized, http.StatusForbidden:
		meaning = "Either ownership is checked, or the login has expired."
	}
	text := fmt.Sprintf("The server answered %d with %d bytes, stored as #%d. %s", s.Status, s.Size, id, meaning)
	return backend.Reply{Text: text}, err
}

func newCall(tool string, arguments map[string]any) backend.Call {
	encoded, _ := json.Marshal(arguments) // Strings, numbers and booleans always encode.
	return backend.Call{Name: tool, Arguments: string(encoded)}
}

func offered(request backend.Request, tool string) bool {
	return slices.ContainsFunc(request.Tools, func(t backend.Tool) bool { return t.Name.String() == tool })
}

func proposed(request backend.Request, call backend.Call) bool {
	return slices.ContainsFunc(request.Messages, func(m backend.Message) bool {
		return len(m.Calls) > 0 && m.Calls[0].Arguments.String() == call.Arguments
	})
}
