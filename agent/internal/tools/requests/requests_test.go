package requests_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/demo"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
)

type object = map[string]any

// A new tool fails this test until it has a sample.
func TestEveryToolPassesTheGate(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(_ *testing.T, b *tooltest.Bench) {
		samples := map[string]tooltest.Sample{
			"exchange_replay": {Arguments: object{"id": 14, "path": "/api/orders/1042"}, Want: "Harness"},
			"user_login":      {Arguments: object{"user": "alice"}, Want: "alice is"},
			"http1_request":   {Arguments: b.Get("/api/me"), Want: "log in first"},
			"http2_request": {Arguments: b.ToSite(object{"pseudoHeaders": object{"method": "GET", "path": "/api/me"}}),
				Want: "log in first"},
		}
		b.TryEveryTool("requests", samples)
	})
}

func TestASentRequestIsShownWithItsResponse(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	for _, c := range []struct {
		tool      string
		arguments any
		want      string
	}{
		{"http1_request", b.Get("/api/me"), `(?s)^#21 GET .*sent by belay.*log in first`},
	} {
		if result := b.Run(c.tool, c.arguments); result.Outcome != events.OK || !regexp.MustCompile(c.want).MatchString(result.Text) {
			t.Errorf("%s %v: %+v", c.tool, c.arguments, result)
		}
	}
}

func TestEitherExtensionBringsTheHistoryAndSends(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(t *testing.T, b *tooltest.Bench) {
		b.WantIn(b.Run("proxy_http_history", object{}).Text, "/api/me")
		b.WantIn(b.Run("http1_request", b.Get("/catalogue")).Text, "200")
		if got := b.Demo.Burp.Calls(b.Named("send_http1_request", "http1_request")); len(got) != 1 {
			t.Errorf("Burp got %v", got)
		}
	})
}

func TestHTTP2(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(_ *testing.T, b *tooltest.Bench) {
		card, result := b.Sends("http2_request", b.ToSite(object{
			"pseudoHeaders": object{":method": "GET", "path": "/api/me"}, "headers": object{"X-B": "1", "Connection": "close"},
		}))
		b.WantIn(result, "log in first")
		b.WantIn(card.Requests[0].Bytes, "GET /api/me HTTP/2\r\n", "x-b: 1")
		b.WantIn(card.Requests[0].Repairs, "HTTP/2 form")
		b.WantIn(b.LastBurpCall(), "http2_request")
		b.RefusedUnasked("http2_request", b.ToSite(object{"pseudoHeaders": object{"path": "/"}}), "needs a method")
	})
}

func TestAResponseThatTheExtensionRedactedSaysSo(t *testing.T) {
	t.Parallel()
	b := tooltest.ShopOn(t, standin.Options{Agent: &standin.Agent{Privacy: "BALANCED"}})
	b.WantIn(b.Run("http1_request", b.Get("/search?q=Bearer+abcdefgh12345678")).Text, "burp-ai-agent redacted")
}

func TestASentRequestsResponseThatWasCutIsPartial(t *testing.T) {
	t.Parallel()
	b := tooltest.ShopOn(t, standin.Options{Agent: &standin.Agent{PageLimit: 32 << 10}})
	b.Sends("http1_request", b.Get("/search?q="+strings.Repeat("a", 20<<10)))
	x, err := b.Store.Exchanges.Get(t.Context(), 21)
	b.Must(err)
	if x.Partial != (httpmsg.Partial{Response: true}) {
		t.Errorf("partial is %+v, with the note %q", x.Partial, x.Note)
	}
}

func TestOnlyWhatMayHaveLeftIsStored(t *testing.T) {
	t.Parallel()
	b := tooltest.ShopOnAgent(t, standin.Agent{UnsafeOff: true})
	stored, _ := b.Store.Exchanges.Count(t.Context())
	b.Ends(events.Blocked, "http1_request", b.Get("/"), "nothing was sent")
	if now, _ := b.Store.Exchanges.Count(t.Context()); now != stored {
		t.Error("a request that Burp refused is in the history")
	}
}

// secureSite has one exchange, #1, with a site that uses TLS as far as belay can tell.
func secureSite(t *testing.T, o standin.Options) (b *tooltest.Bench, get object) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "fine") }))
	t.Cleanup(server.Close)
	target := httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}
	o.Scope, o.Routes = []string{target.URL("/")}, map[string]string{"shop.example:443": server.Listener.Addr().String()}
	burp, err := standin.Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = burp.Close() })
	const request = "GET /find?q=1 HTTP/1.1\r\nHost: shop.example\r\n\r\n"
	burp.Add([]byte(request), []byte(tooltest.FineResponse))
	b = tooltest.At(t, &demo.Demo{Burp: burp, Target: target})
	return b, object{"content": request, "targetHostname": target.Host, "targetPort": target.Port, "usesHttps": true}
}

// sendInEveryWay makes a single send, a replay, a batch and an active check.
func sendInEveryWay(b *tooltest.Bench, get object) []tooltest.Result {
	return []tooltest.Result{
		b.Run("http1_request", get),
		b.Run("exchange_replay", object{"id": 1}),
		b.Run("exchange_replay", object{"id": 1, "query": object{"q": "{{value}}"}, "values": []string{"a", "b"}}),
		b.Check(b.Context(), tooltest.Approve, 1, "", "reflection"),
	}
}

func TestTheCardAndTheResultTellOfHTTP2(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]standin.Options{
		"official": {PrefersHTTP2: true}, "agent": {PrefersHTTP2: true, Agent: &standin.Agent{}}, "not offered": {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, get := secureSite(t, options)
			for _, got := range sendInEveryWay(b, get) {
				b.WantIn(strings.Join(got.Cards[0].Remarks, "\n"), "Burp may send HTTP/1 as HTTP/2")
				for _, told := range []string{got.Text, strings.Join(got.Notices, "\n")} {
					if strings.Contains(told, "left as HTTP/2") != options.PrefersHTTP2 {
						t.Errorf("told %q", told)
					}
				}
			}
		})
	}
}

func TestNothingIsSaidOfHTTP2WhereItIsNoSurprise(t *testing.T) {
	t.Parallel()
	b, get := secureSite(t, standin.Options{PrefersHTTP2: true})
	plain := tooltest.ShopOn(t, standin.Options{PrefersHTTP2: true})
	asked := object{
		"pseudoHeaders": object{"method": "GET", "path": "/"}, "targetHostname": "shop.example", "targetPort": 443, "usesHttps": true,
	}
	for _, got := range []tooltest.Result{
		b.Run("http2_request", asked), b.Run("repeater_tab", get), plain.Run("http1_request", plain.Get("/")),
	} {
		b.WantNotIn(fmt.Sprint(got.Cards[0].Remarks, got.Text, got.Notices), "as HTTP/2")
	}
}

func TestAFailedSendNamesAgentsCertificateCheck(t *testing.T) {
	t.Parallel()
	const cause = "burp-ai-agent checks the target's certificate"
	b, get := secureSite(t, standin.Options{Agent: &standin.Agent{Distrusts: []string{"shop.example"}}})
	for _, got := range sendInEveryWay(b, get) {
		b.WantIn(got.Text, cause)
	}
}
