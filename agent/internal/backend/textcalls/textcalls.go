// Package textcalls reads the tool calls that a model writes into its text, and describes the tools as text to a
// backend that takes them in no other way. [Wrap] and [Recover] add this to a backend. On the way out, asText
// rewrites the request. On the way in, a streamFilter holds back text that may be a call, and a parser takes the
// calls out of the complete reply.
//
// Local servers often leave a call in the text even with native calls. These forms are read: a reply that is only JSON with a
// name and arguments (bare, fenced or a list), <tool_call> with JSON or with Qwen's or GLM's tags, Llama's <|python_tag|> and
// <function=…>, Mistral's [TOOL_CALLS], and the tags of Granite, Nemotron and LM Studio. A call that is quoted, or JSON amid
// prose, stays text, and a request without tools never yields a call.
package textcalls

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"belay/agent/internal/backend"
	"belay/internal/lazyregexp"
)

// Wrap returns a backend that describes the tools to b as text, and reads the calls from its text.
func Wrap(b backend.Backend) backend.Backend { return wrapped{Backend: b, asText: true} }

// Recover returns a backend that offers the tools to b as they are, and also
// reads the calls that b's server has failed to take out of the model's text.
func Recover(b backend.Backend) backend.Backend { return wrapped{Backend: b} }

type wrapped struct {
	backend.Backend
	asText bool
}

func (w wrapped) outgoing(request backend.Request) backend.Request {
	if w.asText {
		return asText(request)
	}
	return request
}

func (w wrapped) Encode(request backend.Request) []byte { return w.Backend.Encode(w.outgoing(request)) }

func (w wrapped) Stream(ctx context.Context, request backend.Request, emit func(backend.Delta)) (backend.Reply, error) {
	if len(request.Tools) == 0 {
		return w.Backend.Stream(ctx, w.outgoing(request), emit)
	}
	p := parser{schemaOf: request.SchemaOf, askedForText: w.asText}
	filter := streamFilter{parser: p}
	reply, err := w.Backend.Stream(ctx, w.outgoing(request), func(d backend.Delta) {
		if d.Restart {
			filter = streamFilter{parser: p}
		}
		if !d.Reasoning {
			d.Text = filter.next(d.Text)
		}
		if d.Text != "" || d.Restart {
			emit(d)
		}
	})
	text, written := p.split(reply.Text)
	if rest, same := strings.CutPrefix(text, filter.shown.String()); rest != "" || !same {
		emit(backend.Delta{Text: rest, Restart: !same})
	}
	reply.Text = text
	if err == nil {
		reply.Calls = append(reply.Calls, withoutCopies(written, reply.Calls)...)
	}
	return reply, err
}

// withoutCopies keeps a call from running twice when a server has both read it and left it in the text.
func withoutCopies(written, native []backend.Call) []backend.Call {
	const compared = 64 // This is far more calls than the agent takes from one reply.
	decoded := func(call backend.Call) []any {
		var arguments any = call.Arguments
		_ = json.Unmarshal([]byte(call.Arguments), &arguments) // Broken arguments are compared as text.
		return []any{call.Name, arguments}
	}
	var made [][]any
	for _, call := range native[:min(len(native), compared)] {
		made = append(made, decoded(call))
	}
	return slices.DeleteFunc(written, func(call backend.Call) bool {
		this := decoded(call)
		return slices.ContainsFunc(made, func(other []any) bool { return reflect.DeepEqual(this, other) })
	})
}

// callLike matches a tool's name as it stands in a call of any usual template, also in those that belay cannot read.
var callLike = lazyregexp.New(`["'](?:name|tool)["']\s*:\s*["']([\w.-]+)["']\s*,\s*["']` +
	`(?:arguments|parameters|args)["']|` +
	`(?:<function=|<invoke name="|\bfunctions\.|tool▁sep｜>|tool▁call▁begin｜>)([\w-]+)|^\s*\[?([\w-]+)\(`)

// UnparsedCall returns the name of the first tool for which text shows something like a call, or "". It is for a reply from
// which no call was taken, so that the tester can be told that nothing ran.
func UnparsedCall(text string, request backend.Request) string {
	const mostMatches, mostBytes = 20, 64 << 10
	for _, match := range callLike().FindAllStringSubmatch(text[:min(len(text), mostBytes)], mostMatches) {
		name := strings.Join(match[1:], "")
		if _, exists := request.SchemaOf(name); exists {
			return name
		}
	}
	return ""
}
