package script

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belay/internal/httpmsg"
	"belay/internal/seeded"
)

func fetched(host, request, mediaType, body string) httpmsg.Exchange {
	return httpmsg.Exchange{
		Target: httpmsg.Target{Host: host, Port: 443, TLS: true}, Request: []byte("GET " + request + "\r\n\r\n"),
		Response: []byte("HTTP/1.1 200 OK\r\nContent-Type: " + mediaType + "\r\n\r\n" + body),
	}
}

func listed(x httpmsg.Exchange) string {
	var lines []string
	for _, m := range Endpoints(x, httpmsg.SameSite) {
		lines = append(lines, strings.TrimSpace(m.Method+" "+strings.TrimPrefix(m.Target.URL(m.Template), "https://shop.example")))
	}
	return strings.Join(lines, ", ")
}

func file(source string) httpmsg.Exchange {
	return fetched("shop.example", "/static/app.js HTTP/1.1", "text/javascript", source)
}

func TestWhatScriptsCall(t *testing.T) {
	for source, want := range map[string]string{
		`fetch("/cart"); fetch('/cart?x=1#y'); fetch("export")`:                             "GET /cart, GET /export",
		`fetch("/v1/orders/"+t.id,{method:"POST",body:JSON.stringify({a:1})})`:              "POST /v1/orders/{id}",
		"await fetch(`/users/${u.id}/files/${f(`${x}`)}.csv?x=${y}`, {'method': 'delete'})": "DELETE /users/{id}/files/{id}.csv",
		`fetch("/users/"+encodeURIComponent(id)+"/roles")`:                                  "GET /users/{id}/roles",
		`fetch("/search"+query)`:                                         "GET /search",
		`fetch("/a",o);fetch("/b",{method:"PUT"})`:                       "/a, PUT /b",
		`x.open("POST", "/upload", true); navigator.sendBeacon("/seen")`: "POST /upload, POST /seen",
		`$.ajax({url: "/save", type: "post"}); $.getJSON("data/list")`:   "POST /save, GET /data/list",
		`this.http.delete("/things/7")`:                                  "DELETE /things/{id}",
		`n.get("".concat(e,"/orders/").concat(t,"/pdf"))`:                "GET /orders/{id}/pdf",
		"const API='https://api.shop.example/v2';fetch(API+'/me');fetch(`${API}/cards`)": "" +
			"GET https://api.shop.example/v2/me, GET https://api.shop.example/v2/cards",
		"env={apiUrl:'/api'};h.get(`${env.apiUrl}/me`)": "GET /api/me",
		`c=axios.create({baseURL:"https://api.shop.example/v1/"});c.post("/pay");fetch("/own")`: "" +
			"POST https://api.shop.example/v1/pay, GET /own",
		`new WebSocket("wss://live.other.example/feed")`: "GET https://live.other.example/feed",
		`routes={a:"\/api\/admin\/users\/:id",b:["/api/x","/api/{name}/y"],c:"/old.php"}`: "" +
			"/api/admin/users/{id}, /api/x, /api/{id}/y, /old.php",
		`s.replace(/["']/g,"");a=b/2;fetch("/after");c=d/3`:                         "GET /after",
		"\ufeff// it's\r\nreturn <p>it's</p>\r\nfetch(\r\n  '/next'\r\n)":           "GET /next",
		`function f(){return fetch("/inner")};g(a,fetch("/arg"));x=y+fetch("/sum")`: "GET /inner, GET /arg, GET /sum",
		`const USERS="/people";fetch(USERS)`:                                        "GET /people",
	} {
		if got := listed(file(source)); got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestWhatIsNoEndpoint(t *testing.T) {
	for _, source := range []string{
		`a="application/json";b="text/html";c="MM/DD/YYYY";d="/";e="//";f="</div>";g="and/or"`,
		`// fetch("/api/old")` + "\n" + `/* fetch("/api/older") */`,
		`m.get("key");h.get("content-type");m.delete("a/b");fetch(url);fetch(a+"/"+b);fetch("/"+x);p.get("id")`,
		`ns="http://www.w3.org/2000/svg";see="https://docs.other.example/api/errors"`,
		`fetch("/logo.png");i="/api/icons/a.svg";import("./api/chunk.js");require("../api/client")`,
		`fetch("data:text/plain,a/b");fetch("blob:x/y");r=/\/api\/x/;t="see /api/docs for more";n="^/api/(.*)"`,
		`x="/usr/local/bin";y="./src/api/index.ts";z="/node_modules/rest/index.vue"`,
	} {
		if got := listed(file(source)); got != "" {
			t.Errorf("%s\n got %s", source, got)
		}
	}
}

func TestAddressesAreRelativeToThePage(t *testing.T) {
	const source = `fetch("/root");fetch("near");fetch("../up")`
	for want, x := range map[string]httpmsg.Exchange{
		"GET /root, GET /a/b/near, GET /a/up": fetched("cdn.example",
			"/x/app.js HTTP/1.1\r\nOrigin: https://shop.example\r\nreferer: https://shop.example/a/b/?c=/d",
			"application/javascript", source),
		"GET /root, GET /near, GET /up": fetched("shop.example", "/x/app.js HTTP/1.1", "text/plain", source),
		"GET /root, GET /p/near, GET /up": fetched("shop.example", "/p/q HTTP/1.1\r\nReferer: https://other.example/",
			"text/html", `<p>fetch("/no")<Script>`+source+`</Script>`),
		"GET /root, GET /b/near, GET /up": fetched("shop.example", "/p/q HTTP/1.1", "text/html",
			`<base href="/b/"><script type="text/template">fetch("/no")</script><script src=x></script><script type=module>`+
				source+`</script>`),
		"": fetched("shop.example", "/a HTTP/1.1", "application/json", source),
	} {
		if got := listed(x); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnyTextGivesOnlyPaths(t *testing.T) {
	pieces := []string{
		"fetch(", `"`, "'", "`", "${", "}", "/", "/api", "//", "/*", `\`, "+", ".concat(", ")",
		"(", ",", "a", "=", ":", ".", "\n", "[", "baseURL", "https://", "\x1b",
	}
	seeded.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40).Draw(t, "source"), "")
		for _, m := range Endpoints(file(source), httpmsg.SameSite) {
			if !strings.HasPrefix(m.Template, "/") || strings.ContainsAny(m.Target.URL(m.Template), "\x00\x1b\n ") {
				t.Fatalf("got %+v", m)
			}
		}
	})
}

// BenchmarkHostile shows that no shape takes more than linear time.
func BenchmarkHostile(b *testing.B) {
	for _, unit := range slices.Concat(strings.Fields("`${ =/[ \" (a+ fetch(\"/a\", a.concat( =a. /* x=`${a}`;"), []string{"'\n"}) {
		x := file(strings.Repeat(unit, 8<<20/len(unit)))
		b.Run(unit, func(b *testing.B) {
			b.SetBytes(int64(len(x.Response)))
			for b.Loop() {
				Endpoints(x, httpmsg.SameSite)
			}
		})
	}
}
