package propose

import (
	"context"
	"slices"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/sitemap"
	"belay/internal/store"
)

type makers map[int64]string

func (m makers) NameOfMaker(id int64) string { return m[id] }

const definition = `{"openapi":"3.0.0","servers":[{"url":"/api"}],"paths":{
"/repos/{owner}/{repo}":{"get":{}},
"/repos/{owner}/{repo}/hooks/{id}":{"put":{
	"parameters":[{"in":"query","name":"lang","required":true},{"in":"query","name":"page"},
		{"in":"header","name":"X-Tenant","required":true,"example":"a\r\nX-Evil: 1"},{"in":"path","name":"id","example":9}],
	"requestBody":{"content":{"application/json":{"schema":{"properties":{"title":{},"password":{},"size":{"type":"integer"}}}}}}}},
"/stars/{repo}/{username}/a b":{"get":{}}}}`

// proposalFor returns the proposal for an endpoint of a small site at which ann has a cookie and ben a token.
func proposalFor(t *testing.T, method, template string) Proposal {
	t.Helper()
	st, err := store.OpenMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = st.Close() }()
	st.Users.FindMakersWith(func(context.Context) (store.Makers, error) { return makers{1: "ann", 2: "ben", 3: "ben"}, nil })
	for _, messages := range [][2]string{
		{"GET /home?tab=1 HTTP/1.1\r\nCookie: who=ann; guard=old\r\nIf-None-Match: x",
			"Set-Cookie: guard=new\r\nContent-Type: text/html\r\n\r\n" +
				`<form method=post action=photo enctype=multipart/form-data><input type=file name=f><input name=t value=1></form>`},
		{"GET /api/repos/ben/notes?lang=de HTTP/1.1\r\nX-Who: ben", "\r\n"},
		{"POST /api/drafts HTTP/1.1\r\nX-Who: ben\r\nContent-Type: application/json\r\n\r\n" +
			`{"title":"Plan \"A\"","password":"own","size":4}`, "\r\n"},
		{"GET /spec HTTP/1.1", "Content-Type: application/json\r\n\r\n" + definition},
	} {
		if !strings.Contains(messages[0], "\r\n\r\n") {
			messages[0] += "\r\n\r\n"
		}
		if _, err := st.Exchanges.Add(t.Context(), httpmsg.Exchange{
			Target:  httpmsg.Target{Host: "shop.example", Port: 80},
			Request: []byte(messages[0]), Response: []byte("HTTP/1.1 200 OK\r\n" + messages[1]),
		}); err != nil {
			t.Fatal(err)
		}
	}
	m, err := sitemap.Load(t.Context(), st)
	if err != nil {
		t.Fatal(err)
	}
	at := slices.IndexFunc(m.Entries, func(e sitemap.Entry) bool { return e.Method == method && e.Template == template })
	proposal, err := Request(t.Context(), st, m, m.Entries[at])
	if err != nil {
		t.Fatal(err)
	}
	return proposal
}

func TestProposals(t *testing.T) {
	for endpoint, want := range map[string]Proposal{
		"PUT /api/repos/{owner}/{repo}/hooks/{id}": {Base: 2, Request: []byte("PUT /api/repos/ben/notes/hooks/9?lang=de HTTP/1.1\n" +
			"Host: shop.example\nX-Who: ben\nContent-Type: application/json\nContent-Length: 49\n\n" +
			`{"password":"test","size":4,"title":"Plan \"A\""}`)},
		"GET /api/stars/{repo}/{username}/a b": {Base: 2, Request: []byte("GET /api/stars/notes/ben/a%20b HTTP/1.1\n" +
			"Host: shop.example\nX-Who: ben\n\n")},
		"POST /photo": {Base: 1, Request: []byte("POST /photo HTTP/1.1\nHost: shop.example\nCookie: who=ann; guard=new\n" +
			"Origin: http://shop.example\nReferer: http://shop.example/home?tab=1\n" +
			"Content-Type: multipart/form-data; boundary=belay-form-boundary\nContent-Length: 229\n\n" +
			"--belay-form-boundary\nContent-Disposition: form-data; name=\"f\"; filename=\"test.txt\"\n" +
			"Content-Type: application/octet-stream\n\ntest\n" +
			"--belay-form-boundary\nContent-Disposition: form-data; name=\"t\"\n\n1\n--belay-form-boundary--\n")},
		"POST /api/drafts": {Base: 3},
	} {
		method, template, _ := strings.Cut(endpoint, " ")
		got := proposalFor(t, method, template)
		if got.Base != want.Base || got.User == "" || string(got.Request) != strings.ReplaceAll(string(want.Request), "\n", "\r\n") {
			t.Errorf("%s: got #%d\n%s", endpoint, got.Base, got.Request)
		}
	}
}
