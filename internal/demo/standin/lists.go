package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"

	"belay/internal/httpmsg"
)

// lists hold what Burp keeps beside its HTTP history, each item as its fields in order.
type lists struct{ sockets, issues, organizer [][]field }

type field struct {
	name  string
	value any
}

// AddSocketMessage appends to the WebSocket history.
func (b *Burp) AddSocketMessage(direction httpmsg.Direction, payload string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lists.sockets = append(b.lists.sockets, []field{{"payload", javaString([]byte(payload))}, {"direction", string(direction)}, {"notes", nil}})
}

// AddIssue has the scanner report an issue, with one exchange as its evidence.
func (b *Burp) AddIssue(issue httpmsg.Issue, request, response []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lists.issues = append(b.lists.issues, []field{
		{"name", issue.Name}, {"detail", issue.Detail}, {"remediation", nil},
		{"httpService", object{"host": issue.Target.Host, "port": issue.Target.Port, "secure": issue.Target.TLS}},
		{"baseUrl", issue.Target.URL(issue.Path)}, {"severity", issue.Severity}, {"confidence", issue.Confidence},
		{"requestResponses", []object{{"request": javaString(request), "response": javaString(response), "notes": nil}}},
		{"collaboratorInteractions", []object{}},
		{"definition", object{"id": "issue", "background": nil, "remediation": issue.Remediation, "typeIndex": 1}},
	})
}

// Organize is "Send to Organizer".
func (b *Burp) Organize(request, response []byte, note string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lists.organizer = append(b.lists.organizer, []field{
		{"id", len(b.lists.organizer) + 1}, {"status", "NEW"},
		{"request", javaString(request)}, {"response", cmp.Or(javaString(response), "<no response>")}, {"notes", note},
	})
}

func (b *Burp) listTools() []tool {
	guarded := func(what string, items *[][]field) func(arguments) string {
		return func(a arguments) string {
			if !b.allowed(a.tool) {
				return b.denial(a, what)
			}
			return b.locked(func(a arguments) string { return page(b, a, *items, b.listItem) })(a)
		}
	}
	return []tool{
		{official: "get_proxy_websocket_history", agent: "proxy_ws_history", takes: "count offset", run: guarded("WebSocket history", &b.lists.sockets)},
		{official: "get_organizer_items", takes: "count offset", recent: true, run: guarded("Organizer", &b.lists.organizer)},
		{official: "get_scanner_issues", agent: "scanner_issues", takes: "count offset", pro: true, run: b.locked(func(a arguments) string {
			return page(b, a, b.lists.issues, func(fields []field) string { return fieldsJSON(fields, httpmsg.MaxSize) })
		})},
	}
}

// listItem cuts an item as the extension in play does. The later generation of PortSwigger's
// keeps the JSON valid: its strings share the longest limit that fits.
func (b *Burp) listItem(fields []field) string {
	fits := func(item string) bool { return utf8.RuneCountInString(item) <= itemLimit }
	switch whole := fieldsJSON(fields, httpmsg.MaxSize); {
	case b.options.Agent != nil || fits(whole):
		return whole
	case !b.options.Newer:
		return cut(whole, itemLimit)
	}
	return fieldsJSON(fields, sort.Search(itemLimit, func(limit int) bool { return !fits(fieldsJSON(fields, limit)) })-1)
}

func fieldsJSON(fields []field, limit int) string {
	var members []string
	for _, f := range fields {
		if text, ok := f.value.(string); ok {
			f.value = cut(text, limit)
		}
		var value strings.Builder
		encoder := json.NewEncoder(&value)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(f.value)
		members = append(members, fmt.Sprintf("%q:%s", f.name, strings.TrimSpace(value.String())))
	}
	return "{" + strings.Join(members, ",") + "}"
}
