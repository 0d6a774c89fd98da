// Package aiagent is the adapter for the burp-ai-agent extension. That extension lists its history newest first, answers
// only its newest client, may redact what it shows, and rewrites line ends and lengths. Its names for tools are belay's.
package aiagent

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"belay/burpapi"
	"belay/burpapi/internal/align"
	"belay/burpapi/internal/mcpext"
	"belay/mcpclient"
)

const name = "burp-ai-agent"

// What the tester can do about the extension's settings.
const (
	scopeAdvice = "Burp's scope cannot be read; enable project_options_get in burp-ai-agent's MCP tools, " +
		"or set [scope] in belay's settings"
	cutAdvice   = "burp-ai-agent cut some responses; in its settings, allow unpreprocessed proxy history and raise the size limit"
	orderAdvice = "burp-ai-agent lists new rows below older ones, which is slow to follow; " +
		"in its settings, choose newest first and switch determinism mode off"
	privacyAdvice = "burp-ai-agent's privacy mode spoils items before belay sees them, and those cannot be replayed; " +
		"set it to OFF there, since belay redacts for the model itself"
)

// An adapter implements mcpext.Adapter. Its methods for reading are in lists.go, and those for acting in actions.go.
type adapter struct {
	server  mcpext.Server
	stream  streamWatch
	redacts bool // the extension's privacy mode is on, or may be; a change of the mode ends the connection

	pageLimits sync.Map // by tool: the page size that the extension has named in a refusal
	answered   sync.Map // the targets that have answered over TLS, and so have a certificate that passes
}

// Detect is an mcpext.Detector.
func Detect(ctx context.Context, server mcpext.Server) mcpext.Adapter {
	return detect(ctx, server, 3*time.Second)
}

func detect(ctx context.Context, server mcpext.Server, pingTimeout time.Duration) mcpext.Adapter {
	if server.Name != name {
		return nil
	}
	return &adapter{
		server:  server,
		stream:  streamWatch{client: server.Client, timeout: pingTimeout},
		redacts: mayRedact(ctx, server.Client),
	}
}

func (a *adapter) Traits() mcpext.Traits {
	traits := mcpext.Traits{
		Extension:     burpapi.Extension{Name: name, ScopeAdvice: scopeAdvice},
		Order:         align.Order{NewestFirst: true, Advice: orderAdvice},
		PositionsTool: positionsTool,
	}
	if a.redacts {
		traits.PrivacyAdvice = privacyAdvice
	}
	return traits
}

func (a *adapter) Lacks(tool string) error {
	listed := a.server.Tools
	storeBuild := !listed[burpapi.HistoryTool]
	// Burp's free edition shows in the missing Scanner tools. Collaborator's are listed there all the same.
	community := !storeBuild && !listed[burpapi.IssuesTool] && !listed["scan_task_status"]
	switch {
	case burpapi.NeedsProfessional(tool) && community:
		return burpapi.ErrCommunity
	case listed[tool]:
		return nil
	case tool == burpapi.OrganizerTool || tool == "create_repeater_tab_http2":
		return errors.New("burp-ai-agent has no such tool; the tester can attach PortSwigger's MCP Server or belay's extension instead")
	case storeBuild:
		return errors.New("the BApp Store build of burp-ai-agent has no history, senders or controls; " +
			"the tester can install its full build, or PortSwigger's MCP Server")
	}
	return mcpext.ErrOldVersion
}

// Ready pings before an action, since the extension would run it and give the answer to whoever has taken the stream.
func (a *adapter) Ready(ctx context.Context, acting bool) error {
	if acting || a.stream.taken.Load() {
		return a.stream.ping(ctx)
	}
	return nil
}

func (a *adapter) Call(ctx context.Context, tool string, given map[string]any) (string, error) {
	arguments := map[string]any{}
	if tool == "scan_report" { // these are optional, but must be present
		arguments["taskId"] = nil
		arguments["allIssues"] = false
	}
	maps.Copy(arguments, given)
	mcpext.WithTabName(tool, arguments)
	ctx, stop := a.stream.untilTaken(ctx)
	defer stop()
	result, err := a.server.Client.Call(ctx, tool, arguments)
	if errors.Is(err, mcpclient.ErrLost) && a.stream.taken.Load() {
		return "", errors.Join(err, errStreamTaken)
	}
	if err == nil {
		err = refusalIn(tool, result)
	}
	if err != nil {
		return "", err
	}
	return mcpext.Answer(tool, tool, result)
}

// failures are the answers that the extension marks as successes though they are none, by how they start.
var failures = []struct{ toolPrefix, start, meaning string }{
	{toolPrefix: "scan_", start: "Task not found", meaning: "burp-ai-agent has no such task; use the id that starting it gave"},
	{toolPrefix: "scan_report", start: "Provide taskId", meaning: "give a taskId, or set allIssues"},
	{toolPrefix: "scan_report", start: "Error:", meaning: "burp-ai-agent refused the path; give one inside the home folder"},
	{toolPrefix: "scan_audit", start: "Error:", meaning: "Burp started no audit of the requests; give their target"},
	{toolPrefix: "issue_create", start: "Issue already exists", meaning: "Burp already has an issue of that name for that URL"},
	{toolPrefix: "issue_create", start: "Invalid ", meaning: "Burp does not know that severity or confidence"},
	{toolPrefix: "issue_create", start: "Error:", meaning: "Burp filed no issue; the extension's output in Burp has the details"},
}

// refusalIn knows the refusals and failures that only this extension has.
func refusalIn(tool string, result mcpclient.Result) error {
	starts := func(prefix string) bool { return strings.HasPrefix(result.Text, prefix) }
	switch {
	case result.IsError && starts("Tool disabled:"):
		return mcpext.Denied(tool + " is switched off in burp-ai-agent; the tester can enable it in the extension's MCP tools")
	case result.IsError && starts("Unsafe mode is disabled"):
		return mcpext.Denied("burp-ai-agent's own unsafe mode is off; the tester can switch it on in the extension's MCP settings, " +
			"or allow " + tool + " there")
	case result.IsError && starts("Too many concurrent"):
		return burpapi.ErrBusy
	case result.IsError && starts("Tool requires Burp Suite Professional"):
		return burpapi.ErrProOnly
	case result.IsError, tool == analyzeTool, tool == "editor_get": // the two tools may answer with any text
		return nil
	case starts("Refused: "):
		return mcpext.Denied("burp-ai-agent keeps to Burp's target scope; the tester can add the URL there, " +
			"or switch that off in the extension's MCP settings")
	}
	for _, failure := range failures {
		if strings.HasPrefix(tool, failure.toolPrefix) && starts(failure.start) {
			return errors.New(failure.meaning)
		}
	}
	return nil
}
