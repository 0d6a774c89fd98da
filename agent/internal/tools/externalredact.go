package tools

import (
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"belay/privacy"
)

// redactSchema returns a cleaned schema in which every text has passed the redactor.
// An argument or a list of choices that would be changed by that is left out.
func redactSchema(schema *jsonschema.Schema, r *privacy.Redactor, say func(text string, limit int) privacy.Clean) *jsonschema.Schema {
	hidden := func(text any) bool {
		_, ok := untouched(r, text.(string))
		return !ok
	}
	shown := &jsonschema.Schema{Type: schema.Type}
	if schema.Description != "" {
		shown.Description = say(schema.Description, maxArgumentNote).String()
	}
	if !slices.ContainsFunc(schema.Enum, hidden) {
		shown.Enum = schema.Enum
	}
	if schema.Items != nil {
		shown.Items = redactSchema(schema.Items, r, say)
	}
	if schema.Properties != nil {
		shown.Properties = map[string]*jsonschema.Schema{}
	}
	for name, property := range schema.Properties {
		if !hidden(name) {
			shown.Properties[name] = redactSchema(property, r, say)
		}
	}
	for _, name := range schema.Required {
		if shown.Properties[name] != nil {
			shown.Required = append(shown.Required, name)
		}
	}
	return shown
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
