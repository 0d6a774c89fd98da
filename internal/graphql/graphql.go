// Package graphql finds the operations of a GraphQL API: in a request, in a script, and in the answer to an introspection.
// An operation goes by its kind and the field that it starts at, as in "mutation createUser", because the name that a client
// gives it says nothing about the server.
package graphql

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

// An Operation is something that a client can ask for.
type Operation struct {
	Kind      string   // query, mutation or subscription
	Fields    []string // that it starts at, sorted
	Document  string   // that asks for it
	Variables []Variable
}

// A Variable is an input of an operation.
type Variable struct {
	Name    string
	Example any // nil if it may be left out
}

// Name returns the kind and the fields.
func (o Operation) Name() string { return o.Kind + " " + strings.Join(o.Fields, " ") }

// InRequest returns the operation that a request asks for, which is the first one of a batch. A persisted query goes by the
// client's name for it.
func InRequest(request httpmsg.Message) (Operation, bool) {
	var document, name string
	var isPersisted bool
	body, _ := request.Content()
	_, query, _ := strings.Cut(request.Path(), "?")
	switch start := strings.TrimSpace(string(body[:min(len(body), 64)])); {
	case request.MediaType() == "application/graphql":
		document = string(body)
	case strings.HasPrefix(start, "{") || strings.HasPrefix(start, "["):
		call := gjson.ParseBytes(body)
		if call.IsArray() {
			call = call.Get("0")
		}
		document, name = call.Get("query").Str, call.Get("operationName").Str
		isPersisted = call.Get("extensions.persistedQuery").Exists()
	default:
		values, _ := url.ParseQuery(cmp.Or(string(body), query)) // what can be read of it is enough
		document, name = values.Get("query"), values.Get("operationName")
		isPersisted = strings.Contains(values.Get("extensions"), "persistedQuery")
	}
	if document == "" && isPersisted && isName(name) {
		return Operation{Kind: "persisted", Fields: []string{name}}, true
	}
	return parse(document, name)
}

func isName(text string) bool {
	return text != "" && len(text) <= 200 && !strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
}

// parse returns the named operation of a document, or else its first.
func parse(document, name string) (Operation, bool) {
	const mostTokens = 20_000
	if !strings.Contains(document, "{") {
		return Operation{}, false
	}
	parsed, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: document}, mostTokens)
	if err != nil || len(parsed.Operations) == 0 {
		return Operation{}, false
	}
	chosen := cmp.Or(parsed.Operations.ForName(name), parsed.Operations[0])
	o := Operation{Kind: string(chosen.Operation), Document: document}
	for _, selection := range chosen.SelectionSet {
		o.Fields = append(o.Fields, fieldsOf(selection, parsed.Fragments)...)
	}
	slices.Sort(o.Fields)
	o.Fields = slices.Compact(o.Fields)
	if len(o.Fields) > 1 {
		o.Fields = slices.DeleteFunc(o.Fields, func(field string) bool { return field == "__typename" })
	}
	for _, v := range chosen.VariableDefinitions {
		variable := Variable{Name: v.Variable}
		if v.Type.NonNull && v.DefaultValue == nil {
			variable.Example = exampleOf(v.Variable, v.Type.Name())
			if v.Type.Elem != nil {
				variable.Example = []any{variable.Example}
			}
		}
		o.Variables = append(o.Variables, variable)
	}
	return o, len(o.Fields) > 0
}

// fieldsOf returns the name of a field, or those at the top of a fragment.
func fieldsOf(selection ast.Selection, fragments ast.FragmentDefinitionList) (names []string) {
	inner := ast.SelectionSet{selection}
	switch s := selection.(type) {
	case *ast.InlineFragment:
		inner = s.SelectionSet
	case *ast.FragmentSpread:
		if fragment := fragments.ForName(s.Name); fragment != nil {
			inner = fragment.SelectionSet
		}
	}
	for _, one := range inner {
		if field, isField := one.(*ast.Field); isField {
			names = append(names, field.Name)
		}
	}
	return names
}

// operationStart matches the start of an operation at the start of a string or of a line in one.
var operationStart = lazyregexp.New(`^(?:query|mutation|subscription)(?:\s+\w+\s*[({]|\s*\(\s*\$|\s+\{)`)

// InScript returns the operations that stand in the strings of a script.
func InScript(source string) (found []Operation) {
	const longest = 16 << 10
	unescape := strings.NewReplacer(`\n`, "\n", `\r`, "", `\t`, " ", `\"`, `"`)
	for _, kind := range []string{"query", "mutation", "subscription"} {
		for at := 0; ; {
			next := strings.Index(source[at:], kind)
			if next < 0 {
				break
			}
			at += next
			text := source[at:min(len(source), at+longest)]
			length := len(kind)
			if startsString(source[:at]) && operationStart().MatchString(text[:min(len(text), 200)]) {
				length = endOfBraces(text)
				if o, ok := parse(unescape.Replace(text[:length]), ""); ok && endsDocument(text[length:]) {
					found = append(found, o)
				}
			}
			at += length
		}
	}
	return found
}

// startsString reports whether only white space, also as escapes, stands between a quote and the end of before.
func startsString(before string) bool {
	for {
		before = strings.TrimRight(before, " \t\r\n")
		shorter, isEscape := strings.CutSuffix(before, `\n`)
		if !isEscape {
			return before != "" && strings.IndexByte("`\"'", before[len(before)-1]) >= 0
		}
		before = shorter
	}
}

// endsDocument reports whether what follows an operation can be the rest of a document's string, and is no prose.
func endsDocument(after string) bool {
	after = strings.TrimLeft(after, " \t\r\n")
	return after == "" || strings.IndexByte("`\"'$\\#", after[0]) >= 0 || strings.HasPrefix(after, "fragment")
}

// endOfBraces returns the offset after the first pair of braces that is not in brackets, or the length of the text.
func endOfBraces(text string) int {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '{', '(':
			depth++
		case ')':
			depth--
		case '}':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}
