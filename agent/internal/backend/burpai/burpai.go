// Package burpai is the kind burp-ai, which asks Burp's AI through the backend.Analyzer in its options.
// Burp's AI takes one text and has no tool calls, so package textcalls writes the chat and reads the calls.
package burpai

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/textcalls"
)

var errBurpOff = errors.New("burp-ai needs the link to Burp, which is off; set burp.url or --burp, or use another backend")

// ai has no health check, because every question costs credits. It has no connection of its own either,
// because the extension answers only its newest client.
type ai struct{ options backend.Options }

// New returns the backend. Each reply arrives in one piece.
func New(o backend.Options) (backend.Backend, error) { return textcalls.Wrap(ai{o}), nil }

func (ai) Info() backend.Info { return backend.Info{Model: "Burp AI"} }

// Encode returns the text that Burp's AI is asked.
func (ai) Encode(request backend.Request) []byte { return []byte(textcalls.Prompt(request)) }

func (a ai) Stream(ctx context.Context, request backend.Request, emit func(backend.Delta)) (backend.Reply, error) {
	if a.options.BurpAI == nil {
		return backend.Reply{}, errBurpOff
	}
	limited, cancel := context.WithTimeout(ctx, a.options.SilenceLimit)
	defer cancel()
	text, err := a.options.BurpAI.Analyze(limited, textcalls.Prompt(request), request.Limit(a.options.MaxTokens))
	if len(text) > backend.MaxReply {
		text = strings.ToValidUTF8(text[:backend.MaxReply], "")
		err = backend.ErrTooLong
	}
	if text != "" {
		emit(backend.Delta{Text: text})
	}
	if errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, backend.ErrStopped) && ctx.Err() == nil {
		err = fmt.Errorf("no answer from Burp's AI in %v; see the extension's output in Burp, then ask again", a.options.SilenceLimit)
	}
	return backend.Reply{Text: text}, err
}
