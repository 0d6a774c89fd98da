package tools_test

import (
	"strings"
	"testing"

	"belay/agent/internal/tools/tooltest"
)

type object = map[string]any

func TestBrokenCallsGetAnErrorAndNoCard(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	badPort := b.Get("/")
	badPort["targetPort"] = 70000
	for _, c := range []struct {
		tool      string
		arguments any
		want      string
	}{
		{"rm_rf", object{}, "no such tool"},
		{"exchange_get", `{"id": 1`, "not a JSON object"},
		{"exchange_get", object{}, "id is missing"},
		{"exchange_get", object{"id": "one"}, "id must be a JSON integer"},
		{"exchange_get", object{"id": 1, "ID": 2}, `no argument "ID"`},
		{"status", object{"all": true}, "takes no arguments"},
		{"proxy_http_history", object{"count": "3"}, "argument count must be a JSON integer"},
		{"http1_request", tooltest.With(b.Get("/"), object{"usesHttps": "no"}), "the argument usesHttps must be a JSON boolean"},
		{"http2_request", b.ToSite(object{"pseudoHeaders": "GET /"}), "the argument pseudoHeaders must be a JSON object"},
		{"http2_request", b.ToSite(object{"pseudoHeaders": object{"path": 1}}),
			"each value in the argument pseudoHeaders must be a JSON string"},
		{"intruder_prepare", tooltest.With(b.Get("/"), object{"insertionPoints": [][]int{{1, 2}}}),
			"insertionPoints must be a JSON object with start and end"},
		{"intruder_prepare", tooltest.With(b.Get("/"), object{"insertionPoints": []object{{"start": "1"}}}),
			"insertionPoints must be a JSON integer"},
		{"exchange_get", object{"id": 999}, "no such exchange"},
		{"proxy_http_history", object{"filter": "~c"}, "position"},
		{"response_body_search", object{"regex": "("}, "missing closing )"},
		{"http1_request", badPort, "targetPort"},
		{"http1_request", b.Raw("hello"), "request line"},
		{"http1_request", b.Raw("GET / HTTP/1.1\r\nCookie: sid=[STRIPPED]\r\n\r\n"), "never sent as text"},
		{"url_encode", object{"content": strings.Repeat("a", 1<<20)}, "1 MiB"},
	} {
		got := b.Run(c.tool, c.arguments)
		if len(got.Cards) > 0 || got.Outcome != "error" {
			t.Errorf("%s: %d cards, outcome %s", c.tool, len(got.Cards), got.Outcome)
		}
		b.WantIn(b.Last(), c.want)
	}
}
