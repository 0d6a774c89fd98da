package textcalls

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
)

// The keys of a call that is written as JSON.
var (
	nameKeys     = []string{"name", "tool", "tool_name", "function"}
	argumentKeys = []string{"arguments", "parameters", "args", "params", "input"}
	wrapperKeys  = []string{"function", "function_call", "tool_call", "tool_calls"}
	labelKeys    = []string{"id", "type", "index"}
)

// maxWrapping is enough for a list of calls as OpenAI's API gives them.
const maxWrapping = 4

// untagged returns the calls of a reply that is nothing but JSON, bare or fenced, which names tools that exist.
// JSON with anything else around it, or with other keys in it, stays text.
func (p parser) untagged(reply string) (calls []backend.Call, ok bool) {
	if !p.mayBeUntagged(reply[:min(len(reply), maxOpening)]) {
		return nil, false
	}
	for rest := reply; strings.TrimLeft(rest, whiteSpace) != ""; {
		var more []backend.Call
		more, rest = callsInJSON(rest[len(leadingFence().FindString(rest)):], true)
		if len(more) == 0 || !p.allExist(more) {
			return nil, false
		}
		calls = append(calls, more...)
		rest, _ = cutPrefix(rest, fence)
		rest, _ = cutPrefix(rest, closeTag) // Some templates write the opening tag themselves.
	}
	return calls, len(calls) > 0
}

// mayBeUntagged reports whether a reply with this start can still be one that untagged takes.
func (p parser) mayBeUntagged(start string) bool {
	if strings.HasPrefix(fence, strings.TrimLeft(start, whiteSpace)) {
		return true
	}
	decoder := json.NewDecoder(strings.NewReader(start[len(leadingFence().FindString(start)):]))
	for key := ""; ; {
		token, err := decoder.Token()
		text, isText := token.(string)
		_, isBracket := token.(json.Delim)
		switch {
		case err != nil:
			return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		case token == json.Delim('}') || key == "" && slices.Contains(argumentKeys, text):
			return true
		case key != "": // The token is the key's value.
			if isText && slices.Contains(nameKeys, key) && !p.allExist([]backend.Call{{Name: text}}) {
				return false
			}
			key = ""
		case slices.Contains(slices.Concat(nameKeys, wrapperKeys, labelKeys), text):
			key = text
		case !isBracket:
			return false
		}
	}
}

// leadingJSON returns the object or list at the start of text. The decoder knows where that ends, even if a string holds a tag.
func leadingJSON(text string) (value gjson.Result, rest string, ok bool) {
	text = strings.TrimLeft(text, whiteSpace)
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return value, "", false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.Decode(new(json.RawMessage)) != nil {
		return value, "", false
	}
	return gjson.Parse(text[:decoder.InputOffset()]), text[decoder.InputOffset():], true
}

// callsInJSON reads calls for as long as text goes on with them. If exact, an object with any other key is no call.
func callsInJSON(text string, exact bool) (calls []backend.Call, rest string) {
	for rest = text; ; {
		value, after, ok := leadingJSON(strings.TrimLeft(rest, whiteSpace+";,"))
		if !ok {
			return calls, rest
		}
		more := callsIn(value, exact, maxWrapping)
		if len(more) == 0 {
			return calls, rest
		}
		calls = append(calls, more...)
		rest = after
	}
}

// callsIn returns the calls that a value stands for, or none if any part of it is something else.
func callsIn(value gjson.Result, exact bool, depth int) (calls []backend.Call) {
	switch {
	case depth == 0:
		return nil
	case value.IsObject():
		return callsInObject(value, exact, depth)
	case !value.IsArray():
		return nil
	}
	for _, element := range value.Array() {
		more := callsIn(element, exact, depth-1)
		if len(more) == 0 {
			return nil
		}
		calls = append(calls, more...)
	}
	return calls
}

func callsInObject(object gjson.Result, exact bool, depth int) []backend.Call {
	var call backend.Call
	var wrapped gjson.Result
	for key, value := range object.ForEach {
		switch {
		case value.Type == gjson.String && slices.Contains(nameKeys, key.Str):
			call.Name = value.Str
		case slices.Contains(wrapperKeys, key.Str):
			wrapped = value
		case slices.Contains(argumentKeys, key.Str):
			call.Arguments = cmp.Or(call.Arguments, value.String()) // The arguments may be written as a string.
		case exact && !slices.Contains(labelKeys, key.Str):
			return nil
		}
	}
	if call.Name == "" {
		return callsIn(wrapped, exact, depth-1)
	}
	call.Arguments = cmp.Or(call.Arguments, "{}")
	return []backend.Call{call}
}
