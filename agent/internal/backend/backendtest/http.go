package backendtest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"

	"belay/agent/internal/backend"
	"belay/config"
	"belay/privacy"
)

// A Kind is the constructor of a kind of backend.
type Kind func(backend.Options) (backend.Backend, error)

// With makes a backend from options.
func (k Kind) With(t *testing.T, o backend.Options) backend.Backend {
	t.Helper()
	b, err := k(o)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// Connect makes a backend from settings, with no key.
func (k Kind) Connect(t *testing.T, settings config.Backend) backend.Backend {
	t.Helper()
	return k.With(t, Options(settings))
}

// Serve makes a backend that talks to handler.
func (k Kind) Serve(t *testing.T, handler http.HandlerFunc) backend.Backend {
	return k.Connect(t, config.Backend{BaseURL: Listen(t, handler) + "/v1", Model: "tiny"})
}

// Contract runs the contract suite against a server at path. render writes a play as a stream.
func (k Kind) Contract(t *testing.T, name, path string, render func(Play) string) {
	Run(t, func(t *testing.T, plays ...Play) (backend.Backend, func() string) {
		var mu sync.Mutex
		var received []byte
		mux := http.NewServeMux()
		mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			mu.Lock()
			play := plays[0]
			plays = plays[1:]
			received = body
			mu.Unlock()
			switch play.Ending {
			case Fails:
				Answers(http.StatusBadRequest, "application/json", `{"error":{"message":"`+FailureMessage+`"}}`)(w, r)
			case Hangs:
				Stalls(render(play))(w, r)
			default:
				Send(w, render(play))
			}
		})
		return k.Connect(t, config.Backend{Kind: name, BaseURL: Listen(t, mux.ServeHTTP) + "/v1", Model: "tiny"}), func() string {
			mu.Lock()
			defer mu.Unlock()
			return string(received)
		}
	})
}

// Listen returns the address of a new server.
func Listen(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// Send writes text at once.
func Send(w http.ResponseWriter, text string) {
	_, _ = io.WriteString(w, text)
	_ = http.NewResponseController(w).Flush()
}

// Answers gives one answer to every request.
func Answers(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		Send(w, body)
	}
}

// Streams answers with events.
func Streams(events ...string) http.HandlerFunc {
	return Answers(http.StatusOK, "text/event-stream", strings.Join(events, ""))
}

// Stalls sends text, if any, then waits for the client to leave.
func Stalls(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if text != "" {
			Send(w, text)
		}
		<-r.Context().Done()
	}
}

// Question returns the shortest request.
func Question() backend.Request {
	return backend.Request{
		System:   privacy.Fixed("Be brief."),
		Messages: []backend.Message{{Role: backend.User, Text: privacy.Fixed("hi")}},
	}
}

// An Outcome is the result that a test expects of a reply.
type Outcome struct {
	Text, Reasoning string
	Calls           string // each as id:name(arguments), with spaces between
	Err             string // a part of the message, or "" for none
}

// Expect asks Question and checks the outcome.
func Expect(t *testing.T, b backend.Backend, want Outcome) backend.Reply {
	t.Helper()
	got, reply := Stream(t.Context(), t, b, Question(), func() {})
	if want.Err != "" && strings.Contains(got.Err, want.Err) {
		got.Err = want.Err
	}
	if got != want {
		t.Errorf("got  %+.400q\nwant %+.400q", got, want)
	}
	return reply
}

// Stream sends a request, calls afterDelta after each piece, and checks that the reply's text is what was streamed.
func Stream(
	ctx context.Context, t *testing.T, b backend.Backend, request backend.Request, afterDelta func(),
) (Outcome, backend.Reply) {
	t.Helper()
	var text, reasoning strings.Builder
	reply, err := b.Stream(ctx, request, func(d backend.Delta) {
		if d.Restart {
			text.Reset()
		}
		if d.Reasoning {
			reasoning.WriteString(d.Text)
		} else {
			text.WriteString(d.Text)
		}
		afterDelta()
	})
	if reply.Text != text.String() {
		t.Errorf("the reply is %.100q, but %.100q was streamed", reply.Text, text.String())
	}
	var calls []string
	for _, call := range reply.Calls {
		calls = append(calls, fmt.Sprintf("%s:%s(%s)", call.ID, call.Name, call.Arguments))
	}
	got := Outcome{Text: reply.Text, Reasoning: reasoning.String(), Calls: strings.Join(calls, " ")}
	if err != nil {
		got.Err = err.Error()
	}
	return got, reply
}

// AfterCalls returns Question, followed by a reply that says "Look. Both." and calls get as a and b, and their
// results.
func AfterCalls(opaque json.RawMessage) backend.Request {
	a, b, get := privacy.Fixed("a"), privacy.Fixed("b"), privacy.Fixed("get")
	request := Question()
	request.Messages = append(request.Messages,
		backend.Message{Role: backend.Assistant, Text: privacy.Fixed("Look. Both."), Opaque: opaque, Calls: []backend.PastCall{
			{ID: a, Name: get, Arguments: privacy.Fixed(`{"n":1}`)}, {ID: b, Name: get},
		}},
		backend.Message{Role: backend.Result, CallID: a, CallName: get, Text: privacy.Fixed("found")},
		backend.Message{Role: backend.Result, CallID: b, CallName: get})
	return request
}

// Holds checks those fields of a JSON body that want names. A null in want is a field that must be absent.
func Holds(t *testing.T, body []byte, want string) {
	t.Helper()
	var got, fields map[string]any
	if json.Unmarshal(body, &got) != nil || json.Unmarshal([]byte(want), &fields) != nil {
		t.Fatalf("one of these is no JSON object:\n%s\n%s", body, want)
	}
	for name, value := range fields {
		if !reflect.DeepEqual(got[name], value) {
			t.Errorf("%s is not as in\n%s\nbut as in\n%s", name, want, body)
		}
	}
}
