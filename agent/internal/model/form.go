package model

import (
	"context"
	"maps"
	"slices"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/fit"
	"belay/internal/vault"
	"belay/privacy"
)

// A piece is a stretch of a message's text.
type piece struct {
	text privacy.Clean
	kind pieceKind
}

// A pieceKind says when a piece may be cut to fit the context.
type pieceKind int

const (
	uncuttable pieceKind = iota
	evidence             // first
	written              // last: the tester wrote it
)

func joined(pieces []piece) privacy.Clean {
	texts := make([]privacy.Clean, len(pieces))
	for i, p := range pieces {
		texts[i] = p.text
	}
	return privacy.Join(texts...)
}

// A form is a redacted message, whole or shrunk.
type form struct {
	message   backend.Message // without its legend
	pieces    []piece         // of its text
	legend    *legend         // the last that was made for it, if any
	delivered bool            // its stand-ins can be restored
}

// A legend explains the stand-ins of a message that the messages before it in a request do not.
type legend struct {
	text     privacy.Clean
	explains vault.Explained
	buildsOn vault.Explained // what it takes as explained already
}

func newForm(message backend.Message, pieces []piece) *form {
	message.Text = joined(pieces)
	return &form{message: message, pieces: pieces}
}

// size leaves out the legend.
func (f *form) size() int { return fit.SizeOf(f.message) }

// explain returns the form's pieces with the legend that it needs after what is explained, and adds its stand-ins to that.
func (f *form) explain(ctx context.Context, g *Guard, r *privacy.Redactor, explained vault.Explained) ([]piece, error) {
	if f.message.Role == backend.Assistant {
		return slices.Clone(f.pieces), nil
	}
	if buildsOn := explained.RelevantTo(f.message.Text); f.legend == nil || !maps.Equal(f.legend.buildsOn, buildsOn) {
		text, explains, err := g.vault.Legend(ctx, r, f.message.Text, buildsOn)
		if err != nil {
			return nil, err
		}
		f.legend = &legend{text: text, explains: explains, buildsOn: buildsOn}
	}
	maps.Copy(explained, f.legend.explains)
	switch legend := (piece{text: f.legend.text, kind: evidence}); {
	case legend.text.String() == "":
		return slices.Clone(f.pieces), nil
	case f.message.Role == backend.User: // the question stays last
		return slices.Concat([]piece{legend}, f.pieces), nil
	default:
		return slices.Concat(f.pieces, []piece{{text: privacy.Fixed("\n")}, legend}), nil
	}
}

// deliver makes the form's stand-ins restorable. What a model wrote must teach belay nothing, but the
// aliases in it may come from a turn that this process has never sent, and the tester is to see their hosts.
func (f *form) deliver(ctx context.Context, g *Guard, reader *privacy.Author) (err error) {
	switch {
	case f.delivered:
	case f.message.Role == backend.Assistant:
		err = g.RecallAliases(ctx, f.message)
	case f.legend != nil:
		err = g.Deliver(ctx, reader, privacy.Join(f.legend.text, f.message.Text))
	default:
		err = g.Deliver(ctx, reader, f.message.Text)
	}
	f.delivered = err == nil
	return err
}
