package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/child"
	"belay/agent/internal/backend/textcalls"
	"belay/internal/rawjson"
	"belay/privacy"
)

type execBackend struct{ options backend.Options }

// Exec runs the program in the settings, which speaks the protocol of docs/reference.md.
func Exec(o backend.Options) (backend.Backend, error) {
	if len(o.Command) == 0 {
		return nil, errors.New("the exec kind has no program; set command")
	}
	if err := checkSettings(o); err != nil {
		return nil, err
	}
	if o.ToolCalls == "text" {
		return textcalls.Wrap(execBackend{o}), nil
	}
	return execBackend{o}, nil
}

// Info never calls the backend local, because belay cannot see where a program sends the chat.
func (b execBackend) Info() backend.Info { return backend.Info{Model: b.options.Model} }

func (b execBackend) Stream(ctx context.Context, request backend.Request, emit func(backend.Delta)) (backend.Reply, error) {
	key, err := b.options.Key(ctx)
	if err != nil {
		return backend.Reply{}, err
	}
	return invocation{
		Spec: child.Spec{
			Command: slices.Concat(b.options.Command, b.options.Args), Env: append(os.Environ(), "BELAY_API_KEY="+key),
			Stdin: bytes.NewReader(b.Encode(request)),
		},
		name: filepath.Base(b.options.Command[0]), key: key, read: readExec,
		installHint: "correct command in the settings", failureHint: "look at its output",
	}.run(ctx, b.options, emit)
}

func readExec(reply *replyBuilder, e gjson.Result) error {
	switch e.Get("type").Str {
	case "text":
		reply.addText(e.Get("text").Str)
	case "reasoning":
		reply.addReasoning(e.Get("text").Str)
	case "call":
		arguments := cmp.Or(e.Get("arguments").String(), "{}")
		reply.addCall(backend.Call{ID: e.Get("id").String(), Name: e.Get("name").Str, Arguments: arguments})
	case "usage":
		reply.addUsage(e, "input", "output", "cached")
	case "error":
		return reportedError(e.Get("message").String())
	case "done":
		return readDone(reply, e.Get("reason").String())
	}
	return nil
}

func readDone(reply *replyBuilder, reason string) error {
	switch reason {
	case "", "stop":
		reply.markComplete()
		return nil
	case "length":
		return backend.ErrCut
	case "refused":
		return backend.ErrRefused
	}
	return reportedError(fmt.Sprintf("it ended for the unknown reason %q", reason))
}

// execVersion is the version of the protocol. It goes up only with a change that would break a program.
const execVersion = 1

type execRequest struct {
	Version       int           `json:"version"`
	Model         string        `json:"model,omitempty"`
	MaxTokens     int           `json:"max_tokens,omitempty"`
	Deterministic bool          `json:"deterministic,omitempty"`
	System        string        `json:"system"`
	Messages      []execMessage `json:"messages"`
	Tools         []execTool    `json:"tools"`
}

type execMessage struct {
	Role   backend.Role `json:"role"`
	Text   string       `json:"text"`
	Calls  []execCall   `json:"calls,omitempty"`
	CallID string       `json:"call_id,omitempty"`
	Name   string       `json:"name,omitempty"`
}

type execCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments any    `json:"arguments"`
}

type execTool struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Schema      privacy.Schema `json:"schema"`
}

func (b execBackend) Encode(r backend.Request) []byte {
	out := execRequest{
		Version: execVersion, Model: b.options.Model, MaxTokens: r.Limit(b.options.MaxTokens), Deterministic: r.Deterministic,
		System: r.System.String(), Messages: []execMessage{}, Tools: []execTool{},
	}
	for _, m := range r.Messages {
		message := execMessage{Role: m.Role, Text: m.Text.String(), CallID: m.CallID.String(), Name: m.CallName.String()}
		for _, c := range m.Calls {
			var arguments any = c.Arguments.String()
			if raw := json.RawMessage(c.Arguments.String()); json.Valid(raw) {
				arguments = raw
			}
			message.Calls = append(message.Calls, execCall{ID: c.ID.String(), Name: c.Name.String(), Arguments: arguments})
		}
		out.Messages = append(out.Messages, message)
	}
	for _, t := range r.Tools {
		out.Tools = append(out.Tools, execTool{Name: t.Name.String(), Description: t.Description.String(), Schema: t.Schema})
	}
	line, _ := rawjson.Encode(out) // Every part is known to encode.
	return []byte(line + "\n")
}
