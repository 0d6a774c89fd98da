package standin

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// desk is what the tester has open in Burp.
type desk struct {
	editor   *string
	payloads []payload
	tasks    []string
	filed    []string // the names of issues
}

type payload struct {
	id, secret, customData string
	hit                    bool
}

// Focus gives the keyboard to an editor that holds text.
func (b *Burp) Focus(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.desk.editor = &text
}

// CallBack has a target look up every Collaborator payload made so far.
func (b *Burp) CallBack() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := range b.desk.payloads {
		b.desk.payloads[i].hit = true
	}
}

func (b *Burp) locked(run func(arguments) string) func(arguments) string {
	return func(a arguments) string {
		b.mu.Lock()
		defer b.mu.Unlock()
		return run(a)
	}
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

func (b *Burp) deskTools() []tool {
	apply := func(whose string) func(arguments) string {
		return func(arguments) string {
			return either(b.options.Editing || b.options.Agent != nil, whose+" configuration has been applied",
				"User has disabled configuration editing. They can enable it in the MCP tab in Burp")
		}
	}
	return []tool{
		{official: "url_decode", agent: "url_decode", takes: "content", run: func(a arguments) string {
			decoded, _ := url.QueryUnescape(a.Content)
			return decoded
		}},
		{official: "output_project_options", agent: "project_options_get", run: b.projectOptions},
		{official: "output_user_options", agent: "user_options_get", run: func(arguments) string {
			return `{"user_options":{"display":{"look_and_feel":"Dark"}}}`
		}},
		{official: "set_project_options", agent: "project_options_set", takes: "json", unsafe: true, run: apply("Project")},
		{official: "set_user_options", agent: "user_options_set", takes: "json", unsafe: true, run: apply("User")},
		{official: "set_task_execution_engine_state", agent: "task_engine_state", takes: "running", unsafe: true, run: func(a arguments) string {
			return "Task execution engine is now " + either(a.Running, "running", "paused")
		}},
		{official: "set_proxy_intercept_state", agent: "proxy_intercept", takes: "intercepting", unsafe: true, run: func(a arguments) string {
			return "Intercept has been " + either(a.Intercepting, "enabled", "disabled")
		}},
		{official: "get_active_editor_contents", agent: "editor_get", run: b.locked(func(arguments) string {
			return *cmp.Or(b.desk.editor, new("<No active editor>"))
		})},
		{official: "set_active_editor_contents", agent: "editor_set", takes: "text", unsafe: true, run: b.locked(func(a arguments) string {
			if b.desk.editor == nil {
				return "<No active editor>"
			}
			b.desk.editor = &a.Text
			return "Editor text has been set"
		})},
		{agent: "comparer_send", takes: "items", unsafe: true, run: func(a arguments) string {
			return fmt.Sprintf("Sent %d item(s) to Comparer", len(a.Items))
		}},
		{agent: "ai_analyze", takes: "text", store: true, run: func(arguments) string { return "AI features unavailable: this is a stand-in" }},
		{official: "generate_collaborator_payload", mayTake: "customData", pro: true, recent: true, run: b.locked(b.generate)},
		{official: "get_collaborator_interactions", mayTake: "payloadId", pro: true, recent: true, run: b.locked(b.interactions)},
		{agent: "collaborator_generate", run: b.locked(b.generate)},
		{agent: "collaborator_poll", takes: "secretKey", run: b.locked(b.interactions)},
	}
}

func (b *Burp) projectOptions(arguments) string {
	include := []object{}
	for _, prefix := range b.options.Scope {
		include = append(include, object{"enabled": true, "prefix": prefix})
	}
	proxy := object{"username": "tester", "password": either(b.options.Agent == nil, "*****", "upstream-"+b.addr)}
	options, _ := json.Marshal(object{
		"project_options": object{"connections": object{"upstream_proxy": proxy}},
		"target":          object{"scope": object{"advanced_mode": false, "include": include, "exclude": []object{}}},
	})
	return string(options)
}

func (b *Burp) generate(a arguments) string {
	p := payload{id: strings.ToLower(rand.Text()), secret: rand.Text() + "=", customData: a.CustomData}
	b.desk.payloads = append(b.desk.payloads, p)
	if b.options.Agent != nil {
		return fmt.Sprintf("payload=%s.oast.example\ninteraction_id=%[1]s\nsecret_key=%s", p.id, p.secret)
	}
	return fmt.Sprintf("Payload: %s.oast.example\nPayload ID: %[1]s\nCollaborator server: oast.example", p.id)
}

func (b *Burp) interactions(a arguments) string {
	var found []string
	for _, p := range b.desk.payloads {
		switch {
		case !p.hit:
		case b.options.Agent != nil && p.secret == a.SecretKey:
			found = append(found, fmt.Sprintf("id=%s\ntype=DNS\nclient_ip=192.0.2.7\ncustom_data=%s", p.id, p.customData))
		case b.options.Agent == nil && slices.Contains([]string{"", p.id}, a.PayloadID):
			found = append(found, fmt.Sprintf(`{"id":%q,"type":"DNS","clientIp":"192.0.2.7","customData":%q}`, p.id, p.customData))
		}
	}
	return cmp.Or(strings.Join(found, "\n\n"), either(b.options.Agent != nil, "No interactions", "No interactions detected"))
}
