// Package mention finds the endpoints that a response names: a page's links and forms, the calls in its scripts, and the
// operations of an OpenAPI definition or a GraphQL schema. It works on captured and on redacted exchanges. Start with In.
package mention

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/endpoint"
	"belay/internal/graphql"
	"belay/internal/httpmsg"
	"belay/internal/openapi"
	"belay/internal/script"
)

// Kind says what names an endpoint. The values are printed.
type Kind string

// The kinds.
const (
	OpenAPI Kind = "openapi"
	GraphQL Kind = "graphql"
	Form    Kind = "form"
	Link    Kind = "link"
	Script  Kind = "script"
)

// A Mention is a request that a response describes.
type Mention struct {
	Kind   Kind
	Target httpmsg.Target
	Method string // empty if the response does not say
	// Path is as a link or a form has it, with the query. A definition's and a script's has placeholders.
	// It is empty for a GraphQL operation in a script, which does not say where it goes.
	Path      string
	Operation string // picks the handler, where the body does that
	Inputs    []Input
	MediaType string // of the body, if there is one
	JSON      string // the body, if it is JSON
}

// An Input is a parameter with a value to start from.
type Input struct {
	In          string // path, query, header, cookie, form, file, json or variable
	Name, Value string
	Optional    bool // a first request leaves it out
}

// Shape returns the path with placeholders for its ids, and of the query only what picks the page.
func (m Mention) Shape() string {
	if m.Kind == OpenAPI || m.Path == "" {
		return m.Path
	}
	return endpoint.Shape(m.Path)
}

// In returns what the response of an exchange names. sameSite says which other hosts its links and forms may lead to.
func In(x httpmsg.Exchange, sameSite func(a, b string) bool) (found []Mention) {
	request, response := httpmsg.Parse(x.Request), httpmsg.Parse(x.Response)
	body, err := response.Text()
	if err != nil {
		return nil
	}
	file, _, _ := strings.Cut(request.Path(), "?")
	mediaType := response.MediaType()
	isPage := strings.Contains(mediaType, "html")
	if isPage {
		found = inPage(x.Target, request.Path(), body, sameSite)
	}
	if isPage || strings.Contains(mediaType, "script") || path.Ext(file) == ".js" || path.Ext(file) == ".mjs" {
		for _, m := range script.Endpoints(x, sameSite) {
			found = append(found, Mention{Kind: Script, Target: m.Target, Method: m.Method, Path: m.Template})
		}
		found = append(found, ofOperations(graphql.InScript(string(body)), x.Target, "")...)
		body = embeddedDefinition(body)
	}
	if openapi.Resembles(body) {
		found = append(found, inDefinition(x.Target, file, body)...)
	}
	if bytes.Contains(body, []byte(`"__schema"`)) {
		found = append(found, ofOperations(graphql.InIntrospection(body), x.Target, file)...)
	}
	return found
}

// embeddedDefinition returns the definition that Swagger UI's start-up script holds, if there is one.
func embeddedDefinition(source []byte) []byte {
	if _, rest, found := bytes.Cut(source, []byte(`"swaggerDoc":`)); found {
		var definition json.RawMessage
		_ = json.NewDecoder(bytes.NewReader(rest)).Decode(&definition) // it stays empty unless JSON follows
		return definition
	}
	if gjson.ValidBytes(source) { // a server that calls everything a page
		return source
	}
	return nil
}

func inDefinition(servedBy httpmsg.Target, file string, body []byte) (found []Mention) {
	definition, err := openapi.Parse(body)
	if err != nil {
		return nil
	}
	target, base := serverOf(definition, servedBy, file)
	for _, op := range definition.Operations {
		m := Mention{Kind: OpenAPI, Target: target, Method: op.Method, MediaType: op.MediaType, JSON: op.JSON}
		m.Path, _, _ = strings.Cut(base+op.Path, "?")
		for _, p := range op.Params {
			m.Inputs = append(m.Inputs, Input{In: p.In, Name: p.Name, Value: p.Example, Optional: !p.Required})
		}
		found = append(found, m)
	}
	return found
}

// serverOf picks the server on the host that served a definition, or else the first.
func serverOf(d openapi.Definition, servedBy httpmsg.Target, file string) (target httpmsg.Target, base string) {
	target = servedBy
	for i, server := range d.Servers {
		at, rest, ok := address{servedBy, file}.resolve(cmp.Or(server, "/"))
		if ok && (i == 0 || at == servedBy) {
			target, base = at, strings.TrimSuffix(rest, "/")
		}
		if ok && at == servedBy {
			break
		}
	}
	return target, base
}

func ofOperations(operations []graphql.Operation, target httpmsg.Target, path string) (found []Mention) {
	for _, o := range operations {
		m := Mention{Kind: GraphQL, Target: target, Method: http.MethodPost, Path: path, Operation: o.Name(), MediaType: openapi.JSON}
		variables := map[string]any{}
		for _, v := range o.Variables {
			m.Inputs = append(m.Inputs, Input{In: "variable", Name: v.Name})
			if v.Example != nil {
				variables[v.Name] = v.Example
			}
		}
		body, _ := json.Marshal(map[string]any{"query": o.Document, "variables": variables}) // strings, numbers, lists and maps
		m.JSON = string(body)
		found = append(found, m)
	}
	return found
}

// Action returns the operation that a form's field picks, as action=heartbeat does at admin-ajax.php, or "".
func Action(pathAndQuery, name, value string) string {
	file, _, _ := strings.Cut(pathAndQuery, "?")
	if name != "action" || !endpoint.IsHandler(file) || endpoint.Selector(pathAndQuery) != "" || endpoint.PageName(value) == "" {
		return ""
	}
	return name + "=" + endpoint.PageName(value)
}
