package model

import (
	"context"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/fit"
	"belay/internal/vault"
	"belay/privacy"
)

// A window is the newest turns of a history that fit in a request. It is found from the end, and the turns
// before it are not redacted, so a request costs the same however long the chat is.
type window struct {
	parts    []*part
	messages []backend.Message // the parts as they are sent: with their legends, and cut if the last turn is too long
	leftOut  fit.LeftOut
}

// window returns the turns that fit in room bytes, with each stand-in explained in the first of their messages that has it.
func (h *History) window(ctx context.Context, g *Guard, r *privacy.Redactor, room int) (window, error) {
	start, err := h.redactNewest(ctx, r, room)
	if err != nil {
		return window{}, err
	}
	// Legends take room too, and those of a turn that goes move to later messages.
	for {
		whole, err := withLegends(ctx, g, h.parts[start:])
		if err != nil {
			return window{}, err
		}
		if surplus := fit.Surplus(room, whole); surplus > 0 {
			start += surplus
			continue
		}
		messages, cut := fit.Shorten(room, whole)
		return window{parts: h.parts[start:], messages: messages, leftOut: fit.LeftOut{Turns: h.turnsBefore(start), Bytes: cut}}, nil
	}
}

// redactNewest redacts the newest turns that fit in room bytes without legends, and at least the last.
// It returns the index of their first part.
func (h *History) redactNewest(ctx context.Context, r *privacy.Redactor, room int) (start int, err error) {
	start = len(h.parts)
	for i := start - 1; i >= 0; i-- {
		p := h.parts[i]
		if err := p.redact(ctx, r); err != nil {
			return 0, err
		}
		room -= fit.SizeOf(p.message)
		if room < 0 && start < len(h.parts) {
			break
		}
		if p.opensTurn {
			start = i
		}
	}
	return start, nil
}

func withLegends(ctx context.Context, g *Guard, parts []*part) ([]backend.Message, error) {
	messages, explained := make([]backend.Message, len(parts)), vault.Explained{}
	for i, p := range parts {
		if err := p.explain(ctx, g, explained); err != nil {
			return nil, err
		}
		messages[i] = p.withLegend()
	}
	return messages, nil
}

func (h *History) turnsBefore(index int) (turns int) {
	for _, p := range h.parts[:index] {
		if p.opensTurn {
			turns++
		}
	}
	return turns
}

// deliver notes that reader gets the window.
func (w window) deliver(ctx context.Context, g *Guard, reader *privacy.Author) error {
	for _, p := range w.parts {
		if err := p.deliver(ctx, g, reader); err != nil {
			return err
		}
	}
	return nil
}
