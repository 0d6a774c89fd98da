package graphql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/openapi"
)

// InIntrospection returns an operation for each field of a schema's root types, if the JSON is the answer to an introspection.
func InIntrospection(answer []byte) (found []Operation) {
	described := gjson.GetBytes(answer, "data.__schema")
	types := schema{}
	for _, t := range described.Get("types").Array() {
		types[t.Get("name").Str] = t
	}
	for _, kind := range []string{"query", "mutation", "subscription"} {
		root := described.Get(kind + "Type")
		fields := root.Get("fields")
		if name := root.Get("name").Str; !fields.Exists() && name != "" {
			fields = types[name].Get("fields")
		} else if !root.Exists() { // the query did not ask, so the usual name is assumed
			fields = types[strings.ToUpper(kind[:1])+kind[1:]].Get("fields")
		}
		for _, field := range fields.Array() {
			if isName(field.Get("name").Str) {
				found = append(found, types.operation(kind, field))
			}
		}
	}
	return found
}

// A schema holds the types of an introspection by name.
type schema map[string]gjson.Result

// operation writes a document that asks for a field, with its required arguments as variables.
func (s schema) operation(kind string, field gjson.Result) Operation {
	o := Operation{Kind: kind, Fields: []string{field.Get("name").Str}}
	var declared, passed []string
	for _, argument := range field.Get("args").Array() {
		v, t := Variable{Name: argument.Get("name").Str}, readType(argument.Get("type"))
		if t.isRequired() && isName(v.Name) && isName(t.name) {
			v.Example = s.example(v.Name, t, 0)
			declared = append(declared, fmt.Sprintf("$%s: %s", v.Name, t.written))
			passed = append(passed, fmt.Sprintf("%s: $%[1]s", v.Name))
		}
		o.Variables = append(o.Variables, v)
	}
	inBrackets := func(parts []string) string {
		if parts == nil {
			return ""
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
	selection := s.selection(readType(field.Get("type")).name)
	o.Document = fmt.Sprintf("%s%s { %s%s%s }", kind, inBrackets(declared), o.Fields[0], inBrackets(passed), selection)
	return o
}

// selection asks for the plain fields of a type. It is empty for a type that has no fields.
func (s schema) selection(name string) string {
	const most = 20
	if s.isPlain(name) {
		return ""
	}
	names := []string{"__typename"}
	s[name].Get("fields").ForEach(func(_, field gjson.Result) bool {
		own := field.Get("name").Str
		if s.isPlain(readType(field.Get("type")).name) && len(field.Get("args").Array()) == 0 && isName(own) {
			names = append(names, own)
		}
		return len(names) < most
	})
	return " { " + strings.Join(names, " ") + " }"
}

func (s schema) isPlain(name string) bool {
	kind := s[name].Get("kind").Str
	return kind == "SCALAR" || kind == "ENUM" || slices.Contains([]string{"ID", "String", "Int", "Float", "Boolean"}, name)
}

func (s schema) example(name string, t typeReference, depth int) (value any) {
	const deepest, mostMembers = 2, 12
	value = exampleOf(name, t.name)
	switch described := s[t.name]; described.Get("kind").Str {
	case "ENUM":
		value = described.Get("enumValues.0.name").Str
	case "INPUT_OBJECT":
		members := map[string]any{}
		described.Get("inputFields").ForEach(func(_, member gjson.Result) bool {
			if inner := readType(member.Get("type")); inner.isRequired() && depth < deepest {
				members[member.Get("name").Str] = s.example(member.Get("name").Str, inner, depth+1)
			}
			return len(members) < mostMembers
		})
		value = members
	}
	if strings.HasPrefix(t.written, "[") {
		return []any{value}
	}
	return value
}

// exampleOf makes up a value for a variable by the name of its type.
func exampleOf(name, typeName string) any {
	switch {
	case typeName == "Int" || typeName == "Float":
		return 1
	case typeName == "Boolean":
		return false
	case typeName == "ID":
		return "1"
	case strings.HasSuffix(typeName, "Input"):
		return map[string]any{}
	}
	return openapi.SampleText(name, strings.ToLower(typeName))
}

// A typeReference is a type as a document writes it, such as [ID!]!, and the name in it.
type typeReference struct{ written, name string }

func (t typeReference) isRequired() bool { return strings.HasSuffix(t.written, "!") }

func readType(reference gjson.Result) typeReference {
	const deepest = 8
	var before, after string
	for range deepest {
		switch reference.Get("kind").Str {
		case "NON_NULL":
			after = "!" + after
		case "LIST":
			before, after = before+"[", "]"+after
		default:
			name := reference.Get("name").Str
			return typeReference{written: before + name + after, name: name}
		}
		reference = reference.Get("ofType")
	}
	return typeReference{}
}
