package textcalls

import (
	"encoding/json"
	"strings"

	"belay/agent/internal/backend"
	"belay/internal/lazyregexp"
	"belay/internal/rawjson"
	"belay/privacy"
)

const (
	parameterTag = "<parameter="
	functionEnd  = "</function>"
)

var (
	tagName = lazyregexp.New(`^"?([\w.:-]+)"?>`)
	// parameterEnd finds the end of a value, which may itself hold a closing tag, or lack one.
	// Its groups are the markup that comes next.
	parameterEnd = lazyregexp.New(`</parameter>\s*(<parameter=|</function>|</tool_call>|$)|` +
		`\n(<parameter=|</function>|<tool_call>\s*<function=)`)
	keyAndValue = lazyregexp.New(`(?s)^\s*<arg_key>([^<]*)</arg_key>\s*<arg_value>(.*?)</arg_value>`)
)

// function reads what follows <function=. In Qwen's form, the name is followed by <parameter=NAME> tags; in Llama's, by JSON.
func (p parser) function(text string) (call backend.Call, rest string, ok bool) {
	name := tagName().FindStringSubmatch(text)
	if name == nil {
		return call, "", false
	}
	rest = text[len(name[0]):]
	if value, after, isJSON := leadingJSON(rest); isJSON {
		after, _ = cutPrefix(after, functionEnd)
		return backend.Call{Name: name[1], Arguments: value.Raw}, after, true
	}
	arguments := p.newArguments(name[1])
	for {
		inside, found := cutPrefix(rest, parameterTag)
		if !found {
			break
		}
		key := tagName().FindStringSubmatch(inside)
		if key == nil {
			return call, "", false
		}
		var value string
		value, rest, ok = parameterValue(inside[len(key[0]):])
		if !ok {
			return call, "", false
		}
		arguments.add(key[1], value)
	}
	// Without one of its ends, the call may lack parameters.
	rest, ended := cutPrefix(rest, functionEnd)
	_, closed := cutPrefix(rest, closeTag)
	return backend.Call{Name: name[1], Arguments: arguments.object()}, rest, ended || closed
}

// parameterValue takes off the one line break that the template puts on each side. Any more belong to the value.
func parameterValue(text string) (value, rest string, ok bool) {
	end := parameterEnd().FindStringSubmatchIndex(text)
	if end == nil {
		return "", "", false
	}
	value, next := text[:end[0]], end[4]
	if end[2] >= 0 {
		value, next = strings.TrimSuffix(value, "\n"), end[2]
	}
	return strings.TrimPrefix(value, "\n"), text[next:], true
}

// keysAndValues reads what follows the name in GLM's form: <arg_key> and <arg_value> tags, up to the end of the call.
func (p parser) keysAndValues(name, text string) (calls []backend.Call, rest string) {
	// A value that lacks its end is searched for only up to the next call.
	pairs, _, _ := strings.Cut(text, openTag)
	arguments := p.newArguments(name)
	read := 0
	for pair := keyAndValue().FindStringSubmatch(pairs); pair != nil; pair = keyAndValue().FindStringSubmatch(pairs[read:]) {
		arguments.add(strings.TrimSpace(pair[1]), pair[2])
		read += len(pair[0])
	}
	if _, closed := cutPrefix(text[read:], closeTag); !closed {
		return nil, text
	}
	return []backend.Call{{Name: name, Arguments: arguments.object()}}, text[read:]
}

// typedArguments makes a JSON object of values that were written as plain text, by the types in the tool's schema.
type typedArguments struct {
	schema  privacy.Schema
	members []string
}

func (p parser) newArguments(tool string) *typedArguments {
	schema, _ := p.schemaOf(tool) // An unknown tool is refused later, whatever its arguments.
	return &typedArguments{schema: schema}
}

func (a *typedArguments) add(name, value string) {
	var kind string
	for _, property := range a.schema.Properties {
		if property.Name.String() == name {
			kind = property.Type.String()
		}
	}
	literal := strings.TrimSpace(value)
	// The templates print values as Python does.
	if spelled, found := map[string]string{"True": "true", "False": "false", "None": "null"}[literal]; found {
		literal = spelled
	}
	if kind == "string" || !json.Valid([]byte(literal)) {
		literal = rawjson.Quote(value)
	}
	a.members = append(a.members, rawjson.Quote(name)+":"+literal)
}

func (a *typedArguments) object() string { return "{" + strings.Join(a.members, ",") + "}" }
