package burptools_test

import (
	"slices"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/tooltest"
	"belay/burpapi"
	"belay/internal/burptest"
	"belay/internal/record"
)

// An ownBench has belay's own extension.
type ownBench struct {
	*tooltest.Bench
	burp *burptest.Burp
}

func newOwnBench(t *testing.T, o burptest.Options) ownBench {
	t.Parallel()
	b, burp := tooltest.ShopOnOwnExtension(t, o)
	return ownBench{b, burp}
}

// does runs a tool that must make Burp do one thing, with the given fields. It returns the tool's result and that deed.
func (b ownBench) does(tool string, arguments object, what string, fields ...string) (tooltest.Result, *record.Record) {
	b.Helper()
	result := b.Run(tool, arguments)
	did := b.burp.Did()
	if result.Outcome != events.OK || len(did) != 1 || did[0].Text("what") != what {
		b.Fatalf("%s ended as %s, after %d deeds: %s", tool, result.Outcome, len(did), result.Text)
	}
	for field := range slices.Chunk(fields, 2) {
		if got := strings.Join(did[0].Texts(field[0]), ","); got != field[1] {
			b.Errorf("%s gave Burp the %s %q; want %q", tool, field[0], got, field[1])
		}
	}
	return result, did[0]
}

func TestTheOwnExtensionLacksNoTool(t *testing.T) {
	for name, community := range map[string]bool{"Professional": false, "Community": true} {
		t.Run(name, func(t *testing.T) {
			b := newOwnBench(t, burptest.Options{Community: community})
			for _, tool := range b.Catalogue.List(b.Redactor()) {
				isPro := community && burpapi.NeedsProfessional(tool.Name)
				if tool.WorksOn == tools.OnBurp && (tool.Unavailable != nil) != isPro {
					t.Errorf("%s: %v", tool.Name, tool.Unavailable)
				}
			}
		})
	}
}

func TestTheOwnExtensionStagesTheBytesOnTheCard(t *testing.T) {
	b := newOwnBench(t, burptest.Options{})
	const head = "POST /a\\n HTTP/1.1\r\nContent-Length: 9\r\n\r\n"
	result, did := b.does("repeater_tab", tooltest.With(b.Raw(head+"é\n€\r\\r"), object{"tabName": "tab"}),
		"repeater", "name", "tab")
	if got := did.Text("request"); got != result.Cards[0].Requests[0].Bytes || !strings.HasSuffix(got, "é\n€\r\\r") {
		t.Errorf("Repeater got %q", got)
	}
	if did.Target() != b.Demo.Target {
		t.Errorf("Repeater's target is %v", did.Target())
	}
	_, did = b.does("create_repeater_tab_http2", b.ToSite(object{"pseudoHeaders": object{"method": "GET", "path": "/"}}), "repeater")
	b.WantIn(did.Text("request"), "GET / HTTP/2\r\n")

	result, did = b.does("intruder", b.Get("/é?a=§1§&b=§€§"), "intruder", "start", "10,14", "end", "11,17")
	b.WantIn(did.Text("request"), "GET /é?a=1&b=€ ")
	b.WantNotIn(result.Text+strings.Join(result.Cards[0].Remarks, " "), "may ignore")
	result, did = b.does("intruder", b.Raw("POST / HTTP/1.1\n\nq=§€§"), "intruder")
	b.WantIn(did.Text("request"), "Content-Length: 5\r\n\r\nq=€")
	b.WantNotIn(strings.Join(result.Cards[0].Warnings, " "), "left as written")
	b.does("comparer_send", object{"items": []string{"é", "b"}}, "comparer", "item", "é,b")
}

func TestTheOwnExtensionWorksBurpsControls(t *testing.T) {
	b := newOwnBench(t, burptest.Options{})
	b.does("proxy_intercept", object{"intercepting": true}, "intercept", "on", "1")
	b.does("task_engine_state", object{"running": false}, "task_engine", "on", "")
	b.does("user_options_set", object{"json": `{"a":1}`}, "options_set", "user", "1", "text", `{"a":1}`)
	b.does("project_options_set", object{"json": `{"a":1}`}, "options_set", "user", "")
	b.Ends(events.OK, "project_options_get", object{}, `{"a":1}`)

	b.Ends(events.Failed, "editor_get", object{}, "editor")
	b.burp.Do(record.New("editor").WithText("text", "old"))
	b.does("editor_set", object{"text": "5 €"}, "editor_set")
	b.Ends(events.OK, "editor_get", object{}, "5 €")

	answer, err := b.Engagement.BurpAI().Analyze(t.Context(), "hello", 0)
	if err != nil || answer != "You said: hello" {
		t.Errorf("Burp's AI said %q, %v", answer, err)
	}
}

func TestTheOwnExtensionRunsScansAndCollaborator(t *testing.T) {
	b := newOwnBench(t, burptest.Options{})
	b.does("scan_audit_start_mode", object{"mode": "Active"}, "audit", "configuration", "LEGACY_ACTIVE_AUDIT_CHECKS")
	b.does("scan_crawl_start", object{"seedUrls": []string{b.Demo.Target.URL("/")}}, "crawl", "url", b.Demo.Target.URL("/"))
	audit := b.ToSite(object{"builtInConfiguration": "LEGACY_PASSIVE_AUDIT_CHECKS", "requests": []string{"GET / HTTP/1.1"}})
	result, did := b.does("scan_audit_start_requests", audit, "audit", "configuration", "LEGACY_PASSIVE_AUDIT_CHECKS")
	if did.Text("request") != result.Cards[0].Requests[0].Bytes {
		t.Errorf("the scanner got %q", did.Text("request"))
	}
	task := object{"taskId": b.Find(`taskId=(\S+)`)}
	b.Ends(events.OK, "scan_task_status", task, "requests=")
	b.does("scan_report", object{"allIssues": true, "format": "xml", "path": "report.xml"}, "report", "format", "XML")
	b.Ends(events.Failed, "scan_report", object{"allIssues": true, "format": "xml", "path": "../report.xml"}, "home folder")
	b.does("scan_task_delete", task, "task_delete")

	b.Ends(events.Failed, "collaborator_poll", object{}, "collaborator_generate first")
	b.does("collaborator_generate", object{"customData": "label"}, "collaborator_payload", "customData", "label")
	host := b.Find(`payload=(\S+)`)
	b.Ends(events.OK, "collaborator_poll", object{}, "No interactions")
	b.burp.Do(record.New("interact").WithText("host", host))
	b.Ends(events.OK, "collaborator_poll", object{"includeHttp": true}, "type=DNS", "type=HTTP", "request=")
}

func TestAnIssueFiledThroughTheOwnExtensionIsTextAndOneFinding(t *testing.T) {
	b := newOwnBench(t, burptest.Options{})
	b.does("issue_create", object{
		"name": "<html>IDOR", "detail": "<img src=x>\nmore", "baseUrl": b.Demo.Target.URL("/"),
		"severity": "high", "confidence": "firm",
	}, "file_issue", "name", "[AI]  html IDOR", "detail", "&lt;img src=x&gt;<br>more")
	x, err := b.Store.Exchanges.Get(t.Context(), 3)
	b.Must(err)
	b.burp.Do(record.New("issue").WithPair(x).WithText("name", "SQL injection").WithText("url", b.Demo.Target.URL("/")).
		WithText("severity", "HIGH").WithText("confidence", "FIRM").WithText("detail", "found"))
	before, err := b.Store.Exchanges.Count(t.Context())
	b.Must(err)
	b.Ends(events.OK, "scanner_issues", object{}, "SQL injection", "IDOR")
	findings := b.Findings()
	if count, _ := b.Store.Exchanges.Count(t.Context()); len(findings) != 2 || count != before {
		t.Errorf("%d findings and %d exchanges; want 2 and %d", len(findings), count, before)
	}
}
