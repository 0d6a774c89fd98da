package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/agent/internal/backend"
	"belay/agent/internal/checks/passive"
	"belay/internal/activity"
	"belay/internal/vault"
	"belay/privacy"
)

// scanModel is a scan's way to its backend: a turn of one request, released like any other.
type scanModel struct{ *ModelScan }

func (s scanModel) Name() string { return s.link.name + "\n" + s.link.settings.Model }

func (s scanModel) Ask(ctx context.Context, exchanges []int64, render func(*privacy.Redactor, int) privacy.Clean) (passive.Answer, error) {
	// A local server would keep the chat waiting. A remote one would not, and its call is paid for.
	if !s.inTurn && s.To().Local {
		var end context.CancelCauseFunc
		ctx, end = s.agent.scans.yielding(ctx)
		defer end(nil)
	}
	t := &turn{Chat: &Chat{agent: s.agent, system: passive.Instructions()}, link: s.link, trace: activity.NewScanTrace(), emit: func(event Event) {
		if _, isText := event.(Text); !isText {
			s.emit(event)
		}
	}}
	if left, inTurn := ctx.Value(asideKey{}).(*aside); inTurn {
		t.onBehalf = left.about
	}
	t.parts, t.leaving = s.prompt(exchanges, render), s.agent.scans.leaving
	t.again = func() error {
		t.parts = s.prompt(exchanges, render) // for the room that is left now
		return s.Ready(ctx)
	}
	reply, p, err := t.obtain(ctx, false)
	for _, o := range t.Sent() {
		s.sent.add(o)
	}
	switch {
	case err == nil:
		return passive.Answer{Text: reply.Text, Sent: p.Messages[0].Text.String(), Mode: p.by.mode}, nil
	case ctx.Err() != nil:
		return passive.Answer{}, context.Cause(ctx)
	}
	t.log(activity.Error, "%v", err)
	if ofThisBatch(err) {
		err = fmt.Errorf("%w: %w", passive.ErrLost, err)
	}
	return passive.Answer{}, err
}

// ofThisBatch reports whether the traffic may be the cause, so that other batches could still succeed.
func ofThisBatch(err error) bool {
	causes := []error{backend.ErrCut, backend.ErrRefused, backend.ErrTooLong, errUnhidden}
	return backend.CauseOf(err) == backend.Overflow || slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

// prompt leaves room for the legend, so that every exchange gets its share and none is cut out of the middle.
func (s scanModel) prompt(exchanges []int64, render func(*privacy.Redactor, int) privacy.Clean) []*part {
	const tries, markup = 4, 100
	return []*part{{render: func(ctx context.Context, r *privacy.Redactor) (backend.Message, error) {
		message := backend.Message{Role: backend.User, Exchanges: exchanges}
		limit := s.link.gauge.Room(s.link.route().context, s.link.settings.MaxTokens) - len(passive.Instructions().String()) - markup
		for room, try := limit, 0; try < tries; try++ {
			message.Text = render(r, room)
			legend, _, err := s.agent.vault.Legend(ctx, r, message.Text, vault.Told{})
			size := len(message.Text.String())
			if err != nil || size+len(legend.String()) <= limit {
				return message, err
			}
			room = min(room, size) - (size + len(legend.String()) - limit)
		}
		return message, nil
	}}}
}
