// Package payload builds the JSON that the HTTP kinds send, and turns the JSON that they receive into a reply.
// It makes no requests. Start at [Parts] for the way out, and at [ReplyBuilder] for the way in.
package payload

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"belay/agent/internal/backend"
	"belay/internal/lazyregexp"
)

// DefaultMaxTokens limits a reply where the service requires a limit and the settings give none.
const DefaultMaxTokens = 8192

// BlankReasoning replaces reasoning that a server demands and belay does not have. Some servers refuse an empty
// text.
const BlankReasoning = " "

// deepSeek matches the names that DeepSeek's own service has for its models.
var deepSeek = lazyregexp.New(`^deepseek-(?:reasoner|chat|v[4-9])`)

// NeedsReasoning reports whether the server demands reasoning with each earlier reply.
func NeedsReasoning(model string, request backend.Request) bool {
	return request.Demands.Reasoning || deepSeek().MatchString(model)
}

// Object is a JSON object. Its keys are written in sorted order, so equal requests have equal bytes.
type Object = map[string]any

// JSON encodes a value that cannot fail to encode: strings, schemas, and JSON that has been checked.
func JSON(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

// Arguments returns a call's arguments, or {} if they are not a JSON object, because servers fail on anything else.
func Arguments(call backend.PastCall) json.RawMessage {
	if text := strings.TrimSpace(call.Arguments.String()); strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return json.RawMessage("{}")
}

// Function describes a tool. schemaKey is the key under which the API expects its schema.
func Function(tool backend.Tool, schemaKey string) Object {
	return Object{"name": tool.Name.String(), "description": tool.Description.String(), schemaKey: tool.Schema}
}

// AddTools adds the tools to a request body in the form of Chat Completions, which Ollama shares.
func AddTools(body Object, tools []backend.Tool) {
	var offered []Object
	for _, tool := range tools {
		offered = append(offered, Object{"type": "function", "function": Function(tool, "parameters")})
	}
	if offered != nil {
		body["tools"] = offered
	}
}

// A keptPart is a provider's item or the end of a phase, with its position in the reply.
// A list of them is the reply's opaque data.
type keptPart struct {
	Text  int             `json:"text"`  // the number of bytes of text before it
	Calls int             `json:"calls"` // the number of calls before it
	Item  json.RawMessage `json:"item,omitempty"`
	Phase string          `json:"phase,omitempty"`
}

// Parts returns the text, calls and kept items of an earlier message in the order in which the model wrote them,
// because signed reasoning is valid only in its original position. textPart and callPart give the API's forms.
func Parts(m backend.Message, textPart func(text, phase string) Object, callPart func(backend.PastCall) Object) []any {
	var kept []keptPart
	if json.Unmarshal(m.Opaque, &kept) != nil {
		kept = nil
	}
	var parts []any
	var textDone, callsDone int
	text := m.Text.String()
	for _, k := range append(kept, keptPart{Text: len(text), Calls: len(m.Calls)}) {
		// Redaction may have changed the text since the offset was taken.
		end := max(textDone, min(k.Text, len(text)))
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		if strings.TrimSpace(text[textDone:end]) != "" {
			parts = append(parts, textPart(text[textDone:end], k.Phase))
		}
		textDone = end
		for ; callsDone < min(k.Calls, len(m.Calls)); callsDone++ {
			parts = append(parts, callPart(m.Calls[callsDone]))
		}
		if k.Item != nil {
			parts = append(parts, k.Item)
		}
	}
	return parts
}
