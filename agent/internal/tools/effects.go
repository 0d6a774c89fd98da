package tools

import (
	"belay/agent/internal/backend"
	"belay/agent/internal/gate"
)

// An effect is the most that a tool which is not AUTO can do.
type effect int

const (
	anything     effect = iota // to the target, among others
	readsTraffic               // or findings
	readsState                 // of Burp or belay
	readsOutside
	adds // without changing what is there
	addsOutside
	changes // Burp's or belay's state
)

// effectOf assumes the worst of a tool that it does not name.
func effectOf(tool string) effect {
	switch tool {
	case "proxy_http_history", "proxy_http_history_regex", "response_body_search", "exchange_get", "exchange_diff",
		"proxy_ws_history", "proxy_ws_history_regex", "get_organizer_items", "get_organizer_items_regex",
		"endpoints", "site_map", "site_map_regex", "secret_trace", "cookie_jar_get", "scanner_issues", "ai_findings_recent":
		return readsTraffic
	case "editor_get", "project_options_get", "user_options_get", "ai_audit_query":
		return readsState
	case "collaborator_poll":
		return readsOutside
	case "repeater_tab", "repeater_tab_with_payload", "create_repeater_tab_http2", "intruder", "intruder_prepare", "comparer_send", "issue_create":
		return adds
	case "collaborator_generate", "ai_analyze", "ai_passive_scan":
		return addsOutside
	case "proxy_history_annotate", "scope_include", "scope_exclude", "editor_set",
		"project_options_set", "user_options_set", "scan_task_delete", "scan_report":
		return changes
	}
	return anything
}

// Hinted is a tool as an MCP client is told of it.
type Hinted struct {
	backend.Tool
	ReadOnly    bool
	Destructive bool // it may change or remove what is there
	OpenWorld   bool // it may reach beyond belay and Burp
}

// Hinted returns belay's own tools, whether or not they can run now.
func (c *Catalogue) Hinted() []Hinted {
	var all []Hinted
	for _, t := range c.built() {
		e := effectOf(t.Name)
		if t.Tier == gate.Auto {
			e = readsState
		}
		all = append(all, Hinted{
			Tool:        t.Offer(nil), // only an external tool needs a redactor
			ReadOnly:    e == readsTraffic || e == readsState || e == readsOutside,
			Destructive: e == anything || e == changes,
			OpenWorld:   e == anything || e == readsOutside || e == addsOutside,
		})
	}
	return all
}

// Ready returns the names of belay's own tools that can run now.
func (c *Catalogue) Ready() (names []string) {
	for _, t := range c.built() {
		if c.available(t) == nil {
			names = append(names, t.Name)
		}
	}
	return names
}
