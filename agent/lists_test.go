package agent

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/demo/standin"
	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/internal/seeded"
	"belay/privacy"
)

func (r *rig) imports(file string, want ingest.Imported) {
	r.Helper()
	if got, err := ingest.Import(r.Context(), r.store, strings.NewReader(file), func(string) {}); err != nil || got != want {
		r.Fatalf("imported %+v, %v; want %+v", got, err, want)
	}
}

func (r *rig) shopRequest(path string) []byte {
	return fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: %s\r\n\r\n", path, r.demo.Target.Authority())
}

const fineResponse = "HTTP/1.1 200 OK\r\n\r\nfine"

const switching = "HTTP/1.1 101 Switching Protocols\r\n\r\n"

func TestLiveSocketMessagesAreHiddenOnceASocketIsOutOfScope(t *testing.T) {
	bothExtensions(t, func(t *testing.T, r *rig) {
		r.demo.Burp.Add(r.shopRequest("/live"), []byte(switching))
		r.demo.Burp.AddSocketMessage(httpmsg.ToServer, "ours")
		wantIn(t, r.run("proxy_ws_history", object{}).Text, "ours")
		r.demo.Burp.Add([]byte("GET /chat HTTP/1.1\r\nHost: other.example\r\n\r\n"), []byte(switching))
		r.demo.Burp.AddSocketMessage(httpmsg.ToServer, "private talk")
		wantIn(t, r.run("proxy_ws_history", object{}).Text, "are hidden", "scope_only")
		r.run("proxy_ws_history", object{"id": 2})
		r.run("proxy_ws_history_regex", object{"regex": "talk"})
		wantNotIn(t, r.wire(), "private talk")
	})
}

func TestSocketMessagesArePulledRedactedAndPaged(t *testing.T) {
	bothExtensions(t, func(t *testing.T, r *rig) {
		secret := "zq" + seeded.Token("secret")
		r.demo.Burp.Add(r.shopRequest("/live"), []byte(switching))
		for _, payload := range []string{`{"token":"` + secret + `"}`, "ping", "ping", "echo " + secret, strings.Repeat("long ", 2000)} {
			r.demo.Burp.AddSocketMessage(httpmsg.ToServer, payload)
		}
		wantIn(t, r.run("proxy_ws_history_regex", object{"regex": secret[:8]}).Text, "No WebSocket messages found")
		wantIn(t, r.run("proxy_ws_history", object{"count": 2}).Text, "message 5", "id 5 reads it all", "message 4 CLIENT_TO_SERVER\n  echo [REDACTED:", "More from offset 2")
		if got := r.run("proxy_ws_history_regex", object{"regex": "^ping$"}).Text; strings.Count(got, "ping") != 2 {
			t.Errorf("two equal messages became:\n%s", got)
		}
		wantIn(t, r.run("proxy_ws_history", object{"id": 5, "offset": 100}).Text, strings.Repeat("long ", 800))
		wantIn(t, r.run("proxy_ws_history", object{"id": 9}).Text, "has that id")
		r.must(r.demo.Burp.Close())
		wantIn(t, r.run("proxy_ws_history", object{"offset": 4}).Text, "Only what was stored", `{"token":"[REDACTED:`)
		wantNotIn(t, r.wire(), secret)
	})
}

func TestSocketMessagesOfAHARKeepToTheScope(t *testing.T) {
	r := newRig(t)
	entry := func(url, data string) string {
		return `{"startedDateTime":"2026-01-02T03:04:05Z","request":{"method":"GET","url":"` + url + `"},"response":{"status":101},"_webSocketMessages":[` +
			`{"type":"send","opcode":1,"data":"` + data + `"},{"type":"receive","opcode":2,"data":"cG9uZw=="},{"type":"receive","opcode":2,"data":"cG9uZw=="}]}`
	}
	har := `{"log":{"entries":[` + entry("ws://"+r.demo.Target.Authority()+"/live", "ours") + "," + entry("wss://other.example/", "theirs") + `]}}`
	r.imports(har, ingest.Imported{Added: 2, Messages: 6})
	r.imports(har, ingest.Imported{Known: 2})
	got := r.run("proxy_ws_history", object{}).Text
	wantIn(t, got, "message 3 SERVER_TO_CLIENT on #21\n  pong", "ours")
	wantNotIn(t, got+r.run("proxy_ws_history", object{"id": 4}).Text, "theirs")
}

func TestDeniedListIsNotAskedForAgain(t *testing.T) {
	const tool = "get_proxy_websocket_history"
	r := newRigOn(t, standin.Options{Dialog: func(_ context.Context, asked string) bool { return asked != tool }})
	for range 2 {
		wantIn(t, r.run("proxy_ws_history", object{}).Text, "Only what was stored", "denied in Burp")
	}
	if n := len(r.demo.Burp.Calls(tool)); n != 1 {
		t.Errorf("Burp asked %d times", n)
	}
}

func TestScannerIssuesAreTiedToTheirEvidence(t *testing.T) {
	bothExtensions(t, func(t *testing.T, r *rig) {
		secret := seeded.Token("secret")
		issue := httpmsg.Issue{Name: "SQL injection", Severity: "HIGH", Confidence: "FIRM", Target: r.demo.Target, Path: "/find", Detail: "sent password=" + secret, Remediation: "Bind it"}
		r.demo.Burp.AddIssue(issue, r.shopRequest("/find?q='"), []byte(fineResponse))
		issue.Name = "Verbose error"
		r.demo.Burp.AddIssue(issue, r.shopRequest("/find?q='"), []byte(fineResponse))
		issue.Target.Host = "other.example"
		r.demo.Burp.AddIssue(issue, []byte("GET / HTTP/1.1\r\nHost: other.example\r\n\r\n"), nil)
		r.run("scanner_issues", object{})
		got := r.run("scanner_issues", object{}).Text
		wantIn(t, got, "issue 1 HIGH FIRM SQL injection at "+r.demo.Target.URL("/find #21"), "Verbose error at "+r.demo.Target.URL("/find #21"), "Fix: Bind it")
		wantNotIn(t, got, "issue 3", "issue 4", secret)
	})
}

func TestScannerIssuesNeedProOrAReport(t *testing.T) {
	r := newRigOn(t, standin.Options{Community: true})
	wantIn(t, r.run("scanner_issues", object{}).Text, "no scanner issues are stored", "Professional")
	report := `<issues><issue><name>XSS</name><host>` + r.demo.Target.URL("") + `</host><path>/q</path><severity>False positive</severity><confidence>Certain</confidence>` +
		`<issueDetail><![CDATA[<b>q</b> is echoed]]></issueDetail><requestresponse><request base64="true">` +
		base64.StdEncoding.EncodeToString(r.shopRequest("/q")) + `</request></requestresponse></issue></issues>`
	r.imports(report, ingest.Imported{Added: 1, Issues: 1})
	r.imports(report, ingest.Imported{Known: 1})
	wantIn(t, r.run("scanner_issues", object{}).Text, "FALSE_POSITIVE CERTAIN XSS", "/q #21", "<b>q</b> is echoed")
}

func TestInboxIsResolvedOnce(t *testing.T) {
	r := newRig(t)
	r.says()
	if err := r.turnWith(t.Context(), "see @inbox", nil).err; err == nil || !strings.Contains(err.Error(), "the inbox is empty") {
		t.Errorf("an empty inbox gave %v", err)
	}
	r.demo.Burp.Organize(r.shopRequest("/first"), []byte(fineResponse), "look here")
	r.turn("see @inbox, not me@inbox.example")
	r.demo.Burp.Organize(r.shopRequest("/second"), nil, "")
	r.turn("and @Inbox")
	r.agent.engagement.Vault.SetMode(privacy.Strict) // which renders every message again
	r.turn("well?")
	messages := r.lastHeard().Messages
	wantIn(t, messages[1].Content, "#21 GET", "/first")
	wantIn(t, messages[3].Content, "#22 GET", "/second")
	wantIn(t, r.run("get_organizer_items", object{"count": 1}).Text, "#22 GET", "NEW", "More from offset 1")
	got := r.run("get_organizer_items_regex", object{"regex": "look h"}).Text
	wantIn(t, got, "#21 GET", "note: look here")
	wantNotIn(t, got, "#22")
}

func TestAgentHasNoOrganizer(t *testing.T) {
	r := newRigOn(t, standin.Options{Agent: &standin.Agent{}})
	for tool, arguments := range map[string]object{"get_organizer_items": {}, "get_organizer_items_regex": {"regex": "a"}} {
		wantIn(t, r.run(tool, arguments).Text, "burp-ai-agent has no such tool")
	}
}

func TestAnnotationsConfirmNoGuess(t *testing.T) {
	r, secret := newRig(t, func(s *config.Settings) { s.Tools.ScopeOnly = false }), "Summer2024xy"
	r.capture("a.example", "GET /marked HTTP/1.1\r\nAuthorization: Bearer "+secret+"\r\n\r\n", fineResponse)
	wantIn(t, r.run("proxy_history_annotate", object{"regex": secret[:6], "note": "hit", "scopeOnly": false}).Text, "Annotated 0")
	wantIn(t, r.run("proxy_history_annotate", object{"regex": "/marked", "note": "is it " + secret, "highlight": "RED", "scopeOnly": false}).Text, "Annotated 1 exchange(s) #21")
	wantIn(t, r.run("exchange_get", object{"id": 21}).Text, "note: [red] is it "+secret, "Bearer [REDACTED:")
	wantIn(t, r.run("proxy_history_annotate", object{"regex": "a", "note": " "}).Text, "note must hold")
	r.agent.Tools.SetUnsafe(false)
	if got := r.run("proxy_history_annotate", object{"regex": "a", "note": "b"}); got.Outcome != events.Blocked {
		t.Errorf("with unsafe off: %+v", got)
	}
}
