package input

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/request"
	"belay/internal/httpmsg"
)

// maxDepth keeps the walk of a hostile document linear. No real one comes near it.
const maxDepth = 32

// A jsonValue is a string or a number in a document.
type jsonValue struct {
	steps []string
	value string
}

// jsonValues returns the values of a document. Of a list it takes the first element, which stands for the rest.
func jsonValues(document string) (all []jsonValue) {
	var walk func(steps []string, node gjson.Result)
	walk = func(steps []string, node gjson.Result) {
		switch {
		case node.Type == gjson.String || node.Type == gjson.Number:
			all = append(all, jsonValue{steps, node.String()})
		case len(steps) == maxDepth:
		case node.IsArray():
			walk(append(slices.Clip(steps), "0"), node.Get("0"))
		case node.IsObject():
			node.ForEach(func(key, child gjson.Result) bool {
				walk(append(slices.Clip(steps), key.Str), child)
				return true
			})
		}
	}
	if root := gjson.Parse(document); root.Type == gjson.JSON && gjson.Valid(document) {
		walk(nil, root)
	}
	return all
}

func (v jsonValue) name() string { return strings.Join(v.steps, ".") }

// path returns the value's place as gjson spells it.
func (v jsonValue) path() string {
	escaped := make([]string, len(v.steps))
	for i, step := range v.steps {
		escaped[i] = gjson.Escape(step)
	}
	return strings.Join(escaped, ".")
}

func escapeJSON(text string) string {
	quoted := string(request.ValueOf(text))
	return quoted[1 : len(quoted)-1]
}

// set returns a document with the value changed. A number becomes a string, unless it is given another number.
func (v jsonValue) set(document, text string) (string, bool) {
	old := gjson.Get(document, v.path())
	if old.Index == 0 {
		return "", false
	}
	written := old.Raw
	if old.Type == gjson.String {
		written = written[1 : len(written)-1]
	}
	written = fill(text, written, escapeJSON)
	if old.Type == gjson.String || strings.Trim(written, "0123456789") != "" {
		written = `"` + written + `"`
	}
	return document[:old.Index] + written + document[old.Index+len(old.Raw):], true
}

func (f *finder) addJSONBody(m httpmsg.Message) {
	graphQL := isGraphQL(m)
	for _, v := range jsonValues(string(m.Body)) {
		if graphQL && isGraphQLField(strings.TrimPrefix(v.name(), "0.")) {
			f.addArguments(v)
			continue
		}
		f.add("json", Input{Name: v.name(), Value: v.value, inBody: true, change: func(raw, text string) (string, bool) {
			m := httpmsg.Parse([]byte(raw))
			body, found := v.set(string(m.Body), text)
			return string(m.Head) + body, found
		}})
	}
}

// addJSONInPair adds the values of JSON that is itself the value of a parameter, and reports whether there are any.
func (f *finder) addJSONInPair(p httpmsg.Param) bool {
	values := jsonValues(p.Value)
	for _, v := range values {
		change := func(raw, text string) (changed string, found bool) {
			changed, _ = changeParam(p, func(raw string, p httpmsg.Param, text string) string {
				var document string
				document, found = v.set(p.Value, text)
				return changeValue(raw, p, document)
			})(raw, text)
			return changed, found
		}
		f.add(string(p.Type), Input{Name: p.Name + "." + v.name(), Value: v.value, inBody: p.Type != httpmsg.InURL, change: change})
	}
	return values != nil
}
