// Package openapi reads the operations of an OpenAPI 3 or Swagger 2 definition, in JSON or YAML. It validates nothing, takes what
// it can of a faulty definition, and follows no reference to another file. Start with Parse.
package openapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Definition describes an API.
type Definition struct {
	// Servers are the addresses that the paths are below. Each is a URL, or a path on the host that serves the definition.
	Servers    []string
	Operations []Operation // by path and method
}

// An Operation is one method of one path.
type Operation struct {
	Method, Path string
	Params       []Param
	MediaType    string // of the body; empty if it has none
	JSON         string // a body to start from, if that is JSON
}

// A Param is an input of an operation.
type Param struct {
	In       string // path, query, header, cookie, form, file, or json for a member at the top of the body
	Name     string
	Example  string // from the definition, or else made up to fit the type
	Required bool
}

// Resembles reports whether a text may be a definition. It is much quicker than Parse.
func Resembles(text []byte) bool {
	if !bytes.Contains(text, []byte("paths")) {
		return false
	}
	return HasVersion(text)
}

// HasVersion reports whether a text has the member that gives a definition's version.
func HasVersion(text []byte) bool {
	for _, name := range []string{"openapi", "swagger"} {
		for _, rest, found := bytes.Cut(text, []byte(name)); found; _, rest, found = bytes.Cut(rest, []byte(name)) {
			value, isMember := bytes.CutPrefix(bytes.TrimLeft(rest, "\"' \t"), []byte(":"))
			value = bytes.TrimLeft(value, "\"' \t\r\n")
			if isMember && len(value) > 0 && (value[0] == '2' || value[0] == '3') {
				return true
			}
		}
	}
	return false
}

// Parse reads a definition. Its error quotes nothing of the text.
func Parse(text []byte) (Definition, error) {
	root, err := decode(bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))))
	if err != nil {
		return Definition{}, err
	}
	if root["openapi"] == nil && root["swagger"] == nil {
		return Definition{}, errors.New("it names no version of OpenAPI or Swagger")
	}
	doc := document{root}
	d := Definition{Servers: doc.servers()}
	paths := asObject(root["paths"])
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if !strings.HasPrefix(path, "/") { // an extension
			continue
		}
		item := doc.resolve(paths[path])
		for _, method := range strings.Fields("get head post put patch delete options trace") {
			if described, found := item[method]; found {
				op := doc.operation(item, asObject(described))
				op.Method, op.Path = strings.ToUpper(method), path
				d.Operations = append(d.Operations, op)
			}
		}
	}
	if len(d.Operations) == 0 {
		return d, errors.New("it has no operation under paths")
	}
	return d, nil
}

type object = map[string]any

func decode(text []byte) (object, error) {
	var root any
	if bytes.HasPrefix(text, []byte("{")) {
		if json.Unmarshal(text, &root) != nil {
			return nil, errors.New("it is not valid JSON")
		}
	} else if yaml.Unmarshal(text, &root) != nil {
		return nil, errors.New("it is not valid YAML")
	}
	return asObject(root), nil
}

// asObject returns nil for any other value. YAML's keys need not be strings.
func asObject(value any) object {
	if loose, isLoose := value.(map[any]any); isLoose {
		o := object{}
		for key, member := range loose {
			o[fmt.Sprint(key)] = member
		}
		return o
	}
	o, _ := value.(object)
	return o
}

func asList(value any) []any {
	list, _ := value.([]any)
	return list
}

func asText(value any) string {
	text, _ := value.(string)
	return text
}

type document struct{ root object }

// resolve returns an object, or the one that it refers to.
func (d document) resolve(value any) object {
	const mostHops = 8
	o := asObject(value)
	for range mostHops {
		pointer, isLocal := strings.CutPrefix(asText(o["$ref"]), "#/")
		if !isLocal {
			break
		}
		o = d.root
		for step := range strings.SplitSeq(pointer, "/") {
			o = asObject(o[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")])
		}
	}
	return o
}

func (d document) servers() (all []string) {
	for _, server := range asList(d.root["servers"]) {
		address := asText(asObject(server)["url"])
		variables := asObject(asObject(server)["variables"])
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			const longest = 2000
			if len(address) < longest {
				address = strings.Replace(address, "{"+name+"}", plain(asObject(variables[name])["default"]), 1)
			}
		}
		all = append(all, address)
	}
	if all != nil {
		return all
	}
	host, base := asText(d.root["host"]), asText(d.root["basePath"])
	switch schemes := asList(d.root["schemes"]); {
	case host == "":
		return []string{base}
	case len(schemes) == 0:
		return []string{"//" + host + base}
	case slices.ContainsFunc(schemes, func(scheme any) bool { return asText(scheme) == "https" }):
		return []string{"https://" + host + base}
	}
	return []string{"http://" + host + base}
}

// The media types of bodies.
const (
	JSON      = "application/json"
	Form      = "application/x-www-form-urlencoded"
	Multipart = "multipart/form-data"
)

func (d document) operation(item, described object) (op Operation) {
	for _, value := range slices.Concat(asList(described["parameters"]), asList(item["parameters"])) {
		p := d.resolve(value)
		param := Param{In: asText(p["in"]), Name: asText(p["name"]), Required: p["required"] == true}
		switch {
		case param.In == "body":
			d.addBody(&op, JSON, p["schema"])
			continue
		case param.In == "formData" && asText(p["type"]) == "file":
			param.In, op.MediaType = "file", Multipart
		case param.In == "formData":
			param.In, op.MediaType = "form", cmp.Or(op.MediaType, Form)
		}
		param.Example = plain(d.sample(param.Name, p))
		isOverridden := slices.ContainsFunc(op.Params, func(q Param) bool { return q.In == param.In && q.Name == param.Name })
		if param.Name != "" && !isOverridden && len(op.Params) < maxParams {
			op.Params = append(op.Params, param)
		}
	}
	content := asObject(d.resolve(described["requestBody"])["content"])
	if mediaTypes := slices.Sorted(maps.Keys(content)); len(mediaTypes) > 0 {
		best := mediaTypes[max(0, slices.IndexFunc(mediaTypes, func(t string) bool { return strings.Contains(t, "json") }))]
		d.addBody(&op, best, asObject(content[best])["schema"])
	}
	return op
}

// maxParams bounds an operation, since thousands of them can refer to one huge schema.
const maxParams = 200

func (d document) addBody(op *Operation, mediaType string, schema any) {
	op.MediaType = mediaType
	in := "form"
	if strings.Contains(mediaType, "json") {
		in = "json"
		body, _ := json.Marshal(d.sample("", schema)) // a value that JSON cannot hold leaves the body empty
		op.JSON = string(body)
	}
	shape := d.newSampler().flatten(schema)
	for _, name := range shape.names() {
		param := Param{In: in, Name: name, Required: shape.wants(name), Example: plain(d.sample(name, shape.properties[name]))}
		if in == "form" && asText(d.resolve(shape.properties[name])["format"]) == "binary" {
			param.In = "file"
		}
		op.Params = append(op.Params, param)
	}
}
