package agent

import (
	"encoding/base64"
	"maps"
	"slices"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/internal/httpmsg"
)

// A sample is a good call of a tool, and words of its result.
type sample struct {
	arguments object
	want      string
}

// localSamples are of the tools that need no Burp.
func (r *rig) localSamples() map[string]sample {
	const request, response = "GET /?q=rope HTTP/1.1\r\nHost: a\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\nrope"
	r.run("exchange_get", object{"id": 14})
	cookie := r.lastHeard().find(`(\[STRIPPED:\w+\])`)[0]
	encode := base64.RawURLEncoding.EncodeToString
	return map[string]sample{
		"ai_analyze":               {object{"text": "well?"}, "done"},
		"ai_backends_list":         {object{}, "scripted"},
		"ai_findings_recent":       {object{}, "finding"},
		"ai_passive_scan":          {object{"maxRequests": 1}, "Scanned"},
		"base64_decode":            {object{"content": "cm9wZQ=="}, "rope"},
		"base64_encode":            {object{"content": "rope"}, "cm9wZQ=="},
		"cookie_jar_get":           {object{}, "sid=[STRIPPED:"},
		"decode_as":                {object{"base64": "cm9wZQ==", "encoding": "raw"}, "rope"},
		"diff_requests":            {object{"requestA": request, "requestB": "GET /other HTTP/1.1"}, "/other"},
		"endpoints":                {object{}, "/api/orders/{id}"},
		"exchange_diff":            {object{"a": 13, "b": 18}, `"alice" → "bob"`},
		"exchange_get":             {object{"id": 14}, "Dynamic rope"},
		"find_reflected":           {object{"request": request, "response": response}, "q"},
		"hash_compute":             {object{"content": "", "algorithm": "MD5"}, "d41d8cd9"},
		"insertion_points":         {object{"content": request}, "12"},
		"issue_create":             {object{"name": "IDOR", "detail": "d", "baseUrl": r.demo.Target.URL("/"), "severity": "HIGH", "confidence": "FIRM"}, r.named("Not filed in Burp", "Issue created")},
		"jwt_decode":               {object{"token": encode([]byte(`{"alg":"none"}`)) + "." + encode([]byte(`{"n":1}`)) + "."}, `{"n":1}`},
		"params_extract":           {object{"content": request}, "rope"},
		"proxy_history_annotate":   {object{"regex": "/api/orders/latest", "note": "trace"}, "#15"},
		"proxy_http_history":       {object{"filter": "~c 500"}, "#15"},
		"proxy_http_history_regex": {object{"regex": "partner.example"}, "#12"},
		"random_string":            {object{"length": 3, "characterSet": "x"}, "xxx"},
		"redact_preview":           {object{"text": "Cookie: a=b"}, "STRIPPED"},
		"request_parse":            {object{"content": request}, "GET"},
		"response_body_search":     {object{"regex": "Traceback"}, "#15"},
		"response_parse":           {object{"content": response}, "200"},
		"scope_check":              {object{"url": r.demo.Target.URL("/")}, "in_scope=true"},
		"scope_exclude":            {object{"url": r.demo.Target.URL("/logout")}, "exclude applied"},
		"scope_include":            {object{"url": "https://shop.example/"}, "include applied"},
		"secret_trace":             {object{"handle": cookie}, "#9"},
		"site_map":                 {object{}, "/api/"},
		"site_map_regex":           {object{"regex": "latest"}, "#15"},
		"status":                   {object{}, r.named("PortSwigger", "burp-ai-agent")},
		"tool_lookup":              {object{"query": "hash"}, "hash_compute"},
		"url_decode":               {object{"content": "a%2Fb"}, "a/b"},
		"url_encode":               {object{"content": "a/b"}, "a%2Fb"},
	}
}

// burpSamples are of the tools that both extensions serve. It gives Burp what they read.
func (r *rig) burpSamples() map[string]sample {
	r.demo.Burp.Focus("in the editor")
	r.demo.Burp.Add(r.shopRequest("/live"), []byte(switching))
	r.demo.Burp.AddSocketMessage(httpmsg.ToServer, "ping")
	r.demo.Burp.AddIssue(httpmsg.Issue{Name: "XSS", Severity: "HIGH", Confidence: "FIRM", Target: r.demo.Target, Path: "/q"}, r.shopRequest("/q"), nil)
	return map[string]sample{
		"active_check":              {object{"id": 4}, "Open redirect"},
		"collaborator_generate":     {object{}, ".oast.example"},
		"collaborator_poll":         {object{}, "No interactions"},
		"editor_get":                {object{}, "in the editor"},
		"editor_set":                {object{"text": "new"}, "has been set"},
		"exchange_replay":           {object{"id": 14, "path": "/api/orders/1042"}, "Harness"},
		"http1_request":             {r.get("/api/me"), "log in first"},
		"http2_request":             {r.http2(object{"pseudoHeaders": object{"method": "GET", "path": "/api/me"}}), "log in first"},
		"intruder":                  {r.get("/?q=§a§"), "Intruder"},
		"intruder_prepare":          {r.get("/?q=a"), "Intruder"},
		"project_options_get":       {object{}, "tester"},
		"project_options_set":       {object{"json": `{"a":1}`}, "applied"},
		"proxy_intercept":           {object{"intercepting": true}, "enabled"},
		"proxy_ws_history":          {object{}, "ping"},
		"proxy_ws_history_regex":    {object{"regex": "pi"}, "ping"},
		"repeater_tab":              {r.get("/"), "Repeater"},
		"repeater_tab_with_payload": {with(r.get("/A"), object{"replacements": object{"/A": "/b"}}), "Repeater"},
		"scanner_issues":            {object{}, "XSS"},
		"task_engine_state":         {object{"running": false}, "paused"},
		"user_options_get":          {object{}, "look_and_feel"},
		"user_options_set":          {object{"json": `{"a":1}`}, "applied"},
	}
}

func (r *rig) officialSamples() map[string]sample {
	r.demo.Burp.Organize(r.shopRequest("/kept"), []byte(fineResponse), "")
	return map[string]sample{
		"create_repeater_tab_http2": {r.http2(object{"pseudoHeaders": object{"method": "GET", "path": "/"}}), "Repeater"},
		"get_organizer_items":       {object{}, "/kept"},
		"get_organizer_items_regex": {object{"regex": "kep"}, "/kept"},
	}
}

func (r *rig) agentSamples() map[string]sample {
	const passive = "LEGACY_PASSIVE_AUDIT_CHECKS"
	task := func() object {
		r.run("scan_audit_start", object{"builtInConfiguration": passive})
		return object{"taskId": r.lastHeard().find(`id=(\S+)`)[0]}
	}
	return map[string]sample{
		"comparer_send":             {object{"items": []string{"a", "b"}}, "2 item"},
		"scan_audit_start":          {object{"builtInConfiguration": passive}, "Started audit"},
		"scan_audit_start_mode":     {object{"mode": "passive"}, "Started audit"},
		"scan_audit_start_requests": {r.http2(object{"builtInConfiguration": passive, "requests": []string{"GET / HTTP/1.1"}}), "with requests"},
		"scan_crawl_start":          {object{"seedUrls": []string{r.demo.Target.URL("/")}}, "Started crawl"},
		"scan_report":               {object{"allIssues": true, "format": "XML", "path": "report.xml"}, "Report generated"},
		"scan_task_delete":          {task(), "Deleted"},
		"scan_task_status":          {task(), "issues="},
	}
}

// A new tool fails this until it has a sample.
func TestEveryToolPassesTheGateOnEachExtensionThatServesIt(t *testing.T) {
	bothExtensions(t, func(t *testing.T, r *rig) {
		samples := r.localSamples()
		maps.Copy(samples, r.burpSamples())
		if r.agent.engagement.Burp.Extension().Name == "burp-ai-agent" {
			maps.Copy(samples, r.agentSamples())
		} else {
			maps.Copy(samples, r.officialSamples())
		}
		for _, tool := range r.catalogue() {
			r.chat = r.agent.Chats.Temporary()
			s, sampled := samples[tool.Name]
			delete(samples, tool.Name)
			switch {
			case sampled:
				r.runsAtItsTier(tool.Tool, s)
			case tool.Unavailable == nil:
				t.Errorf("%s has no sample", tool.Name)
			default:
				r.refusedUnasked(tool.Name, object{}, tool.Unavailable.Error())
			}
		}
		if len(samples) > 0 {
			t.Errorf("the catalogue lacks %v", slices.Sorted(maps.Keys(samples)))
		}
	}, optIn)
}

// runsAtItsTier checks that a tool with a card does nothing in Burp when denied, and works when approved.
func (r *rig) runsAtItsTier(tool gate.Tool, s sample) {
	r.Helper()
	before := len(r.demo.Burp.Calls(""))
	r.says(calls(tool.Name, s.arguments))
	rec := r.turn("go", events.Deny)
	switch {
	case tool.Tier != gate.Auto:
		if len(rec.cards) != 1 || rec.outcomes() != "denied" || len(r.demo.Burp.Calls("")) != before {
			r.Errorf("%s, denied: %d cards, %+v", tool.Name, len(rec.cards), rec.results)
		}
	case len(rec.cards) > 0:
		r.Errorf("%s asked", tool.Name)
	}
	r.ends(events.OK, tool.Name, s.arguments, s.want)
}
