package burptools_test

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/tools/tooltest"
	"belay/internal/demo/standin"
	"belay/privacy"
)

type object = map[string]any

// A new tool fails this test until it has a sample.
func TestEveryToolPassesTheGate(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(_ *testing.T, b *tooltest.Bench) {
		b.Demo.Burp.Focus("in the editor")
		samples := map[string]tooltest.Sample{
			"issue_create": {
				Arguments: object{"name": "IDOR", "detail": "d", "baseUrl": b.Demo.Target.URL("/"), "severity": "HIGH",
					"confidence": "FIRM"}, Want: b.Named("Not filed in Burp", "Issue created"),
			},
			"collaborator_generate": {Arguments: object{}, Want: ".oast.example"},
			"collaborator_poll":     {Arguments: object{}, Want: "No interactions"},
			"editor_get":            {Arguments: object{}, Want: "in the editor"},
			"editor_set":            {Arguments: object{"text": "new"}, Want: "has been set"},
			"intruder":              {Arguments: b.Get("/?q=§a§"), Want: "Intruder"},
			"intruder_prepare":      {Arguments: b.Get("/?q=a"), Want: "Intruder"},
			"project_options_get":   {Arguments: object{}, Want: "tester"},
			"project_options_set":   {Arguments: object{"json": `{"a":1}`}, Want: "applied"},
			"proxy_intercept":       {Arguments: object{"intercepting": true}, Want: "enabled"},
			"repeater_tab":          {Arguments: b.Get("/"), Want: "Repeater"},
			"repeater_tab_with_payload": {
				Arguments: tooltest.With(b.Get("/A"), object{"replacements": object{"/A": "/b"}}), Want: "Repeater",
			},
			"task_engine_state": {Arguments: object{"running": false}, Want: "paused"},
			"user_options_get":  {Arguments: object{}, Want: "look_and_feel"},
			"user_options_set":  {Arguments: object{"json": `{"a":1}`}, Want: "applied"},
		}
		if b.Named("official", "agent") == "official" {
			maps.Copy(samples, map[string]tooltest.Sample{
				"create_repeater_tab_http2": {
					Arguments: b.ToSite(object{"pseudoHeaders": object{"method": "GET", "path": "/"}}), Want: "Repeater",
				},
			})
		} else {
			maps.Copy(samples, agentSamples(b))
		}
		b.TryEveryTool("burptools", samples)
	}, tooltest.OptIn)
}

// agentSamples are of the tools that only burp-ai-agent serves.
func agentSamples(b *tooltest.Bench) map[string]tooltest.Sample {
	const passive = "LEGACY_PASSIVE_AUDIT_CHECKS"
	task := func() object {
		b.Run("scan_audit_start", object{"builtInConfiguration": passive})
		return object{"taskId": b.Find(`id=(\S+)`)}
	}
	return map[string]tooltest.Sample{
		"comparer_send":         {Arguments: object{"items": []string{"a", "b"}}, Want: "2 item"},
		"scan_audit_start":      {Arguments: object{"builtInConfiguration": passive}, Want: "Started audit"},
		"scan_audit_start_mode": {Arguments: object{"mode": "passive"}, Want: "Started audit"},
		"scan_audit_start_requests": {
			Arguments: b.ToSite(object{"builtInConfiguration": passive, "requests": []string{"GET / HTTP/1.1"}}), Want: "with requests",
		},
		"scan_crawl_start": {Arguments: object{"seedUrls": []string{b.Demo.Target.URL("/")}}, Want: "Started crawl"},
		"scan_report": {
			Arguments: object{"allIssues": true, "format": "XML", "path": "report.xml"}, Want: "Report generated",
		},
		"scan_task_delete": {Arguments: task(), Want: "Deleted"},
		"scan_task_status": {Arguments: task(), Want: "issues="},
	}
}

func TestBurpsSwitches(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(_ *testing.T, b *tooltest.Bench) {
		b.Ends(events.OK, "task_engine_state", object{"running": false}, "paused")
		b.WantIn(b.LastBurpCall(), b.Named("set_task_execution_engine_state", "task_engine_state"), "running:false")
		b.Ends(events.OK, "proxy_intercept", object{"intercepting": true}, "enabled")
		b.WantIn(b.LastBurpCall(), b.Named("set_proxy_intercept_state", "proxy_intercept"), "intercepting:true")
	})
}

func TestEditorIsReadRedactedInSlicesAndInScope(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(_ *testing.T, b *tooltest.Bench) {
		b.Ends(events.Failed, "editor_get", object{}, "no message editor")
		cookie := "editor" + strings.Repeat("7q", 8)
		b.Demo.Burp.Focus("POST / HTTP/1.1\r\nHost: " + b.Demo.Target.Authority() + "\r\nCookie: sid=" + cookie +
			"\r\n\r\n" + strings.Repeat("word ", 4000) + "the end")
		b.Ends(events.OK, "editor_get", object{}, "sid=[STRIPPED:", "offset 15900")
		b.Demo.Burp.Focus("GET / HTTP/1.1\r\nHost: bank.example\r\n\r\n")
		b.Ends(events.OK, "editor_get", object{"offset": 15900}, "the end")
		b.Ends(events.Blocked, "editor_get", object{}, "out_of_scope")
		b.WantNotIn(b.Seen(), cookie, "bank.example")
		b.RefusedUnasked("editor_get", object{"offset": -1}, "offset")
	})
}

func TestWhatBurpGivesBackConfirmsNoGuess(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(_ *testing.T, b *tooltest.Bench) {
		password := "tulip" + "garden"
		b.Capture("shop.example", "POST /login HTTP/1.1\r\n\r\nuser=a&password="+password, "")
		b.Demo.Burp.Focus("it was " + password)
		b.Ends(events.OK, "editor_get", object{}, "it was [REDACTED")
		b.Ends(events.OK, "collaborator_generate", object{"customData": password})
		b.Demo.Burp.CallBack()
		b.Ends(events.OK, "collaborator_poll", object{}, password)
	})
}

func TestOptions(t *testing.T) {
	t.Parallel()
	tooltest.Shop(t).RefusedUnasked("project_options_get", object{}, "[tools] enabled")
	tooltest.Shop(t, tooltest.OptIn).Ends(events.Blocked, "user_options_set", object{"json": "{}"},
		"Enable tools that can edit your config")
	tooltest.BothExtensions(t, func(_ *testing.T, b *tooltest.Bench) {
		b.Vault.SetMode(privacy.Off)
		b.Ends(events.OK, "project_options_get", object{}, `"username":"tester"`, `"password":"*****"`)
		b.Ends(events.OK, "user_options_get", object{}, "look_and_feel")
		for _, tool := range []string{"project_options_set", "user_options_set"} {
			b.Ends(events.OK, tool, object{"json": `{"note":"a scope in a value"}`}, "applied")
			b.WantIn(b.LastBurpCall(), "_options", "a scope in a value")
			for json, why := range map[string]string{
				`{"target":{"scope":{}}}`:                 "scope_include",
				`{"a":[{"Sc\u006fpe" : 1}],"a":1}`:        "scope_include",
				`{"a":"[REDACTED:abcdefghij]"}`:           "marker",
				`{"a":"http://host-0123456789ab.local/"}`: "alias",
				`{"a":"\u005bSTRIPPED]"}`:                 "marker",
				`{"password":"*****"}`:                    "masked",
				`{} {"target":1}`:                         "one JSON object",
			} {
				b.RefusedUnasked(tool, object{"json": json}, why)
			}
		}
	}, tooltest.OptIn)
}

func TestCollaboratorWorksWithoutItsKey(t *testing.T) {
	t.Parallel()
	tooltest.BothExtensions(t, func(_ *testing.T, b *tooltest.Bench) {
		b.RefusedUnasked("collaborator_generate", object{"customData": "two words"}, "letters and digits")
		for _, label := range []string{"first", "second"} {
			b.Ends(events.OK, "collaborator_generate", object{"customData": label})
			b.WantIn(b.Last(), ".oast.example")
			b.WantNotIn(b.Last(), "REDACTED", "secret_key")
		}
		b.Ends(events.OK, "collaborator_poll", object{}, "No interactions")
		b.Demo.Burp.CallBack()
		b.Ends(events.OK, "collaborator_poll", object{"secretKey": "[REDACTED]"}, "DNS", "first", "second")
		for _, call := range b.Demo.Burp.Calls("collaborator_poll") {
			b.WantNotIn(b.Seen(), fmt.Sprint(call.Arguments["secretKey"]))
		}
	})
}

func TestCollaboratorPayloadIsUsableInStrict(t *testing.T) {
	t.Parallel()
	b := tooltest.ShopOnAgent(t, standin.Agent{})
	b.Vault.SetMode(privacy.Strict)
	payload := regexp.MustCompile(`payload=(\S+)`).FindStringSubmatch(b.Ends(events.OK, "collaborator_generate", object{}))[1]
	alias := b.Find(`payload=(\S+)`)
	b.Run("proxy_http_history", object{})
	request := b.Get("/go?to=http://" + alias + "/")
	request["targetHostname"] = b.Find(`(host-\w+\.local)`)
	b.Ends(events.OK, "http1_request", request)
	b.WantIn(string(b.Demo.Burp.Sent()[0].Request), payload)
	b.WantNotIn(b.Seen(), "oast.example")
}

func TestScannerTasks(t *testing.T) {
	t.Parallel()
	b := tooltest.ShopOnAgent(t, standin.Agent{})
	b.RefusedUnasked("scan_audit_start", object{"builtInConfiguration": "fast"}, "LEGACY_ACTIVE_AUDIT_CHECKS")
	b.Ends(events.OK, "scan_audit_start", object{"builtInConfiguration": "legacy_passive_audit_checks"})
	task := object{"taskId": b.Find(`id=(\S+)`)}
	b.Ends(events.OK, "scan_task_status", task, "issues=1")
	b.Ends(events.OK, "scan_report", object{"taskId": task["taskId"], "format": "html", "path": "report.html"})
	b.Ends(events.OK, "scan_report", object{"allIssues": true, "format": "XML", "path": "report.xml"})
	b.RefusedUnasked("scan_report", object{"allIssues": true, "format": "XML", "path": ".bashrc"}, ".xml")
	b.RefusedUnasked("scan_report", object{"format": "XML", "path": "a.xml"}, "allIssues")
	b.Ends(events.OK, "scan_task_delete", task)
	b.Ends(events.Failed, "scan_task_status", task, "no such task")
}

func TestToolsThatBurpLacksSayWhy(t *testing.T) {
	t.Parallel()
	official := tooltest.Shop(t, tooltest.OptIn)
	for _, tool := range []string{"comparer_send", "scan_audit_start", "scan_task_status", "scan_task_delete", "scan_report"} {
		official.RefusedUnasked(tool, object{}, "attach burp-ai-agent")
	}
	for _, agent := range []*standin.Agent{nil, {}} {
		community := tooltest.ShopOn(t, standin.Options{Agent: agent, Community: true})
		community.RefusedUnasked("collaborator_generate", object{}, "pro_only")
		community.RefusedUnasked("scan_task_status", object{"taskId": "1"}, "pro_only")
	}
	tooltest.ShopOnAgent(t, standin.Agent{UnsafeOff: true}).Ends(events.Blocked, "proxy_intercept",
		object{"intercepting": true}, "nothing was sent", "unsafe mode")
}
