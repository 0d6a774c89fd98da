package input

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

// isGraphQL reports whether a request holds a GraphQL document, which is no input as a whole.
func isGraphQL(m httpmsg.Message) bool {
	for p := range m.Params() {
		if p.Name == "query" || p.Name == "sha256Hash" {
			return p.Name != "query" || strings.HasSuffix(strings.TrimSpace(p.Value), "}") && !gjson.Valid(p.Value)
		}
	}
	return false
}

func isGraphQLField(name string) bool {
	return name == "query" || name == "operationName" || strings.HasPrefix(name, "extensions.")
}

// stringArgument matches an argument whose string is written in the document. GraphQL escapes it as JSON does.
var stringArgument = lazyregexp.New(`(\w+)\s*:\s*"((?:[^"\\\n]|\\.)*)"`)

// addArguments adds the strings that are written in the GraphQL document of a JSON body, as in products(kind: "rope").
func (f *finder) addArguments(document jsonValue) {
	for i, match := range stringArgument().FindAllStringSubmatch(document.value, -1) {
		var value string
		if json.Unmarshal([]byte(`"`+match[2]+`"`), &value) != nil {
			continue
		}
		f.add("json", Input{Name: document.name() + "." + match[1], Value: value, inBody: true,
			change: func(raw, text string) (string, bool) {
				m := httpmsg.Parse([]byte(raw))
				written := gjson.GetBytes(m.Body, document.path()).Str
				all := stringArgument().FindAllStringSubmatchIndex(written, -1)
				if i >= len(all) {
					return "", false
				}
				body, found := document.set(string(m.Body), splice(written, all[i][4], all[i][5], text, escapeJSON))
				return string(m.Head) + body, found
			}})
	}
}
