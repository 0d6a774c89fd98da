package graphql

import (
	"encoding/json"
	"net/url"
	"testing"
	"unicode/utf8"

	"belay/internal/httpmsg"
)

// A document names the same operation however a request carries it.
func FuzzInRequest(f *testing.F) {
	for _, seed := range []string{`{ a }`, `mutation A($b: ID! = "}") { c: d(e: $b) { f } ...G } fragment G on H { i }`, "# a\n{b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, document string) {
		if !utf8.ValidString(document) {
			t.Skip("JSON cannot carry it")
		}
		quoted, _ := json.Marshal(document)
		want, isOperation := InRequest(httpmsg.Parse([]byte("POST / HTTP/1.1\r\nContent-Type: application/graphql\r\n\r\n" + document)))
		for _, request := range []string{
			"POST / HTTP/1.1\r\n\r\n" + `{"query":` + string(quoted) + "}",
			"POST / HTTP/1.1\r\n\r\n" + `[{"query":` + string(quoted) + "}]",
			"GET /?query=" + url.QueryEscape(document) + " HTTP/1.1\r\n\r\n",
		} {
			if got, ok := InRequest(httpmsg.Parse([]byte(request))); ok != isOperation || got.Name() != want.Name() {
				t.Errorf("%q asks for %q, want %q", request, got.Name(), want.Name())
			}
		}
	})
}
