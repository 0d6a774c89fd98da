package lists_test

import (
	"context"
	"encoding/base64"
	"maps"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/seeded"
)

type object = map[string]any

// A new tool fails this test until it has a sample.
func TestEveryToolPassesTheGate(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(_ *testing.T, b *tooltest.Bench) {
		b.Demo.Burp.Add(b.Request("/live"), []byte(switching))
		b.Demo.Burp.AddSocketMessage(httpmsg.ToServer, "ping")
		issue := httpmsg.Issue{Name: "XSS", Severity: "HIGH", Confidence: "FIRM", Target: b.Demo.Target, Path: "/q"}
		b.Demo.Burp.AddIssue(issue, b.Request("/q"), nil)
		samples := map[string]tooltest.Sample{
			"proxy_history_annotate": {Arguments: object{"regex": "/api/orders/latest", "note": "trace"}, Want: "#15"},
			"proxy_ws_history":       {Arguments: object{}, Want: "ping"},
			"proxy_ws_history_regex": {Arguments: object{"regex": "pi"}, Want: "ping"},
			"scanner_issues":         {Arguments: object{}, Want: "XSS"},
		}
		if b.Named("official", "agent") == "official" {
			b.Demo.Burp.Organize(b.Request("/kept"), []byte(tooltest.FineResponse), "")
			maps.Copy(samples, map[string]tooltest.Sample{
				"get_organizer_items":       {Arguments: object{}, Want: "/kept"},
				"get_organizer_items_regex": {Arguments: object{"regex": "kep"}, Want: "/kept"},
			})
		}
		b.TryEveryTool("lists", samples)
	})
}

func imports(b *tooltest.Bench, file string, want ingest.Imported) {
	b.Helper()
	if got, err := ingest.Import(b.Context(), b.Store, strings.NewReader(file), func(string) {}); err != nil || got != want {
		b.Fatalf("imported %+v, %v; want %+v", got, err, want)
	}
}

const switching = "HTTP/1.1 101 Switching Protocols\r\n\r\n"

func TestLiveSocketMessagesAreHiddenOnceASocketIsOutOfScope(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(_ *testing.T, b *tooltest.Bench) {
		b.Demo.Burp.Add(b.Request("/live"), []byte(switching))
		b.Demo.Burp.AddSocketMessage(httpmsg.ToServer, "ours")
		b.WantIn(b.Run("proxy_ws_history", object{}).Text, "ours")
		b.Demo.Burp.Add([]byte("GET /chat HTTP/1.1\r\nHost: other.example\r\n\r\n"), []byte(switching))
		b.Demo.Burp.AddSocketMessage(httpmsg.ToServer, "private talk")
		b.WantIn(b.Run("proxy_ws_history", object{}).Text, "are hidden", "scope_only")
		b.Run("proxy_ws_history", object{"id": 2})
		b.Run("proxy_ws_history_regex", object{"regex": "talk"})
		b.WantNotIn(b.Seen(), "private talk")
	})
}

func TestSocketMessagesArePulledRedactedAndPaged(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(t *testing.T, b *tooltest.Bench) {
		secret := "zq" + seeded.Token("secret")
		b.Demo.Burp.Add(b.Request("/live"), []byte(switching))
		for _, payload := range []string{`{"token":"` + secret + `"}`, "ping", "ping", "echo " + secret,
			strings.Repeat("long ", 2000)} {
			b.Demo.Burp.AddSocketMessage(httpmsg.ToServer, payload)
		}
		b.WantIn(b.Run("proxy_ws_history_regex", object{"regex": secret[:8]}).Text, "No WebSocket messages found")
		b.WantIn(b.Run("proxy_ws_history", object{"count": 2}).Text, "message 5", "id 5 reads it all",
			"message 4 CLIENT_TO_SERVER\n  echo [REDACTED:", "More from offset 2")
		if got := b.Run("proxy_ws_history_regex", object{"regex": "^ping$"}).Text; !strings.Contains(got, "(+1 alike)") {
			t.Errorf("two equal messages became:\n%s", got)
		}
		b.WantIn(b.Run("proxy_ws_history", object{"id": 5, "offset": 100}).Text, strings.Repeat("long ", 800))
		b.WantIn(b.Run("proxy_ws_history", object{"id": 9}).Text, "has that id")
		b.Must(b.Demo.Burp.Close())
		b.WantIn(b.Run("proxy_ws_history", object{"offset": 4}).Text, "Only what was stored", `{"token":"[REDACTED:`)
		b.WantNotIn(b.Seen(), secret)
	})
}

func TestSocketMessagesOfAHARKeepToTheScope(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	entry := func(url, data string) string {
		return `{"startedDateTime":"2026-01-02T03:04:05Z","request":{"method":"GET","url":"` + url +
			`"},"response":{"status":101},"_webSocketMessages":[` +
			`{"type":"send","opcode":1,"data":"` + data +
			`"},{"type":"receive","opcode":2,"data":"cG9uZw=="},{"type":"receive","opcode":2,"data":"cG9uZw=="}]}`
	}
	har := `{"log":{"entries":[` + entry("ws://"+b.Demo.Target.Authority()+"/live", "ours") + "," +
		entry("wss://other.example/", "theirs") + `]}}`
	imports(b, har, ingest.Imported{Added: 2, Messages: 6})
	imports(b, har, ingest.Imported{Known: 2})
	got := b.Run("proxy_ws_history", object{}).Text
	b.WantIn(got, "message 3 SERVER_TO_CLIENT on #21\n  pong", "ours")
	b.WantNotIn(got+b.Run("proxy_ws_history", object{"id": 4}).Text, "theirs")
}

func TestDeniedListIsNotAskedForAgain(t *testing.T) {
	t.Parallel()
	const tool = "get_proxy_websocket_history"
	b := tooltest.ShopOn(t, standin.Options{Dialog: func(_ context.Context, asked string) bool { return asked != tool }})
	for range 2 {
		b.WantIn(b.Run("proxy_ws_history", object{}).Text, "Only what was stored", "denied in Burp")
	}
	if n := len(b.Demo.Burp.Calls(tool)); n != 1 {
		t.Errorf("Burp asked %d times", n)
	}
}

func TestScannerIssuesAreTiedToTheirEvidence(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(_ *testing.T, b *tooltest.Bench) {
		secret := seeded.Token("secret")
		issue := httpmsg.Issue{Name: "SQL injection", Severity: "HIGH", Confidence: "FIRM", Target: b.Demo.Target,
			Path: "/find", Detail: "sent password=" + secret, Remediation: "Bind it"}
		b.Demo.Burp.AddIssue(issue, b.Request("/find?q='"), []byte(tooltest.FineResponse))
		issue.Name = "Verbose error"
		b.Demo.Burp.AddIssue(issue, b.Request("/find?q='"), []byte(tooltest.FineResponse))
		issue.Target.Host = "other.example"
		b.Demo.Burp.AddIssue(issue, []byte("GET / HTTP/1.1\r\nHost: other.example\r\n\r\n"), nil)
		b.Run("scanner_issues", object{})
		got := b.Run("scanner_issues", object{}).Text
		b.WantIn(got, "issue 1 HIGH FIRM SQL injection at "+b.Demo.Target.URL("/find #21"),
			"Verbose error at "+b.Demo.Target.URL("/find #21"), "Fix: Bind it")
		b.WantNotIn(got, "issue 3", "issue 4", secret)
	})
}

func TestScannerIssuesNeedProOrAReport(t *testing.T) {
	t.Parallel()
	b := tooltest.ShopOn(t, standin.Options{Community: true})
	b.WantIn(b.Run("scanner_issues", object{}).Text, "no scanner issues are stored", "Professional")
	report := `<issues><issue><name>XSS</name><host>` + b.Demo.Target.URL("") +
		`</host><path>/q</path><severity>False positive</severity><confidence>Certain</confidence>` +
		`<issueDetail><![CDATA[<b>q</b> is echoed]]></issueDetail><requestresponse><request base64="true">` +
		base64.StdEncoding.EncodeToString(b.Request("/q")) + `</request></requestresponse></issue></issues>`
	imports(b, report, ingest.Imported{Added: 1, Issues: 1})
	imports(b, report, ingest.Imported{Known: 1})
	b.WantIn(b.Run("scanner_issues", object{}).Text, "FALSE_POSITIVE CERTAIN XSS", "/q #21", "<b>q</b> is echoed")
}

func TestAgentHasNoOrganizer(t *testing.T) {
	t.Parallel()
	b := tooltest.ShopOn(t, standin.Options{Agent: &standin.Agent{}})
	for tool, arguments := range map[string]object{"get_organizer_items": {}, "get_organizer_items_regex": {"regex": "a"}} {
		b.WantIn(b.Run(tool, arguments).Text, "burp-ai-agent has no such tool")
	}
}

func TestAnnotationsConfirmNoGuess(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t, tooltest.Unscoped)
	secret := "Summer2024xy"
	b.Capture("a.example", "GET /marked HTTP/1.1\r\nAuthorization: Bearer "+secret+"\r\n\r\n", tooltest.FineResponse)
	b.WantIn(b.Run("proxy_history_annotate", object{"regex": secret[:6], "note": "hit", "scopeOnly": false}).Text, "Annotated 0")
	b.WantIn(b.Run("proxy_history_annotate", object{"regex": "/marked", "note": "is it " + secret,
		"highlight": "RED", "scopeOnly": false}).Text, "Annotated 1 exchange(s) #21")
	b.WantIn(b.Run("exchange_get", object{"id": 21}).Text, "note: [red] is it "+secret, "Bearer [REDACTED:")
	b.WantIn(b.Run("proxy_history_annotate", object{"regex": "a", "note": " "}).Text, "note must hold")
	b.Gate.Unsafe.Store(false)
	if got := b.Run("proxy_history_annotate", object{"regex": "a", "note": "b"}); got.Outcome != events.Blocked {
		t.Errorf("with unsafe off: %+v", got)
	}
}

func TestTheOrganizerIsPagedAndSearched(t *testing.T) {
	t.Parallel()
	b := tooltest.Shop(t)
	b.Demo.Burp.Organize(b.Request("/first"), []byte(tooltest.FineResponse), "look here")
	b.Demo.Burp.Organize(b.Request("/second"), nil, "")
	b.Ends(events.OK, "get_organizer_items", object{"count": 1}, "#22 GET", "NEW", "More from offset 1")
	b.WantNotIn(b.Ends(events.OK, "get_organizer_items_regex", object{"regex": "look h"}, "#21 GET", "note: look here"), "#22")
}
