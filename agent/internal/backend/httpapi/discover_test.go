package httpapi_test

import (
	"net/http"
	"strings"
	"testing"

	"belay/agent/internal/backend"
	bt "belay/agent/internal/backend/backendtest"
	"belay/config"
)

func documents(byPath map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if document, ok := byPath[r.URL.Path]; ok {
			bt.Send(w, document)
		} else {
			http.NotFound(w, r)
		}
	}
}

func server(t *testing.T, b backend.Backend) backend.Server {
	t.Helper()
	s, ok := b.(backend.Server)
	if !ok {
		t.Fatalf("%T is no server", b)
	}
	return s
}

func TestWhatServersSayOfTheirModel(t *testing.T) {
	const (
		models, studio, show, ps = "/v1/models", "/api/v1/models", "/api/show", "/api/ps"
		version                  = `{"version":"1"}`
		bare, wrongPath          = `{"data":[{"id":"tiny"}]}`, `{"error":"Unexpected endpoint"}`
		large                    = `{"capabilities":["tools"],"model_info":{"general.architecture":"x","x.context_length":131072}}`
		loaded                   = `{"models":[{"name":"other","context_length":99},{"name":"tiny:latest","context_length":32768}]}`
	)
	type paths = map[string]string
	for name, c := range map[string]struct {
		kind  bt.Kind
		paths paths
		want  backend.Facts
	}{
		"nothing":       {chatKind, paths{models: bare}, backend.Facts{}},
		"not an Ollama": {chatKind, paths{models: bare, show: large}, backend.Facts{}},
		"vLLM":          {chatKind, paths{models: `{"data":[{"id":"tiny","max_model_len":9}]}`}, backend.Facts{Context: 9}},
		"OpenRouter":    {chatKind, paths{models: `{"data":[{"id":"a"},{"id":"tiny","context_length":9,"supported_parameters":["seed"]}]}`}, backend.Facts{Context: 9, NoTools: true}},
		"Anthropic":     {messagesKind, paths{models + "/tiny": `{"id":"tiny-1","max_input_tokens":9}`}, backend.Facts{Context: 9}},
		"llama-server": {responsesKind, paths{models: `{"data":[{"id":"x","owned_by":"llamacpp"}]}`,
			"/props": `{"default_generation_settings":{"n_ctx":9},"chat_template_caps":{"supports_tools":false}}`}, backend.Facts{Context: 9, NoTools: true}},
		"LM Studio, loaded": {chatKind, paths{models: bare, show: wrongPath, studio: `{"models":[{"key":"tiny","max_context_length":99,
			"loaded_instances":[{"config":{"context_length":9}}],"capabilities":{"trained_for_tool_use":false}}]}`}, backend.Facts{Context: 9, NoTools: true}},
		"LM Studio, not loaded":  {chatKind, paths{models: bare, studio: `{"models":[{"key":"tiny","max_context_length":99999}]}`}, backend.Facts{Context: 4096}},
		"Ollama":                 {ollamaKind, paths{show: large}, backend.Facts{Context: 16384}},
		"Ollama, loaded":         {ollamaKind, paths{show: large, ps: loaded}, backend.Facts{Context: 32768}},
		"Ollama, small":          {ollamaKind, paths{show: `{"capabilities":[],"model_info":{"general.architecture":"x","x.context_length":9}}`}, backend.Facts{Context: 9, NoTools: true}},
		"Ollama, remote":         {ollamaKind, paths{show: `{"remote_host":"https://llm.example"}`}, backend.Facts{Remote: true}},
		"Ollama by /v1":          {chatKind, paths{models: bare, "/api/version": version, show: large, ps: loaded, "/api/generate": "{}"}, backend.Facts{Context: 32768}},
		"Ollama by /v1, no load": {chatKind, paths{models: bare, "/api/version": version, show: large, ps: loaded}, backend.Facts{Context: 4096}},
		"Ollama by /v1, remote":  {chatKind, paths{models: bare, "/api/version": version, show: `{"remote_host":"https://llm.example"}`}, backend.Facts{Remote: true}},
	} {
		if got := server(t, c.kind.Serve(t, documents(c.paths))).Describe(t.Context()); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestHealth(t *testing.T) {
	loading := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/health" {
			http.Error(w, "Loading model", http.StatusServiceUnavailable)
		} else {
			bt.Send(w, `{"data":[{"owned_by":"llamacpp"}]}`)
		}
	}
	eachAPI(t, func(t *testing.T, kind bt.Kind) {
		for want, address := range map[string]string{
			"nothing answers": closedAddress(), "Loading model": bt.Listen(t, loading), "a web page": bt.Listen(t, bt.Streams("<html>")),
		} {
			if err := server(t, kind.Connect(t, config.Backend{BaseURL: address})).Health(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		listless := server(t, kind.Serve(t, http.NotFound))
		if _, err := listless.Models(t.Context()); err == nil || listless.Health(t.Context()) != nil {
			t.Error("a server without a list of models should be healthy, and fail to list them")
		}
	})
}
