package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"strings"

	"belay/burpapi"
	"belay/burpapi/internal/wire"
	"belay/internal/httpmsg"
	"belay/internal/match"
	"belay/internal/record"
)

// controls implements burpapi.Controls and burpapi.AI.
type controls struct{ *link }

// arguments are those of one of belay's tools.
type arguments map[string]any

func (a arguments) text(name string) string {
	text, _ := a[name].(string)
	return text
}

func (a arguments) flag(name string) bool { return a[name] == true }

// auditConfiguration reads either way in which belay's tools choose the scanner's checks.
func (a arguments) auditConfiguration() string {
	return cmp.Or(a.text("builtInConfiguration"), "LEGACY_"+strings.ToUpper(a.text("mode"))+"_AUDIT_CHECKS")
}

func (c controls) Run(ctx context.Context, tool string, given map[string]any) (string, error) {
	call, err := callFor(tool, given)
	if err != nil {
		return "", err
	}
	return c.perform(ctx, tool, call)
}

// callFor returns the call for a tool that takes no request.
func callFor(tool string, a arguments) (*record.Record, error) {
	switch tool {
	case "task_engine_state":
		return record.New("task_engine").WithFlag("on", a.flag("running")), nil
	case "proxy_intercept":
		return record.New("intercept").WithFlag("on", a.flag("intercepting")), nil
	case "editor_get":
		return record.New("editor_get"), nil
	case "project_options_get", "user_options_get":
		return record.New("options_get").WithFlag("user", tool == "user_options_get"), nil
	case "project_options_set", "user_options_set":
		return record.New("options_set").WithFlag("user", tool == "user_options_set").WithText("text", a.text("json")), nil
	case "scan_audit_start", "scan_audit_start_mode":
		return record.New("audit").WithText("configuration", a.auditConfiguration()), nil
	case "scan_crawl_start":
		seeds, _ := a["seedUrls"].([]string)
		return record.New("crawl").WithTexts("url", seeds), nil
	case "scan_task_status":
		return record.New("task_status").WithText("task", a.text("taskId")), nil
	case "scan_task_delete":
		return record.New("task_delete").WithText("task", a.text("taskId")), nil
	case "scan_report":
		call := record.New("report").WithText("format", a.text("format")).WithText("path", a.text("path"))
		if !a.flag("allIssues") {
			call.WithText("task", a.text("taskId"))
		}
		return call, nil
	case "issue_create":
		return issueCall(a)
	}
	return nil, fmt.Errorf("%s has no tool %s that takes no request", name, tool)
}

// issueCall escapes each text, since Burp shows an issue as HTML.
func issueCall(a arguments) (*record.Record, error) {
	target, _, err := httpmsg.SplitURL(a.text("baseUrl"))
	if err != nil {
		return nil, err
	}
	call := record.New("file_issue").WithText("url", a.text("baseUrl"))
	call.WithText("name", match.FiledPrefix+" "+strings.NewReplacer("<", " ", ">", " ").Replace(a.text("name")))
	for _, field := range []string{"severity", "typicalSeverity", "confidence"} {
		call.WithText(field, a.text(field))
	}
	for _, field := range []string{"detail", "remediation", "background", "remediationBackground"} {
		call.WithText(field, strings.ReplaceAll(html.EscapeString(a.text(field)), "\n", "<br>"))
	}
	if request := a.text("httpRequest"); request != "" {
		call.WithPair(httpmsg.Exchange{Target: target, Request: []byte(request), Response: []byte(a.text("httpResponseContent"))})
	}
	return call, nil
}

// perform makes a tool's call, and puts its answer into words.
func (c controls) perform(ctx context.Context, tool string, call *record.Record) (string, error) {
	a, err := c.attachFor(ctx, tool)
	if err != nil {
		return "", err
	}
	var status string
	text, err := a.act(ctx, call, func(r *record.Record) error {
		status = describe(r, " ", "message", "requests", "errors", "issues")
		return nil
	})
	switch {
	case err != nil:
		return "", err
	case call.Kind == "audit" || call.Kind == "crawl":
		return "Started " + call.Kind + ": taskId=" + text, nil
	}
	return cmp.Or(status, text), nil
}

// describe writes those of the named fields that a record has, each as name=value.
func describe(r *record.Record, separator string, names ...string) string {
	var parts []string
	for _, name := range names {
		if value := r.Text(name); value != "" {
			parts = append(parts, name+"="+value)
		}
	}
	return strings.Join(parts, separator)
}

func (c controls) Normalize(ctx context.Context, tool burpapi.Tool, request []byte) ([]byte, error) {
	if _, err := c.attachFor(ctx, tool.Name); err != nil || tool.Takes == burpapi.Text || tool.Takes == burpapi.Texts {
		return request, err
	}
	return wire.Normalize(request)
}

func (c controls) Stage(ctx context.Context, staged burpapi.Staged) (string, error) {
	takes, given := staged.Tool.Takes, arguments(staged.Arguments)
	if takes != burpapi.RawRequests && takes != burpapi.Texts && len(staged.Contents) != 1 {
		return "", fmt.Errorf("%s does not take %d requests", staged.Tool.Name, len(staged.Contents))
	}
	var call *record.Record
	withEach := func(name string) {
		for _, content := range staged.Contents {
			call.With(name, content)
		}
	}
	switch takes {
	case burpapi.Text:
		call = record.New("editor_set")
		withEach("text")
	case burpapi.Texts:
		call = record.New("comparer")
		withEach("item")
	case burpapi.RawRequests:
		call = record.New("audit").WithTarget(staged.Target).WithText("configuration", given.auditConfiguration())
		withEach("request")
	case burpapi.MarkedRequest:
		request, positions := burpapi.SplitPositions(string(staged.Contents[0]))
		call = record.New("intruder").WithTarget(staged.Target).WithText("request", request).WithText("name", given.text("tabName"))
		for _, p := range positions {
			call.WithNumbers("start", int64(p.Start)).WithNumbers("end", int64(p.End))
		}
	case burpapi.RawRequest, burpapi.HTTP2Request:
		call = record.New("repeater").WithTarget(staged.Target).WithText("name", given.text("tabName"))
		withEach("request")
	}
	return c.perform(ctx, staged.Tool.Name, call)
}

func (controls) KeepsPositions(string) bool { return true }

func (c controls) Analyze(ctx context.Context, text string, _ int) (string, error) {
	a, err := c.attachToOwn(ctx)
	if err != nil {
		return "", cmp.Or(ctx.Err(), err)
	}
	answer, err := a.read(ctx, record.New("ai").WithText("text", text), nil)
	if _, thrown := errors.AsType[thrownError](err); thrown {
		return "", fmt.Errorf("no answer from Burp's AI, so check its credits. %w", err)
	}
	return answer, err
}
