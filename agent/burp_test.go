package agent

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/demo/standin"
	"belay/privacy"
)

func TestEitherExtensionBringsTheHistoryAndSends(t *testing.T) {
	bothExtensions(t, func(t *testing.T, r *rig) {
		wantIn(t, r.run("proxy_http_history", object{}).Text, "/api/me")
		wantIn(t, r.run("http1_request", r.get("/catalogue")).Text, "200")
		if got := r.demo.Burp.Calls(r.named("send_http1_request", "http1_request")); len(got) != 1 {
			t.Errorf("Burp got %v", got)
		}
	})
}

func optIn(s *config.Settings) {
	s.Tools.Enabled = []string{"project_options_get", "user_options_get", "project_options_set", "user_options_set", "scan_report"}
}

func agentRig(t *testing.T, a standin.Agent) *rig {
	return newRigOn(t, standin.Options{Agent: &a}, optIn)
}

// ends runs a tool, and checks its outcome and words of its result.
func (r *rig) ends(outcome events.Outcome, tool string, arguments object, parts ...string) string {
	r.Helper()
	result := r.run(tool, arguments)
	if result.Outcome != outcome {
		r.Errorf("%s: %s, not %s: %s", tool, result.Outcome, outcome, result.Text)
	}
	wantIn(r, result.Text, parts...)
	return result.Text
}

// refusedUnasked checks that a call fails before any card, and that Burp hears nothing of it.
func (r *rig) refusedUnasked(tool string, arguments object, parts ...string) {
	r.Helper()
	before := len(r.demo.Burp.Calls(""))
	r.says(calls(tool, arguments))
	rec := r.turn("go", events.Approve)
	if len(rec.cards) > 0 || rec.results[0].Outcome == events.OK || len(r.demo.Burp.Calls("")) != before {
		r.Errorf("%s %v: %d cards, %+v", tool, arguments, len(rec.cards), rec.results[0])
	}
	wantIn(r, rec.results[0].Text, parts...)
}

func (r *rig) lastArguments() string {
	all := r.demo.Burp.Calls("")
	return fmt.Sprint(all[len(all)-1])
}

func TestBurpsSwitches(t *testing.T) {
	bothExtensions(t, func(t *testing.T, r *rig) {
		r.ends(events.OK, "task_engine_state", object{"running": false}, "paused")
		wantIn(t, r.lastArguments(), r.named("set_task_execution_engine_state", "task_engine_state"), "running:false")
		r.ends(events.OK, "proxy_intercept", object{"intercepting": true}, "enabled")
		wantIn(t, r.lastArguments(), r.named("set_proxy_intercept_state", "proxy_intercept"), "intercepting:true")
	})
}

func TestEditorIsReadRedactedInSlicesAndInScope(t *testing.T) {
	bothExtensions(t, func(t *testing.T, r *rig) {
		r.ends(events.Failed, "editor_get", object{}, "no message editor")
		cookie := "editor" + strings.Repeat("7q", 8)
		r.demo.Burp.Focus("POST / HTTP/1.1\r\nHost: " + r.demo.Target.Authority() + "\r\nCookie: sid=" + cookie + "\r\n\r\n" + strings.Repeat("word ", 4000) + "the end")
		r.ends(events.OK, "editor_get", object{}, "sid=[STRIPPED:", "offset 15900")
		r.demo.Burp.Focus("GET / HTTP/1.1\r\nHost: bank.example\r\n\r\n")
		r.ends(events.OK, "editor_get", object{"offset": 15900}, "the end")
		r.ends(events.Blocked, "editor_get", object{}, "out_of_scope")
		wantNotIn(t, r.wire(), cookie, "bank.example")
		r.refusedUnasked("editor_get", object{"offset": -1}, "offset")
	})
}

func TestWhatBurpGivesBackConfirmsNoGuess(t *testing.T) {
	bothExtensions(t, func(_ *testing.T, r *rig) {
		password := "tulip" + "garden"
		r.capture("shop.example", "POST /login HTTP/1.1\r\n\r\nuser=a&password="+password, "")
		r.demo.Burp.Focus("it was " + password)
		r.ends(events.OK, "editor_get", object{}, "it was [REDACTED")
		r.ends(events.OK, "collaborator_generate", object{"customData": password})
		r.demo.Burp.CallBack()
		r.ends(events.OK, "collaborator_poll", object{}, password)
	})
}

func TestAResultFromBurpKeepsNoArgumentsOfAnotherChat(t *testing.T) {
	const matter = "quarterlymerger"
	r := newSavedRig(t)
	r.ends(events.OK, "collaborator_generate", object{"customData": matter})
	r.chat = r.agent.Chats.Start()
	r.demo.Burp.Focus("rooms 4711 and 4712")
	r.ends(events.OK, "editor_get", object{}, "rooms 4711")
	wantNotIn(t, r.stored(), matter)

	r.hide("4711")
	for _, request := range r.bothWays() {
		wantIn(t, request, "rooms [REDACTED")
		wantNotIn(t, request, "4711")
	}
}

func TestAResumedResultFromBurpConfirmsNoGuess(t *testing.T) {
	r := newSavedRig(t)
	r.demo.Burp.Focus("")
	r.ends(events.OK, "editor_set", object{"text": numbers()})
	r.chat = r.agent.Chats.Start()
	r.ends(events.OK, "editor_get", object{}, "4711 4712")
	r.hide("4711")
	for _, request := range r.bothWays() {
		wantNotSingledOut(t, "the next request", request)
	}
}

func TestOptions(t *testing.T) {
	newRig(t).refusedUnasked("project_options_get", object{}, "[tools] enabled")
	newRig(t, optIn).ends(events.Blocked, "user_options_set", object{"json": "{}"}, "Enable tools that can edit your config")
	bothExtensions(t, func(t *testing.T, r *rig) {
		r.agent.engagement.Vault.SetMode(privacy.Off)
		r.ends(events.OK, "project_options_get", object{}, `"username":"tester"`, `"password":"*****"`)
		r.ends(events.OK, "user_options_get", object{}, "look_and_feel")
		for _, tool := range []string{"project_options_set", "user_options_set"} {
			r.ends(events.OK, tool, object{"json": `{"note":"a scope in a value"}`}, "applied")
			wantIn(t, r.lastArguments(), "_options", "a scope in a value")
			for json, why := range map[string]string{
				`{"target":{"scope":{}}}`:                 "scope_include",
				`{"a":[{"Sc\u006fpe" : 1}],"a":1}`:        "scope_include",
				`{"a":"[REDACTED:abcdefghij]"}`:           "marker",
				`{"a":"http://host-0123456789ab.local/"}`: "alias",
				`{"a":"\u005bSTRIPPED]"}`:                 "marker",
				`{"password":"*****"}`:                    "masked",
				`{} {"target":1}`:                         "one JSON object",
			} {
				r.refusedUnasked(tool, object{"json": json}, why)
			}
		}
	}, optIn)
}

func TestCollaboratorWorksWithoutItsKey(t *testing.T) {
	bothExtensions(t, func(t *testing.T, r *rig) {
		r.refusedUnasked("collaborator_generate", object{"customData": "two words"}, "letters and digits")
		for _, label := range []string{"first", "second"} {
			r.ends(events.OK, "collaborator_generate", object{"customData": label})
			wantIn(t, r.lastHeard().last(), ".oast.example")
			wantNotIn(t, r.lastHeard().last(), "REDACTED", "secret_key")
		}
		r.ends(events.OK, "collaborator_poll", object{}, "No interactions")
		r.demo.Burp.CallBack()
		r.ends(events.OK, "collaborator_poll", object{"secretKey": "[REDACTED]"}, "DNS", "first", "second")
		for _, call := range r.demo.Burp.Calls("collaborator_poll") {
			wantNotIn(t, r.wire(), fmt.Sprint(call.Arguments["secretKey"]))
		}
	})
}

func TestCollaboratorPayloadIsUsableInStrict(t *testing.T) {
	r := agentRig(t, standin.Agent{})
	r.agent.engagement.Vault.SetMode(privacy.Strict)
	payload := regexp.MustCompile(`payload=(\S+)`).FindStringSubmatch(r.ends(events.OK, "collaborator_generate", object{}))[1]
	alias := r.lastHeard().find(`payload=(\S+)`)[0]
	r.run("proxy_http_history", object{})
	request := r.get("/go?to=http://" + alias + "/")
	request["targetHostname"] = r.lastHeard().find(`(host-\w+\.local)`)[0]
	r.ends(events.OK, "http1_request", request)
	wantIn(t, string(r.demo.Burp.Sent()[0].Request), payload)
	wantNotIn(t, r.wire(), "oast.example")
}

func TestScannerTasks(t *testing.T) {
	r := agentRig(t, standin.Agent{})
	r.refusedUnasked("scan_audit_start", object{"builtInConfiguration": "fast"}, "LEGACY_ACTIVE_AUDIT_CHECKS")
	r.ends(events.OK, "scan_audit_start", object{"builtInConfiguration": "legacy_passive_audit_checks"})
	task := object{"taskId": r.lastHeard().find(`id=(\S+)`)[0]}
	r.ends(events.OK, "scan_task_status", task, "issues=1")
	r.ends(events.OK, "scan_report", object{"taskId": task["taskId"], "format": "html", "path": "report.html"})
	r.ends(events.OK, "scan_report", object{"allIssues": true, "format": "XML", "path": "report.xml"})
	r.refusedUnasked("scan_report", object{"allIssues": true, "format": "XML", "path": ".bashrc"}, ".xml")
	r.refusedUnasked("scan_report", object{"format": "XML", "path": "a.xml"}, "allIssues")
	r.ends(events.OK, "scan_task_delete", task)
	r.ends(events.Failed, "scan_task_status", task, "no such task")
}

func TestIssuesAndComparerGetNoRealSecret(t *testing.T) {
	r := agentRig(t, standin.Agent{})
	r.agent.engagement.Vault.SetMode(privacy.Strict)
	r.run("exchange_get", object{"id": 12})
	host, marker := r.lastHeard().find(`(host-\w+\.local)`)[0], r.lastHeard().find(`(\[STRIPPED:\w+\])`)[0]
	r.ends(events.OK, "comparer_send", object{"items": []string{marker, "b"}}, "2 item")
	wantIn(t, r.lastArguments(), marker)
	issue := object{"name": "IDOR", "detail": marker + " at " + host, "baseUrl": "http://" + host + "/api", "severity": "high", "confidence": "firm"}
	r.ends(events.OK, "issue_create", issue)
	wantIn(t, r.lastArguments(), marker+" at "+r.demo.Target.Host, "baseUrl:http://"+r.demo.Target.Host+"/api", "severity:HIGH")
	r.ends(events.OK, "issue_create", issue, "Already recorded", "already has")
	issue["baseUrl"] = "http://" + r.demo.Target.Host
	r.refusedUnasked("issue_create", issue, "aliases")
	issue["severity"] = "critical"
	r.refusedUnasked("issue_create", issue, "INFORMATION")
}

func TestToolsThatBurpLacksSayWhy(t *testing.T) {
	official := newRig(t, optIn)
	for _, tool := range []string{"comparer_send", "scan_audit_start", "scan_task_status", "scan_task_delete", "scan_report"} {
		official.refusedUnasked(tool, object{}, "attach burp-ai-agent")
	}
	for _, agent := range []*standin.Agent{nil, {}} {
		community := newRigOn(t, standin.Options{Agent: agent, Community: true})
		community.refusedUnasked("collaborator_generate", object{}, "pro_only")
		community.refusedUnasked("scan_task_status", object{"taskId": "1"}, "pro_only")
	}
	agentRig(t, standin.Agent{UnsafeOff: true}).ends(events.Blocked, "proxy_intercept", object{"intercepting": true}, "nothing was sent", "unsafe mode")
}

func TestAResponseThatTheExtensionRedactedSaysSo(t *testing.T) {
	r := newRigOn(t, standin.Options{Agent: &standin.Agent{Privacy: "BALANCED"}})
	wantIn(t, r.run("http1_request", r.get("/search?q=Bearer+abcdefgh12345678")).Text, "burp-ai-agent redacted")
}
