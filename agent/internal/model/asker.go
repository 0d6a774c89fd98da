package model

import (
	"context"

	"belay/agent/events"
	"belay/agent/internal/tools"
	"belay/internal/activity"
	"belay/internal/vault"
	"belay/internal/wait"
	"belay/privacy"
)

// An Asker holds what all requests of one agent share. It is safe for concurrent use.
type Asker struct {
	Vault         *vault.Vault
	Guard         *Guard
	Budget        *Budget
	Profiles      Profiles
	Log           *activity.Log
	Deterministic bool
	NewAuthor     func() *privacy.Author // of the engagement
	Spent         wait.Signal            // sent whenever tokens have been used
}

// NewHistory returns an empty history.
func (a *Asker) NewHistory() *History { return &History{author: a.NewAuthor()} }

// Begin starts a session with m. Its log records get the trace, the chat and the client of about.
//
// emit gets the reply as Text, each Notice, each *Card and the Decided that answers it, and an Outgoing as each request leaves.
func (a *Asker) Begin(m *Model, about activity.Record, emit func(events.Event)) *Session {
	shared := activity.Record{Trace: about.Trace, Chat: about.Chat, Client: about.Client}
	return &Session{asker: a, model: m, emit: emit, about: shared}
}

// Preview returns the request that asking m would start with now. It sends nothing.
func (a *Asker) Preview(ctx context.Context, m *Model, p Prompt) (events.Outgoing, error) {
	r, err := a.build(ctx, m, p)
	o := r.outgoing()
	o.SummaryFirst = r.needsSummary()
	o.Suspects = a.Guard.Suspects(r.texts()...)
	return o, err
}

// DeliverNewest returns the last message of a history as the model will get it, but for its legend,
// and makes its stand-ins restorable.
func (a *Asker) DeliverNewest(ctx context.Context, h *History) (privacy.Clean, error) {
	r, err := a.Vault.Redactor(ctx)
	if err != nil {
		return privacy.Clean{}, err
	}
	newest := h.parts[len(h.parts)-1]
	if err := newest.redact(ctx, r); err != nil {
		return privacy.Clean{}, err
	}
	return newest.whole.message.Text, newest.whole.deliver(ctx, a.Guard, h.author)
}

// ShowToTester is DeliverNewest for a result that the tester reads in the chat of h, and that is not added to it.
func (a *Asker) ShowToTester(ctx context.Context, h *History, output tools.Output) (privacy.Clean, error) {
	alone := h.Empty()
	alone.AddResult(Call{}, output, false)
	return a.DeliverNewest(ctx, alone)
}

// Answered returns the log record of an answer to a card that is not about a call.
func Answered(about activity.Record, subject events.Subject, d events.Decision) activity.Record {
	r := about
	r.Kind = activity.Answer
	switch {
	case d == events.Approve:
		r.Decision = "approved"
	case d == events.Hide && subject == events.SendSuspects:
		r.Decision = "hidden"
	case d == events.Hide:
		r.Decision = "unanswered"
	default:
		r.Decision = "denied"
	}
	r.Text = map[events.Subject]string{
		events.SendSuspects: "send likely secrets that no rule named",
		events.SendAll:      "send in " + privacy.Off.String() + " beyond this machine",
		events.Overspend:    "go past the cap on tokens",
		events.GoOn:         "go on with a long turn",
	}[subject]
	return r
}
