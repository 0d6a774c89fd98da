package externaltools

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"belay/internal/lazyregexp"
	"belay/privacy"
)

// The bounds of an external tool's schema.
const (
	maxSchemaBytes         = 4000
	maxSchemaDepth         = 5
	maxSchemaSteps         = 1000
	maxProperties          = 40 // properties of one object
	maxChoices             = 30
	maxChoice              = 64
	maxArgumentDescription = 120
)

var argumentName = lazyregexp.New(`^[\w.-]{1,64}$`) // as the strictest provider has it

type node = map[string]any

// A simplifier rebuilds a schema from the keywords that every provider takes:
// type, description, properties, required, items and an enum of texts.
type simplifier struct {
	root         node
	steps        int      // the work done so far, as references can multiply it
	open         []string // the references that are being followed, as they can form a cycle
	descriptions bool
}

// simplifySchema rebuilds a server's schema within the bounds. It gives up descriptions, and then depth, until the schema fits.
func simplifySchema(raw json.RawMessage) *jsonschema.Schema {
	var root node
	_ = json.Unmarshal(raw, &root) // a schema that is no object has no arguments to show
	simplify := func(depth int, descriptions bool) (schema *jsonschema.Schema, fits bool) {
		s := simplifier{root: root, descriptions: descriptions}
		schema = s.build(node{"type": "object", "description": "", "allOf": []any{root}}, depth)
		return schema, s.steps < maxSchemaSteps && offeredSize(schema) <= maxSchemaBytes
	}
	schema, fits := simplify(maxSchemaDepth, true)
	for depth := maxSchemaDepth; !fits && depth > 0; depth -= 2 {
		schema, fits = simplify(depth, false)
	}
	return schema
}

func (s *simplifier) build(written any, depth int) *jsonschema.Schema {
	n := s.flatten(written)
	schema := &jsonschema.Schema{Type: typeOf(n)}
	if s.descriptions {
		schema.Description, _ = n["description"].(string)
	}
	switch schema.Type {
	case "object":
		schema.Properties = map[string]*jsonschema.Schema{}
		if depth > 0 {
			s.addProperties(schema, n, depth)
		}
	case "array":
		schema.Items = &jsonschema.Schema{Type: "string"}
		if depth >= 0 {
			schema.Items = s.build(n["items"], depth-1)
		}
	case "string":
		choices := slices.DeleteFunc(slices.Clone(listOf(n["enum"])), func(choice any) bool { return choice == nil })
		odd := func(choice any) bool {
			text, _ := choice.(string)
			return text == "" || len(text) > maxChoice
		}
		if len(choices) > 0 && len(choices) <= maxChoices && depth > 0 && !slices.ContainsFunc(choices, odd) {
			schema.Enum = choices
		}
	}
	return schema
}

// addProperties adds an object's properties, the required ones first.
func (s *simplifier) addProperties(schema *jsonschema.Schema, n node, depth int) {
	properties, _ := n["properties"].(node)
	add := func(name string) bool {
		isNew := properties[name] != nil && schema.Properties[name] == nil
		fits := isNew && argumentName().MatchString(name) && len(schema.Properties) < maxProperties
		if fits {
			schema.Properties[name] = s.build(properties[name], depth-1)
		}
		return fits
	}
	for _, required := range listOf(n["required"]) {
		if name, _ := required.(string); add(name) {
			schema.Required = append(schema.Required, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		add(name)
	}
}

// flatten folds references and combinations into one node.
func (s *simplifier) flatten(written any) node {
	n, _ := written.(node)
	flat := node{}
	s.steps++
	if s.steps >= maxSchemaSteps {
		return flat
	}
	merge(flat, n)
	if n["const"] != nil {
		flat["enum"] = []any{n["const"]}
	}
	if pointer, ok := n["$ref"].(string); ok && !slices.Contains(s.open, pointer) {
		s.open = append(s.open, pointer)
		merge(flat, s.flatten(s.resolve(pointer)))
		s.open = s.open[:len(s.open)-1]
	}
	for _, part := range listOf(n["allOf"]) {
		merge(flat, s.flatten(part))
	}
	merge(flat, s.either(slices.Concat(listOf(n["anyOf"]), listOf(n["oneOf"]))))
	return flat
}

// either merges the alternatives of anyOf or oneOf. The result has the type of the first, and allows what any of them does.
func (s *simplifier) either(alternatives []any) (all node) {
	for _, written := range alternatives {
		switch n := s.flatten(written); {
		case n["type"] == "null":
		case all == nil:
			all = n
		default:
			var choices []any
			if all["enum"] != nil && n["enum"] != nil && len(listOf(all["enum"])) <= maxChoices {
				choices = slices.Concat(listOf(all["enum"]), listOf(n["enum"]))
			}
			merge(all, n)
			all["enum"] = choices
			all["required"] = nil
		}
	}
	return all
}

// resolve follows a pointer into the schema itself. Nothing is fetched.
func (s *simplifier) resolve(pointer string) any {
	steps := strings.Split(pointer, "/")
	if steps[0] != "#" {
		return nil
	}
	at := s.root
	for _, step := range steps[1:] {
		at, _ = at[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)].(node)
	}
	return at
}

// merge copies the keywords that into lacks. Properties and required names add up.
func merge(into, from node) {
	const most = 1000 // keeps the work in proportion to the input
	for _, key := range []string{"type", "description", "items", "enum", "properties", "required"} {
		had, _ := into[key].(node)
		switch more, _ := from[key].(node); {
		case from[key] == nil:
		case into[key] == nil:
			into[key] = from[key]
		case key == "required" && len(listOf(into[key]))+len(listOf(from[key])) <= most:
			into[key] = slices.Concat(listOf(into[key]), listOf(from[key]))
		case key == "properties" && more != nil && len(had)+len(more) <= most:
			both := maps.Clone(more)
			maps.Copy(both, had)
			into[key] = both
		}
	}
}

func listOf(value any) []any {
	list, _ := value.([]any)
	return list
}

// typeOf always returns exactly one type, since some providers refuse a schema that has none.
func typeOf(n node) string {
	for _, written := range slices.Concat([]any{n["type"]}, listOf(n["type"])) {
		if name, _ := written.(string); typeName(name).String() != "" {
			return name
		}
	}
	switch {
	case n["properties"] != nil:
		return "object"
	case n["items"] != nil:
		return "array"
	}
	if choices := listOf(n["enum"]); len(choices) > 0 {
		switch choices[0].(type) {
		case float64:
			return "number"
		case bool:
			return "boolean"
		}
	}
	return "string"
}

// redactSchema returns a simplified schema in which every text has passed the redactor.
// An argument or a list of choices that would be changed by that is left out.
func redactSchema(schema *jsonschema.Schema, r *privacy.Redactor, redact func(string, int) privacy.Clean) privacy.Schema {
	shown := privacy.Schema{Type: typeName(schema.Type), Description: redact(schema.Description, maxArgumentDescription)}
	for _, written := range schema.Enum {
		choice, ok := ifUnchanged(r, written.(string))
		if !ok {
			shown.Choices = nil
			break
		}
		shown.Choices = append(shown.Choices, choice)
	}
	if schema.Items != nil {
		shown.Items = new(redactSchema(schema.Items, r, redact))
	}
	if schema.Properties != nil {
		shown.Properties = []privacy.Property{}
	}
	for _, written := range slices.Sorted(maps.Keys(schema.Properties)) {
		if name, ok := ifUnchanged(r, written); ok {
			shown.Properties = append(shown.Properties, privacy.Property{
				Name: name, Required: slices.Contains(schema.Required, written),
				Schema: redactSchema(schema.Properties[written], r, redact),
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

// offeredSize returns about how many bytes a simplified schema takes when it is offered.
func offeredSize(schema *jsonschema.Schema) int {
	size := len(`{"type":""},`) + len(schema.Type)
	if schema.Description != "" {
		size += len(`"description":"",`) + min(len(schema.Description), maxArgumentDescription)
	}
	if schema.Items != nil {
		size += len(`"items":`) + offeredSize(schema.Items)
	}
	if schema.Properties != nil {
		size += len(`"properties":{},"required":[]`)
	}
	for name, property := range schema.Properties {
		size += len(`"":`) + len(name) + offeredSize(property)
	}
	for _, name := range schema.Required {
		size += len(`"",`) + len(name)
	}
	for _, choice := range schema.Enum {
		size += len(`"",`) + len(choice.(string))
	}
	return size
}
