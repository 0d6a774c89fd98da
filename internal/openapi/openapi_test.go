package openapi

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const version3 = `# A shop
components:
  parameters:
    Page: {in: query, name: page, schema: {type: integer}}
  schemas:
    Named: {type: object, required: [name], properties: {name: {type: string, example: Tea}, id: {type: integer, readOnly: true}}}
    Item:
      allOf:
        - $ref: '#/components/schemas/Named'
        - required: [parts, since]
          properties:
            note: {type: string}
            since: {type: string, example: 2024-05-06}
            parts: {type: array, items: {type: string, enum: [lid, pot]}}
openapi: 3.0.3
servers:
  - url: https://{region}.shop.example/v1
    variables: {region: {default: eu}}
paths:
  x-note: {get: {}}
  /items/{sku}:
    parameters: [{in: path, name: sku, required: true, example: T1}]
    get:
      parameters: [{$ref: '#/components/parameters/Page'}]
      responses: {200: {description: ok}}
    put:
      requestBody: {content: {text/xml: {}, application/json: {schema: {$ref: '#/components/schemas/Item'}}}}
`

const version2 = `{"swagger":"2.0","host":"shop.example","basePath":"/api","schemes":["http"],
"definitions":{"Node":{"properties":{"next":{"$ref":"#/definitions/Node"}}},"Loop":{"$ref":"#/definitions/Loop"}},
"paths":{"/photos":{"post":{"parameters":[{"in":"formData","name":"photo","type":"file"},
 {"in":"formData","name":"w","default":1.5}]}},
"/nodes":{"post":{"parameters":[{"in":"body","schema":{"$ref":"#/definitions/Node"}},{"$ref":"#/definitions/Loop"}]}}}}`

func TestOpenAPI3InYAML(t *testing.T) {
	const body = `{"name":"Tea","parts":["lid"],"since":"2024-05-06"}`
	sku := Param{In: "path", Name: "sku", Example: "T1", Required: true}
	want := Definition{Servers: []string{"https://eu.shop.example/v1"}, Operations: []Operation{
		{Method: "GET", Path: "/items/{sku}", Params: []Param{{In: "query", Name: "page", Example: "1"}, sku}},
		{Method: "PUT", Path: "/items/{sku}", MediaType: JSON, JSON: body, Params: []Param{
			sku, {"json", "name", "Tea", true}, {"json", "note", "test", false}, {"json", "parts", "lid", true},
			{"json", "since", "2024-05-06", true},
		}},
	}}
	for _, text := range []string{version3, "\ufeff" + strings.ReplaceAll(version3, "\n", "\r\n")} {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) || !Resembles([]byte(text)) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestSwagger2WithCircles(t *testing.T) {
	d, err := Parse([]byte(version2))
	if err != nil || d.Servers[0] != "http://shop.example/api" || len(d.Operations) != 2 {
		t.Fatalf("got %+v, %v", d, err)
	}
	if body := d.Operations[0].JSON; !strings.HasPrefix(body, `{"next":{"next":`) || len(body) > 100 {
		t.Errorf("the body is %s", body)
	}
	const upload = "{POST /photos [{file photo test false} {form w 1.5 false}] multipart/form-data }"
	if got := fmt.Sprint(d.Operations[1]); got != upload {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsNoDefinition(t *testing.T) {
	for text, want := range map[string]string{
		`{"openapi":"3.0.0","paths":{`: "not valid JSON", "openapi: 3.0.0\npaths: [\n": "not valid YAML",
		`{"paths":{"/a":{"get":{}}}}`: "no version", "openapi: 3.1.0\npaths: {}\n": "no operation",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
	if Resembles([]byte(`{"paths":1,"docs":"see swagger: it is at /openapi"}`)) {
		t.Error("prose resembles a definition")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(version3)
	f.Add(version2)
	f.Fuzz(func(t *testing.T, text string) {
		d, err := Parse([]byte(text))
		if err == nil && (len(d.Servers) == 0 || !strings.HasPrefix(d.Operations[0].Path, "/")) {
			t.Errorf("got %+v", d)
		}
	})
}
