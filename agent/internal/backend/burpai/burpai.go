// Package burpai is the kind burp-ai: Burp's AI, through the burp-ai-agent extension.
package burpai

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/textcalls"
	"belay/burpapi"
)

var errLinkOff = errors.New("burp-ai needs the link to Burp, which is off; set burp.url or --burp, or use another backend")

// ai has no health check: it shares belay's one connection, as the extension
// answers only the newest, and every question costs credits.
type ai struct{ options backend.Options }

// New returns the backend. Each reply arrives in one piece.
func New(o backend.Options) (backend.Backend, error) { return textcalls.Wrap(ai{o}), nil }

func (ai) Info() backend.Info { return backend.Info{Model: "Burp AI"} }

// Encode returns the argument text of ai_analyze.
func (ai) Encode(request backend.Request) []byte { return []byte(textcalls.Prompt(request)) }

func (a ai) Stream(ctx context.Context, request backend.Request, emit func(backend.Delta)) (backend.Reply, error) {
	if a.options.Burp == nil {
		return backend.Reply{}, errLinkOff
	}
	waiting, cancel := context.WithTimeout(ctx, a.options.Silence)
	defer cancel()
	text, err := a.options.Burp.Analyze(waiting, textcalls.Prompt(request), request.Limit(a.options.MaxTokens))
	if len(text) > backend.MaxReply {
		text, err = strings.ToValidUTF8(text[:backend.MaxReply], ""), backend.ErrTooLong
	}
	if text != "" {
		emit(backend.Delta{Text: text})
	}
	switch {
	case errors.Is(err, burpapi.ErrUnreachable):
		err = &backend.Failure{Message: err.Error(), Cause: backend.Down}
	case errors.Is(err, burpapi.ErrBusy):
		err = &backend.Failure{Message: err.Error(), Cause: backend.Transient}
	case errors.Is(err, burpapi.ErrOutcomeUnknown): // not worth another try: Burp may still be spending credits on it
		err = fmt.Errorf("%w (%w)", backend.ErrStopped, err)
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		err = fmt.Errorf("no answer from Burp's AI in %v; see the extension's output in Burp, then ask again", a.options.Silence)
	}
	return backend.Reply{Text: text}, err
}
