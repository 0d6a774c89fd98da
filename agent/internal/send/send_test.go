package send

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/agent/internal/gate"
	"belay/burpapi"
	"belay/internal/activity"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
)

// fakeBurp notes all that it is asked to do.
type fakeBurp struct {
	burpapi.Controls
	did []string
}

func (*fakeBurp) Lacks(string) error { return nil }

func (b *fakeBurp) Run(_ context.Context, tool string, arguments map[string]any) (string, error) {
	b.did = append(b.did, fmt.Sprint("run ", tool, " ", arguments))
	return "", nil
}

func (b *fakeBurp) Stage(_ context.Context, staged burpapi.Staged) (string, error) {
	b.did = append(b.did, fmt.Sprintf("stage %s %s %s", staged.Tool.Name, staged.Target.Host, staged.Contents))
	return "", nil
}

func (b *fakeBurp) NewCollaboratorPayload(context.Context, string, []string) (burpapi.CollaboratorPayload, error) {
	b.did = append(b.did, "payload")
	return burpapi.CollaboratorPayload{}, nil
}

func (b *fakeBurp) CollaboratorInteractions(context.Context, burpapi.CollaboratorPoll) (string, error) {
	b.did = append(b.did, "poll")
	return "", nil
}

type fakeSender struct {
	burpapi.Sender
	burp *fakeBurp
}

func (fakeSender) Route() burpapi.Route { return burpapi.Route{} }

func (s fakeSender) Send(_ context.Context, target httpmsg.Target, request []byte) (burpapi.Response, error) {
	s.burp.did = append(s.burp.did, fmt.Sprintf("send %s %s", target.Host, request))
	return burpapi.Response{Bytes: []byte("HTTP/1.1 204 No Content\r\n\r\n")}, nil
}

type fixture struct {
	testing.TB
	sender  *Sender
	burp    *fakeBurp
	gate    *gate.Gate
	store   *store.Store
	log     *activity.Log
	exclude []string
}

func newFixture(t testing.TB) *fixture {
	st, err := store.OpenMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = st.Close() })
	f := &fixture{TB: t, burp: &fakeBurp{}, store: st, log: activity.New()}
	f.gate = gate.New(nil, nil, f.scope)
	f.sender = New(Options{
		Actions: burpapi.Actions{Sender: fakeSender{burp: f.burp}, Controls: f.burp}, Gate: f.gate, Store: st, Log: f.log,
		Wait: func(context.Context, time.Duration) error { return nil },
	})
	return f
}

func (f *fixture) scope(context.Context) (scope.Scope, error) {
	return scope.FromPrefixes([]string{"https://shop.example"}, f.exclude)
}

func get(path string) string { return "GET " + path + " HTTP/1.1\r\n\r\n" }

func callOf(tool gate.Tool, paths ...string) gate.Call {
	call := gate.Call{Tool: tool, About: activity.Record{Trace: "the-trace"}}
	for _, path := range paths {
		target := httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}
		call.Requests = append(call.Requests, gate.Request{Target: target, Bytes: get(path), Masked: get(path)})
	}
	return call
}

func sending() gate.Tool {
	return gate.Tool{Name: "http1_request", Tier: gate.ConfirmEach, Sends: true}
}
func staging(name string) gate.Tool { return gate.Tool{Name: name, Tier: gate.ConfirmEach} }

func (f *fixture) approved(g *gate.Gate, call gate.Call) gate.Permit {
	f.Helper()
	permit, err := g.Admit(f.Context(), call, &gate.Grants{}, func(gate.Question) gate.Answer { return gate.Answer{Approve: true} })
	if err != nil {
		f.Fatal(err)
	}
	return permit
}

// running returns a permit as a tool has it, and the tool's copy of its call.
func (f *fixture) running(g *gate.Gate, call gate.Call) (gate.Permit, gate.Call) {
	f.Helper()
	permit := f.approved(g, call)
	call, err := permit.Use(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	return permit, call
}

func second[T any](_ T, err error) error { return err }

// methods has a call of each of the sender's methods.
func (f *fixture) methods() map[string]func(gate.Permit) error {
	ctx, s := f.Context(), f.sender
	return map[string]func(gate.Permit) error{
		"Send":    func(p gate.Permit) error { return second(s.Send(ctx, p, nil)) },
		"SendAll": func(p gate.Permit) error { return second(s.SendAll(ctx, p, ignore)) },
		"SendEach": func(p gate.Permit) error {
			return second(s.SendEach(ctx, p, ignore, func(int, Sent) error { return nil }))
		},
		"Stage":           func(p gate.Permit) error { return second(s.Stage(ctx, p, burpapi.RawRequests, nil)) },
		"StageTexts":      func(p gate.Permit) error { return s.StageTexts(ctx, p, burpapi.Texts) },
		"OpenRepeaterTab": func(p gate.Permit) error { return s.OpenRepeaterTab(ctx, p, "") },
		"Crawl":           func(p gate.Permit) error { return second(s.Crawl(ctx, p)) },
		"Do":              func(p gate.Permit) error { return second(s.Do(ctx, p, nil)) },
		"NewPayload":      func(p gate.Permit) error { return second(s.NewCollaboratorPayload(ctx, p, "", nil)) },
		"Poll":            func(p gate.Permit) error { return second(s.PollCollaborator(ctx, p, burpapi.CollaboratorPoll{})) },
	}
}

// working returns the names of the methods that reach Burp, each with a permit of its own from permit.
func (f *fixture) working(permit func() gate.Permit) string {
	f.Helper()
	var names []string
	for name, method := range f.methods() {
		p := permit()
		before := len(f.burp.did)
		err := method(p)
		reached := len(f.burp.did) > before
		if reached != (err == nil) {
			f.Errorf("%s: reached Burp: %t, but the error is %v", name, reached, err)
		}
		if reached {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestOnlyThePermitOfARunningToolWorks(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	calls := []gate.Call{
		callOf(sending(), "/"), callOf(staging(RepeaterTab), "/"), callOf(staging("collaborator_poll")),
		{Tool: staging("editor_set"), Texts: []string{"a"}},
	}
	for name, permit := range map[string]func(gate.Call) gate.Permit{
		"zero":        func(gate.Call) gate.Permit { return gate.Permit{} },
		"not started": func(call gate.Call) gate.Permit { return f.approved(f.gate, call) },
		"ended": func(call gate.Call) gate.Permit {
			p, _ := f.running(f.gate, call)
			p.End()
			return p
		},
		"from a gate of the tool's own": func(call gate.Call) gate.Permit {
			p, _ := f.running(gate.New(nil, nil, f.scope), call)
			return p
		},
		"tools were switched off": func(call gate.Call) gate.Permit {
			f.gate.ToolsOff.Store(false)
			p, _ := f.running(f.gate, call)
			f.gate.ToolsOff.Store(true)
			return p
		},
	} {
		for _, call := range calls {
			f.gate.ToolsOff.Store(false)
			if got := f.working(func() gate.Permit { return permit(call) }); got != "" {
				t.Errorf("%s, for %s: %s reached Burp", name, call.Tool.Name, got)
			}
		}
	}
	if stored, err := f.store.Exchanges.Count(t.Context()); stored != 0 || err != nil {
		t.Errorf("%d exchanges were stored (%v)", stored, err)
	}
}

func TestAPermitAllowsOnlyWhatWasApproved(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, c := range []struct {
		name string
		call gate.Call
		want string
	}{
		{"a sending tool", callOf(sending(), "/"), "Send SendAll SendEach"},
		{"an AUTO tool that claims to send", callOf(gate.Tool{Name: "http1_request", Tier: gate.Auto, Sends: true}, "/"), ""},
		{"a CONFIRM tool that claims to send", callOf(gate.Tool{Name: "http1_request", Tier: gate.Confirm, Sends: true}, "/"), ""},
		{"an AUTO tool with a request", callOf(gate.Tool{Name: RepeaterTab, Tier: gate.Auto}, "/"), ""},
		{"a CONFIRM tool with a request", callOf(gate.Tool{Name: RepeaterTab, Tier: gate.Confirm}, "/"), ""},
		{"an AUTO tool with a text", gate.Call{Tool: gate.Tool{Name: "editor_set", Tier: gate.Auto}, Texts: []string{"a"}}, ""},
		{"an AUTO tool", callOf(gate.Tool{Name: "scan_task_status", Tier: gate.Auto}), "Do"},
		{"Repeater", callOf(staging(RepeaterTab), "/"), "Crawl OpenRepeaterTab Stage"},
		{"Intruder", callOf(staging("intruder"), "/"), "Crawl Stage"},
		{"the editor", gate.Call{Tool: staging("editor_set"), Texts: []string{"a"}}, "StageTexts"},
		{"Collaborator", callOf(staging("collaborator_generate")), "Do NewPayload"},
	} {
		f.burp.did = nil
		got := f.working(func() gate.Permit {
			p, _ := f.running(f.gate, c.call)
			return p
		})
		if got != c.want {
			t.Errorf("%s: %q reached Burp, want %q", c.name, got, c.want)
		}
		for _, did := range f.burp.did {
			if words := strings.Fields(did); (words[0] == "run" || words[0] == "stage") && words[1] != c.call.Tool.Name {
				t.Errorf("%s: Burp did %q", c.name, did)
			}
		}
	}
}

func TestWhatWasApprovedLeavesOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for name, call := range map[string]gate.Call{
		"Send": callOf(sending(), "/"), "SendAll": callOf(sending(), "/"), "Stage": callOf(staging("intruder"), "/"),
		"OpenRepeaterTab": callOf(staging(RepeaterTab), "/"), "Crawl": callOf(staging("scan_crawl_start"), "/"),
		"StageTexts": {Tool: staging("editor_set"), Texts: []string{"a"}},
	} {
		permit, _ := f.running(f.gate, call)
		if err := f.methods()[name](permit); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if again := f.working(func() gate.Permit { return permit }); again != "" {
			t.Errorf("after %s, %s reached Burp", name, again)
		}
	}
}

func TestASendIsTakenFromThePermitStoredAndRecorded(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var records []activity.Record
	f.log.EnableAudit(activity.Audit{
		Redact: func(text string) string { return text },
		Append: func(more []activity.Record, _ bool) error {
			records = append(records, more...)
			return nil
		},
	})
	permit, toolsCopy := f.running(f.gate, callOf(sending(), "/approved"))
	toolsCopy.Requests[0].Bytes = get("/changed")
	toolsCopy.Requests[0].Target.Host = "other.example"
	sent, err := f.sender.Send(t.Context(), permit, nil)
	if want := []string{"send shop.example " + get("/approved")}; err != nil || !slices.Equal(f.burp.did, want) {
		t.Fatalf("Burp did %q (%v)", f.burp.did, err)
	}
	x, err := f.store.Exchanges.Get(t.Context(), sent.ID)
	if err != nil || string(x.Request) != get("/approved") || httpmsg.Parse(x.Response).Status() != 204 || x.Note != "" {
		t.Errorf("stored %+v (%v)", x, err)
	}
	i := slices.IndexFunc(records, func(r activity.Record) bool { return r.Kind == activity.Send })
	if i < 0 || records[i].Trace != "the-trace" || records[i].Tool != "http1_request" || records[i].Requests[0].Exchange != sent.ID {
		t.Errorf("the audit log has %+v", records)
	}
}

func TestPolicyIsAppliedBeforeEachRequest(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	permit, _ := f.running(f.gate, callOf(sending(), "/a", "/b", "/c"))
	f.exclude = []string{"https://shop.example/b"}
	done, stop := f.sender.SendAll(t.Context(), permit, ignore)
	if _, blocked := errors.AsType[*gate.BlockedError](stop); !blocked || len(done) != 1 || len(f.burp.did) != 1 {
		t.Errorf("Burp did %q, and the batch ended with %v", f.burp.did, stop)
	}
}
