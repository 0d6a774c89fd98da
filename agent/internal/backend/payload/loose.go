package payload

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Content is a message's content, which servers give as a string or as a list of parts.
type Content struct{ Text, Reasoning string }

// UnmarshalJSON leaves out parts that hold no text, such as images.
func (c *Content) UnmarshalJSON(data []byte) error {
	content := gjson.ParseBytes(data)
	if content.Type == gjson.String {
		*c = Content{Text: content.Str}
		return nil
	}
	var text, reasoning strings.Builder
	for _, part := range content.Array() {
		switch part.Get("type").Str {
		case "thinking", "reasoning", "reasoning_text", "summary_text":
			// Mistral's thinking is a list of parts itself.
			for _, thought := range part.Get("thinking").Array() {
				reasoning.WriteString(textOf(thought))
			}
			reasoning.WriteString(part.Get("reasoning").Str + textOf(part))
		default:
			text.WriteString(textOf(part) + part.Get("refusal").Str)
		}
	}
	*c = Content{text.String(), reasoning.String()}
	return nil
}

func textOf(part gjson.Result) string { return part.Str + part.Get("text").Str }

// A LooseString is a field that should be a string, but that some servers give as other JSON: arguments as an
// object, or an id as a number. In that case it holds the JSON text.
type LooseString string

// UnmarshalJSON takes null for the empty string.
func (l *LooseString) UnmarshalJSON(data []byte) error {
	*l = LooseString(gjson.ParseBytes(data).String())
	return nil
}
