package local

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/finding"
)

func TestTheFailingLineIsTheApplicationsInnermost(t *testing.T) {
	for want, trace := range map[string]string{
		"/srv/shop/cart.py:12": `Traceback (most recent call last):|  File "/srv/shop/views.py", line 3, in page|` +
			`  File "/srv/shop/cart.py", line 12, in add|  File "/env/site-packages/orm/query.py", line 88, in get`,
		"/srv/a.py:7":      `Traceback (most recent call last):|  File &quot;/srv/a.py&quot;, line 7, in page`,
		"/srv/b.py:8":      `{"trace":"Traceback (most recent call last):\n  File \"\/srv\/b.py\", line 8, in page"}`,
		"Cart.java:12":     "\tat java.base/java.lang.Integer.parseInt(Integer.java:652)|\tat shop.Cart.add(Cart.java:12)",
		"/app/cart.js:9":   "at parse (/app/node_modules/qs/parse.js:89:19)|at add (/app/cart.js:9:3)|at /app/index.js:2:1",
		`C:\Cart.cs:12`:    `at Shop.Cart.Add() in C:\Cart.cs:line 12`,
		"/www/cart.php:5":  "#0 /www/vendor/db/Query.php(40): run()|#1 /www/cart.php(5): add()",
		"/www/menu.php:31": "<b>Warning</b>: x in <b>/www/menu.php</b> on line <b>31</b>",
		"app/cart.rb:12":   "app/cart.rb:12:in `add'",
		"/src/cart.go:20":  "goroutine 7 [running]:|\t/usr/local/go/src/runtime/panic.go:770 +0x1|\t/src/cart.go:20 +0x2",

		"/app/node_modules/qs/parse.js:89": "at parse (/app/node_modules/qs/parse.js:89:19)",
	} {
		found := foundBy("stack-trace", traffic("GET /", "500 Oops||"+trace))
		if len(found) != 1 || !strings.HasSuffix(found[0].Observed, ": "+want+".") {
			t.Errorf("want %s: %+v", want, found)
		}
	}
}

// Each pattern takes a page's number, and then the number of the cause that the page shows.
func TestManyEndpointsWithOneCauseAreOneFinding(t *testing.T) {
	const pages, causes = 70, 4
	for id, c := range map[string][2]string{
		"stack-trace":      {"GET /p%c", asPage + "<b>Notice</b>: x in <b>/www/menu.php</b> on line <b>%d</b>"},
		"sql-error":        {"GET /p%c", "500 Oops||SQLSTATE[HY000] gone away in /www/db.php on line %d"},
		"csrf-form":        {"GET /p%c" + loggedIn, asPage + "<form method=post action=/v%d/subscribe>"},
		"secret-in-script": {"GET /p%c.js", asScript + `c={v%d_secret:"` + issued + `"}`},
		"shared-cache":     {"GET /p%c" + loggedIn, `200 OK|Content-Type: text/html|Cache-Control: max-age=6%d||<a href="/logout">`},
	} {
		keys := map[string]bool{}
		for page := range pages {
			for _, f := range foundBy(id, traffic(fmt.Sprintf(c[0], 'à'+page), fmt.Sprintf(c[1], page%causes))) {
				keys[f.Key] = true
			}
		}
		if len(keys) != causes {
			t.Errorf("%s: %d findings, want %d", id, len(keys), causes)
		}
	}
}

func TestWhatOneSettingCausesHasOneKey(t *testing.T) {
	const listing = asPage + "<a>[To Parent Directory]</a>"
	for _, c := range [][5]string{
		{"secret-in-url", "GET /a?access_token=" + issued, "200 OK", "GET /b?access_token=" + issued, "200 OK"},
		{"directory-listing", "GET /a/", listing, "GET /b/", listing},
		{"cookie-httponly", "GET /", "200 OK|Set-Cookie: session=a1", "GET /", "200 OK|Set-Cookie: session.legacy.sig=b2"},
	} {
		one, other := foundBy(c[0], traffic(c[1], c[2])), foundBy(c[0], traffic(c[3], c[4]))
		if len(one) != 1 || len(other) != 1 || one[0].Key != other[0].Key {
			t.Errorf("%s: %+v and %+v", c[0], one, other)
		}
	}
}

func TestNoFindingsPathHoldsALinksToken(t *testing.T) {
	token := strings.Map(asLetter, issued)
	found := New().Check(traffic("GET /reset/"+token+"?next=/home", "302 Found|Location: /home"))
	if len(found) != 2 || found[0].Path != "/reset/{secret}" || found[1].Path != found[0].Path {
		t.Errorf("%+v", found)
	}
}

func TestALeadNamesTheCheckThatWouldSettleIt(t *testing.T) {
	for _, c := range []struct {
		id, request, response string
		want                  finding.Trial
	}{
		{"idor", "GET /orders/41" + loggedIn, asJSON + "{}", finding.Trial{Check: "ids", Exchange: 7}},
		{"idor", "GET /o?a=b&ship%5Fid=7" + loggedIn, asJSON + "{}", finding.Trial{Check: "ids", Input: "ship_id", Exchange: 7}},
		{"reflection", "GET /s?q=hats", asPage + "hats", finding.Trial{Check: "reflection", Input: "q", Exchange: 7}},
		{"redirect", "GET /go?to=/a", "302 Found|Location: /a", finding.Trial{Check: "redirect", Input: "to", Exchange: 7}},
		{"sql-error", "GET /s?p=1&q=a'", "500 Oops||ORA-01756: quoted", finding.Trial{Check: "quote", Input: "q", Exchange: 7}},
		{"csrf-form", "GET /" + loggedIn, asPage + "<form method=post action=/email>", finding.Trial{Check: "csrf"}},
		{"no-csp", "GET /", asPage, finding.Trial{}},
	} {
		if found := foundBy(c.id, traffic(c.request, c.response)); len(found) != 1 || found[0].Trial != c.want {
			t.Errorf("%s: want %+v in %+v", c.id, c.want, found)
		}
	}
}

func TestATraceKeepsItsKeyWhileItsFunctionMoves(t *testing.T) {
	keyOf := func(trace, function string, line int) string {
		return foundBy("stack-trace", traffic("GET /", "500 Oops||"+fmt.Sprintf(trace, function, line)))[0].Key
	}
	const node = "at %s (/app/cart.js:%d:3)"
	for _, trace := range []string{
		`Traceback (most recent call last):|  File "/srv/cart.py", line %[2]d, in %[1]s`,
		"\tat shop.Cart.%s(Cart.java:%d)", node, `at Shop.Cart.%s(Int32 id) in C:\Cart.cs:line %d`,
		"app/cart.rb:%[2]d:in `%[1]s'", "goroutine 7 [running]:\nmain.(*Cart).%s(0x1)\n\t/src/cart.go:%d +0x2",
	} {
		if key := keyOf(trace, "add", 12); key != keyOf(trace, "add", 14) || key == keyOf(trace, "pay", 12) {
			t.Errorf("%s has the key %s", trace, key)
		}
	}
	if keyOf(node, "Object.<anonymous>", 12) == keyOf(node, "Object.<anonymous>", 40) {
		t.Error("two closures are taken for one")
	}
}
