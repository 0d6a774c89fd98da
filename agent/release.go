package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/agent/internal/backend"
	"belay/privacy"
)

// ErrHeldBack says that the tester did not let a request leave.
var ErrHeldBack = errors.New("nothing was sent")

var errUnhidden = fmt.Errorf("%w: a likely secret could not be hidden; leave it out, or add a pattern for it", ErrHeldBack)

// note leaves out what a model wrote, which must teach belay nothing.
func (c *Chat) note(ctx context.Context, p *part) error {
	if p.noted || p.message.Role == backend.Assistant {
		return nil
	}
	c.replyAuthor().Reads(p.message.Text)
	err := c.agent.vault.Note(ctx, p.message.Text)
	p.noted = err == nil
	return err
}

// release returns the request that is to leave, once the tester has answered
// what must be asked. After each answer it starts again, as anything may have changed.
func (t *turn) release(ctx context.Context, withTools bool) (parcel, error) {
	for {
		if err := t.checkForgotten(ctx); err != nil {
			return parcel{}, err
		}
		p, err := t.pack(ctx, t.link, t.parts, withTools)
		if err != nil {
			return p, err
		}
		switch suspects := t.agent.suspects(textsOf(p.Request)...); {
		case p.by.mode == privacy.Off && !p.by.Local && !t.agent.agreement(t.link).Load():
			err = t.askAboutOff(ctx)
		case len(suspects) > 0:
			err = t.askAbout(ctx, suspects)
		default:
			t.replyAuthor().Reads(p.System)
			return p, errors.Join(t.agent.vault.Note(ctx, p.System), t.noteAll(ctx))
		}
		if err != nil {
			return p, errors.Join(err, ctx.Err())
		}
	}
}

func (t *turn) noteAll(ctx context.Context) error {
	for _, p := range t.parts {
		if err := t.note(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (t *turn) askAboutOff(ctx context.Context) error {
	if t.put(ctx, &Card{Subject: SendAll}) != Approve {
		return fmt.Errorf("%w: the engagement's mode is OFF and the backend is not local; choose a mode with /mode or --mode", ErrHeldBack)
	}
	t.agent.agreement(t.link).Store(true)
	return nil
}

// textsOf leaves out what the model wrote.
func textsOf(request backend.Request) []privacy.Clean {
	texts := []privacy.Clean{request.System} // a profile may hold a secret too
	for _, message := range request.Messages {
		if message.Role != backend.Assistant {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

// suspects returns those that the tester has not judged, each once.
func (a *Agent) suspects(texts ...privacy.Clean) []privacy.Suspect {
	var all []privacy.Suspect
	seen := map[string]bool{}
	for _, text := range texts {
		all = append(all, slices.DeleteFunc(text.Suspects(), func(s privacy.Suspect) bool {
			_, harmless := a.harmless.Load(s.Value)
			again := seen[s.Value]
			seen[s.Value] = true
			return harmless || again
		})...)
	}
	return all
}

func (t *turn) askAbout(ctx context.Context, suspects []privacy.Suspect) error {
	var values []string
	for i, s := range suspects {
		values, suspects[i].Before = append(values, s.Value), t.agent.vault.Reveal(s.Before)
	}
	if slices.Equal(values, t.hid) {
		return errUnhidden
	}
	switch t.put(ctx, &Card{Subject: SendSuspects, Suspects: suspects}) {
	case Hide:
		t.hid = values
		return t.agent.vault.Hide(ctx, values...)
	case Approve:
		for _, value := range values {
			t.agent.harmless.Store(value, true)
		}
		return nil
	}
	return ErrHeldBack
}
