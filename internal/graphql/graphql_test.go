package graphql

import (
	"fmt"
	"testing"

	"belay/internal/httpmsg"
)

func TestARequestGoesByItsFields(t *testing.T) {
	const post = "POST /graphql HTTP/1.1\r\nContent-Type: application/json\r\n\r\n"
	for request, want := range map[string]string{
		post + `{"query":"query A { a } mutation B($id: ID!) { mine: drop(id: $id) { id } }","operationName":"B"}`: "mutation drop",
		post + `[{"query":"{ __typename orders { id } ...F } fragment F on Query { me }"}]`:                        "query me orders",
		post + `{"operationName":"Feed","extensions":{"persistedQuery":{}}}`:                                       "persisted Feed",
		"GET /graphql?query=%7Bme%7Bid%7D%7D HTTP/1.1\r\n\r\n":                                                     "query me",
		"POST /q HTTP/1.1\r\nContent-Type: application/graphql\r\n\r\n{ me }":                                      "query me",

		post + `{"query":"red shoes"}`:                  "",
		post + `{"query":{"match":{"a":1}}}`:            "",
		"GET /s?query=%7B%7B7*7%7D%7D HTTP/1.1\r\n\r\n": "",
	} {
		if o, found := InRequest(httpmsg.Parse([]byte(request))); found != (want != "") || found && o.Name() != want {
			t.Errorf("%q: got %q, %v", request, o.Name(), found)
		}
	}
}

const script = "a=gql`\n  query Orders($first: Int!, $after: String) { orders(first: $first, by: {day: 1}) " +
	"{ ...Row } }\n${row}`;" +
	`b="\n mutation Pay($ids: [ID!]!) {\n pay(ids: $ids, note: \"x\") }";c="query failed {reason}: ";function query(a) { b }`

func TestOperationsInAScript(t *testing.T) {
	var got string
	for _, o := range InScript(script) {
		got += fmt.Sprint(o.Name(), o.Variables, ";")
	}
	if want := "query orders[{first 1} {after <nil>}];mutation pay[{ids [1]}];"; got != want {
		t.Errorf("got %s", got)
	}
}

const introspection = `{"data":{"__schema":{"queryType":{"name":"Root"},"mutationType":{"name":"Change"},"subscriptionType":null,
"types":[{"kind":"OBJECT","name":"Root","fields":[{"name":"count","args":[],"type":{"kind":"SCALAR","name":"Int"}}]},
{"kind":"OBJECT","name":"Change","fields":[{"name":"invite","type":{"kind":"OBJECT","name":"User"},"args":[
 {"name":"dry","type":{"kind":"SCALAR","name":"Boolean"}},
 {"name":"who","type":{"kind":"NON_NULL","ofType":{"kind":"INPUT_OBJECT","name":"Guest"}}}]}]},
{"kind":"INPUT_OBJECT","name":"Guest","inputFields":[
 {"name":"role","type":{"kind":"NON_NULL","ofType":{"kind":"ENUM","name":"Role"}}}]},
{"kind":"ENUM","name":"Role","enumValues":[{"name":"READER"}]},
{"kind":"OBJECT","name":"User","fields":[{"name":"id","type":{"kind":"SCALAR","name":"ID"}},
 {"name":"boss","type":{"kind":"OBJECT","name":"User"}}]}]}}}`

func TestAnIntrospectionGivesDocumentsThatParse(t *testing.T) {
	found := InIntrospection([]byte(introspection))
	want := "[{query [count] query { count } []} {mutation [invite] mutation($who: Guest!) " +
		"{ invite(who: $who) { __typename id } } [{dry <nil>} {who map[role:READER]}]}]"
	if got := fmt.Sprint(found); got != want {
		t.Errorf("got %s", got)
	}
	for _, o := range found {
		if parsed, ok := parse(o.Document, ""); !ok || parsed.Name() != o.Name() {
			t.Errorf("%s is read as %+v", o.Document, parsed)
		}
	}
}

func FuzzOperations(f *testing.F) {
	f.Add(script)
	f.Add(introspection)
	f.Fuzz(func(t *testing.T, text string) {
		for _, o := range append(InScript(text), InIntrospection([]byte(text))...) {
			if len(o.Fields) == 0 || o.Document == "" {
				t.Errorf("got %+v", o)
			}
		}
	})
}
