package standin

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"belay/internal/httpmsg"
)

// arguments are those of all tools together.
type arguments struct {
	tool    string          // as the extension names it
	running context.Context // ends with the stand-in, since Burp's tools outlive their calls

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

// locked returns a tool's function that holds mu while it runs.
func locked(mu *sync.Mutex, run func(arguments) string) func(arguments) string {
	return func(a arguments) string {
		mu.Lock()
		defer mu.Unlock()
		return run(a)
	}
}

// A toolbox lists and calls the tools of the extension in play.
type toolbox struct {
	options  *Options
	recorder *Recorder
	history  *History // for its scope
	byName   map[string]tool
}

func newToolbox(o *Options, recorder *Recorder, history *History, all []tool) *toolbox {
	box := &toolbox{options: o, recorder: recorder, history: history, byName: map[string]tool{}}
	for _, t := range all {
		name, absent := t.official, t.recent && o.Older
		if o.Agent != nil {
			name, absent = t.agent, o.Agent.BApp && !t.store
		}
		if name != "" && !absent && (!t.pro || !o.Community) {
			box.byName[name] = t
		}
	}
	return box
}

func (box *toolbox) list() (list []object) {
	for _, name := range slices.Sorted(maps.Keys(box.byName)) {
		required := append([]string{}, strings.Fields(box.byName[name].takes)...)
		list = append(list, object{"name": name, "inputSchema": object{"type": "object", "required": required}})
	}
	return list
}

// call returns the member of the JSON-RPC reply that answers a call: a result or an error.
func (box *toolbox) call(running context.Context, name string, given map[string]json.RawMessage) (key string, value object) {
	result := func(text string, isError bool) (string, object) {
		return "result", object{"content": []object{{"type": "text", "text": text}}, "isError": isError}
	}
	encoded, _ := json.Marshal(given)
	call := Call{Tool: name}
	_ = json.Unmarshal(encoded, &call.Arguments)
	box.recorder.addCall(call)
	if box.options.Before != nil {
		box.options.Before(running, call)
	}
	t, found := box.byName[name]
	a := arguments{tool: name, running: running}
	agent := box.options.Agent
	switch {
	case !found && box.options.Newer:
		return result("Tool "+name+" not found", true)
	case !found || given == nil:
		return "error", object{"code": -32603, "message": "Tool not found: " + name, "data": object{}}
	case !t.accepts(given, agent != nil) || json.Unmarshal(encoded, &a) != nil:
		return result("Error: unknown or missing field in "+string(encoded), true)
	case agent != nil:
		return result(agent.run(t, a, box.history.inScope))
	}
	return result(t.run(a), false)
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
