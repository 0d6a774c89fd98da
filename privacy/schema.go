package privacy

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema describes a tool's arguments, or one of them. Every text in it is Clean.
type Schema struct {
	Type, Description Clean
	Choices           []Clean    // of a string
	Items             *Schema    // of an array
	Properties        []Property // of an object; nil allows any members
}

// Property is a member of an object.
type Property struct {
	Name     Clean
	Required bool
	Schema
}

// SchemaOf returns the schema of a struct. Its texts come from the type, so they are constants.
func SchemaOf[Arguments any]() (Schema, error) {
	derived, err := jsonschema.For[Arguments](nil)
	if err != nil {
		return Schema{}, fmt.Errorf("the arguments have no schema: %w", err)
	}
	schema := constantSchema(derived)
	if schema.Properties == nil { // providers require "properties" at the top level, even if it is empty
		schema.Properties = []Property{}
	}
	return schema, nil
}

func constantSchema(derived *jsonschema.Schema) Schema {
	schema := Schema{Type: Clean{text: derived.Type}}
	if len(derived.Types) > 0 { // null comes first, and not every provider takes a list
		schema.Type = Clean{text: derived.Types[len(derived.Types)-1]}
	}
	if derived.Items != nil {
		schema.Items = new(constantSchema(derived.Items))
	}
	for _, name := range derived.PropertyOrder {
		schema.Properties = append(schema.Properties, Property{
			Name:     Clean{text: name},
			Required: slices.Contains(derived.Required, name),
			Schema:   constantSchema(derived.Properties[name]),
		})
	}
	return schema
}

// MarshalJSON writes the schema as JSON Schema.
func (s Schema) MarshalJSON() ([]byte, error) { return json.Marshal(s.standard()) }

// JSON is MarshalJSON for a prompt.
func (s Schema) JSON() Clean {
	text, _ := s.MarshalJSON() // it holds only strings
	return Clean{text: string(text)}
}

// standard converts the schema for package jsonschema. Of two properties with one name, the first counts.
func (s Schema) standard() *jsonschema.Schema {
	out := &jsonschema.Schema{Type: s.Type.text, Description: s.Description.text}
	for _, choice := range s.Choices {
		out.Enum = append(out.Enum, choice.text)
	}
	if s.Items != nil {
		out.Items = s.Items.standard()
	}
	if s.Properties != nil {
		out.Properties = map[string]*jsonschema.Schema{}
	}
	for _, property := range s.Properties {
		name := property.Name.text
		if out.Properties[name] != nil {
			continue
		}
		out.Properties[name] = property.standard()
		out.PropertyOrder = append(out.PropertyOrder, name)
		if property.Required {
			out.Required = append(out.Required, name)
		}
	}
	return out
}
