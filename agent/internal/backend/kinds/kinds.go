// Package kinds lists the kinds of backend that have a model. A new kind needs an entry in [All].
package kinds

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/anthropic"
	"belay/agent/internal/backend/burpai"
	"belay/agent/internal/backend/cli"
	"belay/agent/internal/backend/ollama"
	"belay/agent/internal/backend/openai"
	"belay/config"
)

// A Kind is a way to reach a model. Its defaults let the settings give only kind and model.
type Kind struct {
	Name       string
	New        func(backend.Options) (backend.Backend, error)
	BaseURL    string
	KeyEnv     string
	Program    string // the program that a coding CLI kind runs
	NeedsModel bool
}

// All returns the kinds.
func All() []Kind {
	return []Kind{
		{Name: "ollama", New: ollama.New, BaseURL: "http://127.0.0.1:11434", NeedsModel: true},
		{Name: "lmstudio", New: openai.NewChat, BaseURL: "http://127.0.0.1:1234/v1", NeedsModel: true},
		{Name: "openai-compatible", New: openai.NewChat, BaseURL: "http://127.0.0.1:8080/v1"},
		{
			Name: "anthropic", New: anthropic.New, BaseURL: "https://api.anthropic.com",
			KeyEnv: "ANTHROPIC_API_KEY", NeedsModel: true,
		},
		{
			Name: "openai", New: openai.NewResponses, BaseURL: "https://api.openai.com/v1",
			KeyEnv: "OPENAI_API_KEY", NeedsModel: true,
		},
		{
			Name: "perplexity", New: openai.NewResponses, BaseURL: "https://api.perplexity.ai/v1",
			KeyEnv: "PERPLEXITY_API_KEY", NeedsModel: true,
		},
		{
			Name: "nvidia-nim", New: openai.NewChat, BaseURL: "https://integrate.api.nvidia.com/v1",
			KeyEnv: "NVIDIA_API_KEY", NeedsModel: true,
		},
		{Name: "claude-cli", New: cli.Claude, Program: "claude"},
		{Name: "gemini-cli", New: cli.Gemini, Program: "gemini"},
		{Name: "codex-cli", New: cli.Codex, Program: "codex"},
		{Name: "opencode-cli", New: cli.OpenCode, Program: "opencode", NeedsModel: true},
		{Name: "copilot-cli", New: cli.Copilot, Program: "copilot"},
		{Name: "burp-ai", New: burpai.New},
		{Name: "exec", New: cli.Exec},
	}
}

// Named returns a kind, or an error that lists them.
func Named(name string) (Kind, error) {
	all := All()
	if i := slices.IndexFunc(all, func(k Kind) bool { return k.Name == name }); i >= 0 {
		return all[i], nil
	}
	var names []string
	for _, k := range all {
		names = append(names, k.Name)
	}
	return Kind{}, fmt.Errorf("there is no kind %q; set kind to one of %s or rules", name, strings.Join(names, ", "))
}

// Complete fills in the kind's defaults. The kind's key variable is used only with the kind's own
// address, so that a server in base_url never gets a vendor's key unasked.
func (k Kind) Complete(b config.Backend) config.Backend {
	b.BaseURL = cmp.Or(b.BaseURL, k.BaseURL)
	if b.BaseURL == k.BaseURL && b.APIKey == "" && len(b.APIKeyCmd) == 0 {
		b.APIKeyEnv = cmp.Or(b.APIKeyEnv, k.KeyEnv)
	}
	return b
}
