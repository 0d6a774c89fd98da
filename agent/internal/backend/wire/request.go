package wire

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"

	"belay/agent/internal/backend"
)

// DefaultMaxTokens is for a service that requires a limit.
const DefaultMaxTokens = 8192

// NoReasoning stands in for reasoning that a server demands and belay does not have. Some refuse an empty text.
const NoReasoning = " "

// deepSeek matches the names that DeepSeek's own service has for its models.
var deepSeek = regexp.MustCompile(`^deepseek-(?:reasoner|chat|v[4-9])`)

// DemandsReasoning reports whether each earlier reply must come with reasoning.
func DemandsReasoning(model string, request backend.Request) bool {
	return request.Demands.Reasoning || deepSeek.MatchString(model)
}

// Object is a JSON object. Its keys are written in order, so equal requests have equal bytes.
type Object = map[string]any

// JSON encodes a value that cannot fail to: strings, schemas, and JSON that has been checked.
func JSON(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

// Arguments returns a call's arguments. Servers fail on any that are not an object.
func Arguments(call backend.PastCall) json.RawMessage {
	if text := strings.TrimSpace(call.Arguments.String()); strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return json.RawMessage("{}")
}

// Function describes a tool, with its schema under the name that the API gives it.
func Function(tool backend.Tool, schema string) Object {
	return Object{"name": tool.Name.String(), "description": tool.Description.String(), schema: tool.Schema}
}

// Offer adds the tools to a body in the form of Chat Completions, which Ollama shares.
func Offer(body Object, tools []backend.Tool) {
	var offered []Object
	for _, tool := range tools {
		offered = append(offered, Object{"type": "function", "function": Function(tool, "parameters")})
	}
	if offered != nil {
		body["tools"] = offered
	}
}

// kept is a provider's item or the end of a phase, with the bytes of text and the calls that came before it.
type kept struct {
	Text  int             `json:"text"`
	Calls int             `json:"calls"`
	Item  json.RawMessage `json:"item,omitempty"`
	Phase string          `json:"phase,omitempty"`
}

// Replay returns a message's text, calls and kept items in the order that the
// model wrote them, since signed reasoning is bound to its place.
func Replay(m backend.Message, text func(words, phase string) Object, call func(backend.PastCall) Object) (parts []any) {
	var items []kept
	if json.Unmarshal(m.Opaque, &items) != nil {
		items = nil
	}
	words, wordsAt, callsAt := m.Text.String(), 0, 0
	for _, k := range append(items, kept{Text: len(words), Calls: len(m.Calls)}) {
		// Redaction may have changed the text since the offset was taken.
		end := max(wordsAt, min(k.Text, len(words)))
		for end < len(words) && !utf8.RuneStart(words[end]) {
			end++
		}
		if strings.TrimSpace(words[wordsAt:end]) != "" {
			parts = append(parts, text(words[wordsAt:end], k.Phase))
		}
		for wordsAt = end; callsAt < min(k.Calls, len(m.Calls)); callsAt++ {
			parts = append(parts, call(m.Calls[callsAt]))
		}
		if k.Item != nil {
			parts = append(parts, k.Item)
		}
	}
	return parts
}
