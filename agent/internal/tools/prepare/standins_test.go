package prepare_test

import (
	"net/url"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/config"
	"belay/internal/httpmsg"
)

// markerIn shows the model an exchange, and returns the first marker in it.
func markerIn(b *tooltest.Bench, id int64) string {
	b.Helper()
	b.Attach(id)
	return b.Find(tooltest.Marker)
}

func TestMarkersWorkAsModelsWriteThem(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	cookie := markerIn(b, 14)
	for _, written := range []string{strings.ToLower(cookie), strings.ToUpper(cookie), url.QueryEscape(cookie),
		strings.Trim(cookie, "[]")} {
		b.WantIn(b.Run("http1_request", b.Raw("GET /api/me HTTP/1.1\r\nCookie: sid="+written+"\r\n\r\n")).Text, `"user":"alice"`)
	}
}

func TestAPasswordIsRestoredWithItsLength(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	b.Attach(9)
	request := b.Find(`(?s)\n(POST /login .*?user=alice)`)
	length := b.Find(`(Content-Length: \d+)`)
	b.WantIn(b.Run("http1_request", b.Raw(strings.Replace(request, length, "Content-Length: 3", 1))).Text, "303 See Other", length)
	x, err := b.Store.Exchanges.Get(t.Context(), 9)
	b.Must(err)
	b.WantIn(string(b.Demo.Burp.Sent()[0].Request), string(x.Request))
	b.WantIn(b.Seen(), ": a password\n")
}

func TestASecretGoesOnlyWhereItHasBeen(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, func(s *config.Settings) { s.Scope.Include = []string{"127.0.0.1:*", "*.shop.example:*"} })
	token := tooltest.StrongToken("token")
	secret := markerIn(b, b.Capture("api.shop.example", "GET / HTTP/1.1\r\nX-API-Key: "+token+"\r\n\r\n", ""))
	try := func(host string, port int, tls bool) tooltest.Result {
		return b.Denied("http1_request",
			object{"content": "GET /?k=" + secret + " HTTP/1.1\r\n\r\n", "targetHostname": host, "targetPort": port, "usesHttps": tls})
	}
	refused := func(got tooltest.Result, why string) {
		t.Helper()
		if len(got.Cards) > 0 || got.Outcome != "blocked" {
			t.Fatalf("%d cards, results %v", len(got.Cards), got)
		}
		b.WantIn(got.Text, why, "/allow")
	}
	b.WantIn(try("API.shop.example", 443, true).Cards[0].Warnings[0], "moves from the X-Api-Key header to k in the URL")
	refused(try("cdn.shop.example", 443, true), "never seen at this host")
	refused(try("api.shop.example", 8443, true), "never seen at this host")
	refused(try("api.shop.example", 443, false), "without TLS")

	b.Must(b.Vault.Allow(t.Context(), []string{secret}, "cdn.shop.example"))
	b.WantIn(try("cdn.shop.example", 443, true).Cards[0].Requests[0].Bytes, token)
	refused(try("cdn.shop.example", 80, false), "without TLS")
	b.Must(b.Vault.Allow(t.Context(), []string{secret}, "http://cdn.shop.example"))
	b.WantIn(try("cdn.shop.example", 80, false).Cards[0].Requests[0].Bytes, token)
	refused(try("www.shop.example", 443, true), "never seen at this host")
}

func TestOneAllowLiftsARefusalOfSeveralSecrets(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, func(s *config.Settings) { s.Scope.Include = []string{"http://dev.example:3000"} })
	session, csrf := tooltest.StrongToken("session"), tooltest.StrongToken("csrf")
	id, err := b.Store.Exchanges.Add(t.Context(), httpmsg.Exchange{
		Target: httpmsg.Target{Host: "dev.example", Port: 3000}, Guessed: true,
		Request: []byte("GET / HTTP/1.1\r\nHost: dev.example:3000\r\nCookie: sid=" + session + "; csrf=" + csrf + "\r\n\r\n"),
	})
	b.Must(err)
	replay := func() tooltest.Result {
		return b.Denied("exchange_replay", object{"id": id})
	}
	refusal := replay().Text
	b.WantIn(refusal, "each of 2 secrets is not known to have travelled without TLS")
	_, command, _ := strings.Cut(refusal, "/allow ")
	words := strings.Fields(command)

	if b.Vault.Allow(t.Context(), []string{words[0], "aaaaaaaaaa"}, words[2]) == nil {
		t.Fatal("an unknown handle was accepted")
	}
	b.WantIn(replay().Text, "each of 2 secrets")
	b.Must(b.Vault.Allow(t.Context(), words[:2], words[2]))
	b.WantIn(replay().Cards[0].Requests[0].Bytes, session, csrf)
}

func TestGuessesCountForLittle(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, func(s *config.Settings) { s.Scope.Include = []string{"http://dev.example:3000"} })
	token := tooltest.StrongToken("token")
	for _, target := range []httpmsg.Target{{Host: "dev.example", Port: 3000}, {Host: "spoofed.example", Port: 443, TLS: true}} {
		_, err := b.Store.Exchanges.Add(t.Context(),
			httpmsg.Exchange{Target: target, Guessed: true, Request: []byte("GET / HTTP/1.1\r\nX-API-Key: " + token + "\r\n\r\n")})
		b.Must(err)
	}
	request := b.Raw("GET / HTTP/1.1\r\nX-API-Key: " + markerIn(b, 21) + "\r\n\r\n")
	request["targetHostname"], request["targetPort"] = "dev.example", 3000
	b.WantIn(b.Run("http1_request", request).Text, "without TLS")
	request["targetHostname"], request["targetPort"], request["usesHttps"] = "spoofed.example", 443, true
	b.WantIn(b.Run("http1_request", request).Text, "never seen at this host")
}

func TestABadStandInIsNeverSent(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	cookie := markerIn(b, 14)
	encoded := b.Run("base64_encode", object{"content": "alice:" + cookie}).Text
	b.WantNotIn(b.Run("base64_decode", object{"content": encoded}).Text, b.CookieOf(14))
	b.WantIn(b.Run("http1_request", b.Raw("GET / HTTP/1.1\r\nCookie: sid="+cookie[len("[STRIPPED:"):len(cookie)-1]+
		"\r\n\r\n")).Text, "write the whole marker, "+cookie)
	b.Must(b.Store.Sightings.Rotate(t.Context()))
	for written, want := range map[string]string{
		cookie: "no handle or alias", "[REDACTED:aaaaaaaaaa]": "no handle or alias", "host-0123456789ab.local": "no handle or alias",
		"[REDACTED]": "without a handle", "Basic " + encoded: "damaged or encoded", cookie[:14]: "damaged or encoded",
	} {
		if result := b.Run("http1_request", b.Raw("GET / HTTP/1.1\r\nX-Try: "+written+"\r\n\r\n")); result.Outcome != events.Failed ||
			!strings.Contains(result.Text, want) {
			t.Errorf("%s: %+v", written, result)
		}
	}
	if fresh := markerIn(b, 14); fresh == cookie || len(b.Demo.Burp.Sent()) > 0 {
		t.Errorf("after the rotation the marker is %s, and Burp got %q", fresh, b.Demo.Burp.Sent())
	}
}
