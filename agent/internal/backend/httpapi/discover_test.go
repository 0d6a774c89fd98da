package httpapi_test

import (
	"net/http"
	"strings"
	"testing"

	"belay/agent/internal/backend"
	bt "belay/agent/internal/backend/backendtest"
	"belay/config"
	"belay/internal/porttest"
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
		"nothing":       {kind: chatKind, paths: paths{models: bare}},
		"not an Ollama": {kind: chatKind, paths: paths{models: bare, show: large}},
		"vLLM": {
			kind: chatKind, want: backend.Facts{Context: 9},
			paths: paths{models: `{"data":[{"id":"tiny","max_model_len":9}]}`},
		},
		"OpenRouter": {
			kind: chatKind, want: backend.Facts{Context: 9, NoTools: true},
			paths: paths{models: `{"data":[{"id":"a"},{"id":"tiny","context_length":9,"supported_parameters":["seed"]}]}`},
		},
		"Anthropic": {
			kind: messagesKind, want: backend.Facts{Context: 9},
			paths: paths{models + "/tiny": `{"id":"tiny-1","max_input_tokens":9}`},
		},
		"llama-server": {
			kind: responsesKind, want: backend.Facts{Context: 9, NoTools: true},
			paths: paths{
				models:   `{"data":[{"id":"x","owned_by":"llamacpp"}]}`,
				"/props": `{"default_generation_settings":{"n_ctx":9},"chat_template_caps":{"supports_tools":false}}`,
			},
		},
		"LM Studio, loaded": {
			kind: chatKind, want: backend.Facts{Context: 9, NoTools: true},
			paths: paths{models: bare, show: wrongPath, studio: `{"models":[{"key":"tiny","max_context_length":99,
				"loaded_instances":[{"config":{"context_length":9}}],"capabilities":{"trained_for_tool_use":false}}]}`},
		},
		"LM Studio, not loaded": {
			kind: chatKind, want: backend.Facts{Context: 4096},
			paths: paths{models: bare, studio: `{"models":[{"key":"tiny","max_context_length":99999}]}`},
		},
		"Ollama": {
			kind: ollamaKind, want: backend.Facts{Context: 16384},
			paths: paths{show: large},
		},
		"Ollama, loaded": {
			kind: ollamaKind, want: backend.Facts{Context: 32768},
			paths: paths{show: large, ps: loaded},
		},
		"Ollama, small": {
			kind: ollamaKind, want: backend.Facts{Context: 9, NoTools: true},
			paths: paths{show: `{"capabilities":[],"model_info":{"general.architecture":"x","x.context_length":9}}`},
		},
		"Ollama, remote": {
			kind: ollamaKind, want: backend.Facts{Remote: true},
			paths: paths{show: `{"remote_host":"https://llm.example"}`},
		},
		"Ollama by /v1": {
			kind: chatKind, want: backend.Facts{Context: 32768},
			paths: paths{models: bare, "/api/version": version, show: large, ps: loaded, "/api/generate": "{}"},
		},
		"Ollama by /v1, no load": {
			kind: chatKind, want: backend.Facts{Context: 4096},
			paths: paths{models: bare, "/api/version": version, show: large, ps: loaded},
		},
		"Ollama by /v1, remote": {
			kind: chatKind, want: backend.Facts{Remote: true},
			paths: paths{models: bare, "/api/version": version, show: `{"remote_host":"https://llm.example"}`},
		},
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
			"nothing answers": porttest.FreeURL(t), "Loading model": bt.Listen(t, loading),
			"a web page": bt.Listen(t, bt.Streams("<html>")),
		} {
			err := server(t, kind.Connect(t, config.Backend{BaseURL: address})).Health(t.Context())
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		listless := server(t, kind.Serve(t, http.NotFound))
		if _, err := listless.Models(t.Context()); err == nil || listless.Health(t.Context()) != nil {
			t.Error("a server without a list of models should be healthy, and fail to list them")
		}
	})
}
