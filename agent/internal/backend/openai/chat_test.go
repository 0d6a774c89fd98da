package openai

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"belay/agent/internal/backend"
	bt "belay/agent/internal/backend/backendtest"
	"belay/config"
	"belay/internal/porttest"
	"belay/internal/seeded"
	"belay/privacy"
)

func keyed(t *testing.T, key string, settings config.Backend) backend.Backend {
	o := bt.Options(settings)
	o.Key = func(context.Context) (string, error) { return key, nil }
	return chatKind.With(t, o)
}

func TestChatKeepsTheContract(t *testing.T) {
	for _, kind := range []string{"openai-compatible", "lmstudio", "nvidia-nim"} {
		t.Run(kind, func(t *testing.T) {
			chatKind.Contract(t, kind, "/v1/chat/completions", func(play bt.Play) (stream string) {
				for _, text := range play.Text {
					stream += says(text)
				}
				for _, call := range play.Calls {
					stream += piece(`"id":"`+call.ID+`",`, call.Name, call.Arguments)
				}
				return stream + play.Last(finish("stop")+done, finish("length")+done)
			})
		})
	}
}

func TestChatLimitAndTemperature(t *testing.T) {
	const usual = `{"max_tokens":9,"max_completion_tokens":null,"temperature":0}`
	request := bt.Question()
	request.Deterministic = true
	for where, want := range map[string]string{
		"llm.example gpt-4.1": usual, "llm.example gpt-oss-20b": usual, "localhost o1-local-finetune": usual,
		"llm.example gpt-5.4": `{"max_tokens":null,"max_completion_tokens":9,"temperature":null}`,
	} {
		host, model, _ := strings.Cut(where, " ")
		bt.Holds(t, chatKind.Connect(t, config.Backend{BaseURL: "http://" + host, Model: model, MaxTokens: 9}).Encode(request), want)
	}
}

func TestWhatTheRequestHolds(t *testing.T) {
	key, heads, bodies := seeded.Token(t.Name()), make(chan string, 1), make(chan any, 1)
	address := bt.Listen(t, func(w http.ResponseWriter, r *http.Request) {
		var body any
		_ = json.NewDecoder(r.Body).Decode(&body)
		heads <- r.Method + " " + r.RequestURI + " " + r.Header.Get("Authorization")
		bodies <- body
		bt.Send(w, finish("stop"))
	})
	check := func(key string, settings config.Backend, request backend.Request, head, body string) {
		t.Helper()
		if _, err := keyed(t, key, settings).Stream(t.Context(), request, func(backend.Delta) {}); err != nil {
			t.Fatal(err)
		}
		var want any
		if err := json.Unmarshal([]byte(body), &want); err != nil {
			t.Fatal(err)
		}
		if gotHead, got := <-heads, <-bodies; gotHead != head || !reflect.DeepEqual(got, want) {
			t.Errorf("got  %s %v\nwant %s %v", gotHead, got, head, want)
		}
	}
	const opening = `"stream":true,"stream_options":{"include_usage":true},
		"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"hi"}`
	// go-openai by itself refuses this model's name.
	check("", config.Backend{BaseURL: address, Model: "ada"}, bt.Question(), "POST /chat/completions ",
		`{"model":"ada",`+opening+`]}`)

	call := backend.PastCall{ID: privacy.Fixed("a"), Name: privacy.Fixed("get"), Arguments: privacy.Fixed("{}")}
	request := bt.Question()
	request.Messages = append(request.Messages,
		backend.Message{Role: backend.Assistant, Calls: []backend.PastCall{call}},
		backend.Message{Role: backend.Result, CallID: privacy.Fixed("a"), Text: privacy.Fixed("found")})
	request.Tools = []backend.Tool{
		{Name: privacy.Fixed("get"), Description: privacy.Fixed("Gets."), Schema: privacy.Schema{Type: privacy.Fixed("object")}},
	}
	check(key, config.Backend{BaseURL: address + "/v1?api-version=2", Model: "big"}, request,
		"POST /v1/chat/completions?api-version=2 Bearer "+key, `{"model":"big",`+opening+`,
		{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"get","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"a","content":"found"}],
		"tools":[{"type":"function","function":{"name":"get","description":"Gets.","parameters":{"type":"object"}}}]}`)
}

func TestLocalOrRemote(t *testing.T) {
	for where, want := range map[string]bool{
		"127.0.0.1:1 tiny": true, "[::1]:1 tiny": true, "LocalHost tiny": true,
		"127.0.0.1 gemma:cloud": false, "localhost big:120b-Cloud": false, "192.168.1.9 tiny": false, "localhost.example tiny": false,
	} {
		host, model, _ := strings.Cut(where, " ")
		got := chatKind.Connect(t, config.Backend{BaseURL: "http://" + host, Model: model}).Info()
		if got != (backend.Info{Model: model, Local: want}) {
			t.Errorf("%s: got %+v", where, got)
		}
	}
}

func TestCancellingAReplyThatIsStreaming(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	b := chatKind.Serve(t, bt.Stalls(piece("", "get", "{}")+says("so far")))
	got, _ := bt.Stream(ctx, t, b, bt.Question(), func() { cancel(io.ErrClosedPipe) })
	if want := (bt.Outcome{Text: "so far", Err: context.Canceled.Error()}); got != want {
		t.Errorf("got %+v", got)
	}
}

func TestSilence(t *testing.T) {
	const limit = 400 * time.Millisecond
	patient := func(t *testing.T, handler http.HandlerFunc) backend.Backend {
		t.Parallel()
		o := bt.Options(config.Backend{BaseURL: bt.Listen(t, handler)})
		o.SilenceLimit = limit
		return chatKind.With(t, o)
	}
	t.Run("from the start", func(t *testing.T) {
		bt.Expect(t, patient(t, bt.Stalls("")), bt.Outcome{Err: "sent nothing for 400ms"})
	})
	t.Run("in a reply", func(t *testing.T) {
		bt.Expect(t, patient(t, bt.Stalls(says("so far"))), bt.Outcome{Text: "so far", Err: "sent nothing for 400ms"})
	})
	keptAlive := func(w http.ResponseWriter, _ *http.Request) {
		bt.Send(w, says("a"))
		for range 30 {
			time.Sleep(limit / 20)
			bt.Send(w, ": PROCESSING\n\n")
		}
		bt.Send(w, finish("stop"))
	}
	t.Run("comments break it", func(t *testing.T) { bt.Expect(t, patient(t, keptAlive), bt.Outcome{Text: "a"}) })
	t.Run("a slow reader is not it", func(t *testing.T) {
		got, _ := bt.Stream(t.Context(), t, patient(t, keptAlive), bt.Question(), func() { time.Sleep(limit * 5 / 4) })
		if got != (bt.Outcome{Text: "a"}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestUnreachableServer(t *testing.T) {
	dead := porttest.Free(t)
	bt.Expect(t, chatKind.Connect(t, config.Backend{BaseURL: "http://" + dead}),
		bt.Outcome{Err: "nothing answers at " + dead})
	plain := bt.Listen(t, bt.Streams())
	bt.Expect(t, chatKind.Connect(t, config.Backend{BaseURL: strings.Replace(plain, "http", "https", 1)}),
		bt.Outcome{Err: "http or https"})
}

func TestRefusalsNameTheCauseAndTheNextStep(t *testing.T) {
	const page, doc, stream = "text/html", "application/json", "text/event-stream"
	for _, c := range []struct {
		status                  int
		contentType, body, want string
	}{
		{401, doc, `{"error":{"message":"Bad key"}}`, "401: Bad key; check the key"},
		{400, doc, `[{"error":{"message":"API key not valid"}}]`, "400: API key not valid; check the key"},
		{404, doc, `{"error":{"message":"no model 'x'"}}`, "404: no model 'x'; set model"},
		{404, doc, `{"status":404,"detail":"Not Found"}`, "404: Not Found; check base_url"},
		{405, page, "", "405 Method Not Allowed; check base_url"},
		{429, doc, `{"error":"Slow down with this API key"}`, "check the account's quota"},
		{400, doc, `{"error":"greater than the context length"}`, "clear the chat"},
		{400, doc, `{"message":"\"auto\" tool choice requires a parser"}`, "/tools off"},
		{500, doc, `{"error":"context deadline exceeded"}`, "look at the model server's log"},
		{502, page, "<html>\n<h1>Bad gateway</h1>", "502: a web page; look at"},
		{500, "text/plain", strings.Repeat("x", 1<<20), "500: " + strings.Repeat("x", 400) + "; look at"},
		{200, page, "<!doctype html>\n" + strings.Repeat("<p>Sign in\n", 20_000), "no event stream: a web page; check base_url"},
		{200, stream, "\n<html>Sign in</html>", "no event stream: a web page; check base_url"},
		{200, doc, "{\n\"error\": \"Unexpected endpoint\"\n}", "an error: Unexpected endpoint; check base_url"},
		{200, doc, `{"status":"ok"}`, "no event stream: a whole document"},
		{200, stream, "", "stopped before its end"},
	} {
		bt.Expect(t, chatKind.Serve(t, bt.Answers(c.status, c.contentType, c.body)), bt.Outcome{Err: c.want})
	}
}

func TestNoErrorHoldsTheKey(t *testing.T) {
	key := seeded.Token(t.Name())
	for name, handler := range map[string]http.HandlerFunc{
		"status":        bt.Answers(http.StatusUnauthorized, "application/json", `{"error":{"message":"Bad key `+key+`"}}`),
		"at the cut":    bt.Answers(http.StatusBadRequest, "text/plain", strings.Repeat("x", 385)+key),
		"in a stream":   bt.Streams(`data: {"error":"` + key + `"}` + "\n\n"),
		"in a refusal":  bt.Streams(`data: {"error":{"code":"cyber_policy","message":"` + key + `"}}` + "\n\n"),
		"in a document": bt.Streams(key),
		"not HTTP": func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = io.WriteString(conn, key+"\r\n\r\n")
				_ = conn.Close()
			}
		},
	} {
		b := keyed(t, key, config.Backend{BaseURL: bt.Listen(t, handler) + "/v1?key=" + key})
		got, _ := bt.Stream(t.Context(), t, b, bt.Question(), func() {})
		if !strings.Contains(got.Err, "[the key]") || strings.Contains(got.Err, key[:10]) {
			t.Errorf("%s: %s", name, got.Err)
		}
	}
}

func TestTheChatGoesToBaseURLAlone(t *testing.T) {
	elsewhere := bt.Listen(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	for _, status := range []int{301, 302, 303, 307, 308} {
		address := bt.Listen(t, http.RedirectHandler(elsewhere, status).ServeHTTP)
		bt.Expect(t, keyed(t, seeded.Token(t.Name()), config.Backend{BaseURL: address}), bt.Outcome{Err: "follows no redirects"})
	}
}
