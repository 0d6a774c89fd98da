package requests_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/accesstest"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/access"
	"belay/internal/burptest"
)

func TestTheOwnExtensionSendsTheCardOnce(t *testing.T) {
	t.Parallel()
	b, burp := tooltest.ShopOnOwnExtension(t, burptest.Options{})
	for _, content := range []string{"POST /search?q=\\n HTTP/1.1\r\nx-ODD:  1\r\n\r\né\n€\r", "GET / HTTP/2\r\n\r\n"} {
		result := b.Run("http1_request", b.Raw(content))
		did := burp.Did()
		if result.Outcome != events.OK || len(did) != 1 || len(result.Notices) > 0 {
			t.Fatalf("%d sends: %+v", len(did), result)
		}
		if shown := result.Cards[0].Requests[0].Bytes; did[0].Text("request") != shown || did[0].Flag("http2") {
			t.Errorf("approved %q, sent %q", shown, did[0].Text("request"))
		}
	}
}

func TestAChangeByBurpsSessionRulesIsToldAndStored(t *testing.T) {
	t.Parallel()
	b, burp := tooltest.ShopOnOwnExtension(t, burptest.Options{})
	const told = "left with changes by Burp's session rules or another extension (Cookie)"
	cookie := "sid=" + tooltest.StrongToken("rule")
	for i, hidden := range []bool{false, true} {
		burp.SetSessionRule("Cookie", cookie, hidden)
		result := b.Run("http1_request", b.Get("/search?q=a"))
		b.WantIn(result.ForModel, told, "any answer is to another request")
		b.WantIn(strings.Join(result.Notices, "\n"), told)
		x, err := b.Store.Exchanges.Get(t.Context(), int64(20+i))
		b.Must(err)
		b.WantIn(string(x.Request), cookie)
	}
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer silent.Close()
	burp.Resolve(b.Demo.Target.Host, silent.Listener.Addr().String())
	burp.SetSessionRule("Cookie", cookie, false)
	b.Ends(events.Failed, "http1_request", b.Get("/search?q=a"), told)
	b.WantNotIn(b.Seen(), tooltest.StrongToken("rule"))
}

func TestATestStopsWhenBurpChangesTheLogin(t *testing.T) {
	t.Parallel()
	b, burp := tooltest.ShopOnOwnExtension(t, burptest.Options{})
	x, err := b.Store.Exchanges.Get(t.Context(), 13)
	b.Must(err)
	_, login, _ := strings.Cut(string(x.Request), "Cookie: ")
	login, _, _ = strings.Cut(login, "\r")
	burp.SetSessionRule("Cookie", login, false)
	b.WantIn(b.Check(t.Context(), tooltest.Approve, 13, "", "anonymous").Text, "proves nothing")
	b.WantIn(b.Run(accesstest.Name, object{}).Text, "proves nothing", accesstest.LeftPrefix)
	cells, err := b.Store.Access.Cells(t.Context())
	b.Must(err)
	for _, cell := range cells {
		if cell.Verdict == access.Exposed || cell.Verdict == access.Public {
			t.Errorf("%s as %s is judged %s", cell.Path, cell.As, cell.Verdict)
		}
	}
	if findings := b.Findings(); len(findings) > 0 {
		t.Errorf("found %q", findings[0].Title)
	}

	burp.SetSessionRule("X-Bug-Bounty", "me", false)
	b.WantIn(b.Run(accesstest.Name, object{}).Text, "exposed: #13 GET", "(X-Bug-Bounty)")
}
