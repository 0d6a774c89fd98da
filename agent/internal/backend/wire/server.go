package wire

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"belay/agent/internal/backend"
)

// smallContext is the least that Ollama and LM Studio load a model with, unless told.
const smallContext = 4096

// A listed model has the fields of several servers; each fills in its own.
type listed struct {
	ID, Name       string
	OwnedBy        string   `json:"owned_by"`
	ContextLength  int      `json:"context_length"`       // OpenRouter, and Ollama's loaded models
	MaxModelLen    int      `json:"max_model_len"`        // vLLM
	MaxInputTokens int      `json:"max_input_tokens"`     // Anthropic
	Parameters     []string `json:"supported_parameters"` // OpenRouter
}

func (c *Client) list(ctx context.Context, path string) ([]listed, error) {
	var list struct{ Data, Models []listed }
	err := c.Fetch(ctx, path, nil, &list)
	if list.Data == nil {
		return list.Models, err
	}
	return list.Data, err
}

// find allows for the tag that Ollama adds to a name without one.
func (c *Client) find(models []listed) listed {
	for _, m := range models {
		if name := cmp.Or(m.ID, m.Name); strings.EqualFold(name, c.options.Model) || strings.EqualFold(name, c.options.Model+":latest") {
			return m
		}
	}
	return listed{}
}

func isLlamaServer(models []listed) bool { return len(models) > 0 && models[0].OwnedBy == "llamacpp" }

// Health takes a server that has no list of models for a healthy one.
func (c *Client) Health(ctx context.Context) error {
	models, err := c.list(ctx, c.dialect.Models)
	if isLlamaServer(models) {
		// Some versions list their model while it is still loading.
		err = c.Fetch(ctx, "../health", nil, &struct{}{})
	}
	if _, ok := errors.AsType[absent](err); ok {
		return nil
	}
	return err
}

// Models returns the server's names for its models, sorted.
func (c *Client) Models(ctx context.Context) ([]string, error) {
	models, err := c.list(ctx, c.dialect.Models)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, m := range models {
		names = append(names, cmp.Or(m.ID, m.Name))
	}
	slices.Sort(names)
	return names, nil
}

// Describe goes by the server and not by the kind, since each local server speaks several APIs.
func (c *Client) Describe(ctx context.Context) backend.Facts {
	models, err := c.list(ctx, c.dialect.Models)
	if err != nil {
		return backend.Facts{}
	}
	if isLlamaServer(models) {
		return c.llamaServer(ctx)
	}
	m := c.find(models)
	if size := cmp.Or(m.ContextLength, m.MaxModelLen, m.MaxInputTokens); size > 0 {
		return backend.Facts{Context: size, NoTools: m.Parameters != nil && !slices.Contains(m.Parameters, "tools")}
	}
	// The vendors' own services are not asked for the paths of local servers.
	if kind := c.options.Kind; kind != "openai-compatible" && kind != "lmstudio" && c.base.Scheme == "https" {
		return backend.Facts{}
	}
	if facts, ok := c.ollamaByDefault(ctx); ok {
		return facts
	}
	return c.lmStudio(ctx)
}

// llamaServer asks about tools because it gives no error when its template drops them.
func (c *Client) llamaServer(ctx context.Context) backend.Facts {
	var props struct {
		Settings struct {
			Context int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Can struct {
			Tools *bool `json:"supports_tools"`
		} `json:"chat_template_caps"`
	}
	if c.Fetch(ctx, "../props", nil, &props) != nil {
		return backend.Facts{}
	}
	return backend.Facts{Context: props.Settings.Context, NoTools: denied(props.Can.Tools)}
}

func denied(can *bool) bool { return can != nil && !*can }

func (c *Client) lmStudio(ctx context.Context) backend.Facts {
	var list struct {
		Models []struct {
			Key    string
			Max    int `json:"max_context_length"`
			Loaded []struct {
				Config listed
			} `json:"loaded_instances"`
			Capabilities struct {
				Tools *bool `json:"trained_for_tool_use"`
			}
		}
	}
	if c.Fetch(ctx, "../api/v1/models", nil, &list) != nil {
		return backend.Facts{}
	}
	for _, m := range list.Models {
		if m.Key != c.options.Model {
			continue
		}
		facts := backend.Facts{Context: min(m.Max, smallContext), NoTools: denied(m.Capabilities.Tools)}
		if len(m.Loaded) > 0 {
			facts.Context = m.Loaded[0].Config.ContextLength
		}
		return facts
	}
	return backend.Facts{}
}

// OllamaModel returns what an Ollama says of the model, with the largest context that it can have.
func (c *Client) OllamaModel(ctx context.Context) (facts backend.Facts, found bool) {
	var show struct {
		Capabilities []string
		RemoteHost   string         `json:"remote_host"`
		Info         map[string]any `json:"model_info"`
	}
	if c.Fetch(ctx, "../api/show", Object{"model": c.options.Model}, &show) != nil {
		return facts, false
	}
	family, _ := show.Info["general.architecture"].(string)
	size, _ := show.Info[family+".context_length"].(float64)
	return backend.Facts{
		Context: int(size), Remote: show.RemoteHost != "",
		NoTools: show.Capabilities != nil && !slices.Contains(show.Capabilities, "tools"),
	}, show.Info != nil || show.RemoteHost != ""
}

// OllamaLoaded returns the context that an Ollama has the model loaded with, or 0.
func (c *Client) OllamaLoaded(ctx context.Context) int {
	loaded, _ := c.list(ctx, "../api/ps")
	return c.find(loaded).ContextLength
}

// ollamaByDefault finds the context that Ollama's /v1 paths use, past which they drop the start of
// a chat in silence. Only loading the model as they would, with no prompt and no size, reveals it.
func (c *Client) ollamaByDefault(ctx context.Context) (backend.Facts, bool) {
	// Any other server is sent no POST but the chat.
	var ollama struct{ Version string }
	if c.Fetch(ctx, "../api/version", nil, &ollama) != nil || ollama.Version == "" {
		return backend.Facts{}, false
	}
	facts, found := c.OllamaModel(ctx)
	if !found || facts.Remote {
		return facts, found
	}
	facts.Context = min(cmp.Or(facts.Context, smallContext), smallContext)
	if c.Fetch(ctx, "../api/generate", Object{"model": c.options.Model, "stream": false}, &struct{}{}) == nil {
		facts.Context = cmp.Or(c.OllamaLoaded(ctx), facts.Context)
	}
	return facts, true
}
