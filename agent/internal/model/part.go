package model

import (
	"context"
	"maps"

	"belay/agent/internal/backend"
	"belay/internal/vault"
	"belay/privacy"
)

// A Renderer redacts one message.
type Renderer func(context.Context, *privacy.Redactor) (backend.Message, error)

// A part is one message of a history. It is redacted only when a request needs it.
type part struct {
	render     Renderer
	opensTurn  bool
	makesCalls bool
	opaque     *opaque // of a reply
	redaction
}

// A redaction is the redacted form of a part, which lasts for as long as the redactor stays the same.
type redaction struct {
	redactedBy *privacy.Redactor
	message    backend.Message // without its legend
	legend     *legend         // the last that was made for message, if any
	delivered  bool            // its stand-ins can be restored
}

// A legend explains the stand-ins of a message that the messages before it in a request do not.
type legend struct {
	withMessage privacy.Clean
	explains    vault.Explained
	buildsOn    vault.Explained // what it takes as explained already
}

func (p *part) redact(ctx context.Context, r *privacy.Redactor) error {
	if p.redactedBy == r {
		return nil
	}
	message, err := p.render(ctx, r)
	if err == nil {
		p.redaction = redaction{redactedBy: r, message: message}
	}
	return err
}

// explain gives a redacted part the legend that it needs after what is explained, and adds its stand-ins to that.
func (p *part) explain(ctx context.Context, g *Guard, explained vault.Explained) error {
	if p.message.Role == backend.Assistant {
		return nil
	}
	if buildsOn := explained.RelevantTo(p.message.Text); p.legend == nil || !maps.Equal(p.legend.buildsOn, buildsOn) {
		text, explains, err := g.WithLegend(ctx, p.redactedBy, p.message, buildsOn)
		if err != nil {
			return err
		}
		p.legend = &legend{withMessage: text, explains: explains, buildsOn: buildsOn}
	}
	maps.Copy(explained, p.legend.explains)
	return nil
}

// withLegend returns the redacted message, with its legend if it has one.
func (p *part) withLegend() backend.Message {
	message := p.message
	if p.legend != nil {
		message.Text = p.legend.withMessage
	}
	return message
}

// deliver makes the stand-ins of a redacted part restorable. What a model wrote must teach belay nothing, but the
// aliases in it may come from a turn that this process has never sent, and the tester is to see their hosts.
func (p *part) deliver(ctx context.Context, g *Guard, reader *privacy.Author) (err error) {
	switch {
	case p.delivered:
	case p.message.Role == backend.Assistant:
		err = g.RecallAliases(ctx, p.message)
	default:
		err = g.Deliver(ctx, reader, p.withLegend().Text)
	}
	p.delivered = err == nil
	return err
}
