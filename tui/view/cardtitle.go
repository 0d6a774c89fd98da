package view

import (
	"fmt"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/lazyregexp"
	"belay/internal/screen"
)

// Title says in words what will happen if the tester approves a card.
func Title(card *events.Card) string {
	switch card.Subject {
	case events.SendSuspects:
		return "Tripwire: hide a likely secret?"
	case events.SendAll:
		if card.Client != "" {
			return "Give MCP clients real secrets?"
		}
		return "Give a remote model real secrets?"
	case events.Overspend:
		return "Go past the token budget?"
	case events.GoOn:
		return "Let a long turn go on?"
	case events.RunTool:
	}
	words, _ := action(card)
	if card.Tool == "user_login" || card.Tool == "access_test" {
		return words
	}
	return words + asWhom(card)
}

const withNoLogin = " with no login"

// asWhom returns the end of a title, such as " as bob", or "" unless all of a card's requests are known to be one user's.
func asWhom(card *events.Card) string {
	names, anyWithout := usersOf(card)
	switch {
	case anyOfUnknownUser(card):
	case len(names) == 0 && anyWithout:
		return withNoLogin
	case len(names) == 1 && !anyWithout:
		return " as " + plainName(names[0])
	}
	return ""
}

// externalTool splits the name of an external server's tool.
func externalTool(card *events.Card) (server, tool string, isExternal bool) {
	name, isExternal := strings.CutPrefix(card.Tool, "ext:")
	server, tool, _ = strings.Cut(name, ":")
	return server, tool, isExternal
}

// action returns a call in words, and the arguments that those words show.
func action(card *events.Card) (words string, shown []string) {
	if _, tool, isExternal := externalTool(card); isExternal {
		return "Call the external tool " + plainName(tool), nil
	}
	wordings := titlesOf(card.Tool)
	if IsShared(card) {
		wordings = titlesOf("http1_request")
	}
	sure := 0
	for _, r := range card.Requests {
		if !r.IfNeeded {
			sure++
		}
	}
	requests := screen.Count(len(card.Requests), "request")
	if sure < len(card.Requests) {
		requests = screen.Number(sure) + " to " + requests
	}
	for _, wording := range wordings {
		if card.From != 0 {
			wording = strings.Replace(wording, "{from}", fmt.Sprint(card.From), 1)
		}
		words, shown = fillIn(strings.Replace(wording, "{requests}", requests, 1), card.Arguments)
		if words != "" {
			return words, shown
		}
	}
	return "Run " + plainName(card.Tool), nil
}

// fillIn puts arguments in the place of their names in braces. It returns "" unless each is given,
// and is a short word that can be trusted to stand in a title.
func fillIn(wording string, arguments []events.Argument) (words string, shown []string) {
	for _, a := range arguments {
		value, slot := strings.TrimPrefix(a.Value, "#"), "{"+a.Name+"}"
		if strings.Contains(wording, slot) && fitsTitle(value, strings.Contains(wording, " "+slot)) {
			wording, shown = strings.Replace(wording, slot, value, 1), append(shown, a.Name)
		}
	}
	if strings.Contains(wording, "{") {
		return "", nil
	}
	return wording, shown
}

// fitsTitle takes a name for a slot that is a word of its own, and otherwise a number, as in #{id}.
func fitsTitle(value string, isWord bool) bool {
	if isWord {
		return titleWord().MatchString(value)
	}
	return titleNumber().MatchString(value)
}

var (
	titleWord   = lazyregexp.New(`^[A-Za-z][\w.@-]{0,19}$`)
	titleNumber = lazyregexp.New(`^[1-9]\d{0,9}$`)
)

// titlesOf returns the titles of a tool's cards, of which the first that can be filled in counts.
func titlesOf(tool string) []string {
	for line := range strings.Lines(titles) {
		if names, wordings, _ := strings.Cut(line, ":"); slices.Contains(strings.Fields(names), tool) {
			return strings.Split(strings.TrimSpace(wordings), " | ")
		}
	}
	return nil
}

// titles has a line for each tool that gets a card.
const titles = `
http1_request http2_request exchange_replay: Send {requests}
active_check: Check #{from} · {requests} | Run checks · {requests}
access_test: Test access · {requests}
finding_retest: Retest f{id} · {requests} | Retest a finding · {requests}
user_login: Log {user} in again | Log the user of #{user} in again | Log a user in again

exchange_get: Read #{id} | Read an exchange
exchange_diff: Compare #{a} with #{b} | Compare two exchanges
proxy_http_history: List the history
proxy_http_history_regex response_body_search: Search #{id} | Search the traffic
proxy_ws_history: Read WebSocket messages
proxy_ws_history_regex: Search WebSocket messages
endpoints: List the endpoints
site_map: List the site map
site_map_regex: Search the site map
users_list: List the users
cookie_jar_get: List the cookies
secret_trace: Trace where a secret was used
get_organizer_items: Read Burp's Organizer
get_organizer_items_regex: Search Burp's Organizer
scanner_issues: Read Burp Scanner's issues
ai_findings_recent: Read the finding f{id} | List the findings
notes_list: Read the notes
ai_audit_query: Read the audit log

note_add: Save a note
finding_add issue_create: Record a finding
finding_write: Write up the finding f{id} | Write up a finding
proxy_history_annotate: Put a note on exchanges
scope_include: Widen the scope
scope_exclude: Narrow the scope
ai_analyze: Ask the model a side question
ai_passive_scan: Have the model scan traffic

repeater_tab repeater_tab_with_payload create_repeater_tab_http2: Stage in Repeater
intruder intruder_prepare: Stage in Intruder
comparer_send: Put texts in Comparer
editor_get: Read Burp's open editor
editor_set: Overwrite Burp's open editor
collaborator_generate: Make a Collaborator address
collaborator_poll: Read Collaborator's calls
proxy_intercept: Switch Burp's intercept
task_engine_state: Pause or resume Burp's tasks
scan_audit_start scan_audit_start_mode scan_audit_start_requests: Start a Burp audit
scan_crawl_start: Start a Burp crawl
scan_task_delete: Delete a Burp scan
scan_report: Have Burp write a report
project_options_get: Read Burp's project settings
project_options_set: Change Burp's project settings
user_options_get: Read Burp's user settings
user_options_set: Change Burp's user settings
`
