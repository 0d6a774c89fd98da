package model

import (
	"context"

	"belay/agent/internal/backend"
	"belay/privacy"
)

// A Renderer redacts one message.
type Renderer func(context.Context, *privacy.Redactor) (backend.Message, error)

// A part is one message of a history. It is redacted only when a request needs it.
type part struct {
	role     backend.Role
	render   Renderer  // gives all of the message but its exhibits and the tester's words
	kind     pieceKind // of the text that render gives
	exhibits []Exhibit // what can shrink once the model has read it
	words    words     // a question, or the note on a card
	remark   string    // belay's own word after a result
	commands []Exhibit // those of the exhibits that the tester's commands made
	calls    []Call    // of a reply
	opaque   *opaque   // of a reply
	summary  *part     // if set, it stands for this message and all before it

	redactedBy   *privacy.Redactor
	whole, short *form // the same form, if nothing in it shrinks
}

// words are what the tester wrote. They can be redacted without the rest of their message.
type words struct {
	typed      string
	redactedBy *privacy.Redactor
	text       privacy.Clean
}

func (w *words) redacted(r *privacy.Redactor) privacy.Clean {
	if w.redactedBy != r {
		w.redactedBy, w.text = r, r.Text(w.typed)
	}
	return w.text
}

// redact makes the part's forms, which last for as long as the redactor stays the same.
func (p *part) redact(ctx context.Context, r *privacy.Redactor) error {
	if p.redactedBy == r {
		return nil
	}
	message, err := p.render(ctx, r)
	if err != nil {
		return err
	}
	whole := []piece{{text: message.Text, kind: p.kind}}
	short, shrinks := []piece{whole[0]}, false
	for _, exhibit := range p.exhibits {
		text, err := exhibit.redacted(ctx, r)
		if err != nil {
			return err
		}
		line, shrunk := exhibit.shrink(text)
		whole, short = append(whole, exhibit.wrapped(text)...), append(short, exhibit.wrapped(line)...)
		message.Exchanges = append(message.Exchanges, exhibit.Output.Exchanges...)
		if exhibit.Tag.String() == "exchange" {
			message.Attached = append(message.Attached, exhibit.Output.Exchanges...)
		}
		shrinks = shrinks || shrunk
	}
	if p.remark != "" {
		whole = append(whole, piece{text: r.Text(p.remark)})
	}
	switch said := (piece{text: p.words.redacted(r), kind: written}); {
	case p.role == backend.User: // the tester's own text comes last, where a model attends to it best
		whole, short = append(whole, said), append(short, said)
		message.Typed = said.text
	case p.words.typed != "": // the whole result has the note already
		short = append(short, piece{text: privacy.Fixed("\nThe tester's note: ")}, said)
	}
	p.redactedBy, p.whole = r, newForm(message, whole)
	p.short = p.whole
	if shrinks {
		p.short = newForm(message, short)
	}
	return nil
}
