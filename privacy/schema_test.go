package privacy

import (
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

func TestSchemaClearsNoFreeText(t *testing.T) {
	const text = "Cookie: a=b"
	got := Schema(&jsonschema.Schema{
		Type: "object", Description: text, Required: []string{"ids", text},
		Properties: map[string]*jsonschema.Schema{
			"ids":  {Types: []string{"null", "array"}, Items: &jsonschema.Schema{Type: "integer", Enum: []any{text}}},
			"kind": {Type: text}, text: {},
		},
	})
	if want := `{"properties":{"ids":{"items":{"type":"integer"},"type":"array"},"kind":{}},"required":["ids"],"type":"object"}`; got.String() != want {
		t.Errorf("got %s", got)
	}
}
