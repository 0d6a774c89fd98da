package mcpclient

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/rawjson"
)

// Result is a server's answer to a call.
type Result struct {
	Text    string // content that is not text appears as its type and size
	IsError bool
}

func resultOf(answer *mcp.CallToolResult) Result {
	if answer.NeedsInput() {
		return Result{Text: "the tool needs input from its client, which belay does not give", IsError: true}
	}
	var texts []string
	for _, content := range answer.Content {
		texts = append(texts, textOf(content))
	}
	structured := answer.StructuredContent
	if structured != nil && !slices.ContainsFunc(texts, func(text string) bool { return repeats(text, structured) }) {
		text, _ := rawjson.Encode(structured) // The value was decoded from JSON, so it encodes.
		texts = append(texts, text)
	}
	return Result{Text: strings.Join(texts, "\n"), IsError: answer.IsError}
}

// repeats reports whether a text repeats the structured content, which most servers send in both forms.
func repeats(text string, structured any) bool {
	var decoded any
	return reflect.DeepEqual(structured, map[string]any{"result": text}) ||
		json.Unmarshal([]byte(text), &decoded) == nil && reflect.DeepEqual(structured, decoded)
}

func textOf(content mcp.Content) string {
	switch c := content.(type) {
	case *mcp.TextContent:
		return c.Text
	case *mcp.ImageContent:
		return describeBinary(c.MIMEType, c.Data)
	case *mcp.AudioContent:
		return describeBinary(c.MIMEType, c.Data)
	case *mcp.ResourceLink:
		return fmt.Sprintf("[link to %s] %s", c.URI, c.Name)
	case *mcp.EmbeddedResource:
		if r := c.Resource; r != nil && r.Blob != nil {
			return describeBinary(r.MIMEType, r.Blob)
		} else if r != nil {
			return fmt.Sprintf("[resource %s]\n%s", r.URI, r.Text)
		}
	}
	return "[content of an unknown kind, not shown]"
}

func describeBinary(mediaType string, data []byte) string {
	return fmt.Sprintf("[%s, %d bytes, not shown]", mediaType, len(data))
}
