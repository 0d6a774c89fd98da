package builtin

import (
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"belay/privacy"
)

// redactSchema returns a cleaned schema in which every text has passed the redactor.
// An argument or a list of choices that would be changed by that is left out.
func redactSchema(schema *jsonschema.Schema, r *privacy.Redactor, say func(text string, limit int) privacy.Clean) privacy.Schema {
	shown := privacy.Schema{Type: typeName(schema.Type), Description: say(schema.Description, maxArgumentNote)}
	for _, written := range schema.Enum {
		choice, ok := untouched(r, written.(string))
		if !ok {
			shown.Choices = nil
			break
		}
		shown.Choices = append(shown.Choices, choice)
	}
	if schema.Items != nil {
		shown.Items = new(redactSchema(schema.Items, r, say))
	}
	if schema.Properties != nil {
		shown.Properties = []privacy.Property{}
	}
	for _, written := range slices.Sorted(maps.Keys(schema.Properties)) {
		if name, ok := untouched(r, written); ok {
			shown.Properties = append(shown.Properties, privacy.Property{
				Name: name, Required: slices.Contains(schema.Required, written), Schema: redactSchema(schema.Properties[written], r, say),
			})
		}
	}
	return shown
}

// typeName returns the constant for one of JSON Schema's types, and nothing for any other word.
func typeName(written string) privacy.Clean {
	for _, name := range []privacy.Clean{
		privacy.Fixed("object"), privacy.Fixed("array"), privacy.Fixed("string"),
		privacy.Fixed("integer"), privacy.Fixed("number"), privacy.Fixed("boolean"),
	} {
		if name.String() == written {
			return name
		}
	}
	return privacy.Clean{}
}

// weigh returns about how many bytes a cleaned schema takes when it is offered.
func weigh(schema *jsonschema.Schema) int {
	size := len(`{"type":""},`) + len(schema.Type)
	if schema.Description != "" {
		size += len(`"description":"",`) + min(len(schema.Description), maxArgumentNote)
	}
	if schema.Items != nil {
		size += len(`"items":`) + weigh(schema.Items)
	}
	if schema.Properties != nil {
		size += len(`"properties":{},"required":[]`)
	}
	for name, property := range schema.Properties {
		size += len(`"":`) + len(name) + weigh(property)
	}
	for _, name := range schema.Required {
		size += len(`"",`) + len(name)
	}
	for _, choice := range schema.Enum {
		size += len(`"",`) + len(choice.(string))
	}
	return size
}
