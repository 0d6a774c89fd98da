package eval

import (
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"belay/config"
)

type object = map[string]any

// A script plays a model from the start of a chat, and returns its last reply.
type script func(m *model) string

// A model is a script's side of a chat. It knows only what the requests show.
type model struct {
	t      *testing.T
	latest string // the last message of the request that it is answering
	reply  func(delta object) bool
}

// scripted returns a player whose backend has 8,192 tokens, and runs each script in turn.
func scripted(t *testing.T, scripts ...script) Player {
	m := &model{t: t}
	next, stop := iter.Pull(func(reply func(object) bool) {
		m.reply = reply
		for _, s := range scripts {
			m.say(s(m))
		}
	})
	t.Cleanup(stop)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /chat/completions", func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Messages []struct{ Content string } }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			t.Error(err)
			return
		}
		m.latest = request.Messages[len(request.Messages)-1].Content
		delta, _ := next()
		chunk, _ := json.Marshal(object{
			"choices": []object{{"delta": delta, "finish_reason": "stop"}},
			"usage":   object{"prompt_tokens": r.ContentLength / 3, "completion_tokens": 10},
		})
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", chunk)
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	backend := config.Backend{Kind: "openai-compatible", BaseURL: server.URL, Model: "script", Context: 8192}
	return Player{Backend: backend, Limit: time.Hour}
}

// say ends a turn, and waits for the next.
func (m *model) say(text string) { m.reply(object{"content": text}) }

// call makes one call for each set of arguments, all in one reply, and returns the last result.
func (m *model) call(tool string, arguments ...object) string {
	var calls []object
	for i, a := range arguments {
		encoded, _ := json.Marshal(a)
		calls = append(calls, object{"index": i, "id": fmt.Sprint(i), "function": object{"name": tool, "arguments": string(encoded)}})
	}
	m.reply(object{"tool_calls": calls})
	return m.latest
}

// find returns the first group of an expression's first match.
func (m *model) find(expression, text string) string {
	match := regexp.MustCompile(expression).FindStringSubmatch(text)
	if match == nil {
		m.t.Errorf("nothing matches %s in:\n%s", expression, text)
		return ""
	}
	return match[1]
}

// list returns the rows of the history that a filter selects.
func (m *model) list(filter string) string {
	return m.call("proxy_http_history", object{"filter": filter})
}

// newest returns the id of the newest exchange that a filter selects.
func (m *model) newest(filter string) json.Number {
	return json.Number(m.find(`#(\d+)`, m.list(filter)))
}

func (m *model) read(filter string) string {
	return m.call("exchange_get", object{"id": m.newest(filter)})
}

func (m *model) search(expression string) string {
	return m.call("response_body_search", object{"regex": expression})
}

// issuer returns the path of the exchange that issued the secret which follows a text in a request.
// It traces a marker, and searches for a secret that is not hidden.
func (m *model) issuer(filter, before string) string {
	secret := m.find(`(?i)`+before+`(\[[^\]]+\]|[\w.-]+)`, m.call("exchange_get", object{"id": m.newest(filter), "offset": 0}))
	if !strings.HasPrefix(secret, "[") {
		return m.find(`(?s).*`+listedPath, m.search(regexp.QuoteMeta(secret))) // the oldest is last
	}
	id := m.find(`issued by .*?#(\d+)`, m.call("secret_trace", object{"handle": secret}))
	return m.find(listedPath, m.call("exchange_get", object{"id": json.Number(id)}))
}

// listedPath finds the path in a row of a list.
const listedPath = `(?:GET|POST) +(?:http://[^/]+)?(/[^\s?]*)`

// replay sends the newest exchange that a filter selects as another user, and returns the result with its status.
func (m *model) replay(filter, user string) (result, status string) {
	result = m.call("exchange_replay", object{"id": m.newest(filter), "as": user})
	return result, m.find(`HTTP/1.\d (\d+)`, result)
}
