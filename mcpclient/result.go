package mcpclient

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Result is a server's answer to a call.
type Result struct {
	Text    string // what is not text is named by its type and size
	IsError bool
}

func resultOf(answer *mcp.CallToolResult) Result {
	if answer.NeedsInput() {
		return Result{"the tool needs input from its client, which belay does not give", true}
	}
	var texts []string
	for _, content := range answer.Content {
		texts = append(texts, textOf(content))
	}
	if answer.StructuredContent != nil && !slices.ContainsFunc(texts, func(text string) bool { return says(text, answer.StructuredContent) }) {
		var structured strings.Builder
		encoder := json.NewEncoder(&structured)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(answer.StructuredContent) // it came as JSON
		texts = append(texts, strings.TrimSpace(structured.String()))
	}
	return Result{strings.Join(texts, "\n"), answer.IsError}
}

// says reports whether a text repeats the structured content, as most servers make it do.
func says(text string, structured any) bool {
	var decoded any
	return reflect.DeepEqual(structured, map[string]any{"result": text}) ||
		json.Unmarshal([]byte(text), &decoded) == nil && reflect.DeepEqual(structured, decoded)
}

func textOf(content mcp.Content) string {
	switch c := content.(type) {
	case *mcp.TextContent:
		return c.Text
	case *mcp.ImageContent:
		return withheld(c.MIMEType, c.Data)
	case *mcp.AudioContent:
		return withheld(c.MIMEType, c.Data)
	case *mcp.ResourceLink:
		return fmt.Sprintf("[link to %s] %s", c.URI, c.Name)
	case *mcp.EmbeddedResource:
		if r := c.Resource; r != nil && r.Blob != nil {
			return withheld(r.MIMEType, r.Blob)
		} else if r != nil {
			return fmt.Sprintf("[resource %s]\n%s", r.URI, r.Text)
		}
	}
	return "[content of an unknown kind, not shown]"
}

func withheld(mediaType string, data []byte) string {
	return fmt.Sprintf("[%s, %d bytes, not shown]", mediaType, len(data))
}
