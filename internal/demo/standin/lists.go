package standin

import (
	"cmp"
	"sync"

	"belay/internal/httpmsg"
)

// Lists hold what Burp keeps beside its HTTP history.
type Lists struct {
	options *Options

	mu                         sync.Mutex
	sockets, issues, organizer [][]field
}

// AddSocketMessage appends to the WebSocket history.
func (l *Lists) AddSocketMessage(direction httpmsg.Direction, payload string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sockets = append(l.sockets, []field{
		{"payload", javaString([]byte(payload))}, {"direction", string(direction)}, {"notes", nil},
	})
}

// AddIssue has the scanner report an issue, with one exchange as its evidence.
func (l *Lists) AddIssue(issue httpmsg.Issue, request, response []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.issues = append(l.issues, []field{
		{"name", issue.Name}, {"detail", issue.Detail}, {"remediation", nil},
		{"httpService", object{"host": issue.Target.Host, "port": issue.Target.Port, "secure": issue.Target.TLS}},
		{"baseUrl", issue.Target.URL(issue.Path)}, {"severity", issue.Severity}, {"confidence", issue.Confidence},
		{"requestResponses", []object{{"request": javaString(request), "response": javaString(response), "notes": nil}}},
		{"collaboratorInteractions", []object{}},
		{"definition", object{"id": "issue", "background": nil, "remediation": issue.Remediation, "typeIndex": 1}},
	})
}

// Organize is "Send to Organizer".
func (l *Lists) Organize(request, response []byte, note string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.organizer = append(l.organizer, []field{
		{"id", len(l.organizer) + 1}, {"status", "NEW"},
		{"request", javaString(request)}, {"response", cmp.Or(javaString(response), "<no response>")}, {"notes", note},
	})
}

func (l *Lists) tools() []tool {
	const paged = "count offset"
	sockets := l.behindDialog("WebSocket history", &l.sockets)
	return []tool{
		{official: "get_proxy_websocket_history", agent: "proxy_ws_history", takes: paged, run: sockets},
		{official: "get_organizer_items", takes: paged, recent: true, run: l.behindDialog("Organizer", &l.organizer)},
		{official: "get_scanner_issues", agent: "scanner_issues", takes: paged, pro: true, run: locked(&l.mu, func(a arguments) string {
			return page(l.options, a, l.issues, func(fields []field) string { return fieldsJSON(fields, httpmsg.MaxSize) })
		})},
	}
}

func (l *Lists) behindDialog(name string, items *[][]field) func(arguments) string {
	return func(a arguments) string {
		if !l.options.allows(a) {
			return denial(l.options, a, name)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		return page(l.options, a, *items, func(fields []field) string { return listItem(l.options, fields) })
	}
}
