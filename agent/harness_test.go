package agent

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/demo"
	"belay/internal/demo/standin"
	"belay/internal/engagement"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

// A say is one reply of the scripted model.
type say struct {
	text      string
	calls     []scriptedCall
	reasoning string
	tokens    int
	status    int // makes text an error
}

type scriptedCall struct {
	tool      string
	arguments any // a string is sent as it is
}

func calls(tool string, arguments any) say { return say{calls: []scriptedCall{{tool, arguments}}} }

type object = map[string]any

// modelRequest is one request, as the model's server got it.
type modelRequest struct {
	raw, body string
	Messages  []struct{ Role, Content string }
	Tools     []struct{ Function struct{ Name string } }
}

// last returns the last message, without the briefing that starts the first.
func (h modelRequest) last() string { return withoutBriefing(h.Messages[len(h.Messages)-1].Content) }

// briefingForm matches a briefing, also in JSON.
var briefingForm = regexp.MustCompile(`(?s)(?:<|\\u003c)briefing.*?/briefing(?:>\n|\\u003e\\n)`)

func withoutBriefing(text string) string { return briefingForm.ReplaceAllString(text, "") }

// find returns the first group of each match in the last message.
func (h modelRequest) find(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(h.last(), -1) {
		found = append(found, match[1])
	}
	return found
}

// A rig is the demo's traffic, a real agent, and a scripted model at the wire.
type rig struct {
	testing.TB
	demo  *demo.Demo
	store *store.Store
	agent *Agent
	chat  *Chat

	mu       sync.Mutex
	script   func(modelRequest) say
	sumsUp   func(modelRequest) say // answers a request for a summary, in place of the script
	requests []modelRequest
}

// summaryCue stands in every request for a summary.
const summaryCue = "replaced by your summary"

func newRig(t testing.TB, adjust ...func(*config.Settings)) *rig {
	return newRigOn(t, standin.Options{}, adjust...)
}

// bothExtensions runs a test on PortSwigger's extension and on burp-ai-agent.
func bothExtensions(t *testing.T, test func(*testing.T, *rig), adjust ...func(*config.Settings)) {
	t.Run("official", func(t *testing.T) { test(t, newRigOn(t, standin.Options{Editing: true}, adjust...)) })
	t.Run("agent", func(t *testing.T) { test(t, newRigOn(t, standin.Options{Agent: &standin.Agent{}}, adjust...)) })
}

// named returns the one of two values that is for the attached extension.
func (r *rig) named(official, agent string) string {
	if r.agent.engagement.Burp.Extension().Name == "burp-ai-agent" {
		return agent
	}
	return official
}

func newRigOn(t testing.TB, o standin.Options, adjust ...func(*config.Settings)) *rig {
	d, err := demo.Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return newRigAt(t, d, adjust...)
}

func newRigAt(t testing.TB, d *demo.Demo, adjust ...func(*config.Settings)) *rig {
	r := &rig{TB: t, demo: d}
	var err error
	r.store, err = store.OpenMemory(t.Context())
	r.must(err)
	t.Cleanup(func() { _ = r.store.Close() })

	server := httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(server.Close)
	settings, err := config.Load()
	r.must(err)
	settings.Backend, settings.Tools.Unsafe = "scripted", true
	settings.Backends["scripted"] = config.Backend{Kind: "openai-compatible", BaseURL: server.URL, Model: "m"}
	for _, change := range adjust {
		change(&settings)
	}
	settings.Burp.URL = d.Burp.URL()
	e := engagement.On(r.store, engagement.Options{Settings: settings, Ephemeral: true})
	t.Cleanup(func() { _ = e.Close() })
	r.must(e.UseBurp())
	r.must(d.Fill(t.Context(), r.store, e.Syncer))
	r.agent, err = New(t.Context(), e, Options{})
	r.must(err)
	t.Cleanup(func() { _ = r.agent.Close() })
	r.chat = r.agent.Chats.Temporary()
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// capture stores an exchange with a host over TLS, and returns its mention.
func (r *rig) capture(host, request, response string) string {
	id, err := r.store.Exchanges.Add(r.Context(), httpmsg.Exchange{
		Target: httpmsg.Target{Host: host, Port: 443, TLS: true}, Source: httpmsg.FromHAR, Request: []byte(request),
		Response: []byte(response),
	})
	r.must(err)
	return fmt.Sprint("@", id)
}

func (r *rig) serve(w http.ResponseWriter, request *http.Request) {
	if !strings.HasSuffix(request.URL.Path, "/completions") {
		_, _ = io.WriteString(w, `{"data":[{"id":"m"},{"id":"other"}]}`)
		return
	}
	body, _ := io.ReadAll(request.Body)
	h := modelRequest{raw: fmt.Sprint(request.URL, request.Header) + string(body), body: string(body)}
	_ = json.Unmarshal(body, &h)
	r.mu.Lock()
	r.requests = append(r.requests, h)
	reply := say{text: "the gist of it"}
	switch {
	case !strings.Contains(h.last(), summaryCue):
		reply = r.script(h)
	case r.sumsUp != nil:
		reply = r.sumsUp(h)
	}
	r.mu.Unlock()

	if reply.status != 0 {
		w.WriteHeader(reply.status)
		_ = json.NewEncoder(w).Encode(object{"error": object{"message": reply.text}})
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(choice object) {
		data, _ := json.Marshal(object{"choices": []object{choice}, "usage": object{"completion_tokens": reply.tokens}})
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
	send(object{"delta": object{"reasoning_content": reply.reasoning}})
	for _, letter := range reply.text { // so that every marker is split
		send(object{"delta": object{"content": string(letter)}})
	}
	for i, c := range reply.calls {
		arguments, written := c.arguments.(string)
		if !written {
			encoded, _ := json.Marshal(c.arguments)
			arguments = string(encoded)
		}
		send(object{"delta": object{
			"tool_calls": []object{{"index": i, "id": rand.Text(), "function": object{"name": c.tool, "arguments": arguments}}},
		}})
	}
	send(object{"finish_reason": "stop"})
}

// says scripts the next replies. After them the model says that it is done.
func (r *rig) says(replies ...say) {
	r.follows(func(modelRequest) say {
		if len(replies) == 0 {
			return say{text: "done"}
		}
		next := replies[0]
		replies = replies[1:]
		return next
	})
}

func (r *rig) follows(script func(modelRequest) say) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.script = script
}

func (r *rig) lastRequest() modelRequest {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requests[len(r.requests)-1]
}

// wire returns every byte that has reached the model.
func (r *rig) wire() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all strings.Builder
	for _, h := range r.requests {
		all.WriteString(h.raw)
	}
	return all.String()
}

// A turnRecord is what one turn emitted.
type turnRecord struct {
	text    string
	cards   []*events.Card
	results []events.Result
	notices []string
	err     error
}

func (rec turnRecord) outcomes() string {
	var all []string
	for _, result := range rec.results {
		all = append(all, string(result.Outcome))
	}
	return strings.Join(all, " ")
}

// turn runs one turn, answering its cards in order and denying any beyond.
func (r *rig) turn(text string, decisions ...events.Decision) turnRecord {
	r.Helper()
	rec := r.turnWith(r.Context(), text, func(card *events.Card) {
		decision := events.Deny
		if len(decisions) > 0 {
			decision, decisions = decisions[0], decisions[1:]
		}
		card.Decide(decision)
	})
	r.must(rec.err)
	return rec
}

func (r *rig) turnWith(ctx context.Context, text string, decide func(*events.Card)) turnRecord {
	return recorded(decide, func(emit func(events.Event)) error { return r.chat.Turn(ctx, text, nil, emit) })
}

func recorded(decide func(*events.Card), run func(emit func(events.Event)) error) (rec turnRecord) {
	rec.err = run(func(event events.Event) {
		switch event := event.(type) {
		case events.Text:
			rec.text += event.Delta
		case *events.Card:
			rec.cards = append(rec.cards, event)
			decide(event)
		case events.Result:
			rec.results = append(rec.results, event)
		case events.Notice:
			rec.notices = append(rec.notices, event.Text)
		}
	})
	return rec
}

// run has the model make one call, approves it, and returns its result.
func (r *rig) run(tool string, arguments any) events.Result {
	r.Helper()
	r.says(calls(tool, arguments))
	return r.turn("go", events.Approve).results[0]
}

// toShop returns the arguments of a request to the demo's shop.
func (r *rig) toShop(content string) object {
	return object{"content": content, "targetHostname": r.demo.Target.Host, "targetPort": r.demo.Target.Port, "usesHttps": false}
}

func (r *rig) get(path string) object { return r.toShop("GET " + path + " HTTP/1.1\r\n\r\n") }

func wantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// varying matches what differs from run to run, and so holds any short text now and then:
// host aliases, the handles of stand-ins, the ids of calls, ports and times, and durations.
var varying = regexp.MustCompile(`host-[0-9a-f]{12}|:[a-z2-7]{10}\]|"[A-Z2-7]{26}"|\d{5,}|\d+ms`)

// withoutLookalikes blanks the varying stretches of a text that hold a short part by chance.
func withoutLookalikes(text, part string) string {
	if len(part) > 5 || !strings.Contains(text, part) {
		return text
	}
	return varying.ReplaceAllStringFunc(text, func(stretch string) string {
		if stretch == part {
			return stretch
		}
		return "…"
	})
}

func wantNotIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		text := withoutLookalikes(text, part)
		if i := strings.Index(text, part); i >= 0 {
			t.Errorf("%q should not be in: …%s…", part, text[max(0, i-100):min(len(text), i+100)])
		}
	}
}
