package analysis_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/config"
	"belay/internal/seeded"
	"belay/privacy"
)

type object = map[string]any

func respond(b *tooltest.Bench, path, response string) int64 {
	return b.Capture("api.shop.example", "GET "+path+" HTTP/1.1\r\n\r\n", "HTTP/1.1 "+response)
}

// A new tool fails this test until it has a sample.
func TestEveryToolPassesTheGate(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	b.Attach(14)
	cookie := b.Find(tooltest.Marker)
	b.TryEveryTool("analysis", map[string]tooltest.Sample{
		"cookie_jar_get": {Arguments: object{}, Want: "sid=[STRIPPED:"},
		"endpoints":      {Arguments: object{}, Want: "/api/orders/{id}"},
		"exchange_diff":  {Arguments: object{"a": 13, "b": 18}, Want: `"alice" → "bob"`},
		"secret_trace":   {Arguments: object{"handle": cookie}, Want: "#9"},
		"site_map":       {Arguments: object{}, Want: "/api/"},
		"site_map_regex": {Arguments: object{"regex": "latest"}, Want: "#15"},
	})
}

func TestEndpoints(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, tooltest.Unscoped)
	b.Capture("api.shop.example", "PUT /orders/7?dry HTTP/1.1\r\n\r\n"+`{"note":{"inner":1},"paid":true}`, "HTTP/1.1 403 No\r\n\r\n")
	respond(b, "/orders/8?fields=a", "200 OK\r\n\r\n")
	respond(b, "/orders/9", "404 No\r\n\r\n")
	respond(b, "/reset/"+b.Demo.Shop.Secrets()[1], "200 OK\r\n\r\n")
	b.WantMatch(b.Run("endpoints", object{}).ForModel,
		`\nPOST /login ×2 → 303; form: csrf_token password user; by alice bob; e.g. #17\n`,
		`\nGET https://api.shop.example/orders/\{id\} ×2 → 200 404; query: fields; e.g. #22\n`,
		`\nPUT https://api.shop.example/orders/\{id\} ×1 → 403; query: dry; json: note paid; e.g. #21\n`,
		`/reset/\{secret\} `)
	b.WantMatch(b.Run("endpoints", object{"filter": "~d shop.example", "count": 1}).ForModel,
		`^3 endpoints, by interest: 3 visited, 0 tested, 0 marked done, 3 left[^\n]*\nPUT [^\n]*\nMore from offset 1`)
	b.Must(b.Store.Tested.Note(t.Context(), 21, "sql"))
	b.WantIn(b.Run("endpoints", object{"filter": "~m PUT"}).ForModel, "; tested: sql;")
	left := b.Run("endpoints", object{"filter": "~d shop.example", "left": true}).ForModel
	b.WantIn(left, "1 tested", "GET https://api.shop.example/orders/{id}")
	b.WantNotIn(left, "PUT")
	b.WantIn(b.Run("endpoints", object{"offset": 500}).ForModel, "Nothing from this offset on")
}

func TestExchangeDiff(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, tooltest.Unscoped)
	token, other := seeded.Token("token"), seeded.Token("other")
	png := "200 OK\r\nContent-Type: image/png\r\n\r\n\x89\x00\x01"
	for _, c := range []struct {
		a, b string
		want []string
	}{
		{"200 OK\r\nDate: 1\r\n\r\nhi", "200 Fine\r\nDate: 2\r\n\r\nhi",
			[]string{`Same status and headers.* The bodies are the same\.\n$`}},
		{"200 OK\r\n\r\n" + `{"a":1,"b":"\u0041"}`, "200 OK\r\n\r\n" + `{ "b":"A", "a":1 }`, []string{`the same but for layout`}},
		{"200 OK\r\nX-A: 1\r\nX-B: 1\r\n\r\n", "403 No\r\nx-b: 1\r\nX-C: 1\r\n\r\n",
			[]string{`\n~ HTTP/1.1 200 OK → HTTP/1.1 403 No\n- X-A: 1\n\+ X-C: 1\n$`}},
		{
			"200 OK\r\n\r\n" + `{"token":"` + token + `","secret":"` + token +
				`","gone":[1],"items":[{"id":1,"n":1},{"id":2,"n":2}],"tags":["a","b"]}`,
			"200 OK\r\n\r\n" + `{"token":"` + token + `","secret":"` + other +
				`","items":[{"id":0},{"id":1,"n":1},{"id":2,"n":3}],"tags":["b","a"],"a.b":{` + "\n  \"c\": 1\n}}",
			[]string{`body: 6\.\n~ \$\.secret: "\[REDACTED:\w+\]" → "\[REDACTED:\w+\]"\n- \$\.gone: \[1\]\n` +
				`~ \$\.items\[1\]\.n: 2 → 3\n\+ \$\.items\[0\]: \{"id":0\}\n` +
				`~ \$\.tags: in another order\n\+ \$\["a\.b"\]: \{"c": 1\}\n\n<legend>`},
		},
		{"200 OK\r\n\r\n<p>\n<b>alice</b><i>x</i>", "200 OK\r\n\r\n<p>\n  <b>bob</b><i>x</i><a>admin</a>",
			[]string{`\n~ line 2: <b>alice</b> → <b>bob</b>\n\+ line 2: <a>admin</a>\n$`}},
		{"200 OK\r\n\r\n\"" + strings.Repeat("x", 900) + `1"`, "200 OK\r\n\r\n\"" + strings.Repeat("x", 900) + `2"`,
			[]string{`\$: …x+1" → …x+2"`}},
		{png + "a", png + "b", []string{`compared by type and size only`}},
		{"200 OK\r\n\r\n" + strings.Repeat(strings.Repeat("a", 500)+"\n", 900),
			"200 OK\r\n\r\n" + strings.Repeat(strings.Repeat("b", 500)+"\n", 900), []string{`body: 900`, `More from offset \d\d\.`}},
	} {
		got := b.Run("exchange_diff", object{"a": respond(b, "/a", c.a), "b": respond(b, "/b", c.b)}).ForModel
		b.WantMatch(got, c.want...)
		if len(got) > 16000 {
			t.Errorf("%d bytes", len(got))
		}
	}
	b.WantNotIn(b.Seen(), token, other)
	b.WantIn(b.Run("exchange_diff", object{"a": 1, "b": b.Capture("a.example", "GET / HTTP/1.1\r\n\r\n", "")}).ForModel,
		"not two responses")
}

func TestSecretTrace(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, tooltest.Unscoped)
	token := seeded.Token("token")
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = fmt.Fprintf(w, `<input name="back" type="hidden" value="%s">`, token)
	b.Must(w.Close())
	respond(b, "/token", "200 OK\r\n\r\n"+`{"access_token":"`+token+`"}`)
	for range 3 {
		b.Capture("api.shop.example", "GET / HTTP/1.1\r\nAuthorization: Bearer "+token+"\r\n\r\n", "")
	}
	b.Capture("ads.example", "GET /pixel?u="+token+" HTTP/1.1\r\n\r\n",
		"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n"+packed.String())
	markerIn := func(id, pattern string) string {
		b.Run("exchange_get", object{"id": id})
		return b.Find(pattern + `(\[\w+:\w+\])`)
	}
	b.WantMatch(b.Run("secret_trace", object{"handle": markerIn("#21", `"`)}).ForModel, `^In 5 exchanges[^\n]*\n`+
		`issued by https://api.shop.example as \S+ access_token in the body: #21\n`+
		`sent to https://api.shop.example as \S+ the Authorization header: #22 to #24, 3 exchanges\n`+
		`sent to https://ads.example as \S+ u in the URL: #25\nreturned by https://ads.example as \S+ back in the body: #25\n$`)

	password := markerIn("9", "password=")
	b.Run("http1_request", b.Raw("POST /login HTTP/1.1\r\n\r\npassword="+password))
	b.WantMatch(b.Run("secret_trace", object{"handle": password[len("[REDACTED:") : len(password)-1]}).ForModel,
		`^In 1 exchanges.* No response was seen to issue it.\nsent to \S+ as \S+ password in the body: #9; over plain HTTP[^\n]*\n$`)
	b.WantIn(b.Run("secret_trace", object{"handle": "aaaaaaaaaa"}).ForModel, "No captured exchange shows")
	b.WantIn(b.Run("secret_trace", object{"handle": "[STRIPPED]"}).ForModel, "Error: handle must be")
}

func TestSiteMapAndWholeSearch(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	b.WantMatch(b.Run("site_map", object{"count": 2}).ForModel,
		`^#20 GET \S+/api/me → 200[^\n]*\n#19 POST [^\n]*\nMore from offset 2`)
	b.WantMatch(b.Run("site_map_regex", object{"regex": "/login$"}).ForModel, `^#17 POST [^\n]*\n#16 GET [^\n]*\n$`)
	b.WantMatch(b.Run("proxy_http_history_regex",
		object{"regex": `origin: https://partner`, "includeUnpreprocessedResponse": true}).ForModel,
		`^#12 .* matches=2\n  @\d+ request: Origin: https://partner.example\n`)
	b.WantMatch(b.Run("proxy_http_history_regex", object{"regex": `(?s)HTTP/1.1 401.*log in first|ValueError`}).ForModel, `^#15 `)
	b.WantMatch(b.Run("proxy_http_history",
		object{"count": 1, "listenerPort": 1, "includeUnpreprocessedResponse": false}).ForModel, `^#20 `)
	for _, secret := range b.Demo.Shop.Secrets() {
		guess := object{"regex": secret[len(secret)-8:]}
		b.WantIn(b.Run("site_map_regex", guess).ForModel, "No URLs found")
		b.WantIn(b.Run("proxy_http_history_regex", guess).ForModel, "No matches found")
	}
}

func TestAnOffsetPastTheEndIsNotAnEmptyHistory(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	for _, tool := range []string{"proxy_http_history", "site_map"} {
		b.Ends(events.OK, tool, object{"offset": 500}, "Nothing from this offset on")
	}
}

func TestCookieJar(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, tooltest.Unscoped)
	old, fresh := seeded.Token("old"), seeded.Token("fresh")
	respond(b, "/a/b", "200 OK\r\nSet-Cookie: sid="+old+
		"; Domain=shop.example; Path=/\r\nSet-Cookie: gone=1; Path=/\r\nSet-Cookie: cart=1; Max-Age=60\r\n\r\n")
	b.Capture("www.shop.example", "GET / HTTP/1.1\r\nCookie: sid="+old+"; theme=dark\r\n\r\n",
		"HTTP/1.1 200 OK\r\nSet-Cookie: sid="+fresh+"; Domain=.shop.example; Path=/; HttpOnly\r\n\r\n")
	respond(b, "/", "200 OK\r\nSet-Cookie: gone=x; Path=/; Expires=Thu, 01 Jan 1970 00:00:01 GMT\r\n\r\n")
	jar := func(domain string, subdomains, values bool) string {
		return b.Run("cookie_jar_get",
			object{"domain": domain, "includeSubdomains": subdomains, "includeValues": values, "scopeOnly": false}).ForModel
	}
	b.WantMatch(jar("shop.example", true, true),
		`^sid=\[STRIPPED:\w+\]; Domain=.shop.example; Path=/; HttpOnly; set by https://www.shop.example in #22\n`+
			`theme=\[STRIPPED:\w+\]; \(never seen set\) sent to \S+ in #22\n`+
			`cart=\S+ Max-Age=60; default path /a; set by \S+ in #21\n\n<legend>`)
	b.WantNotIn(jar("https://shop.example", false, false), "theme", "cart", "None")
	b.WantMatch(b.Run("cookie_jar_get", object{}).ForModel, `^sid=[^\n]* in #17\n\n<legend>`)

	b.Vault.SetMode(privacy.Strict)
	b.WantIn(jar("shop.example", true, true), "hosts have aliases")
	b.Run("exchange_get", object{"id": 21})
	b.WantMatch(jar(b.Find(`(host-\w+\.local)`), true, true), `^sid=.*\ncart=`)
	b.WantNotIn(b.Seen(), old, fresh)

	b.Vault.SetMode(privacy.Off)
	b.WantNotIn(jar("shop.example", true, false), fresh)
	b.WantIn(jar("shop.example", true, true), "sid="+fresh)
}

func TestAnalysisKeepsToTheScopeAndFollowsTheMode(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, func(s *config.Settings) { s.Scope.Exclude = []string{"127.0.0.1:*/api"} })
	b.Vault.SetMode(privacy.Off)
	b.WantIn(b.Run("exchange_diff", object{"a": 1, "b": 14}).ForModel, "out_of_scope")
	for tool, arguments := range map[string]object{
		"endpoints": {}, "site_map": {}, "cookie_jar_get": {"includeValues": true},
		"exchange_diff": {"a": 9, "b": 17}, "proxy_http_history_regex": {"regex": "sid="},
	} {
		got := b.Run(tool, arguments).ForModel
		b.WantIn(got, b.Demo.Target.Host)
		b.WantNotIn(got, "/api/")
	}
	b.Vault.SetMode(privacy.Strict)
	b.WantNotIn(b.RenderAgain(), append(b.Demo.Shop.Secrets(), b.Demo.Target.Host)...)
}
