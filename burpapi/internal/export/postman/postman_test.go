package postman

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func parse(document string) (*Collection, error) {
	members := map[string][]byte{}
	for name, value := range gjson.Parse(document).ForEach {
		members[name.Str] = []byte(value.Raw)
	}
	return Parse(members)
}

// read returns the requests of a collection, with the text of its error in place of one that fails.
func read(t *testing.T, document string) (all []Request, advice string) {
	t.Helper()
	c, err := parse(document)
	if err != nil {
		t.Fatal(err)
	}
	for r, err := range c.Requests() {
		if err != nil {
			r.Request = []byte(err.Error())
		}
		all = append(all, r)
	}
	return all, c.Advice()
}

func withRequest(request string) string {
	return `{"item":[{"request":` + request + `}],"variable":[{"key":"base","value":"https://{{host}}/v1"},
		{"key":"host","value":"a.test"},{"key":"n","value":7},{"key":"blank","value":""},{"key":"off","value":"1","disabled":true}]}`
}

func TestRequests(t *testing.T) {
	post := func(body string) string { return `{"method":"post","url":"a.test","body":` + body + `}` }
	posted := func(contentType, body string) string {
		return fmt.Sprintf("POST / HTTP/1.1|Host: a.test|Content-Type: %s|Content-Length: %d||%s", contentType, len(body), body)
	}
	auth := func(kind, settings string) string {
		return fmt.Sprintf(`{"url":"a.test","auth":{"type":%q,%[1]q:%s}}`, kind, settings)
	}
	for request, want := range map[string]string{
		`"{{base}}/é b?c={{n}} {{7*7}}#d"`: "GET /v1/%C3%A9%20b?c=7%20{{7*7}} HTTP/1.1|Host: a.test||",
		`{"url":{"raw":"stale","protocol":"http","host":["a","test"],"port":"81","path":["u",":id",":x",""],
			"query":[{"key":"a","value":"b&c"},{"key":"d","disabled":true},{"key":"e","value":null}],
			"variable":[{"key":"id","value":"{{n}}"}]}}`: "GET /u/7/:x/?a=b%26c&e HTTP/1.1|Host: a.test:81||",
		`{"url":"a.test","header":[{"key":"A","value":"{{n}}\r\nB: 1"},{"key":"C","disabled":true}],
			"body":{"mode":"raw","raw":"a"}}`: "GET / HTTP/1.1|Host: a.test|A: 7 B: 1||",
		`{"url":"a.test","header":"A: 1\n// B: 2\n"}`: "GET / HTTP/1.1|Host: a.test|A: 1||",

		post(`null`): "POST / HTTP/1.1|Host: a.test|Content-Length: 0||",
		post(`{"mode":"raw","raw":"{\"//\":{{n}}/* a */}// {{b}}","options":{"raw":{"language":"json"}}}`): posted(
			"application/json", `{"//":7}`),
		post(`{"mode":"urlencoded","urlencoded":[{"key":"a b","value":"{{n}}&+"},{"key":"c","disabled":true}]}`): posted(
			"application/x-www-form-urlencoded", "a%20b=7%26%2B"),
		post(`{"mode":"graphql","graphql":{"query":"{ a(b: \"<\") }","variables":"{\"c\": {{n}}}"}}`): posted(
			"application/json", `{"query":"{ a(b: \"<\") }","variables":{"c": 7}}`),

		auth("basic", `{"username":"a","password":"{{n}}"}`):    "GET / HTTP/1.1|Host: a.test|Authorization: Basic YTo3||",
		auth("bearer", `[{"key":"token","value":"{{n}}"}]`):     "GET / HTTP/1.1|Host: a.test|Authorization: Bearer 7||",
		auth("oauth2", `[{"key":"accessToken","value":"a"}]`):   "GET / HTTP/1.1|Host: a.test|Authorization: Bearer a||",
		auth("apikey", `{"key":"K","value":"a"}`):               "GET / HTTP/1.1|Host: a.test|K: a||",
		auth("apikey", `{"key":"k","value":"a&","in":"query"}`): "GET /?k=a%26 HTTP/1.1|Host: a.test||",

		`"{{baseUrl}}/a"`: "its host is a variable that has no value", `{}`: "it has no URL",
	} {
		got, _ := read(t, withRequest(request))
		text := strings.ReplaceAll(string(got[0].Request), "\r\n", "|")
		if text != want || got[0].Partial.Any() && got[0].Target.Port > 0 {
			t.Errorf("%s\n gives %s %s\n  want %s", request, text, got[0].Note, want)
		}
	}
}

func TestWhatTheCollectionLacksMakesARequestPartial(t *testing.T) {
	for fields, want := range map[string]string{
		`"header":[{"key":"A","value":"{{blank}}{{off}}"}]`:                           "{{blank}}, the value of {{off}}",
		`"body":{"mode":"raw","raw":"{{$guid}}"}`:                                     "{{$guid}}",
		`"body":{"mode":"file","file":{"src":"/etc/passwd"}}`:                         "the file",
		`"body":{"mode":"formdata","formdata":[{"key":"a","type":"file","src":"b"}]}`: "uploaded file",
		`"auth":{"type":"awsv4"}`:                                                     "login of type awsv4",
		`"auth":{"type":"basic","basic":[{"key":"password","value":"{{password}}"}]}`: "{{password}}",
	} {
		got, _ := read(t, withRequest(`{"method":"PUT","url":"a.test",`+fields+`}`))
		if !got[0].Partial.Request || !strings.Contains(got[0].Note, want) {
			t.Errorf("%s gives %q with the note %q", fields, got[0].Request, got[0].Note)
		}
	}
}

const nested = `{"auth":{"type":"bearer","bearer":{"token":"{{t}}"}},"variable":[{"key":"t","value":"outer"}],"item":[
	{"name":"F","variable":[{"key":"t","value":"inner"}],"event":[{"listen":"prerequest","script":{"exec":["a()"]}}],"item":[
		{"name":"a","request":"a.test"}, {"name":"b","request":{"url":"a.test","auth":{"type":"noauth"}}}]},
	{"name":"c","protocolProfileBehavior":{"disableBodyPruning":true},
		"request":{"url":"a.test/{{id}}","body":{"mode":"formdata","formdata":[{"key":"k","value":"v"}]}}}]}`

func TestFoldersPassOnTheirLoginAndVariables(t *testing.T) {
	got, advice := read(t, nested)
	for i, want := range [][2]string{{"F / a", "Bearer inner"}, {"F / b", "a.test\r\n\r\n"}, {"c", "Bearer outer"}} {
		if got[i].Name != want[0] || !strings.Contains(string(got[i].Request), want[1]) {
			t.Errorf("%s is %q", got[i].Name, got[i].Request)
		}
	}
	if !strings.Contains(string(got[2].Request), "name=\"k\"\r\n\r\nv\r\n--") || !strings.Contains(advice, "no value for {{id}};") ||
		!strings.Contains(advice, "scripts") {
		t.Errorf("got %q, and the advice %q", got[2].Request, advice)
	}
}

func TestVariablesCannotGrowWithoutEnd(t *testing.T) {
	value := strings.Repeat("{{a}}", 1000)
	c, err := parse(`{"variable":[{"key":"a","value":"` + value + `"}],"item":[{"request":"a.test/{{a}}"}]}`)
	if err == nil {
		for _, err = range c.Requests() {
			continue
		}
	}
	if !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func FuzzRequests(f *testing.F) {
	f.Add(nested)
	f.Add(withRequest(`{"method":"POST","url":{"host":"{{base}}","path":[":a"],"variable":[{"key":"a"}]},` +
		`"body":{"mode":"graphql"}}`))
	f.Fuzz(func(t *testing.T, document string) {
		c, err := parse(document)
		if err != nil {
			return
		}
		for r, err := range c.Requests() {
			if err == nil && (len(r.Request) == 0 || r.Target.Host == "" || r.Target.Port == 0) {
				t.Errorf("an exchange has no request or target: %+v", r)
			}
		}
	})
}
