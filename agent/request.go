package agent

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"io"
	"maps"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/fit"
	"belay/internal/vault"
	"belay/privacy"
)

// A parcel is a request that is ready for one backend.
type parcel struct {
	backend.Request
	route   route
	by      author
	leftOut fit.LeftOut
	hash    digest
}

type digest [sha256.Size]byte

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
	p.route = l.route()
	p.by = author{p.route.info, l.name, r.Mode()}
	p.Request = backend.Request{Context: p.route.context, Deterministic: a.settings.Deterministic, MaxTokens: c.maxTokens}
	if p.System, err = c.instructions(r); err != nil {
		return p, err
	}
	if p.Messages, err = a.messages(ctx, parts, r); err != nil {
		return p, err
	}
	if withTools {
		p.Tools = a.catalogue.Offered(r, c.lookedUp)
	}
	p.Request, p.leftOut = fit.To(l.gauge.Room(p.Context, p.Limit(l.settings.MaxTokens)), p.Request)
	p.seal(parts[p.leftOut.Messages:])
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

// seal hashes the request, and gives each reply its opaque data back if that is
// safe. The data can hold what the model saw, and providers refuse it after a
// change, so it goes only to its maker, after the very same messages.
func (p *parcel) seal(parts []*part) {
	h := sha256.New()
	write(h, p.System.String())
	for _, tool := range p.Tools {
		write(h, tool.Name.String(), tool.Description.String())
	}
	for i, m := range p.Messages {
		if o := parts[i].opaque; o != nil && o.by == p.by && o.after == digest(h.Sum(nil)) {
			p.Messages[i].Opaque = o.data
		}
		write(h, string(m.Role), m.Text.String(), m.CallID.String())
		for _, call := range m.Calls {
			write(h, call.ID.String(), call.Name.String(), call.Arguments.String())
		}
	}
	p.hash = digest(h.Sum(nil))
}

func write(h hash.Hash, texts ...string) {
	for _, text := range texts {
		h.Write(binary.AppendUvarint(nil, uint64(len(text))))
		_, _ = io.WriteString(h, text)
	}
}
