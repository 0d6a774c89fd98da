package endpoint

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belay/internal/httpmsg"
	"belay/internal/seeded"
)

func templates(paths ...string) string {
	var requests []Request
	for i, p := range paths {
		r := Request{ID: int64(i), Method: "GET", Status: 200}
		r.Path = strings.TrimPrefix(p, "404")
		if r.Path != p {
			r.Status = 404
		}
		requests = append(requests, r)
	}
	var all []string
	for _, e := range Fold(requests) {
		all = append(all, fmt.Sprint(e.Template(), "×", len(e.Requests)))
	}
	return strings.Join(all, " ")
}

func named(format string, n int) (paths []string) {
	for i := range n {
		paths = append(paths, fmt.Sprintf(format, string([]rune{'q', 'a' + rune(i%26), 'a' + rune(i/26)})))
	}
	return paths
}

func TestSegments(t *testing.T) {
	for path, want := range map[string]string{
		"/":                     "/",
		"/v2/orders/7/?a=1/2":   "/v2/orders/{id}/",
		"/oauth2/2fa/x509/1.0":  "/oauth2/2fa/x509/1.0",
		"/a/12.json;jsession=1": "/a/{id}.json",
		"/u/3f2b8c1e-9d4a-4b6f-8a2e-1c5d7e9f0a3b/d41d8cd9": "/u/{id}/{id}",
		"/r/2026-03-02/ORD-2026-0017/cus_N4x8Tq2Lm9":       "/r/{date}/{id}/{id}",
		"/reset/[REDACTED:k3f7a2mq4x]/bob@mail.test":       "/reset/{secret}/{id}",
	} {
		if got := templates(path); got != want+"×1" {
			t.Errorf("%s: %s", path, got)
		}
	}
}

func TestSiblings(t *testing.T) {
	for want, paths := range map[string][]string{
		"/users/me×1 /users/{slug}×6 /users/{slug}/posts×2": append(append(named("/users/%s", 6), named("/users/%s/posts", 2)...),
			"/users/me"),
		"/blog/about×1 /blog/{slug}.html×5": append(named("/blog/how-to-%s.html", 5), "/blog/about"),
		"/backup×1 /{slug}×300":             append(named("404/%s", 300), "/backup"),
	} {
		if got := templates(paths...); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
	if got := templates(named("/api/v1/%s", 60)...); strings.Contains(got, "{") {
		t.Errorf("an API's resources were folded: %s", got)
	}
}

func TestParams(t *testing.T) {
	for raw, want := range map[string]string{
		"POST /?a=1&flag&b%5B%5D= HTTP/1.1\r\nCookie: c=1\r\n\r\nd=1&e=2": "" +
			"URL a,URL flag,URL b%5B%5D,BODY d,BODY e,",
		"POST / HTTP/1.1\r\n\r\n [{\"a\": {\"inner\":1}, \"b\":[]}]":                                 "JSON a,JSON b,",
		"POST / HTTP/1.1\r\n\r\n{\"empty\":{}}":                                                      "JSON empty,",
		"POST / HTTP/1.1\r\n\r\n--x\r\nContent-Disposition: form-data; name=\"f\"\r\n\r\n1\r\n--x--": "BODY f,",
	} {
		got := ""
		for p := range Params(httpmsg.Parse([]byte(raw))) {
			got += fmt.Sprint(p.Type, " ", raw[p.Start:p.Start+len(p.Name)], ",")
		}
		if got != want {
			t.Errorf("%q: %s", raw, got)
		}
	}
}

func TestNamesStandAtTheirOffsets(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a=&?{}[]\":,\\ \n-")))
		raw := "POST /" + text.Draw(t, "path") + " HTTP/1.1\r\n\r\n" + text.Draw(t, "body")
		for p := range Params(httpmsg.Parse([]byte(raw))) {
			if !strings.HasPrefix(raw[p.Start:], p.Name) {
				t.Fatalf("%+v", p)
			}
		}
	})
}
