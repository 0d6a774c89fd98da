package burpapi

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"belay/mcpclient"
)

// What the extensions call themselves. Their paths and versions do not tell them apart.
const (
	officialName = "burp-suite"
	agentName    = "burp-ai-agent"
)

// officialNames gives the tool of PortSwigger's extension that does a job.
var officialNames = map[string]string{
	"proxy_http_history": "get_proxy_http_history", "proxy_http_history_regex": "get_proxy_http_history_regex",
	"proxy_ws_history": "get_proxy_websocket_history", "proxy_ws_history_regex": "get_proxy_websocket_history_regex",
	"get_organizer_items": "get_organizer_items", "get_organizer_items_regex": "get_organizer_items_regex",
	"scanner_issues": "get_scanner_issues",
	"http1_request":  "send_http1_request", "http2_request": "send_http2_request",
	"repeater_tab": "create_repeater_tab", "create_repeater_tab_http2": "create_repeater_tab_http2",
	"intruder": "send_to_intruder", "intruder_prepare": "send_to_intruder",
	"task_engine_state": "set_task_execution_engine_state", "proxy_intercept": "set_proxy_intercept_state",
	"editor_get": "get_active_editor_contents", "editor_set": "set_active_editor_contents",
	"project_options_get": "output_project_options", "user_options_get": "output_user_options",
	"project_options_set": "set_project_options", "user_options_set": "set_user_options",
	"collaborator_generate": "generate_collaborator_payload", "collaborator_poll": "get_collaborator_interactions",
}

// An extension is what one connection has shown of itself.
type extension struct {
	dial    int64
	agent   bool // burp-ai-agent, and not PortSwigger's
	redacts bool // its own privacy mode is on, or may be
	listed  map[string]bool

	pageLimit atomic.Int64 // the history limit that it has named
	answered  sync.Map     // of the targets that have answered a request that it sent
}

func newExtension(name string, tools []mcpclient.Tool, dial int64) (*extension, error) {
	e := &extension{dial: dial, agent: name == agentName, listed: map[string]bool{}}
	for _, t := range tools {
		e.listed[t.Name] = true
	}
	if !e.agent && name != officialName && !e.listed["get_proxy_http_history"] {
		return nil, knownError{errors.New("the MCP server at burp.url is neither of Burp's extensions; use the address in Burp's MCP tab")}
	}
	return e, nil
}

// nameOf returns what the extension calls a tool, or "" if it has no such thing.
func (e *extension) nameOf(tool string) string {
	if tool == "repeater_tab_with_payload" { // belay does the replacing, before the card
		tool = "repeater_tab"
	}
	if e.agent {
		return tool
	}
	return officialNames[tool]
}

func (e *extension) has(tool string) bool { return e.listed[e.nameOf(tool)] }

func (e *extension) storeBuild() bool { return e.agent && !e.has("proxy_http_history") }

// community goes by the Scanner's tools, which Burp's free edition does not list.
func (e *extension) community() bool {
	return !e.storeBuild() && !e.has("scanner_issues") && !e.has("scan_task_status") && (e.agent || !e.has("collaborator_poll"))
}

// before130 goes by a tool that came with PortSwigger's 1.3.0, as did its care for bodies.
func (e *extension) before130() bool { return !e.agent && !e.has("create_repeater_tab_http2") }

func (e *extension) lacks(tool string) error {
	pro := strings.HasPrefix(tool, "scan") || strings.HasPrefix(tool, "collaborator_")
	switch {
	case pro && e.community(): // burp-ai-agent lists Collaborator's tools there all the same
		return fmt.Errorf("%w, and this is the Community edition", ErrProOnly)
	case e.has(tool):
		return nil
	case e.agent && officialNames[tool] == tool:
		return errors.New("burp-ai-agent has no such tool; the tester can attach PortSwigger's MCP Server instead")
	case e.storeBuild():
		return errors.New("the BApp Store build of burp-ai-agent has no history, senders or controls; the tester can install its full build, or PortSwigger's MCP Server")
	case e.nameOf(tool) == "":
		return errors.New("PortSwigger's MCP Server has no such tool; the tester can attach burp-ai-agent instead")
	}
	return errors.New("this version of the extension does not offer the tool; the tester can update it in Burp")
}

// Lacks says why a tool cannot run through the extension, as of the last attempt
// to reach it, and nil if there was none. It never waits.
func (c *Client) Lacks(tool string) error {
	if down := c.down.Load(); down != nil {
		return *down
	}
	if e := c.attached.Load(); e != nil {
		return e.lacks(tool)
	}
	return nil
}

// Extension names the one that was last attached, and is empty if none was.
func (c *Client) Extension() string {
	switch e := c.attached.Load(); {
	case e == nil:
		return ""
	case e.agent:
		return agentName
	}
	return "PortSwigger's MCP Server"
}
