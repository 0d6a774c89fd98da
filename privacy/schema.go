package privacy

import (
	"encoding/json"
	"regexp"

	"github.com/google/jsonschema-go/jsonschema"
)

// schemaWord is a name in any usual style, such as pageURL, x-trace-id or sha256, but no host and no key.
var schemaWord = regexp.MustCompile(`^(?:[_-]{0,2}(?:[A-Z]?[a-z]{1,24}|[A-Z]{1,12})\d{0,3}){1,6}_?$`)

// Schema clears the outline of a tool's schema: its types, and the names of its
// arguments, if they are a few short words. Every part that can hold free text is left out.
func Schema(schema *jsonschema.Schema) Clean {
	text, _ := json.Marshal(outline(schema)) // maps of strings always encode
	return Clean{text: string(text)}
}

func outline(schema *jsonschema.Schema) map[string]any {
	kept, properties := map[string]any{}, map[string]any{}
	if schema == nil {
		return kept
	}
	for _, name := range append([]string{schema.Type}, schema.Types...) {
		if schemaWord.MatchString(name) && name != "null" {
			kept["type"] = name
		}
	}
	for name, property := range schema.Properties {
		if len(name) <= 64 && schemaWord.MatchString(name) {
			properties[name], kept["properties"] = outline(property), properties
		}
	}
	var required []string
	for _, name := range schema.Required {
		if properties[name] != nil {
			required = append(required, name)
			kept["required"] = required
		}
	}
	if schema.Items != nil {
		kept["items"] = outline(schema.Items)
	}
	return kept
}
