package httpapi

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/payload"
)

// smallContext is the smallest context that Ollama and LM Studio load a model with by default.
const smallContext = 4096

// A listedModel is an entry in a server's list of models. It has the fields of several servers, and each fills in
// its own.
type listedModel struct {
	ID, Name       string
	OwnedBy        string   `json:"owned_by"`
	ContextLength  int      `json:"context_length"`       // OpenRouter, and Ollama's loaded models
	MaxModelLen    int      `json:"max_model_len"`        // vLLM
	MaxInputTokens int      `json:"max_input_tokens"`     // Anthropic
	Parameters     []string `json:"supported_parameters"` // OpenRouter
}

func (c *Client) list(ctx context.Context, path string) ([]listedModel, error) {
	var list struct{ Data, Models []listedModel }
	err := c.Fetch(ctx, path, nil, &list)
	if list.Data == nil {
		return list.Models, err
	}
	return list.Data, err
}

// findModel returns the entry of the client's model, or a zero entry. It allows for the tag that Ollama adds to a
// name.
func (c *Client) findModel(models []listedModel) listedModel {
	for _, m := range models {
		name := cmp.Or(m.ID, m.Name)
		if strings.EqualFold(name, c.Options.Model) || strings.EqualFold(name, c.Options.Model+":latest") {
			return m
		}
	}
	return listedModel{}
}

func isLlamaServer(models []listedModel) bool {
	return len(models) > 0 && models[0].OwnedBy == "llamacpp"
}

// Health returns nil if the server is ready. A server that has no list of models counts as ready.
func (c *Client) Health(ctx context.Context) error {
	models, err := c.list(ctx, c.api.ModelsPath)
	if isLlamaServer(models) {
		// Some versions of llama-server list their model while it is still loading.
		err = c.Fetch(ctx, "../health", nil, &struct{}{})
	}
	if _, ok := errors.AsType[missingPathError](err); ok {
		return nil
	}
	return err
}

// Models returns the server's names for its models, sorted.
func (c *Client) Models(ctx context.Context) ([]string, error) {
	models, err := c.list(ctx, c.api.ModelsPath)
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

// Describe returns what the server says of the model. It finds out which server it is talking to and does not go by
// the kind, because each local server speaks several APIs.
func (c *Client) Describe(ctx context.Context) backend.Facts {
	if c.api.Describe != nil {
		if facts, done := c.api.Describe(ctx, c); done {
			return facts
		}
	}
	models, err := c.list(ctx, c.api.ModelsPath)
	if err != nil {
		return backend.Facts{}
	}
	if isLlamaServer(models) {
		return c.describeLlamaServer(ctx)
	}
	m := c.findModel(models)
	if size := cmp.Or(m.ContextLength, m.MaxModelLen, m.MaxInputTokens); size > 0 {
		return backend.Facts{Context: size, NoTools: m.Parameters != nil && !slices.Contains(m.Parameters, "tools")}
	}
	// The vendors' own services are not asked for the paths of local servers.
	if kind := c.Options.Kind; kind != "openai-compatible" && kind != "lmstudio" && c.base.Scheme == "https" {
		return backend.Facts{}
	}
	if facts, ok := c.describeOllamaV1(ctx); ok {
		return facts
	}
	return c.describeLMStudio(ctx)
}

// describeLlamaServer also asks about tools, because llama-server gives no error when a chat template drops them.
func (c *Client) describeLlamaServer(ctx context.Context) backend.Facts {
	var props struct {
		Settings struct {
			Context int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Capabilities struct {
			Tools *bool `json:"supports_tools"`
		} `json:"chat_template_caps"`
	}
	if c.Fetch(ctx, "../props", nil, &props) != nil {
		return backend.Facts{}
	}
	return backend.Facts{Context: props.Settings.Context, NoTools: isFalse(props.Capabilities.Tools)}
}

func isFalse(flag *bool) bool { return flag != nil && !*flag }

func (c *Client) describeLMStudio(ctx context.Context) backend.Facts {
	var list struct {
		Models []struct {
			Key    string
			Max    int `json:"max_context_length"`
			Loaded []struct {
				Config listedModel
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
		if m.Key != c.Options.Model {
			continue
		}
		facts := backend.Facts{Context: min(m.Max, smallContext), NoTools: isFalse(m.Capabilities.Tools)}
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
	if c.Fetch(ctx, "../api/show", payload.Object{"model": c.Options.Model}, &show) != nil {
		return facts, false
	}
	family, _ := show.Info["general.architecture"].(string)
	size, _ := show.Info[family+".context_length"].(float64)
	return backend.Facts{
		Context: int(size), Remote: show.RemoteHost != "",
		NoTools: show.Capabilities != nil && !slices.Contains(show.Capabilities, "tools"),
	}, show.Info != nil || show.RemoteHost != ""
}

// OllamaLoadedContext returns the context size that an Ollama has loaded the model with, or 0.
func (c *Client) OllamaLoadedContext(ctx context.Context) int {
	loaded, _ := c.list(ctx, "../api/ps")
	return c.findModel(loaded).ContextLength
}

// describeOllamaV1 finds the context size that Ollama's /v1 paths use. Past that size they silently drop the start
// of a chat. The only way to learn it is to load the model as they would, with no prompt and no size.
func (c *Client) describeOllamaV1(ctx context.Context) (backend.Facts, bool) {
	// The version is asked first, so that a server other than Ollama gets no POST except the chat.
	var ollama struct{ Version string }
	if c.Fetch(ctx, "../api/version", nil, &ollama) != nil || ollama.Version == "" {
		return backend.Facts{}, false
	}
	facts, found := c.OllamaModel(ctx)
	if !found || facts.Remote {
		return facts, found
	}
	facts.Context = min(cmp.Or(facts.Context, smallContext), smallContext)
	if c.Fetch(ctx, "../api/generate", payload.Object{"model": c.Options.Model, "stream": false}, &struct{}{}) == nil {
		facts.Context = cmp.Or(c.OllamaLoadedContext(ctx), facts.Context)
	}
	return facts, true
}
