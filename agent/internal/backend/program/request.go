package program

import (
	"bytes"
	"encoding/json"

	"belay/agent/internal/backend"
	"belay/privacy"
)

// version goes up only with a change that would break a program.
const version = 1

type request struct {
	Version       int       `json:"version"`
	Model         string    `json:"model,omitempty"`
	MaxTokens     int       `json:"max_tokens,omitempty"`
	Deterministic bool      `json:"deterministic,omitempty"`
	System        string    `json:"system"`
	Messages      []message `json:"messages"`
	Tools         []tool    `json:"tools"`
}

type message struct {
	Role   backend.Role `json:"role"`
	Text   string       `json:"text"`
	Calls  []call       `json:"calls,omitempty"`
	CallID string       `json:"call_id,omitempty"`
	Name   string       `json:"name,omitempty"`
}

type call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments any    `json:"arguments"`
}

type tool struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Schema      privacy.Schema `json:"schema"`
}

func (p program) Encode(r backend.Request) []byte {
	out := request{version, p.o.Model, r.Limit(p.o.MaxTokens), r.Deterministic, r.System.String(), []message{}, []tool{}}
	for _, m := range r.Messages {
		written := message{Role: m.Role, Text: m.Text.String(), CallID: m.CallID.String(), Name: m.CallName.String()}
		for _, c := range m.Calls {
			var arguments any = c.Arguments.String()
			if raw := json.RawMessage(c.Arguments.String()); json.Valid(raw) {
				arguments = raw
			}
			written.Calls = append(written.Calls, call{c.ID.String(), c.Name.String(), arguments})
		}
		out.Messages = append(out.Messages, written)
	}
	for _, t := range r.Tools {
		out.Tools = append(out.Tools, tool{t.Name.String(), t.Description.String(), t.Schema})
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(out) // every part is known to encode
	return line.Bytes()
}
