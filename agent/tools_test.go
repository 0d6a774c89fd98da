package agent

import (
	"regexp"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
)

func TestTools(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		tool      string
		arguments any
		want      string
	}{
		{"url_encode", object{"content": "a b&é"}, `^a\+b%26%C3%A9$`},
		{"url_decode", object{"content": "a+b%26"}, `^a b&$`},
		{"base64_encode", object{"content": "é?>"}, `^w6k/Pg==$`},
		{"base64_decode", object{"content": "w6k_Pg"}, `^é\?>$`},
		{"scope_check", object{"url": r.demo.Target.URL("/a")}, `^in_scope=true$`},
		{"scope_check", object{"url": "https://other.example/"}, `^in_scope=false$`},
		{"proxy_http_history", "", `(?s)^#20 GET \S+/api/me → 200 application/json.*#5 .*partial response.*\n#1 `},
		{"proxy_http_history", object{"filter": "~m POST", "count": 1, "offset": 1}, `^#17 POST [^\n]*\nMore from offset 2.\n$`},
		{"proxy_http_history", object{"filter": "~c 418"}, `^No exchanges found$`},
		{"response_body_search", object{"regex": "valueerror"}, `^#15 .* matches=1\n .*ValueError`},
		{"exchange_get", object{"id": 14, "offset": 4, "length": 11}, `\n/api/orders\n\[11 of \d+ bytes; exchange_get with offset 15 reads on\]$`},
		{"exchange_get", object{"id": 3}, `body withheld: image/png`},
		{"http1_request", r.get("/api/me"), `(?s)^#21 GET .*sent by belay.*log in first`},
		{"repeater_tab", r.get("/"), `^Repeater tab created$`},
	} {
		if result := r.run(c.tool, c.arguments); result.Outcome != events.OK || !regexp.MustCompile(c.want).MatchString(result.Text) {
			t.Errorf("%s %v: %+v", c.tool, c.arguments, result)
		}
	}
}

func TestBrokenCallsGetAnErrorAndNoCard(t *testing.T) {
	r := newRig(t)
	badPort := r.get("/")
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
		{"http1_request", with(r.get("/"), object{"usesHttps": "no"}), "the argument usesHttps must be a JSON boolean"},
		{"http2_request", r.http2(object{"pseudoHeaders": "GET /"}), "the argument pseudoHeaders must be a JSON object"},
		{"http2_request", r.http2(object{"pseudoHeaders": object{"path": 1}}), "each value in the argument pseudoHeaders must be a JSON string"},
		{"intruder_prepare", with(r.get("/"), object{"insertionPoints": [][]int{{1, 2}}}), "insertionPoints must be a JSON object with start and end"},
		{"intruder_prepare", with(r.get("/"), object{"insertionPoints": []object{{"start": "1"}}}), "insertionPoints must be a JSON integer"},
		{"exchange_get", object{"id": 999}, "no such exchange"},
		{"proxy_http_history", object{"filter": "~c"}, "position"},
		{"response_body_search", object{"regex": "("}, "missing closing )"},
		{"http1_request", badPort, "targetPort"},
		{"http1_request", r.toShop("hello"), "request line"},
		{"http1_request", r.toShop("GET / HTTP/1.1\r\nCookie: sid=[STRIPPED]\r\n\r\n"), "never sent as text"},
		{"url_encode", object{"content": strings.Repeat("a", 1<<20)}, "1 MiB"},
	} {
		r.says(calls(c.tool, c.arguments))
		rec := r.turn("go", events.Approve)
		if len(rec.cards) > 0 || rec.outcomes() != "error" || rec.text != "done" {
			t.Errorf("%s: %d cards, outcomes %s", c.tool, len(rec.cards), rec.outcomes())
		}
		wantIn(t, r.lastHeard().last(), c.want)
	}
}

func TestAnOffsetPastTheEndIsNotAnEmptyHistory(t *testing.T) {
	r := newRig(t)
	for _, tool := range []string{"proxy_http_history", "site_map"} {
		r.ends(events.OK, tool, object{"offset": 500}, "Nothing from this offset on")
	}
}

func TestSearchesSeeRedactedTextOnly(t *testing.T) {
	r := newRig(t)
	start := r.demo.Shop.Password("alice")[2:8]
	wantIn(t, r.run("proxy_http_history", object{"filter": "~bq " + start}).Text, "No exchanges found")
	wantIn(t, r.run("response_body_search", object{"regex": "eyJhbGci"}).Text, "No matches found")
	wantIn(t, r.run("proxy_http_history", object{"filter": "~bq user=alice"}).Text, "#9 ")
}

func TestScopeHidesOtherTraffic(t *testing.T) {
	r := newRig(t, func(s *config.Settings) { s.Scope.Exclude = []string{"127.0.0.1:*/api"} })
	wantNotIn(t, r.run("proxy_http_history", object{}).Text, "/api")
	wantIn(t, r.run("exchange_get", object{"id": 14}).Text, "out_of_scope")
	wantIn(t, r.run("http1_request", r.get("/x/../api/me")).Text, "out_of_scope")
}

func TestOwnHeadersAreOnTheCard(t *testing.T) {
	r := newRig(t, func(s *config.Settings) { s.Tools.Headers = []string{"X-Bug-Bounty: me"} })
	r.says(calls("http1_request", r.get("/")))
	wantIn(t, r.turn("go").cards[0].Requests[0].Bytes, "\r\nX-Bug-Bounty: me\r\n", "\r\nHost: "+r.demo.Target.Authority())
}
