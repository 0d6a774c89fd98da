package openapi

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A sampler makes up one value that fits a schema. Schemas refer to each other in circles, so it gives up after some steps.
type sampler struct {
	document
	stepsLeft int
}

func (d document) newSampler() *sampler { return &sampler{document: d, stepsLeft: 200} }

func (d document) sample(name string, schema any) any { return d.newSampler().value(name, schema, 0) }

func (s *sampler) value(name string, schema any, depth int) any {
	const deepest = 4
	o := s.resolve(schema)
	s.stepsLeft--
	if given := givenValue(o); given != nil || s.stepsLeft < 0 || depth > deepest {
		return given
	}
	if inner, isParameter := o["schema"]; isParameter {
		return s.value(name, inner, depth+1)
	}
	if choices := slices.Concat(asList(o["oneOf"]), asList(o["anyOf"])); len(choices) > 0 {
		return s.value(name, choices[0], depth+1)
	}
	kind := asText(o["type"])
	if kinds := asList(o["type"]); len(kinds) > 0 {
		kind = asText(kinds[0])
	}
	switch {
	case kind == "integer" || kind == "number":
		return 1
	case kind == "boolean":
		return false
	case kind == "array":
		return []any{s.value(name, o["items"], depth+1)}
	case kind == "object" || o["properties"] != nil || o["allOf"] != nil:
		shape, members := s.flatten(o), object{}
		for _, member := range shape.names() {
			if shape.wants(member) {
				members[member] = s.value(member, shape.properties[member], depth+1)
			}
		}
		return members
	}
	return SampleText(name, asText(o["format"]))
}

// givenValue returns the example, the default or the first choice of a schema, if that is no list or object.
func givenValue(schema object) any {
	for _, value := range slices.Concat([]any{schema["example"], schema["default"], schema["const"]}, firstOf(schema["enum"])) {
		switch value := value.(type) {
		case string:
			const longest = 200
			if value != "" && len(value) <= longest {
				return value
			}
		case bool, int, float64:
			return value
		case time.Time: // YAML's reading of a date
			return strings.TrimSuffix(value.Format(time.RFC3339), "T00:00:00Z")
		}
	}
	return nil
}

func firstOf(list any) []any {
	all := asList(list)
	return all[:min(1, len(all))]
}

// SampleText makes up a harmless value for an input, by its name and its format or type.
func SampleText(name, format string) string {
	name = strings.ToLower(name)
	switch {
	case format == "date":
		return "2030-01-01"
	case format == "date-time":
		return "2030-01-01T00:00:00Z"
	case format == "uuid":
		return "00000000-0000-4000-8000-000000000001"
	case format == "number" || name == "id" || strings.HasSuffix(name, "_id"):
		return "1"
	case format == "email" || strings.HasSuffix(name, "email"):
		return "test@example.com"
	case format == "uri" || format == "url" || strings.HasSuffix(name, "url"):
		return "https://example.com/"
	}
	return "test"
}

// plain writes a value as a query or a form would hold it.
func plain(value any) string {
	switch value := value.(type) {
	case nil, object, map[any]any:
		return ""
	case []any:
		return plain(append(slices.Clip(value), nil)[0])
	case float64:
		return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%f", value), "0"), ".")
	}
	return fmt.Sprint(value)
}

// An objectShape is the members that a client may send in an object.
type objectShape struct {
	properties object
	required   map[string]bool
}

func (o objectShape) names() []string { return slices.Sorted(maps.Keys(o.properties)) }

// wants reports whether a sample has a member. It has all of them if the schema requires none.
func (o objectShape) wants(name string) bool { return len(o.required) == 0 || o.required[name] }

// flatten gathers the members of a schema, and of those that it is made of.
func (s *sampler) flatten(schema any) objectShape {
	shape := objectShape{properties: object{}, required: map[string]bool{}}
	for left := []any{schema}; len(left) > 0 && s.stepsLeft > 0; s.stepsLeft-- {
		o := s.resolve(left[0])
		left = slices.Concat(left[1:], asList(o["allOf"]), firstOf(o["oneOf"]))
		properties := asObject(o["properties"])
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			if len(shape.properties) < maxParams && s.resolve(properties[name])["readOnly"] != true {
				shape.properties[name] = properties[name]
			}
		}
		for _, name := range asList(o["required"]) {
			shape.required[asText(name)] = true
		}
	}
	return shape
}
