package call

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/config"
	"belay/internal/activity"
	"belay/internal/engagement"
	"belay/internal/httpmsg"
	"belay/internal/vault"
	"belay/privacy"
)

// A tester is a Caller who gives the next of their answers to each card.
type tester struct {
	vault   *vault.Vault
	grants  gate.Grants
	answers []events.Answer
	cards   []*events.Card
	notices []events.Event
}

func (c *tester) Grants() *gate.Grants                                 { return &c.grants }
func (c *tester) Start(ctx context.Context) (*privacy.Redactor, error) { return c.vault.Redactor(ctx) }
func (c *tester) Emit(event events.Event)                              { c.notices = append(c.notices, event) }
func (*tester) Slow(string)                                            {}

func (c *tester) Ask(_ context.Context, card *events.Card, _ gate.Question) (Answer, error) {
	c.cards = append(c.cards, card)
	if len(c.cards) > len(c.answers) {
		return Answer{}, UnaskedError("nobody is there")
	}
	return Answer{Answer: c.answers[len(c.cards)-1]}, nil
}

type pathArgs struct {
	Path string `json:"path"`
}

// A fixture has one tool, "visit", that prepares a request and notes the bytes that it was run with.
type fixture struct {
	*Runner
	t   *testing.T
	ran []string
}

func newFixture(t *testing.T) *fixture {
	settings := config.Settings{Privacy: config.Privacy{Mode: "balanced"}}
	e, err := engagement.OpenOffline(t.Context(), engagement.Options{Settings: settings, Ephemeral: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	f := &fixture{t: t}
	g := gate.New(nil, nil, e.Scope)
	own := func() []tools.Tool { return []tools.Tool{f.visit()} }
	f.Runner = &Runner{Catalogue: tools.NewCatalogue(g, own, nil), Gate: g, Vault: e.Vault, Users: e.Users, Log: activity.New()}
	return f
}

func (f *fixture) visit() tools.Tool {
	return tools.Define(tools.Definition[pathArgs]{
		Name: privacy.Fixed("visit"), Tier: gate.ConfirmEach, WorksOn: tools.OnBelay,
		Prepare: func(_ context.Context, args pathArgs, call *gate.Call) error {
			text := cmp.Or(call.Revision.Text, "GET "+args.Path)
			if !strings.HasPrefix(text, "GET /") {
				return errors.New("no path")
			}
			call.Requests = []gate.Request{{Target: httpmsg.Target{Host: "shop.example", Port: 80}, Bytes: text, Masked: text}}
			return nil
		},
		Run: func(_ context.Context, _ pathArgs, run tools.Invocation) (tools.Output, error) {
			run.Notify("on my way")
			f.ran = append(f.ran, run.Requests[0].Bytes)
			return tools.Text("visited"), nil
		},
	})
}

// call returns what the model is told, and the call's line in the log.
func (f *fixture) call(by *tester, name, arguments string) (told, logged string) {
	by.vault = f.Vault
	c := f.New(by, name, arguments, activity.Record{})
	output := c.Perform(f.t.Context(), privacy.ModelText{})
	r, err := f.Vault.Redactor(f.t.Context())
	if err != nil {
		f.t.Fatal(err)
	}
	text, err := output.Redacted(f.t.Context(), r)
	if err != nil {
		f.t.Fatal(err)
	}
	c.Finish(text.String(), nil)
	entries := f.Log.Entries()
	return text.String(), entries[len(entries)-1].Text
}

func TestEachEndOfACallIsToldAndLogged(t *testing.T) {
	const path = `{"path":"/a"}`
	answer := func(a events.Answer) []events.Answer { return []events.Answer{a} }
	for _, c := range []struct {
		name, arguments string
		answers         []events.Answer
		told, logged    string
	}{
		{"visit", path, answer(events.Answer{Decision: events.Approve}), "visited", "status=ok policy=allowed"},
		{"visit", path, answer(events.Answer{Decision: events.ApproveForChat}), "visited", "decision=approved_once"},
		{"visit", path, answer(events.Answer{Decision: events.Deny}), Denial, "decision=denied_once"},
		{"visit", path, answer(events.Answer{Note: "not there"}), "The tester's note: not there", "status=denied"},
		{"visit", path, answer(events.Answer{Decision: events.Hide}), "nobody is there to ask", "decision=unanswered"},
		{"visit", path, nil, "Not run, nobody is there", "status=blocked"},
		{"visit", `{"path":"a"}`, nil, "Error: no path", "status=error policy=none"},
		{"wander", path, nil, "there is no such tool", "tool=unknown:"},
	} {
		f := newFixture(t)
		told, logged := f.call(&tester{answers: c.answers}, c.name, c.arguments)
		if !strings.Contains(told, c.told) || !strings.Contains(logged, c.logged) || (len(f.ran) == 1) != (c.told == "visited") {
			t.Errorf("%+v: told %q, logged %q, ran %q", c, told, logged, f.ran)
		}
	}
}

func TestWhatRunsIsWhatTheLastCardShowed(t *testing.T) {
	f := newFixture(t)
	by := &tester{answers: []events.Answer{
		{Change: events.Edit, Edited: "GET /b"}, {Change: events.Edit, Edited: "nonsense"}, {Decision: events.Approve},
	}}
	_, logged := f.call(by, "visit", `{"path":"/a"}`)
	last := by.cards[len(by.cards)-1]
	if !slices.Equal(f.ran, []string{"GET /b"}) || last.Requests[0].Bytes != "GET /b" || !strings.Contains(logged, "edited") {
		t.Errorf("ran %q after a card with %q; logged %q", f.ran, last.Requests[0].Bytes, logged)
	}
	if last.Editable != "nonsense" || !slices.Equal(last.Warnings, []string{"your change was not taken: no path"}) {
		t.Errorf("after a refused edit the card offers %q, and warns %q", last.Editable, last.Warnings)
	}
	if !slices.Equal(by.notices, []events.Event{events.Notice{Text: "on my way"}}) {
		t.Errorf("the tester was told %v", by.notices)
	}
}
