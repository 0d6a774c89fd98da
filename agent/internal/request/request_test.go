package request

import (
	"encoding/json"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

func crlf(s string) string { return strings.ReplaceAll(s, "|", "\r\n") }

func TestRepair(t *testing.T) {
	for given, want := range map[string]string{
		"\ufeff\nGET /": "GET / HTTP/1.1|Host: a||",
		`POST / HTTP/1.1\r\nHost: b\r\n\r\n{"a":"\n"}`:      `POST / HTTP/1.1|Host: b|Content-Length: 10||{"a":"\n"}`,
		"POST / HTTP/1.1\nHost: a\n":                        "POST / HTTP/1.1|Host: a|Content-Length: 0||",
		"GET /?q=' OR 1 HTTP/3\nhost: a\n\n\n":              "GET /?q='%20OR%201 HTTP/2|host: a||",
		":method: PUT\n:path: /p\n:authority: b\nX: y\n\né": "PUT /p HTTP/2|Host: b|X: y|Content-Length: 2||é",
		"GET / HTTP/1.1\ncontent-length: 1\nX:y\n\nGET /2":  "GET / HTTP/1.1|Host: a|content-length: 6|X:y||GET /2",
		"PUT / HTTP/1.1\nContent-Type: multipart/x\n\n--\n": "" +
			"PUT / HTTP/1.1|Host: a|Content-Type: multipart/x|Content-Length: 4||--|",
		"PUT / HTTP/1.1\nTransfer-Encoding: chunked\n\n0\n\nG": "PUT / HTTP/1.1|Host: a|Transfer-Encoding: chunked||0||G",
	} {
		target := httpmsg.Target{Host: "a", Port: 80}
		r, err := Read(given)
		r.Repair(target, false)
		if err != nil || r.String() != crlf(want) {
			t.Errorf("%q: got %q, %v", given, r, err)
		}
		if again := r.Repair(target, false); again != nil {
			t.Errorf("%q: a second repair %v", given, again)
		}
	}
	for _, given := range []string{"", "hello there", "Host: a\n\n", ":path: /"} {
		if _, err := Read(given); err == nil {
			t.Errorf("%q passed for a request", given)
		}
	}
}

func TestReshape(t *testing.T) {
	for given, want := range map[string]string{
		"GET / HTTP/1.1\n  A: b\n\tC: d":            "GET / HTTP/1.1|A: b|C: d||",
		"PUT / HTTP/1.1\n  A: b\n  \n  text":        "PUT / HTTP/1.1|A: b||text",
		"PUT / HTTP/1.1\nA: b\n{\"a\":1}\n":         `PUT / HTTP/1.1|A: b||{"a":1}`,
		"PUT / HTTP/1.1\nA: b=c\nto=http://a":       "PUT / HTTP/1.1|A: b=c||to=http://a",
		"PUT / HTTP/1.1\n[1]":                       "PUT / HTTP/1.1||[1]",
		"GET / HTTP/1.1\nA: b\n folded\nC : d":      "GET / HTTP/1.1|A: b| folded|C : d||",
		"PUT / HTTP/1.1\n<odd>: b\n\nit has a body": "PUT / HTTP/1.1|<odd>: b||it has a body",
	} {
		r, err := Read(given)
		was := r.String()
		if changes := r.Reshape(); err != nil || r.String() != crlf(want) || (changes == nil) != (was == r.String()) {
			t.Errorf("%q: got %q, %v, %v", given, r, changes, err)
		}
	}
}

func TestEdits(t *testing.T) {
	const get, post = "GET /p?a=%41&b%5B%5D=1&b%5B%5D=2 HTTP/2|cookie: x=1; " +
		"y=2|X-A: 1||", `PUT / HTTP/1.1||{"u": {"id":1, "r":["a"]}, "a.b":0}`
	for _, c := range [][3]string{
		{get, `{"method":"HEAD","path":"/q"}`, "HEAD /q?a=%41&b%5B%5D=1&b%5B%5D=2 HTTP/2|"},
		{get, `{"path":"/q?z","query":{"n":12345678901234567890}}`, "GET /q?z&n=12345678901234567890 "},
		{get, `{"query":{"b[]":"<a b>&","a":null}}`, "GET /p?b%5B%5D=%3Ca%20b%3E%26 "},
		{get, `{"headers":{"x-a":2,"New":""},"cookies":{"x":null,"z":"3"}}`, "|cookie: y=2; z=3|X-A: 2|New: ||"},
		{get, `{"cookies":{"x":null,"y":null}}`, "HTTP/2|X-A: 1||"},
		{get, `{"form":{"k":"v"}}`, "urlencoded||k=v"},
		{post, `{"json":{"$.u.r[0]":"\u003cb>","u.id":null,"a.b":true,"new.k":{"x":1}}}`,
			`{"u": { "r":["<b>"]}, "a.b":true,"new":{"k":{"x":1}}}`},
		{post, `{"json":{"u.r.#(==\"a\")":1}}`, "error: no place"},
		{post, `{"json":{"https://a.example/role":1}}`, `"a.b":0,"https://a.example/role":1}`},
		{post, `{"json":{"u.r.999999999":1}}`, "error: no place"},
		{post, `{"form":{"k":"v"}}`, "error: not a form"},
		{post, `{"body":{"k":"v"}}`, `||{"k":"v"}`},
		{post, `{"cookies":{"k":"v\nX: y"}}`, "error: line break"},
		{post, `{"json":{"u.id":"{{value}}","a.b":"<{{value}}>"},"values":[7]}`, `{"id":7, "r":["a"]}, "a.b":"<7>"}`},
		{post, `{"json":{"a.b":"x{{value}}"},"values":["\"\\"]}`, `"a.b":"x\"\\"}`},
	} {
		var args struct {
			Edits
			Values []Value
		}
		r, err := Read(crlf(c[0]))
		if err != nil || json.Unmarshal([]byte(c[1]), &args) != nil {
			t.Fatal(c)
		}
		edits, err := args.Each(args.Values)
		if err == nil {
			err = edits[0].Apply(&r)
		}
		got := r.String()
		want, fails := strings.CutPrefix(c[2], "error: ")
		if err != nil {
			got = err.Error()
		}
		if fails != (err != nil) || !strings.Contains(got, crlf(want)) {
			t.Errorf("%s: got %q", c[1], got)
		}
	}
}
