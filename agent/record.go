package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/backend"
	"belay/internal/activity"
	"belay/internal/audit"
	"belay/internal/engagement"
	"belay/privacy"
)

var errPromptUnrecorded = fmt.Errorf("%w", ErrHeldBack)

// startAudit has the activity's records written to the audit log too.
func (a *Agent) startAudit(e *engagement.Engagement) {
	if !e.Settings.Audit.Enabled || e.Ephemeral {
		return
	}
	a.audit = audit.NewWriter(e.Paths, e.Settings.Audit)
	a.log.Archive(activity.Audit{Append: a.audit.Append, Redact: a.vault.ForRecord, Verbose: e.Settings.Audit.Verbose, Version: e.Version})
}

func (a *Agent) auditForTools() func() (*audit.Snapshot, error) {
	if a.audit == nil {
		return nil
	}
	return func() (*audit.Snapshot, error) { return audit.Open(a.paths) }
}

func (a *Agent) endAudit() error {
	if a.audit == nil {
		return nil
	}
	if err := a.log.Flush(); err != nil {
		return errors.Join(fmt.Errorf("the last records are lost, as %w", err), a.audit.Sync())
	}
	return a.audit.Sync()
}

// about returns what all records of the turn share. An aside's belong to the turn or client that called its tool.
func (t *turn) about(kind activity.Kind) activity.Record {
	return activity.Record{Kind: kind, Trace: t.trace, Chat: max(t.ID(), t.onBehalf.Chat), Client: t.onBehalf.Client}
}

func (t *turn) log(kind activity.Kind, format string, args ...any) {
	r := t.about(kind)
	r.Text = fmt.Sprintf(format, args...)
	t.agent.log.Tell(r)
}

// sign adds the backend to a record.
func (a author) sign(r activity.Record) activity.Record {
	r.Backend, r.Model, r.Mode, r.Where = a.backend, a.Model, a.mode.String(), "remote"
	switch {
	case a.NoModel:
		r.Where = "built-in"
	case a.Local:
		r.Where = "local"
	}
	return r
}

// announcePrompt fails if the request must not leave, as it would be on no record.
func (t *turn) announcePrompt(p parcel, size int) error {
	r := p.by.sign(t.about(activity.Prompt))
	r.Bytes, r.Hash = size, fmt.Sprintf("%x", p.hash)
	for _, m := range p.Messages {
		r.Exchanges = append(r.Exchanges, m.Exchanges...)
	}
	slices.Sort(r.Exchanges)
	r.Exchanges = slices.Compact(r.Exchanges)
	if t.agent.log.Verbose() {
		r.Body = news(p.Request)
	}
	if err := t.agent.log.Announce(r, false); err != nil {
		return fmt.Errorf("%w, as %w", errPromptUnrecorded, err)
	}
	return nil
}

// news returns what a request adds to the model's last reply. Whole requests would grow with the square of a chat.
func news(request backend.Request) string {
	texts := []string{request.System.String()}
	for _, m := range request.Messages {
		if texts = append(texts, m.Text.String()); m.Role == backend.Assistant {
			texts = texts[:0]
		}
	}
	return strings.Join(texts, "\n\n")
}

// answered returns the record of an answer to a card that is not about a call.
func answered(r activity.Record, subject Subject, d Decision) activity.Record {
	r.Kind, r.Decision = activity.Answer, verb(d == Approve)
	switch {
	case d == Hide && subject == SendSuspects:
		r.Decision = "hidden"
	case d == Hide:
		r.Decision = "unanswered"
	}
	r.Text = map[Subject]string{
		SendSuspects: "send likely secrets that no rule named",
		SendAll:      "send in " + privacy.Off.String() + " beyond this machine",
		Overspend:    "go past the cap on tokens",
	}[subject]
	return r
}

// RecordRedactor returns what redacts the audit log's text, once it knows every secret in the store.
func (a *Agent) RecordRedactor(ctx context.Context) (func(string) string, error) {
	_, err := a.vault.Redactor(ctx)
	return a.vault.ForRecord, err
}
