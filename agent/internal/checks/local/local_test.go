package local

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/internal/finding"
	"belay/internal/httpmsg"
)

const (
	loggedIn = "|Cookie: sid=abc"
	asJSON   = "200 OK|Content-Type: application/json||"
	asScript = "200 OK|Content-Type: text/javascript||"
	asText   = "200 OK|Content-Type: text/plain||"
	asPage   = "200 OK|Content-Type: text/html|Vary: Accept||<!doctype html>"
	asForm   = "|Content-Type: application/x-www-form-urlencoded||"
)

// traffic builds an exchange with https://shop.example, or with the origin that the request names. In both messages, |
// ends a line.
func traffic(request, response string) httpmsg.Exchange {
	if !strings.Contains(request, "||") {
		request += "||"
	}
	line, rest, _ := strings.Cut(request, "|")
	x := httpmsg.Exchange{
		ID: 7, Target: httpmsg.Target{Host: "shop.example", Port: 443, TLS: true},
		Response: []byte(strings.ReplaceAll("HTTP/2 "+response, "|", "\r\n")),
	}
	if method, address, _ := strings.Cut(line, " "); !strings.HasPrefix(address, "/") {
		x.Target, address, _ = httpmsg.SplitURL(address)
		line = method + " " + address
	}
	x.Request = []byte(strings.ReplaceAll(line+" HTTP/2|"+rest, "|", "\r\n"))
	return x
}

// foundBy returns what one check finds.
func foundBy(id string, x httpmsg.Exchange) []finding.Finding {
	c := New()
	title := c.checks[slices.IndexFunc(c.checks, func(c check) bool { return c.id == id })].title
	return slices.DeleteFunc(c.Check(x), func(f finding.Finding) bool { return f.Title != title })
}

func TestEachCheckAndItsCleanTwins(t *testing.T) {
	for _, c := range cases() {
		x := traffic(c.request, c.response)
		found := foundBy(c.id, x)
		if len(found) != 1 {
			t.Errorf("%s: %d findings in %q, %q", c.id, len(found), c.request, c.response)
			continue
		}
		f, e := found[0], found[0].Evidence[0]
		message := x.Response
		if e.Part == finding.Request {
			message = x.Request
		}
		if e.Exchange != x.ID || !bytes.Contains(message, []byte(e.Quote)) {
			t.Errorf("%s: the %s does not hold %q", c.id, e.Part, e.Quote)
		}
		if strings.Contains(fmt.Sprint(f.Title, f.Path, f.Observed, f.Steps, f.Key), issued[:8]) || strings.HasPrefix(e.Quote, issued) {
			t.Errorf("%s gives the secret away: %+v", c.id, f)
		}
		for _, swap := range c.twins {
			old, replacement, _ := strings.Cut(swap, " => ")
			request, response := strings.ReplaceAll(c.request, old, replacement), strings.ReplaceAll(c.response, old, replacement)
			if found := foundBy(c.id, traffic(request, response)); len(found) > 0 {
				t.Errorf("%s: a false alarm after %s: %s", c.id, swap, found[0].Observed)
			}
		}
	}
}

func TestEveryCheckIsCompleteAndHasATwin(t *testing.T) {
	seen := map[string]bool{}
	for _, c := range allChecks() {
		if seen[c.id] || seen[c.title] {
			t.Errorf("%s has the id or the title of another check", c.id)
		}
		if c.cwe == 0 || c.confidence == 0 || slices.Contains([]string{c.looksFor, c.impact, c.step, c.fix}, "") {
			t.Errorf("%s needs a cwe, a confidence, a looksFor, an impact, a step and a fix", c.id)
		}
		seen[c.id], seen[c.title] = true, true
		if !slices.ContainsFunc(cases(), func(k testCase) bool { return k.id == c.id && len(k.twins) > 0 }) {
			t.Errorf("%s has no clean twin", c.id)
		}
		for _, other := range allChecks() {
			if c.kind == other.id && c.severity > other.severity && c.confidence <= other.confidence {
				t.Errorf("%s would not replace %s", c.id, other.id)
			}
		}
	}
}

// The active checks use the same keys, and need more confidence in order to replace these findings.
func TestKeysOfLeads(t *testing.T) {
	for _, c := range []struct {
		id, request, response, path string
		key                         []string
	}{
		{"idor", "GET /orders/41" + loggedIn, asJSON + "{}", "/orders/{id}", []string{"idor", "GET", "/orders/{id}"}},
		{"reflection", "GET /s/7?q=hats", asPage + "hats", "/s/{id}", []string{"reflection", "/s/{id}", "q"}},
		{"unescaped-input", "GET /s?q=%3Cb%3Ex", asPage + "<b>x", "/s", []string{"reflection", "/s", "q"}},
		{"sql-error", "GET /s?q=1", "500 Oops||ORA-01756: quoted", "/s", []string{"sql-error", "/s"}},
		{"cors", "GET /me|Origin: null", credentialed + "null", "", []string{"cors"}},
		{"redirect", "GET /go?to=/a", "302 Found|Location: /a", "/go", []string{"redirect", "/go", "to"}},
		{"redirect-elsewhere", "GET /go?to=//b.test", "302 Found|Location: //b.test", "/go", []string{"redirect", "/go", "to"}},
	} {
		x := traffic(c.request, c.response)
		found := foundBy(c.id, x)
		if len(found) != 1 || found[0].Key != finding.KeyOf(c.key[0], x.Target, c.key[1:]...) || found[0].Path != c.path ||
			found[0].Confidence >= 90 || found[0].Source != finding.Check {
			t.Errorf("%s: %+v", c.id, found)
		}
	}
}

// wantNothingAfter applies a change to the first case of each of the checks, and fails if the check still finds something.
func wantNothingAfter(t *testing.T, change func(*httpmsg.Exchange), ids ...string) {
	t.Helper()
	for _, id := range ids {
		c := cases()[slices.IndexFunc(cases(), func(c testCase) bool { return c.id == id })]
		x := traffic(c.request, c.response)
		change(&x)
		if found := foundBy(id, x); len(found) > 0 {
			t.Errorf("%s: %s", id, found[0].Observed)
		}
	}
}

func TestWhatWasNotSeenIsNotReported(t *testing.T) {
	wantNothingAfter(t, func(x *httpmsg.Exchange) { x.Partial.Response = true }, "no-csp", "weak-csp", "csrf-form")
	cutInHead := func(x *httpmsg.Exchange) {
		x.Response, x.Partial.Response = bytes.TrimSpace(httpmsg.Parse(x.Response).Head), true
	}
	wantNothingAfter(t, cutInHead, "cookie-httponly", "cookie-secure", "cookie-samesite")
	wantNothingAfter(t, func(x *httpmsg.Exchange) { x.Guessed = true }, "cookie-secure", "no-hsts",
		"mixed-content", "plain-password", "plain-session", "plain-form")
	wantNothingAfter(t, func(x *httpmsg.Exchange) { x.Response = nil }, "idor", "no-csp", "no-hsts", "no-nosniff", "jwt-unsigned")
	if found := New().Check(httpmsg.Exchange{}); found != nil {
		t.Errorf("in nothing: %+v", found)
	}
}

func TestCookiesAreCheckedWhereOnlyTheBodyIsMissing(t *testing.T) {
	x := traffic("GET /", "302 Found|Content-Length: 90|Set-Cookie: sid="+issued+"||")
	x.Partial.Response = true
	if len(foundBy("cookie-httponly", x)) != 1 {
		t.Errorf("nothing was found in %q", x.Response)
	}
}

func TestWhatBelaySentIsNotTheApplicationsDoing(t *testing.T) {
	wantNothingAfter(t, func(x *httpmsg.Exchange) { x.Source = httpmsg.FromBelay },
		"idor", "reflection", "redirect", "cors-partner", "secret-in-url", "jwt-unsigned", "plain-session", "serialized-object")
}

func TestASecretIsQuotedWithItsWholeName(t *testing.T) {
	endless := jwt("HS256", `{"sub":"al"}`, issued)
	for _, c := range [][4]string{
		{"jwt-no-expiry", "GET /|Authorization: Bearer " + endless, "200 OK", "Authorization: Bearer eyJ"},
		{"jwt-no-expiry", "POST /", asJSON + `{"id":"a", "access_token":"` + endless + `"}`, `"access_token":"eyJ`},
		{"key-in-script", "GET /a.js", asScript + `window.exportConfig={apiKey:"` + issued + `"}`, `apiKey:"` + issued},
	} {
		if found := foundBy(c[0], traffic(c[1], c[2])); len(found) != 1 || !strings.HasPrefix(found[0].Evidence[0].Quote, c[3]) {
			t.Errorf("no quote starts with %s: %+v", c[3], found)
		}
	}
}

func TestCompressedBodiesAreRead(t *testing.T) {
	for _, c := range cases() {
		x := traffic(c.request, c.response)
		response := httpmsg.Parse(x.Response)
		if len(response.Body) == 0 {
			continue
		}
		packed := bytes.NewBuffer(bytes.Replace(response.Head, []byte("\r\n"), []byte("\r\ncontent-encoding: gzip\r\n"), 1))
		w := gzip.NewWriter(packed)
		_, _ = w.Write(response.Body)
		_ = w.Close()
		x.Response = packed.Bytes()
		if len(foundBy(c.id, x)) != 1 {
			t.Errorf("%s misses %q", c.id, c.response)
		}
	}
}

func TestMessagesCutAnywhereAreSafeToCheck(t *testing.T) {
	checker := New()
	for _, c := range cases() {
		whole := traffic(c.request, c.response)
		for n := range max(len(whole.Request), len(whole.Response)) {
			early, late := whole, whole
			early.Request, late.Response = whole.Request[:min(n, len(whole.Request))], whole.Response[:min(n, len(whole.Response))]
			for _, f := range append(checker.Check(early), checker.Check(late)...) {
				if f.Observed == "" {
					t.Fatalf("%s says nothing at %d of %q", f.Title, n, c.response)
				}
			}
		}
	}
}

func TestNeighbour(t *testing.T) {
	for path, neighbour := range map[string]string{
		"/orders/99/items?page=2": "/orders/100/items?page=2", "/o?paid=1&userId=7": "/o?paid=1&userId=8",
		"/orders/41/cancel": "", "/o?id=7&do=Delete": "", "/orders": "",
		"/orders/41/pay": "", "/orders/41?_method=PUT": "", "/o?id=7&do=%64elete": "", "/orders/41/%61pproval": "",
	} {
		want := ""
		if neighbour != "" {
			want = "GET " + neighbour + " HTTP/1.1\r\nCookie: sid=abc\r\n\r\n"
		}
		if got := Neighbour(traffic("GET "+path+loggedIn, asJSON+"{}")); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
	cut := traffic("GET /orders/41"+loggedIn, asJSON+"{}")
	cut.Partial.Request = true
	if got := Neighbour(cut); got != "" {
		t.Errorf("a cut request would be replayed: %q", got)
	}
}
