package builtin

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// The bounds of an external tool's schema.
const (
	maxSchemaBytes  = 4000
	maxSchemaDepth  = 5
	maxSchemaSteps  = 1000
	maxProperties   = 40 // of one object
	maxChoices      = 30
	maxChoice       = 64
	maxArgumentNote = 120
)

var argumentName = regexp.MustCompile(`^[\w.-]{1,64}$`) // as the strictest provider has it

type node = map[string]any

// An outliner rebuilds a schema from the keywords that every provider takes:
// type, description, properties, required, items and an enum of texts.
type outliner struct {
	root  node
	steps int      // references can multiply
	open  []string // the references that are being folded in, as they can go round
	notes bool
}

// cleanSchema gives up descriptions, then depth, until a schema fits.
func cleanSchema(raw json.RawMessage) *jsonschema.Schema {
	var root node
	_ = json.Unmarshal(raw, &root) // what is no object has no arguments to show
	outline := func(depth int, notes bool) (schema *jsonschema.Schema, fits bool) {
		o := outliner{root: root, notes: notes}
		schema = o.build(node{"type": "object", "description": "", "allOf": []any{root}}, depth)
		return schema, o.steps < maxSchemaSteps && weigh(schema) <= maxSchemaBytes
	}
	schema, fits := outline(maxSchemaDepth, true)
	for depth := maxSchemaDepth; !fits && depth > 0; depth -= 2 {
		schema, fits = outline(depth, false)
	}
	return schema
}

func (o *outliner) build(written any, depth int) *jsonschema.Schema {
	n := o.flatten(written)
	schema := &jsonschema.Schema{Type: typeOf(n)}
	if o.notes {
		schema.Description, _ = n["description"].(string)
	}
	switch schema.Type {
	case "object":
		schema.Properties = map[string]*jsonschema.Schema{}
		if depth > 0 {
			o.addProperties(schema, n, depth)
		}
	case "array":
		if schema.Items = (&jsonschema.Schema{Type: "string"}); depth >= 0 {
			schema.Items = o.build(n["items"], depth-1)
		}
	case "string":
		choices := slices.DeleteFunc(slices.Clone(listOf(n["enum"])), func(choice any) bool { return choice == nil })
		odd := func(choice any) bool { text, _ := choice.(string); return text == "" || len(text) > maxChoice }
		if len(choices) > 0 && len(choices) <= maxChoices && depth > 0 && !slices.ContainsFunc(choices, odd) {
			schema.Enum = choices
		}
	}
	return schema
}

// addProperties takes the required ones first.
func (o *outliner) addProperties(schema *jsonschema.Schema, n node, depth int) {
	properties, _ := n["properties"].(node)
	add := func(name string) bool {
		fits := properties[name] != nil && schema.Properties[name] == nil && argumentName.MatchString(name) && len(schema.Properties) < maxProperties
		if fits {
			schema.Properties[name] = o.build(properties[name], depth-1)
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
func (o *outliner) flatten(written any) node {
	n, _ := written.(node)
	flat := node{}
	if o.steps++; o.steps >= maxSchemaSteps {
		return flat
	}
	if merge(flat, n); n["const"] != nil {
		flat["enum"] = []any{n["const"]}
	}
	if pointer, ok := n["$ref"].(string); ok && !slices.Contains(o.open, pointer) {
		o.open = append(o.open, pointer)
		merge(flat, o.flatten(o.resolve(pointer)))
		o.open = o.open[:len(o.open)-1]
	}
	for _, part := range listOf(n["allOf"]) {
		merge(flat, o.flatten(part))
	}
	merge(flat, o.either(slices.Concat(listOf(n["anyOf"]), listOf(n["oneOf"]))))
	return flat
}

// either has the type of the first alternative, and allows what any does.
func (o *outliner) either(alternatives []any) (all node) {
	for _, written := range alternatives {
		switch n := o.flatten(written); {
		case n["type"] == "null":
		case all == nil:
			all = n
		default:
			var choices []any
			if all["enum"] != nil && n["enum"] != nil && len(listOf(all["enum"])) <= maxChoices {
				choices = slices.Concat(listOf(all["enum"]), listOf(n["enum"]))
			}
			merge(all, n)
			all["enum"], all["required"] = choices, nil
		}
	}
	return all
}

// resolve follows a pointer into the schema itself. Nothing is fetched.
func (o *outliner) resolve(pointer string) any {
	steps := strings.Split(pointer, "/")
	if steps[0] != "#" {
		return nil
	}
	at := o.root
	for _, step := range steps[1:] {
		at, _ = at[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)].(node)
	}
	return at
}

// merge lets what is there win, except that properties and required names add up.
func merge(into, from node) {
	const most = 1000 // keeps the work in step with the input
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

// typeOf always names one type, since some providers refuse a schema without.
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
