// Package textcalls gives tool calls to a backend that only reads and writes text.
package textcalls

import (
	"context"
	"strings"

	"belay/agent/internal/backend"
)

// Wrap returns a backend that describes the tools to b as text, and reads the calls from its text.
func Wrap(b backend.Backend) backend.Backend { return wrapped{b} }

type wrapped struct{ backend.Backend }

func (w wrapped) Encode(request backend.Request) []byte { return w.Backend.Encode(asText(request)) }

func (w wrapped) Stream(ctx context.Context, request backend.Request, emit func(backend.Delta)) (backend.Reply, error) {
	var s screen
	reply, err := w.Backend.Stream(ctx, asText(request), func(d backend.Delta) {
		if d.Restart {
			s = screen{}
		}
		if !d.Reasoning {
			d.Text = s.pass(d.Text)
		}
		if d.Text != "" || d.Restart {
			emit(d)
		}
	})
	text, calls := split(reply.Text)
	if rest, same := strings.CutPrefix(text, s.shown.String()); rest != "" || !same {
		emit(backend.Delta{Text: rest, Restart: !same})
	}
	if err != nil || len(request.Tools) == 0 {
		calls = nil
	}
	return backend.Reply{Text: text, Calls: calls, Usage: reply.Usage}, err
}
