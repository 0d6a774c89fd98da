package rules

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/checks/active"
	"belay/agent/internal/checks/local"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/users"
)

const noUsers = "**Nobody is logged in anywhere in the traffic.** " +
	"To test who can read what, log in and browse as two users, and ask again."

// A step is a call that the rules would make next.
type step struct {
	call backend.Call
	why  string // says what it does and why
}

// proposeNext proposes the test that is most likely to find something, of those that this chat has not seen yet.
// Access comes first, because its flaws are grave and no reading of traffic shows them.
func (r responder) proposeNext(ctx context.Context, s survey) (backend.Reply, error) {
	test, err := r.store.Access.Test(ctx)
	if err != nil {
		return backend.Reply{}, err
	}
	loggedIn, loggedOut := s.usersByLogin()
	if next := r.accessStep(s); len(loggedIn) > 0 && !test.Finished && !r.wasProposed(next.call) {
		return r.propose(ctx, next), nil
	}
	reply, err := r.proposeCheck(ctx, s)
	switch {
	case len(s.users) == 0:
		reply = after("Nobody is logged in anywhere in this traffic. Browse as two users, and I can test who can read what.", reply)
	case len(loggedIn) == 0 && !test.Finished:
		reply = after(r.loginAdvice(loggedOut), reply)
	}
	return reply, err
}

// proposeCheck proposes to settle the gravest lead or, if there is none, to check every endpoint.
func (r responder) proposeCheck(ctx context.Context, s survey) (backend.Reply, error) {
	for _, lead := range s.faults() {
		next, found, err := r.trialStep(ctx, lead)
		if err != nil {
			return backend.Reply{}, err
		}
		if found && !r.wasProposed(next.call) {
			return r.propose(ctx, next), nil
		}
	}
	everything := step{
		call: newCall(checkTool, map[string]any{"filter": "~scope"}),
		why: "**Next: probe every endpoint,** harmlessly, for injection, redirects and weak tokens. " +
			"Such flaws show only when an input is changed.",
	}
	if r.wasProposed(everything.call) {
		return backend.Reply{Text: "I have no test left to propose. `/map left` shows what is untested, " +
			"and `/report` writes the report."}, nil
	}
	return r.propose(ctx, everything), nil
}

// answerAccess answers a question on access with the last test's verdict, or else proposes the test.
func (r responder) answerAccess(ctx context.Context, s survey) (backend.Reply, error) {
	test, err := r.store.Access.Test(ctx)
	loggedIn, loggedOut := s.usersByLogin()
	switch {
	case err != nil:
		return backend.Reply{}, err
	case test.Finished:
		cells, err := r.store.Access.Cells(ctx)
		if err != nil {
			return backend.Reply{}, err
		}
		verdict, err := r.accessVerdict(ctx, cells)
		return backend.Reply{Text: verdict + "\n\nThat is from the last test. `/access` runs it again."}, err
	case len(s.users) == 0:
		return backend.Reply{Text: noUsers}, nil
	case len(loggedIn) == 0:
		return backend.Reply{Text: r.loginAdvice(loggedOut)}, nil
	}
	return r.propose(ctx, r.accessStep(s)), nil
}

// usersByLogin returns the names of the users whose sessions may still work, and those of the others.
func (s survey) usersByLogin() (loggedIn, loggedOut []string) {
	for _, user := range s.users {
		if user.State == users.Dead {
			loggedOut = append(loggedOut, user.Name)
		} else {
			loggedIn = append(loggedIn, user.Name)
		}
	}
	return loggedIn, loggedOut
}

func (r responder) accessStep(s survey) step {
	loggedIn, loggedOut := s.usersByLogin()
	why := "**Next: test who can read what.** Traffic alone cannot show that, so I would send the requests of " +
		r.out.nameList(loggedIn) + " again, "
	switch {
	case len(loggedIn) > 1:
		why += "as each other and with no login."
	case len(loggedOut) > 0:
		why += "with no login."
	default:
		why += "with no login. Browse as a second user too, and I can try one against the other."
	}
	if len(loggedOut) > 0 {
		why += " " + r.loginAdvice(loggedOut)
	}
	return step{call: newCall(accessTool, map[string]any{}), why: why}
}

func (r responder) loginAdvice(loggedOut []string) string {
	return fmt.Sprintf("To test access as %s takes a new login: in the browser, or with %s.",
		r.out.nameList(loggedOut), r.out.code("/login "+loggedOut[0]))
}

// proposeTestOf proposes the smallest test of the first exchange that has one.
func (r responder) proposeTestOf(ctx context.Context, ids ...int64) (backend.Reply, error) {
	for _, id := range ids {
		x, err := r.checkExchange(ctx, id)
		if err != nil {
			return backend.Reply{}, err
		}
		// The request is written with stand-ins, as a model's must be.
		if probe := local.Neighbour(x.Exchange); probe != "" {
			return r.propose(ctx, step{
				why: fmt.Sprintf("**Next: try the next id** with the same login, since the one in #%d is easy to guess: %s",
					id, r.out.code(httpmsg.Parse([]byte(probe)).Path())),
				call: newCall(sendTool, map[string]any{
					"content": probe, "targetHostname": x.Target.Host, "targetPort": x.Target.Port, "usesHttps": x.Target.TLS,
				}),
			}), nil
		}
		for _, lead := range x.found {
			next, found, err := r.trialStep(ctx, lead)
			if err != nil {
				return backend.Reply{}, err
			}
			if found {
				return r.propose(ctx, next), nil
			}
		}
	}
	return backend.Reply{Text: fmt.Sprintf("I have no test to propose here. `/check %d` tries every check that fits.", ids[0])}, nil
}

// trialStep returns the active check that would settle a lead, unless its request may change something.
func (r responder) trialStep(ctx context.Context, lead finding.Finding) (next step, found bool, err error) {
	trial := lead.Trial
	if !lead.IsLead || trial.Exchange == 0 {
		return step{}, false, nil
	}
	x, err := r.vault.Redacted(ctx, trial.Exchange)
	sent := httpmsg.Parse(x.Request)
	if err != nil || sent.Method() != http.MethodGet || local.ReadsLikeAction(sent.Path(), string(sent.Head)) || x.Partial.Request {
		return step{}, false, err
	}
	arguments := map[string]any{"id": x.ID, "checks": []string{trial.Check}}
	// A name that the redactor hides must not be written out.
	if trial.Check != active.IDs && slices.Contains(inputNames(sent, func(string) bool { return true }), trial.Input) {
		arguments["inputs"] = []string{trial.Input}
	}
	why := fmt.Sprintf("**Next: check #%d.** “%s” is only a suspicion, and a few harmless requests would settle it.",
		x.ID, r.out.title(lead))
	return step{call: newCall(checkTool, arguments), why: why}, true, nil
}

// propose makes the call of a step that sends or, if it could not run, says all that the tester must switch on first.
func (r responder) propose(ctx context.Context, next step) backend.Reply {
	switches := r.switches()
	var missing []string
	if switches.ToolsOff {
		missing = append(missing, "Type `/tools on`.")
	}
	if current := r.inScope.Scope; !current.HasIncludes() && next.call.Name != sendTool {
		address := "URL"
		if likely := r.store.Scopes.Advise(ctx, current).Likely; likely.Host != "" {
			address = likely.URL("")
		}
		missing = append(missing, "Say what you may test: "+r.out.code("/scope add "+address))
	}
	if !switches.Unsafe {
		missing = append(missing, "Let me ask to send requests: `/unsafe on`")
	}
	if !switches.CanSend {
		missing = append(missing, "Connect Burp or, to send without it, start belay with `--send direct`.")
	}
	if len(missing) == 0 && !r.isOffered(next.call.Name) {
		missing = append(missing, fmt.Sprintf("Take `%s` out of `tools.disabled` in the settings, and restart.", next.call.Name))
	}
	if len(missing) > 0 {
		return backend.Reply{Text: next.why + "\n\nDo this first, then ask again:\n\n- " + strings.Join(missing, "\n- ")}
	}
	return backend.Reply{Text: next.why, Calls: []backend.Call{next.call}}
}

func newCall(tool string, arguments map[string]any) backend.Call {
	encoded, _ := json.Marshal(arguments) // Strings, numbers and booleans always encode.
	return backend.Call{Name: tool, Arguments: string(encoded)}
}

func (r responder) isOffered(tool string) bool {
	return slices.ContainsFunc(r.request.Tools, func(t backend.Tool) bool { return t.Name.String() == tool })
}

func (r responder) wasProposed(call backend.Call) bool {
	return slices.ContainsFunc(r.request.Messages, func(m backend.Message) bool {
		return len(m.Calls) > 0 && m.Calls[0].Name.String() == call.Name && m.Calls[0].Arguments.String() == call.Arguments
	})
}
