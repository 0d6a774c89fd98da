package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"belay/agent/events"
)

// A callKind says what a chat shows of a call's result.
type callKind int

const (
	acts    callKind = iota // the result's first line
	reads                   // its size; such calls fold when they follow one another
	sends                   // the response's status and size
	reports                 // its lines, since they are what the tester is waiting for
)

// A wording is how a chat tells a call. In object, $NAME stands for an argument, and a part in [brackets] is left out if its
// argument is missing.
type wording struct {
	kind               callKind
	verb, past, object string
}

// wordings has a row for each tool, or for several that read alike: the names, the verb, its past tense and its object.
var wordings = sync.OnceValue(func() map[string]wording {
	all := map[string]wording{}
	for kind, rows := range map[callKind][][4]string{
		reads: {
			{"exchange_get", "read", "read", "#$id[, $part][, $path]"},
			{"exchange_diff", "compare", "compared", "#$a with #$b"},
			{"proxy_http_history", "list", "listed", "the history[: $filter]"},
			{"proxy_http_history_regex response_body_search", "search", "searched", "[#$id ]for $regex"},
			{"endpoints site_map site_map_regex", "list", "listed", "the endpoints[: $filter][: $regex]"},
			{"ai_findings_recent", "read", "read", "the findings[: f$id]"},
			{"scanner_issues", "read", "read", "Burp's issues"},
			{"users_list", "list", "listed", "the users"},
			{"notes_list", "read", "read", "the notes"},
			{"cookie_jar_get", "list", "listed", "the cookies[ of $domain]"},
			{"secret_trace", "trace", "traced", "the secret $handle"},
			{"proxy_ws_history proxy_ws_history_regex", "read", "read", "WebSocket messages[ with $regex]"},
			{"get_organizer_items get_organizer_items_regex", "read", "read", "Burp's Organizer[ for $regex]"},
			{"editor_get", "read", "read", "Burp's editor"},
			{"project_options_get user_options_get", "read", "read", "Burp's settings"},
			{"collaborator_poll", "poll", "polled", "Collaborator"},
			{"scan_task_status", "check", "checked", "Burp's scan $taskId"},
			{"scope_check", "look up", "looked up", "the scope of $url"},
			{"status ai_backends_list", "read", "read", "belay's status"},
			{"ai_audit_query", "read", "read", "the audit log"},
			{"tool_lookup", "look up", "looked up", "tools[ for $query]"},
			{"base64_decode decode_as", "decode", "decoded", "base64"},
			{"url_decode", "decode", "decoded", "URL escapes"},
			{"jwt_decode", "decode", "decoded", "a JWT"},
			{"base64_encode", "encode", "encoded", "text as base64"},
			{"url_encode", "encode", "encoded", "text for a URL"},
			{"hash_compute", "hash", "hashed", "text[ with $algorithm]"},
			{"random_string", "make", "made", "a random string"},
			{"redact_preview", "preview", "previewed", "what is hidden in a text"},
			{"request_parse params_extract insertion_points", "parse", "parsed", "a request"},
			{"response_parse", "parse", "parsed", "a response"},
			{"diff_requests", "compare", "compared", "two requests"},
			{"find_reflected", "look for", "looked for", "reflected input"},
		},
		sends: {
			{"http1_request http2_request", "send", "sent", "a request[ to $targetHostname]"},
			{"exchange_replay", "replay", "replayed", "#$id[ as $as]"},
		},
		reports: {
			{"access_test", "test access", "tested access", "[$filter]"},
			{"active_check", "check", "checked", "[#$id][$filter]"},
			{"finding_retest", "retest", "retested", "f$id"},
			{"user_login", "send the login of", "sent the login of", "$user"},
		},
		acts: {
			{events.PlanTool, "update", "updated", "the plan"},
			{"finding_add issue_create", "record", "recorded", "a finding[: $title][: $name]"},
			{"finding_write", "write up", "wrote up", "f$id"},
			{"note_add", "note", "noted", "$text"},
			{"proxy_history_annotate", "annotate", "annotated", "the exchanges with $regex"},
			{"scope_include", "add", "added", "$url to the scope"},
			{"scope_exclude", "exclude", "excluded", "$url from the scope"},
			{"repeater_tab repeater_tab_with_payload create_repeater_tab_http2", "put", "put", "a request in Repeater"},
			{"intruder intruder_prepare", "put", "put", "a request in Intruder"},
			{"comparer_send", "put", "put", "texts in Comparer"},
			{"editor_set", "replace", "replaced", "the text in Burp's editor"},
			{"proxy_intercept", "switch", "switched", "Burp's intercept"},
			{"task_engine_state", "switch", "switched", "Burp's task engine"},
			{"project_options_set user_options_set", "change", "changed", "Burp's settings"},
			{"collaborator_generate", "make", "made", "a Collaborator host"},
			{"scan_audit_start scan_audit_start_mode scan_audit_start_requests", "start", "started", "an audit in Burp"},
			{"scan_crawl_start", "start", "started", "a crawl in Burp"},
			{"scan_task_delete", "delete", "deleted", "Burp's scan $taskId"},
			{"scan_report", "write", "wrote", "Burp's report to $path"},
			{"ai_analyze", "ask", "asked", "the model a separate question"},
			{"ai_passive_scan", "run", "ran", "the model scan"},
		},
	} {
		for _, row := range rows {
			for name := range strings.FieldsSeq(row[0]) {
				all[name] = wording{kind, row[1], row[2], row[3]}
			}
		}
	}
	return all
})

// wordsFor returns how to tell a call, with its arguments filled in. typed says that it is a command of the tester's.
func wordsFor(call events.Call) (w wording, typed bool) {
	w, known := wordings()[call.Tool]
	if !known {
		return wording{verb: "call", past: "called", object: fmt.Sprintf("%.*s", maxRunes, call.Tool)}, false
	}
	written := strings.TrimSpace(call.Arguments)
	if (w.kind == sends || w.kind == reports) && !strings.HasPrefix(written, "{") {
		w.object = fmt.Sprintf("%.*s", maxRunes, written)
		return w, true
	}
	var arguments map[string]any
	decoder := json.NewDecoder(strings.NewReader(written))
	decoder.UseNumber()
	_ = decoder.Decode(&arguments) // the result says what is wrong with them
	w.object = fill(w.object, arguments)
	return w, false
}

func fill(object string, arguments map[string]any) string {
	var filled strings.Builder
	for i, part := range strings.Split(strings.ReplaceAll(object, "]", "["), "[") {
		isOptional, isWhole := i%2 == 1, true
		pieces := strings.Split(part, "$")
		for j, piece := range pieces[1:] {
			rest := strings.TrimLeft(piece, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
			value := argumentText(arguments[strings.TrimSuffix(piece, rest)])
			if before := pieces[j]; strings.HasSuffix(before, "#") || strings.HasSuffix(before, "f") { // models write #12 and f7 too
				value = strings.TrimLeft(value, "#@f")
			}
			isWhole = isWhole && value != ""
			pieces[j+1] = cmp.Or(value, "?") + rest
		}
		if isWhole || !isOptional {
			filled.WriteString(strings.Join(pieces, ""))
		}
	}
	return filled.String()
}

func argumentText(value any) string {
	switch value.(type) {
	case string, json.Number:
		return strings.Join(strings.Fields(fmt.Sprintf("%.*s", maxRunes, value)), " ")
	}
	return ""
}
