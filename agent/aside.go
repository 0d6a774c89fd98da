package agent

import (
	"context"
	"errors"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/fit"
	"belay/agent/internal/tools"
	"belay/internal/activity"
	"belay/privacy"
)

// A backend's own words could quote the question, or give its address.
var errNoAnswer = errors.New("the backend gave no answer; the tester can see why with /log")

// An aside is what a tool's own requests to the backend leave for the turn that called it.
type aside struct {
	about   activity.Record // the caller's trace, and its chat or client
	sent    []Outgoing
	notices []Notice
}

func (a *aside) keepNotice(event Event) {
	if notice, ok := event.(Notice); ok {
		a.notices = append(a.notices, notice)
	}
}

type asideKey struct{}

// withAside returns the context for a tool, and a function to call once that has ended.
func (t *turn) withAside(ctx context.Context) (context.Context, func()) {
	left := &aside{about: t.about(activity.Tool)}
	return context.WithValue(ctx, asideKey{}, left), func() {
		for _, o := range left.sent {
			t.sent.add(o)
		}
		for _, notice := range left.notices {
			t.emit(notice)
		}
	}
}

// askAside runs a turn of one request in a chat of its own. It needs no running turn, and has nobody to ask.
func (a *Agent) askAside(ctx context.Context, q tools.Question) (tools.Answer, error) {
	left, inTurn := ctx.Value(asideKey{}).(*aside)
	if !inTurn {
		left = &aside{about: activity.Record{Trace: activity.NewTrace()}}
	}
	t := turn{Chat: &Chat{agent: a, maxTokens: q.MaxTokens}, link: a.link.Load(), trace: left.about.Trace, onBehalf: left.about, emit: unattended(left.keepNotice)}
	if t.link.route().info.NoModel { // the rules would answer from the store
		return tools.Answer{}, errors.New("no model is in use any more")
	}
	t.parts = []*part{{render: func(_ context.Context, r *privacy.Redactor) (backend.Message, error) {
		return backend.Message{Role: backend.User, Text: q.Text(r)}, nil
	}}}
	if err := t.checkBudget(ctx); err != nil {
		return tools.Answer{}, err
	}
	reply, p, err := t.obtain(ctx, false)
	left.sent = append(left.sent, t.Sent()...)
	if err != nil && ctx.Err() == nil {
		t.log(activity.Error, "%v", err)
	}
	switch {
	case strings.TrimSpace(reply.Text) != "":
		return tools.Answer{Text: reply.Text, WrittenIn: p.by.mode, Incomplete: err != nil, Shortened: p.leftOut != fit.LeftOut{}}, nil
	case ctx.Err() != nil:
		return tools.Answer{}, ctx.Err()
	case errors.Is(err, errPromptUnrecorded):
		return tools.Answer{}, errUnrecorded
	case errors.Is(err, ErrHeldBack):
		return tools.Answer{}, err
	case err == nil:
		return tools.Answer{}, errors.New("the backend's answer was empty; ask in other words")
	}
	return tools.Answer{}, errNoAnswer
}

func (a *Agent) backendsForTools() tools.Backends {
	l := a.link.Load()
	info := l.route().info
	state, _ := l.State()
	return tools.Backends{Names: a.BackendNames(), Current: l.name, State: string(state), Local: info.Local, NoModel: info.NoModel}
}
