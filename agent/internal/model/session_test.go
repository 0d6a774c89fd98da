package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/backend"
	"belay/agent/internal/backend/supervisor"
	"belay/config"
	"belay/internal/activity"
	"belay/internal/engagement"
	"belay/internal/seeded"
	"belay/privacy"
)

// A scripted backend keeps each request, refuses as many as it has refusals for, and then says "fine".
type scripted struct {
	local        bool
	refusals     []error
	refusedUsage backend.Usage
	got          []string // the text of each request's messages
}

func (s *scripted) Info() backend.Info          { return backend.Info{Model: "m", Local: s.local} }
func (*scripted) Encode(backend.Request) []byte { return nil }

func (s *scripted) Stream(_ context.Context, r backend.Request, emit func(backend.Delta)) (backend.Reply, error) {
	var text strings.Builder
	for _, m := range r.Messages {
		text.WriteString(m.Text.String() + "\n")
	}
	s.got = append(s.got, text.String())
	if len(s.got) <= len(s.refusals) {
		return backend.Reply{Usage: s.refusedUsage}, s.refusals[len(s.got)-1]
	}
	emit(backend.Delta{Text: "fine"})
	return backend.Reply{Text: "fine", Usage: backend.Usage{Input: 7, Output: 3}}, nil
}

// A fixture is a session with a scripted backend, on an empty engagement.
type fixture struct {
	*Session
	t        *testing.T
	backend  *scripted
	decision events.Decision // for every card
	cards    []events.Subject
	left     int // requests, by their events
}

func newFixture(t *testing.T, b *scripted) *fixture {
	settings := config.Settings{Privacy: config.Privacy{Mode: "balanced"}}
	e, err := engagement.OpenOffline(t.Context(), engagement.Options{Settings: settings, Ephemeral: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	asker := &Asker{
		Vault: e.Vault, Guard: NewGuard(e.Vault), Budget: NewBudget(config.Budget{}), Log: activity.New(), NewAuthor: e.NewAuthor,
	}
	m := &Model{Name: "test", native: b, Supervisor: supervisor.New(supervisor.Options{Changed: func(supervisor.State, string) {}})}
	t.Cleanup(m.Close)
	f := &fixture{t: t, backend: b}
	f.Session = asker.Begin(m, activity.Record{Trace: "trace"}, func(event events.Event) {
		switch event := event.(type) {
		case *events.Card:
			f.cards = append(f.cards, event.Subject)
			event.Decide(f.decision)
		case events.Outgoing:
			f.left++
		}
	})
	return f
}

func typed(text string) Renderer {
	return func(_ context.Context, r *privacy.Redactor) (backend.Message, error) {
		return backend.Message{Role: backend.User, Text: r.Text(text)}, nil
	}
}

func (f *fixture) ask(text string) error {
	_, err := f.AskOnce(f.t.Context(), typed(text), Prompt{System: privacy.Fixed("Be brief.")})
	return err
}

func (f *fixture) sent() string { return strings.Join(f.backend.got, "") }

func TestARequestIsRedactedRecordedAndCounted(t *testing.T) {
	f, secret := newFixture(t, &scripted{}), seeded.Token("cookie")
	if err := f.ask("Cookie: sid=" + secret); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(f.sent(), secret) || !strings.Contains(f.sent(), "sid=[STRIPPED:") {
		t.Errorf("the backend got %q", f.sent())
	}
	var logged []string
	for _, entry := range f.asker.Log.Entries() {
		logged = append(logged, entry.Trace+" "+string(entry.Kind))
	}
	if used := f.asker.Budget.Spending().Used; used != 10 || f.left != 1 || fmt.Sprint(logged) != "[trace PROMPT trace REPLY]" {
		t.Errorf("%d tokens, %d requests, and the log has %v", used, f.left, logged)
	}
}

func TestAReplyThatFailsWithNoTextIsCountedIfTheServerCountedIt(t *testing.T) {
	f := newFixture(t, &scripted{refusals: []error{errors.New("cut")}, refusedUsage: backend.Usage{Input: 70, Output: 30}})
	if err := f.ask("hi"); err == nil || f.asker.Budget.Spending().Used != 100 {
		t.Errorf("%+v is spent, and the error is %v", f.asker.Budget.Spending(), err)
	}
}

func TestTheAnswerToTheTripwireDecidesWhatLeaves(t *testing.T) {
	suspect := seeded.Password("suspect")
	for decision, want := range map[events.Decision]string{events.Hide: "use [REDACTED", events.Approve: suspect, events.Deny: ""} {
		f := newFixture(t, &scripted{})
		f.decision = decision
		err := f.ask("use " + suspect)
		held := decision == events.Deny
		if errors.Is(err, ErrHeldBack) != held || (f.sent() == "") != held || !strings.Contains(f.sent(), want) {
			t.Errorf("decision %d gives %v, and the backend got %q", decision, err, f.sent())
		}
		if decision != events.Approve && strings.Contains(f.sent(), suspect) {
			t.Errorf("decision %d let the suspect leave", decision)
		}
		if !held && (f.ask("again "+suspect) != nil || len(f.cards) != 1) {
			t.Errorf("decision %d was asked for %d times", decision, len(f.cards))
		}
	}
}

func TestOffNeedsOneAgreementUnlessTheBackendIsLocal(t *testing.T) {
	local, remote := newFixture(t, &scripted{local: true}), newFixture(t, &scripted{})
	local.asker.Vault.SetMode(privacy.Off)
	remote.asker.Vault.SetMode(privacy.Off)
	if err := local.ask("hello"); err != nil || len(local.cards) != 0 {
		t.Errorf("a local backend: %v after %d cards", err, len(local.cards))
	}
	remote.decision = events.Hide // as with nobody to ask
	if err := remote.ask("hello"); !errors.Is(err, ErrHeldBack) || remote.sent() != "" {
		t.Errorf("without an agreement: %v, and %q left", err, remote.sent())
	}
	remote.decision = events.Approve
	if err := errors.Join(remote.ask("one"), remote.ask("two")); err != nil || len(remote.cards) != 2 {
		t.Errorf("with an agreement: %v after %d cards", err, len(remote.cards))
	}
}

func TestTheCapAsksOnceItIsReached(t *testing.T) {
	f := newFixture(t, &scripted{})
	f.asker.Budget.SetCap(10)
	if err := errors.Join(f.CheckBudget(t.Context()), f.ask("hello")); err != nil || len(f.cards) != 0 {
		t.Fatalf("below the cap: %v after %d cards", err, len(f.cards))
	}
	if err := f.CheckBudget(t.Context()); !errors.Is(err, ErrHeldBack) ||
		!slices.Equal(f.cards, []events.Subject{events.Overspend}) {
		t.Errorf("at the cap: %v after %v", err, f.cards)
	}
}

func TestAnOverflowIsAskedAgainWithLessAfterTheWait(t *testing.T) {
	f := newFixture(t, &scripted{refusals: []error{&backend.Failure{Message: "too long", Cause: backend.Overflow}}})
	waits := 0
	reply, err := f.AskOnce(t.Context(), typed(strings.Repeat("many words ", 3000)), Prompt{
		System:      privacy.Fixed("Be brief."),
		BeforeRetry: func(context.Context) error { waits++; return nil },
	})
	if got := f.backend.got; err != nil || !reply.Shortened || waits != 1 || len(got) != 2 || len(got[1]) >= len(got[0]) {
		t.Errorf("%v after %d requests and %d waits; shortened: %v", err, len(got), waits, reply.Shortened)
	}
}

func TestAValueHiddenLaterLeavesEarlierMessagesToo(t *testing.T) {
	f := newFixture(t, &scripted{})
	history := f.asker.NewHistory()
	history.AddQuestion(Question{Text: "about project falcon"})
	prompt := Prompt{History: history, System: privacy.Fixed("Be brief.")}
	reply, err := f.Ask(t.Context(), prompt)
	history.AddReply(history.ToPastReply(reply))
	history.AddQuestion(Question{Text: "go on"})
	err = errors.Join(err, f.asker.Vault.Hide(t.Context(), "project falcon"))
	_, again := f.Ask(t.Context(), prompt)
	if err := errors.Join(err, again); err != nil {
		t.Fatal(err)
	}
	if got := f.backend.got; !strings.Contains(got[0], "falcon") || strings.Contains(got[1], "falcon") ||
		!strings.Contains(got[1], "fine") {
		t.Errorf("the backend got %q", got)
	}
}
