package agent

import (
	"context"
	"maps"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/fit"
	"belay/internal/vault"
	"belay/privacy"
)

// A parcel is a request that is ready for one backend.
type parcel struct {
	backend.Request
	route    route
	by       author
	redactor *privacy.Redactor
	leftOut  fit.LeftOut
	hash     digest // of the request
	history  digest // of the whole chat, with what was left out

	schemaOf func(name string) (privacy.Schema, bool) // of any tool in the catalogue
}

// toRead returns the request with what is needed to read its reply. The record of what was sent does without that.
func (p parcel) toRead() backend.Request {
	request := p.Request
	request.Unoffered = p.schemaOf
	return request
}

// pack redacts parts as things stand now, and fits them to the link's model.
func (c *Chat) pack(ctx context.Context, l *link, parts []*part, withTools bool) (p parcel, err error) {
	a := c.agent
	if err := l.describe(ctx); err != nil {
		return p, err
	}
	r, err := a.vault.Redactor(ctx)
	if err != nil {
		return p, err
	}
	p.route, p.redactor = l.route(), r
	p.by = author{p.route.info, l.name, r.Mode()}
	c.addressTo(p.by)
	p.Request = backend.Request{Context: p.route.context, Deterministic: a.settings.Deterministic, MaxTokens: c.maxTokens, Demands: p.route.demands}
	if p.System, err = c.instructions(r); err != nil {
		return p, err
	}
	if p.Messages, err = a.messages(ctx, parts, r); err != nil {
		return p, err
	}
	if withTools {
		p.Tools = a.catalogue.Offered(r, c.lookedUp)
		p.schemaOf = func(name string) (privacy.Schema, bool) { return a.catalogue.Schema(name, r) }
	}
	p.OneShot = c.isOneShot(parts, withTools)
	whole := p.Messages
	p.Request, p.leftOut = fit.To(l.gauge.Room(p.Context, p.Limit(l.settings.MaxTokens)), p.Request)
	p.seal(parts, whole, a.catalogue.External(r))
	return p, nil
}

// messages explains each stand-in in the first message that has it.
func (a *Agent) messages(ctx context.Context, parts []*part, r *privacy.Redactor) ([]backend.Message, error) {
	messages, told := make([]backend.Message, len(parts)), vault.Told{}
	for i, p := range parts {
		if err := a.explain(ctx, p, r, told); err != nil {
			return nil, err
		}
		maps.Copy(told, p.explained)
		messages[i] = p.message
	}
	return messages, nil
}

func (a *Agent) explain(ctx context.Context, p *part, r *privacy.Redactor, told vault.Told) error {
	message, err := p.redacted(ctx, r)
	if err != nil || p.explained != nil || message.Role == backend.Assistant {
		return err
	}
	legend, explained, err := a.vault.Legend(ctx, r, message.Text, told)
	switch p.explained = explained; {
	case legend.String() == "":
	case message.Role == backend.User: // the question stays last
		p.message.Text = privacy.Join(legend, message.Text)
	default:
		p.message.Text = privacy.Join(message.Text, privacy.Fixed("\n"), legend)
	}
	return err
}

// isOneShot reports whether a request is likely to be the last that starts as it does. One without tools
// is a scan's, a tool's own or the summing up of a turn. A chat of one turn goes on only while it makes calls.
func (c *Chat) isOneShot(parts []*part, withTools bool) bool {
	const longLoop = 2
	rounds := 0
	for _, p := range parts {
		if len(p.message.Calls) > 0 {
			rounds++
		}
	}
	return !withTools || c.oneTurn && rounds < longLoop
}
