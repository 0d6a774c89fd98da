package standin

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Workbench is the rest of what the tester has open in Burp: the message editor, Collaborator and the settings.
type Workbench struct {
	options *Options

	mu       sync.Mutex
	editor   *string // nil while no editor has the focus
	payloads []payload
}

// A payload is one of Collaborator's.
type payload struct {
	id, secret, customData string
	hit                    bool
	requests               []string // that it got over HTTP, and that no poll has listed yet
}

// Focus gives the keyboard to an editor that holds text.
func (w *Workbench) Focus(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.editor = &text
}

// CallBack has a target look up every Collaborator payload made so far.
func (w *Workbench) CallBack() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := range w.payloads {
		w.payloads[i].hit = true
	}
}

// Fetch has a target request an address, which counts if its host is a Collaborator payload.
func (w *Workbench) Fetch(address string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	to, err := url.Parse(address)
	for i, p := range w.payloads {
		if err == nil && to.Host == p.id+".oast.example" {
			w.payloads[i].requests = append(w.payloads[i].requests, "GET "+to.RequestURI()+" HTTP/1.1")
		}
	}
}

func (w *Workbench) tools() []tool {
	say := func(text string) func(arguments) string { return func(arguments) string { return text } }
	apply := func(whose string) func(arguments) string {
		if w.options.Editing || w.options.Agent != nil {
			return say(whose + " configuration has been applied")
		}
		return say("User has disabled configuration editing. They can enable it in the MCP tab in Burp")
	}
	generate, poll := locked(&w.mu, w.generate), locked(&w.mu, w.interactions)
	return []tool{
		{official: "url_decode", agent: "url_decode", takes: "content", run: decodeURL},
		{official: "output_user_options", agent: "user_options_get", run: say(`{"user_options":{"display":{"look_and_feel":"Dark"}}}`)},
		{official: "set_project_options", agent: "project_options_set", takes: "json", unsafe: true, run: apply("Project")},
		{official: "set_user_options", agent: "user_options_set", takes: "json", unsafe: true, run: apply("User")},
		{official: "set_task_execution_engine_state", agent: "task_engine_state", takes: "running", unsafe: true, run: setEngine},
		{official: "set_proxy_intercept_state", agent: "proxy_intercept", takes: "intercepting", unsafe: true, run: setIntercept},
		{official: "get_active_editor_contents", agent: "editor_get", run: locked(&w.mu, w.readEditor)},
		{official: "set_active_editor_contents", agent: "editor_set", takes: "text", unsafe: true, run: locked(&w.mu, w.writeEditor)},
		{agent: "comparer_send", takes: "items", unsafe: true, run: compare},
		{agent: "ai_analyze", takes: "text", store: true, run: say("AI features unavailable: this is a stand-in")},
		{official: "generate_collaborator_payload", mayTake: "customData", pro: true, recent: true, run: generate},
		{official: "get_collaborator_interactions", mayTake: "payloadId", pro: true, recent: true, run: poll},
		{agent: "collaborator_generate", run: generate},
		{agent: "collaborator_poll", takes: "secretKey", run: poll},
	}
}

func decodeURL(a arguments) string {
	decoded, _ := url.QueryUnescape(a.Content)
	return decoded
}

func setEngine(a arguments) string {
	if a.Running {
		return "Task execution engine is now running"
	}
	return "Task execution engine is now paused"
}

func setIntercept(a arguments) string {
	if a.Intercepting {
		return "Intercept has been enabled"
	}
	return "Intercept has been disabled"
}

func compare(a arguments) string { return fmt.Sprintf("Sent %d item(s) to Comparer", len(a.Items)) }

const noEditor = "<No active editor>"

func (w *Workbench) readEditor(arguments) string { return *cmp.Or(w.editor, new(noEditor)) }

func (w *Workbench) writeEditor(a arguments) string {
	if w.editor == nil {
		return noEditor
	}
	w.editor = &a.Text
	return "Editor text has been set"
}

func (w *Workbench) generate(a arguments) string {
	p := payload{id: strings.ToLower(rand.Text()), secret: rand.Text() + "=", customData: a.CustomData}
	w.payloads = append(w.payloads, p)
	if w.options.Agent != nil {
		return fmt.Sprintf("payload=%s.oast.example\ninteraction_id=%[1]s\nsecret_key=%s", p.id, p.secret)
	}
	return fmt.Sprintf("Payload: %s.oast.example\nPayload ID: %[1]s\nCollaborator server: oast.example", p.id)
}

func (w *Workbench) interactions(a arguments) string {
	asAgent := w.options.Agent != nil
	var found []string
	for i, p := range w.payloads {
		if !asAgent {
			for _, request := range p.requests {
				found = append(found, fmt.Sprintf(`{"id":%q,"type":"HTTP","httpDetails":{"protocol":"HTTP","request":%q}}`, p.id, request))
			}
			w.payloads[i].requests = nil
		}
		switch {
		case !p.hit:
		case asAgent && p.secret == a.SecretKey:
			found = append(found, fmt.Sprintf("id=%s\ntype=DNS\nclient_ip=192.0.2.7\ncustom_data=%s", p.id, p.customData))
		case !asAgent && slices.Contains([]string{"", p.id}, a.PayloadID):
			found = append(found, fmt.Sprintf(`{"id":%q,"type":"DNS","clientIp":"192.0.2.7","customData":%q}`, p.id, p.customData))
		}
	}
	switch {
	case found != nil:
		return strings.Join(found, "\n\n")
	case asAgent:
		return "No interactions"
	}
	return "No interactions detected"
}
