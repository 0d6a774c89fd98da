package agent

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"belay/config"
	"belay/internal/seeded"
	"belay/privacy"
)

func unscoped(s *config.Settings) { s.Tools.ScopeOnly = false }

// askTool runs a tool, and returns what the model got.
func (r *rig) askTool(tool string, arguments any) string {
	r.Helper()
	r.run(tool, arguments)
	return r.lastHeard().last()
}

func (r *rig) respond(path, response string) string {
	return r.capture("api.shop.example", "GET "+path+" HTTP/1.1\r\n\r\n", "HTTP/1.1 "+response)
}

func wantMatch(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("%s does not match:\n%s", pattern, text)
		}
	}
}

func TestEndpoints(t *testing.T) {
	r := newRig(t, unscoped)
	r.capture("api.shop.example", "PUT /orders/7?dry HTTP/1.1\r\n\r\n"+`{"note":{"inner":1},"paid":true}`, "HTTP/1.1 403 No\r\n\r\n")
	r.respond("/orders/8?fields=a", "200 OK\r\n\r\n")
	r.respond("/orders/9", "404 No\r\n\r\n")
	r.respond("/reset/"+r.demo.Shop.Secrets()[1], "200 OK\r\n\r\n")
	wantMatch(t, r.askTool("endpoints", object{}),
		`; 2 more are static`, `\nGET POST http://\S+/login ×4 → 200 303; form: csrf_token password user; e.g. #16\n`,
		`\nGET PUT https://api.shop.example/orders/\{id\} ×3 → 200 403 404; query: fields dry; json: note paid; e.g. #22\n`, `/reset/\{secret\} `)
	wantMatch(t, r.askTool("endpoints", object{"filter": "~d shop.example", "count": 1}), `^2 endpoints in 4 exchanges[^\n]*\nGET PUT [^\n]*\nMore from offset 1`)
	wantIn(t, r.askTool("endpoints", object{"offset": 500}), "Nothing from this offset on")
}

func TestExchangeDiff(t *testing.T) {
	r := newRig(t, unscoped)
	token, other := seeded.Token("token"), seeded.Token("other")
	png := "200 OK\r\nContent-Type: image/png\r\n\r\n\x89\x00\x01"
	for _, c := range []struct {
		a, b string
		want []string
	}{
		{"200 OK\r\nDate: 1\r\n\r\nhi", "200 Fine\r\nDate: 2\r\n\r\nhi", []string{`Same status and headers.* The bodies are the same\.\n$`}},
		{"200 OK\r\n\r\n" + `{"a":1,"b":"\u0041"}`, "200 OK\r\n\r\n" + `{ "b":"A", "a":1 }`, []string{`the same but for layout`}},
		{"200 OK\r\nX-A: 1\r\nX-B: 1\r\n\r\n", "403 No\r\nx-b: 1\r\nX-C: 1\r\n\r\n", []string{`\n~ HTTP/1.1 200 OK → HTTP/1.1 403 No\n- X-A: 1\n\+ X-C: 1\n$`}},
		{
			"200 OK\r\n\r\n" + `{"token":"` + token + `","secret":"` + token + `","gone":[1],"items":[{"id":1,"n":1},{"id":2,"n":2}],"tags":["a","b"]}`,
			"200 OK\r\n\r\n" + `{"token":"` + token + `","secret":"` + other + `","items":[{"id":0},{"id":1,"n":1},{"id":2,"n":3}],"tags":["b","a"],"a.b":{` + "\n  \"c\": 1\n}}",
			[]string{`body: 6\.\n~ \$\.secret: "\[REDACTED:\w+\]" → "\[REDACTED:\w+\]"\n- \$\.gone: \[1\]\n~ \$\.items\[1\]\.n: 2 → 3\n\+ \$\.items\[0\]: \{"id":0\}\n` +
				`~ \$\.tags: in another order\n\+ \$\["a\.b"\]: \{"c": 1\}\n\n<legend>`},
		},
		{"200 OK\r\n\r\n<p>\n<b>alice</b><i>x</i>", "200 OK\r\n\r\n<p>\n  <b>bob</b><i>x</i><a>admin</a>", []string{`\n~ line 2: <b>alice</b> → <b>bob</b>\n\+ line 2: <a>admin</a>\n$`}},
		{"200 OK\r\n\r\n\"" + strings.Repeat("x", 900) + `1"`, "200 OK\r\n\r\n\"" + strings.Repeat("x", 900) + `2"`, []string{`\$: …x+1" → …x+2"`}},
		{png + "a", png + "b", []string{`compared by type and size only`}},
		{"200 OK\r\n\r\n" + strings.Repeat(strings.Repeat("a", 500)+"\n", 900), "200 OK\r\n\r\n" + strings.Repeat(strings.Repeat("b", 500)+"\n", 900), []string{`body: 900`, `More from offset \d\d\.`}},
	} {
		got := r.askTool("exchange_diff", object{"a": r.respond("/a", c.a), "b": r.respond("/b", c.b)})
		if wantMatch(t, got, c.want...); len(got) > 16000 {
			t.Errorf("%d bytes", len(got))
		}
	}
	wantNotIn(t, r.wire(), token, other)
	wantIn(t, r.askTool("exchange_diff", object{"a": 1, "b": r.capture("a.example", "GET / HTTP/1.1\r\n\r\n", "")}), "not two responses")
}

func TestSecretTrace(t *testing.T) {
	r := newRig(t, unscoped)
	token := seeded.Token("token")
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = fmt.Fprintf(w, `<input name="back" type="hidden" value="%s">`, token)
	r.must(w.Close())
	r.respond("/token", "200 OK\r\n\r\n"+`{"access_token":"`+token+`"}`)
	for range 3 {
		r.capture("api.shop.example", "GET / HTTP/1.1\r\nAuthorization: Bearer "+token+"\r\n\r\n", "")
	}
	r.capture("ads.example", "GET /pixel?u="+token+" HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n"+packed.String())
	markerIn := func(id, pattern string) string {
		r.run("exchange_get", object{"id": id})
		return r.lastHeard().find(pattern + `(\[\w+:\w+\])`)[0]
	}
	wantMatch(t, r.askTool("secret_trace", object{"handle": markerIn("#21", `"`)}), `^In 5 exchanges[^\n]*\n`+
		`issued by https://api.shop.example as \S+ access_token in the body: #21\n`+
		`sent to https://api.shop.example as \S+ the Authorization header: #22 to #24, 3 exchanges\n`+
		`sent to https://ads.example as \S+ u in the URL: #25\nreturned by https://ads.example as \S+ back in the body: #25\n$`)

	password := markerIn("9", "password=")
	r.run("http1_request", r.toShop("POST /login HTTP/1.1\r\n\r\npassword="+password))
	wantMatch(t, r.askTool("secret_trace", object{"handle": password[len("[REDACTED:") : len(password)-1]}),
		`^In 1 exchanges.* No response was seen to issue it.\nsent to \S+ as \S+ password in the body: #9; over plain HTTP[^\n]*\n$`)
	wantIn(t, r.askTool("secret_trace", object{"handle": "aaaaaaaaaa"}), "No captured exchange shows")
	wantIn(t, r.askTool("secret_trace", object{"handle": "[STRIPPED]"}), "Error: handle must be")
}

func TestSiteMapAndWholeSearch(t *testing.T) {
	r := newRig(t)
	wantMatch(t, r.askTool("site_map", object{"count": 2}), `^#20 GET \S+/api/me → 200[^\n]*\n#19 POST [^\n]*\nMore from offset 2`)
	wantMatch(t, r.askTool("site_map_regex", object{"regex": "/login$"}), `^#17 POST [^\n]*\n#16 GET [^\n]*\n$`)
	wantMatch(t, r.askTool("proxy_http_history_regex", object{"regex": `origin: https://partner`, "includeUnpreprocessedResponse": true}),
		`^#12 .* request matches=1\n  Origin: https://partner.example\n$`)
	wantMatch(t, r.askTool("proxy_http_history_regex", object{"regex": `(?s)HTTP/1.1 401.*log in first|ValueError`}), `^#15 `)
	wantMatch(t, r.askTool("proxy_http_history", object{"count": 1, "listenerPort": 1, "includeUnpreprocessedResponse": false}), `^#20 `)
	for _, secret := range r.demo.Shop.Secrets() {
		guess := object{"regex": secret[len(secret)-8:]}
		wantIn(t, r.askTool("site_map_regex", guess), "No URLs found")
		wantIn(t, r.askTool("proxy_http_history_regex", guess), "No matches found")
	}
}

func TestURLFiltersSeeWhatTheWholeExchangeShows(t *testing.T) {
	r := newRig(t, unscoped)
	token := seeded.Token("token")
	r.respond("/files/"+token, "200 OK\r\nX-Auth-Token: "+token+"\r\n\r\n")
	wantIn(t, r.askTool("proxy_http_history", object{"filter": "~u files/" + token[:4]}), "No exchanges found")
	wantIn(t, r.askTool("proxy_http_history", object{"filter": `~u files/.REDACTED`}), "#21 ")

	// A guess in a request of the model's own reads the same, right or wrong.
	r.capture("api.shop.example", "POST / HTTP/1.1\r\n\r\npassword=Summer2026", "")
	r.run("http1_request", r.get("/Summer2026"))
	wantIn(t, r.askTool("proxy_http_history", object{"filter": "Summer2026"}), "#23 ")
}

func TestCookieJar(t *testing.T) {
	r := newRig(t, unscoped)
	old, fresh := seeded.Token("old"), seeded.Token("fresh")
	r.respond("/a/b", "200 OK\r\nSet-Cookie: sid="+old+"; Domain=shop.example; Path=/\r\nSet-Cookie: gone=1; Path=/\r\nSet-Cookie: cart=1; Max-Age=60\r\n\r\n")
	r.capture("www.shop.example", "GET / HTTP/1.1\r\nCookie: sid="+old+"; theme=dark\r\n\r\n", "HTTP/1.1 200 OK\r\nSet-Cookie: sid="+fresh+"; Domain=.shop.example; Path=/; HttpOnly\r\n\r\n")
	r.respond("/", "200 OK\r\nSet-Cookie: gone=x; Path=/; Expires=Thu, 01 Jan 1970 00:00:01 GMT\r\n\r\n")
	jar := func(domain string, subdomains, values bool) string {
		return r.askTool("cookie_jar_get", object{"domain": domain, "includeSubdomains": subdomains, "includeValues": values, "scopeOnly": false})
	}
	wantMatch(t, jar("shop.example", true, true), `^sid=\[STRIPPED:\w+\]; Domain=.shop.example; Path=/; HttpOnly; set by https://www.shop.example in #22\n`+
		`theme=\[STRIPPED:\w+\]; \(never seen set\) sent to \S+ in #22\ncart=\S+ Max-Age=60; default path /a; set by \S+ in #21\n\n<legend>`)
	wantNotIn(t, jar("https://shop.example", false, false), "theme", "cart", "None")
	wantMatch(t, r.askTool("cookie_jar_get", object{}), `^sid=[^\n]* in #17\n\n<legend>`)

	r.agent.engagement.Vault.SetMode(privacy.Strict)
	wantIn(t, jar("shop.example", true, true), "hosts have aliases")
	r.run("exchange_get", object{"id": 21})
	wantMatch(t, jar(r.lastHeard().find(`(host-\w+\.local)`)[0], true, true), `^sid=.*\ncart=`)
	wantNotIn(t, r.wire(), old, fresh)

	r.agent.engagement.Vault.SetMode(privacy.Off)
	wantNotIn(t, jar("shop.example", true, false), fresh)
	wantIn(t, jar("shop.example", true, true), "sid="+fresh)
}

func TestAnalysisKeepsToTheScopeAndFollowsTheMode(t *testing.T) {
	r := newRig(t, func(s *config.Settings) { s.Scope.Exclude = []string{"127.0.0.1:*/api"} })
	r.agent.engagement.Vault.SetMode(privacy.Off)
	wantIn(t, r.askTool("exchange_diff", object{"a": 1, "b": 14}), "out_of_scope")
	for tool, arguments := range map[string]object{
		"endpoints": {}, "site_map": {}, "cookie_jar_get": {"includeValues": true}, "exchange_diff": {"a": 9, "b": 17}, "proxy_http_history_regex": {"regex": "sid="},
	} {
		got := r.askTool(tool, arguments)
		wantIn(t, got, r.demo.Target.Host)
		wantNotIn(t, got, "/api/")
	}
	r.agent.engagement.Vault.SetMode(privacy.Strict)
	r.says()
	r.turn("again")
	wantNotIn(t, r.lastHeard().body, append(r.demo.Shop.Secrets(), r.demo.Target.Host)...)
}
