// Package portswigger is the adapter for PortSwigger's MCP Server extension. That extension lists its history oldest
// first, cuts each item at 5,000 characters, asks the tester in dialogs, and rejects arguments that it does not know.
package portswigger

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"belay/burpapi"
	"belay/burpapi/internal/align"
	"belay/burpapi/internal/mcpext"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

// ownNames gives the extension's name for each of belay's tools that it has.
var ownNames = map[string]string{
	burpapi.HistoryTool:         "get_proxy_http_history",
	burpapi.SocketsTool:         "get_proxy_websocket_history",
	burpapi.OrganizerTool:       "get_organizer_items",
	burpapi.IssuesTool:          "get_scanner_issues",
	mcpext.SendHTTP1:            "send_http1_request",
	mcpext.SendHTTP2:            "send_http2_request",
	"repeater_tab":              "create_repeater_tab",
	"create_repeater_tab_http2": "create_repeater_tab_http2",
	"intruder":                  "send_to_intruder",
	"intruder_prepare":          "send_to_intruder",
	"task_engine_state":         "set_task_execution_engine_state",
	"proxy_intercept":           "set_proxy_intercept_state",
	"editor_get":                "get_active_editor_contents",
	"editor_set":                "set_active_editor_contents",
	"project_options_get":       "output_project_options",
	"user_options_get":          "output_user_options",
	"project_options_set":       "set_project_options",
	"user_options_set":          "set_user_options",
	"collaborator_generate":     "generate_collaborator_payload",
	"collaborator_poll":         "get_collaborator_interactions",
}

const waiting = "waiting for Burp, which may be asking whether to allow access"

var dialogHints = map[string]string{
	burpapi.HistoryTool:   waiting + `; choose "Always allow HTTP history" there`,
	burpapi.SocketsTool:   waiting + ` to its WebSocket messages; choose "Always allow" there`,
	burpapi.OrganizerTool: waiting + ` to its Organizer items; choose "Always allow" there`,
}

var payloadLine = lazyregexp.New(`(?m)^Payload: (\S+)`)

type adapter struct{ server mcpext.Server }

// Detect is an mcpext.Detector. It also accepts a fork that has another name and the same history tool.
func Detect(_ context.Context, server mcpext.Server) mcpext.Adapter {
	a := adapter{server}
	if server.Name != "burp-suite" && !a.has(burpapi.HistoryTool) {
		return nil
	}
	return a
}

func (a adapter) has(tool string) bool { return a.server.Tools[ownNames[tool]] }

func (adapter) Traits() mcpext.Traits {
	return mcpext.Traits{Extension: burpapi.Extension{Name: "PortSwigger's MCP Server"}, DialogHints: dialogHints}
}

func (a adapter) Lacks(tool string) error {
	community := !a.has(burpapi.IssuesTool) && !a.has("collaborator_poll") // the free edition lists neither
	switch {
	case burpapi.NeedsProfessional(tool) && community:
		return burpapi.ErrCommunity
	case a.has(tool):
		return nil
	case ownNames[tool] == "":
		return errors.New("PortSwigger's MCP Server has no such tool; the tester can attach burp-ai-agent or belay's extension instead")
	}
	return mcpext.ErrOldVersion
}

func (adapter) Ready(context.Context, bool) error { return nil }

func (a adapter) Call(ctx context.Context, tool string, given map[string]any) (string, error) {
	arguments := map[string]any{}
	maps.Copy(arguments, given)
	mcpext.WithTabName(tool, arguments)
	delete(arguments, "mode")    // of intruder_prepare
	delete(arguments, "options") // of collaborator_generate
	result, err := a.server.Client.Call(ctx, ownNames[tool], arguments)
	if err != nil {
		return "", err
	}
	text, err := mcpext.Answer(tool, ownNames[tool], result)
	if err != nil || tool == "editor_get" { // an editor may hold any text
		return text, err
	}
	if err := refusalIn(text); err != nil {
		return "", err
	}
	return text, nil
}

// refusalIn knows the refusals, which the extension marks as successes.
func refusalIn(text string) error {
	list, denied := strings.CutSuffix(text, " access denied by Burp Suite")
	switch {
	case denied && len(list) < 20:
		return fmt.Errorf(`access to the %s was %w; tick "Always allow %[1]s access" in its MCP tab`, list, burpapi.ErrDenied)
	case text == "Send HTTP request denied by Burp Suite":
		return mcpext.Denied("the tester said no in Burp's own dialog, and can allow the host there")
	case strings.HasPrefix(text, "User has disabled configuration editing."):
		return mcpext.Denied(`the tester can tick "Enable tools that can edit your config" in Burp's MCP tab`)
	}
	return nil
}

// Page cannot tell a denial from the end of the list past offset 0, since the extension pages a denial as a list of one item.
func (adapter) Page(ctx context.Context, read mcpext.Call, tool string, offset, count int) ([]string, bool, error) {
	text, err := read(ctx, tool, map[string]any{"offset": offset, "count": count})
	if err != nil || text == "" || text == "Reached end of items" {
		return nil, false, err
	}
	items := strings.Split(text, mcpext.ItemSeparator)
	return items, len(items) >= count, nil
}

func (adapter) Row(item string) align.Row {
	row := align.Row{Exchange: mcpext.ParseExchange(item), Form: "whole"}
	row.Cut = row.Partial.Any()
	switch {
	case strings.HasSuffix(item, mcpext.CutMark): // up to version 1.3.0, which leaves broken JSON
		row.Form = "item cut"
	case row.Cut: // later versions cut each long string in the item
		row.Form = "strings cut"
	}
	return row
}

func (adapter) Altered([]byte) bool { return false }

func (adapter) RepairJSON(text string) string { return text }

func (a adapter) Normalize(tool burpapi.Tool, request mcpext.Request) (mcpext.Request, error) {
	if strings.Contains(request.Head, `\n`) || strings.Contains(request.Head, `\r`) {
		return request, errors.New("the head holds a backslash before n or r, which PortSwigger's extension would make a line end; " +
			"percent-encode it, as %5C")
	}
	// Version 1.3.0 stopped rewriting the line ends of bodies, and is the first with this tool.
	if tool.Name == mcpext.SendHTTP1 && !a.has("create_repeater_tab_http2") {
		return request.WithCRLFBody()
	}
	return request, nil
}

func (adapter) CheckTarget(httpmsg.Target) error { return nil }

func (adapter) Send(_ httpmsg.Target, request []byte, send func() (string, error)) (burpapi.Response, error) {
	answer, err := send()
	if err != nil {
		return burpapi.Response{}, err
	}
	response, err := mcpext.ParseResponse(answer, request, false)
	return burpapi.Response{Bytes: response}, err
}

func (adapter) CollaboratorPayload(answer string) (payload burpapi.CollaboratorPayload) {
	if line := payloadLine().FindStringSubmatch(answer); line != nil {
		payload.Host = line[1]
	}
	return payload
}

// CollaboratorInteractions needs no keys, since the extension has one Collaborator client for all payloads.
func (adapter) CollaboratorInteractions(ctx context.Context, act mcpext.Call, _ burpapi.CollaboratorPoll) (string, error) {
	answer, err := act(ctx, "collaborator_poll", nil)
	if strings.HasPrefix(answer, "No interactions") {
		return "", err
	}
	return answer, err
}

func (a adapter) Analyze(context.Context, mcpext.Call, string, int) (string, error) {
	return "", fmt.Errorf("the extension at %s is PortSwigger's MCP Server, which does not offer Burp's AI; "+
		"attach burp-ai-agent or belay's own extension, or use another backend", a.server.Address)
}
