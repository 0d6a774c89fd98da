package standin

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// arguments are those of all tools together.
type arguments struct {
	tool string // as the extension names it

	Count, Offset                 int
	IncludeUnpreprocessedResponse bool
	Content, RequestBody          string
	PseudoHeaders                 map[string]string
	Headers                       json.RawMessage
	TargetHostname                string
	TargetPort                    int
	UsesHTTPS                     bool
	Requests, Items               []string
	Text, JSON, Name, Path        string
	Severity, Confidence          string
	TaskID, PayloadID, SecretKey  string
	CustomData                    string
	Running, Intercepting         bool
	AllIssues                     bool
	MaxOutputTokens               int
}

func (a arguments) target() httpmsg.Target {
	return httpmsg.Target{Host: a.TargetHostname, Port: a.TargetPort, TLS: a.UsesHTTPS}
}

// A tool is one job, under the name that each extension gives it, if it has it.
type tool struct {
	official, agent string
	takes, mayTake  string // the required and the optional arguments, between spaces
	pro             bool   // not listed on Community
	recent          bool   // not in PortSwigger's up to 1.1.1
	unsafe, scoped  bool   // burp-ai-agent's switches apply
	store           bool   // in the BApp Store build of burp-ai-agent
	run             func(arguments) string
}

// tools returns what the extension in play lists.
func (b *Burp) tools() map[string]tool {
	listed := map[string]tool{}
	for _, t := range slices.Concat(
		[]tool{{official: "get_proxy_http_history", agent: "proxy_http_history", takes: "count offset", run: b.historyPage}},
		b.requestTools(),
		b.deskTools(),
		b.scannerTools(),
		b.listTools(),
	) {
		name, absent := t.official, t.recent && b.options.Older
		if agent := b.options.Agent; agent != nil {
			name, absent = t.agent, agent.BApp && !t.store
		}
		if name != "" && !absent && (!t.pro || !b.options.Community) {
			listed[name] = t
		}
	}
	return listed
}

func (b *Burp) toolList() (list []object) {
	tools := b.tools()
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		list = append(list, object{"name": name, "inputSchema": object{"type": "object", "required": append([]string{}, strings.Fields(tools[name].takes)...)}})
	}
	return list
}

func (b *Burp) call(name string, given map[string]json.RawMessage) (key string, value object) {
	result := func(text string, isError bool) (string, object) {
		return "result", object{"content": []object{{"type": "text", "text": text}}, "isError": isError}
	}
	encoded, _ := json.Marshal(given)
	b.note(name, encoded)
	t, found := b.tools()[name]
	a := arguments{tool: name}
	switch {
	case !found && b.options.Newer:
		return result("Tool "+name+" not found", true)
	case !found || given == nil:
		return "error", object{"code": -32603, "message": "Tool not found: " + name, "data": object{}}
	case !t.accepts(given, b.options.Agent != nil) || json.Unmarshal(encoded, &a) != nil:
		return result("Error: unknown or missing field in "+string(encoded), true)
	case b.options.Agent != nil:
		return result(b.runAsAgent(t, a))
	}
	return result(t.run(a), false)
}

func (b *Burp) note(tool string, arguments []byte) {
	call := Call{Tool: tool}
	_ = json.Unmarshal(arguments, &call.Arguments)
	b.mu.Lock()
	b.calls = append(b.calls, call)
	b.mu.Unlock()
	if b.options.Before != nil {
		b.options.Before(b.running, call)
	}
}

func (t tool) accepts(given map[string]json.RawMessage, ignoreUnknown bool) bool {
	known := strings.Fields(t.takes + " " + t.mayTake)
	for name := range given {
		if !ignoreUnknown && !slices.Contains(known, name) {
			return false
		}
	}
	return !slices.ContainsFunc(strings.Fields(t.takes), func(name string) bool { return given[name] == nil })
}

func (b *Burp) allowed(tool string) bool {
	return b.options.Agent != nil || b.options.Dialog == nil || b.options.Dialog(b.running, tool)
}
