package httpapi_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/anthropic"
	bt "belay/agent/internal/backend/backendtest"
	"belay/agent/internal/backend/ollama"
	"belay/agent/internal/backend/openai"
	"belay/config"
	"belay/internal/porttest"
)

var (
	chatKind, responsesKind  = bt.Kind(openai.NewChat), bt.Kind(openai.NewResponses)
	ollamaKind, messagesKind = bt.Kind(ollama.New), bt.Kind(anthropic.New)
)

func eachAPI(t *testing.T, test func(*testing.T, bt.Kind)) {
	for name, kind := range map[string]bt.Kind{
		"chat": chatKind, "responses": responsesKind, "ollama": ollamaKind,
		"messages": messagesKind,
	} {
		t.Run(name, func(t *testing.T) { test(t, kind) })
	}
}

func expectFailure(t *testing.T, b backend.Backend, words string, cause backend.Cause) {
	t.Helper()
	_ = failureOf(t, b, words, cause)
}

// failureOf is expectFailure for a test that looks further at the error.
func failureOf(t *testing.T, b backend.Backend, words string, cause backend.Cause) error {
	t.Helper()
	_, _, err := bt.Ask(t.Context(), b)
	if err == nil || !strings.Contains(err.Error(), words) || backend.CauseOf(err) != cause {
		t.Errorf("got %v, of cause %d; want %q, of cause %d", err, backend.CauseOf(err), words, cause)
	}
	return err
}

func TestEachFailureHasItsWordsAndItsCause(t *testing.T) {
	const refused = "the provider's policy stopped"
	eachAPI(t, func(t *testing.T, kind bt.Kind) {
		for _, c := range []struct {
			status      int
			body, words string
			cause       backend.Cause
		}{
			{401, `{"error":{"type":"authentication_error","message":"Bad key"}}`, "401: Bad key; check the key", backend.Other},
			{404, `{"type":"error","error":{"message":"model: x"}}`, "404: model: x; set model", backend.Other},
			{404, `{"detail":"Function 'f': Not found for account 'a'"}`, "set model", backend.Other},
			{404, "", "404 Not Found; check base_url", backend.Other},
			{403, `{"error":{"message":"Sonar is now the Agent API"}}`, `kind = "perplexity"`, backend.Other},
			{400, `{"error":{"message":"temperature is fixed"}}`, "deterministic = false", backend.Other},
			{422, `{"detail":[{"msg":"field required"}]}`, "field required", backend.Other},
			{200, "<html>Sign in</html>", "no event stream: a web page; check base_url", backend.Other},
			{200, `{"error":"Unexpected endpoint"}`, "Unexpected endpoint", backend.Other},
			{200, "", "stopped before its end", backend.Other},
			{400, `{"error":{"code":"context_length_exceeded","message":"Too much."}}`, "Too much.; clear the chat", backend.Overflow},
			{400, `{"error":{"message":"prompt is too long"}}`, "clear the chat", backend.Overflow},
			{404, `{"error":{"message":"No endpoints found that support tool use"}}`, "/tools off", backend.NoTools},
			{408, "", "408", backend.Transient},
			{409, "", "409", backend.Transient},
			{429, `{"error":{"message":"Slow down"}}`, "Slow down; wait", backend.Transient},
			{529, `{"error":{"type":"overloaded_error","message":"Busy"}}`, "529: Busy", backend.Transient},
			{400, `{"detail":"DEGRADED function cannot be invoked"}`, "DEGRADED", backend.Transient},
			{429, `{"error":{"code":"insufficient_quota","message":"Pay"}}`, "Pay; check the account's quota", backend.Other},
			{429, `{"error":{"message":"Stop","details":{"error_code":"enforced_spend_limit_reached"}}}`,
				"Stop; check the account's", backend.Other},
			{402, `{"error":{"code":402,"message":"No credit"}}`, "quota", backend.Other},
			{400, `{"error":{"code":"content_filter","message":"Filtered"}}`, "400: Filtered; " + refused, backend.Other},
			{500, `{"error":{"code":"cyber_policy","message":"Not this"}}`, "500: Not this; " + refused, backend.Other},
		} {
			err := failureOf(t, kind.Serve(t, bt.Answers(c.status, "application/json", c.body)), c.words, c.cause)
			if errors.Is(err, backend.ErrRefused) != strings.Contains(c.words, refused) {
				t.Errorf("%v is wrongly a refusal, or wrongly none", err)
			}
		}
		expectFailure(t, kind.Connect(t, config.Backend{BaseURL: porttest.FreeURL(t)}), "nothing answers at", backend.Down)
		expectFailure(t, kind.Connect(t, config.Backend{BaseURL: strings.Replace(bt.Listen(t, bt.Streams()), "http", "https", 1)}),
			"http or https", backend.Other)
		expectFailure(t, kind.Serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
			"cannot talk to", backend.Transient)
		if err := failureOf(t, kind.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
			bt.Send(w, "\n")
			panic(http.ErrAbortHandler)
		}), "stopped before", backend.Transient); !errors.Is(err, backend.ErrStopped) {
			t.Errorf("%v is not ErrStopped", err)
		}
	})
}

func TestAnOutageInsideAStreamIsTransient(t *testing.T) {
	for body, cause := range map[string]backend.Cause{
		`{"type":"error","error":{"type":"overloaded_error","message":"boom"}}`: backend.Transient,
		`{"id":"1","error":{"code":502,"message":"boom"}}`:                      backend.Transient,
		`{"error":{"code":400,"message":"boom"}}`:                               backend.Other,
	} {
		expectFailure(t, messagesKind.Serve(t, bt.Streams("data: "+body+"\n\n")), "with an error: boom", cause)
	}
}

func TestRetryAfter(t *testing.T) {
	for _, c := range []struct {
		ms, seconds string
		least, most time.Duration
	}{
		{"250", "9", 250 * time.Millisecond, 250 * time.Millisecond},
		{"", "9", 9 * time.Second, 9 * time.Second},
		{"", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat), 50 * time.Minute, time.Hour},
		{"-1", "soon", 0, 0},
	} {
		err := failureOf(t, chatKind.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After-Ms", c.ms)
			w.Header().Set("Retry-After", c.seconds)
			w.WriteHeader(http.StatusTooManyRequests)
		}), "429", backend.Transient)
		if f, ok := errors.AsType[*backend.Failure](err); !ok || f.After < c.least || f.After > c.most {
			t.Errorf("%+v gave %#v", c, err)
		}
	}
}

func TestSettingsAndKeysThatCannotWork(t *testing.T) {
	eachAPI(t, func(t *testing.T, kind bt.Kind) {
		for want, settings := range map[string]config.Backend{
			"base_url is missing": {Model: "tiny"}, "via_proxy needs": {BaseURL: "https://llm.example", ViaProxy: true},
		} {
			if _, err := kind(bt.Options(settings)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		o := bt.Options(config.Backend{BaseURL: bt.Listen(t, bt.Answers(http.StatusUnauthorized, "", "")), APIKeyCmd: []string{"pass"}})
		expectFailure(t, kind.With(t, o), "the key that api_key_cmd prints", backend.Other)
		o.Key = func(context.Context) (string, error) { return "", errors.New("no key today") }
		expectFailure(t, kind.With(t, o), "no key today", backend.Other)
	})
}

func TestSilenceAndSizeAreBoundedEverywhere(t *testing.T) {
	eachAPI(t, func(t *testing.T, kind bt.Kind) {
		o := bt.Options(config.Backend{BaseURL: bt.Listen(t, bt.Stalls("\n"))})
		o.SilenceLimit = 50 * time.Millisecond
		expectFailure(t, kind.With(t, o), "sent nothing for 50ms", backend.Other)
	})
	half := strings.Repeat("x", backend.MaxReply/2+1)
	for record, kind := range map[string]bt.Kind{
		`{"done":false,"message":{"thinking":"%"}}`:                                                       ollamaKind,
		`data: {"type":"response.output_item.done","item":{"type":"reasoning","encrypted_content":"%"}}`:  responsesKind,
		`data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","name":"%"}}`:   messagesKind,
		`data: {"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.encrypted","data":"%"}]}}]}`: chatKind,
	} {
		record = strings.Replace(record, "%", half, 1) + "\n\n"
		expectFailure(t, kind.Serve(t, bt.Streams(record, record)), "8 MiB limit", backend.Other)
	}
}

func TestOnlyTheStartOfALongErrorIsJudged(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for message, cause := range map[string]backend.Cause{
		"context length " + long: backend.Overflow,
		long + " context length": backend.Other,
	} {
		expectFailure(t, chatKind.Serve(t, bt.Streams(`data: {"error":{"message":"`+message+`"}}`+"\n\n")), "with an error", cause)
	}
}
