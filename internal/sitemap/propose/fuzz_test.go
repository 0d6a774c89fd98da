package propose

import (
	"bufio"
	"bytes"
	"cmp"
	"net/textproto"
	"strconv"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/sitemap/mention"
)

// Nothing in a page, a script or a definition can break the lines of a proposed request, or add a second request to it.
func FuzzRequest(f *testing.F) {
	for _, seed := range []string{
		`<a href="/a b?c=%0d#e">f</a><form method=post action="g" enctype="multipart/form-data"><input type=file name="h&#10;">`,
		`<script>fetch("/api/a", {method: "PUT"}); gql` + "`query A($b: ID!) { c(d: $b) { e } }`</script>",
		`{"openapi":"3.0.0","paths":{"/a/{b}":{"post":{"parameters":[{"in":"header","name":"X-C","required":true,"example":"d\r\n"}],` +
			`"requestBody":{"content":{"application/json":{"example":{"e":1}}}}}}}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		source := httpmsg.Exchange{
			ID: 1, Target: httpmsg.Target{Host: "app.example", Port: 443, TLS: true},
			Request:  []byte("GET / HTTP/1.1\r\nHost: app.example\r\n\r\n"),
			Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + body),
		}
		for _, m := range mention.In(source, httpmsg.SameSite) {
			m.Method, m.Path = cmp.Or(m.Method, "GET"), cmp.Or(m.Path, "/graphql")
			checkFraming(t, writer{Mention: m, target: source.Target, base: source, page: source}.request())
		}
	})
}

func checkFraming(t *testing.T, request []byte) {
	t.Helper()
	reader := textproto.NewReader(bufio.NewReader(bytes.NewReader(request)))
	line, _ := reader.ReadLine()
	headers, err := reader.ReadMIMEHeader()
	_, body, _ := bytes.Cut(request, []byte("\r\n\r\n"))
	if err != nil || strings.Count(line, " ") != 2 || !strings.HasSuffix(line, " HTTP/1.1") || len(headers["Host"]) != 1 ||
		cmp.Or(headers.Get("Content-Length"), "0") != strconv.Itoa(len(body)) {
		t.Errorf("%q is not one request: %v", request, err)
	}
}
