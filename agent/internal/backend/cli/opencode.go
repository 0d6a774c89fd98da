package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
)

const openCodeConfig = `{"share":"disabled","snapshot":false,"autoupdate":false,"provider":{%s},
"agent":{"belay":{"mode":"primary","prompt":"{file:%s}","permission":{"*":"deny"}}}}`

// OpenCode runs OpenCode. Its model is PROVIDER/MODEL.
func OpenCode(o backend.Options) (backend.Backend, error) {
	provider, _, _ := strings.Cut(o.Model, "/")
	return recipe{
		program:    "opencode",
		npmPackage: "opencode-ai",
		loginHint:  "run `opencode auth login`",
		prepare:    prepareOpenCode,
		read:       readOpenCode,
		inherits:   []string{strings.ToUpper(provider) + "_*API_KEY", strings.ToUpper(provider) + "_BASE_URL"},
	}.newBackend(o)
}

func prepareOpenCode(_ context.Context, w *workspace) ([]string, error) {
	// Without a named provider, the CLI would send the chat to a free hosted model.
	provider, _, named := strings.Cut(w.options.Model, "/")
	if !named {
		return nil, fmt.Errorf("the model %q names no provider; set model to one that `opencode models` lists", w.options.Model)
	}
	providerConfig := ""
	if w.key != "" {
		providerConfig = fmt.Sprintf(`%q:{"options":{"apiKey":"{env:BELAY_API_KEY}"}}`, provider)
	}
	w.setEnv(w.key, "BELAY_API_KEY")
	w.setEnv(w.path("home"), "HOME", "USERPROFILE")
	// Only the login is linked. The rest of the data folder is private, because the CLI logs errors there with the request.
	w.linkLogin(filepath.Join(userFolder("XDG_DATA_HOME", ".local/share"), "opencode", "auth.json"), "data/opencode")
	w.setEnv(w.path("data"), "XDG_DATA_HOME")
	w.setEnv(":memory:", "OPENCODE_DB")
	w.setEnv(`{"*":"deny"}`, "OPENCODE_PERMISSION") // This holds even if the CLI falls back to its default agent.
	w.setEnv("1", "OPENCODE_DISABLE_PROJECT_CONFIG", "OPENCODE_DISABLE_MODELS_FETCH")
	w.setEnv(fmt.Sprintf(openCodeConfig, providerConfig, filepath.ToSlash(w.path(systemFile))), "OPENCODE_CONFIG_CONTENT")
	return w.withModel("run", "--format", "json", "--pure", "--agent", "belay", "--title", "belay"), nil
}

func readOpenCode(reply *replyBuilder, e gjson.Result) error {
	kind := e.Get("type").Str
	reason := e.Get("part.reason").Str
	switch {
	case strings.HasPrefix(kind, "tool") || reason == "tool-calls":
		return errOwnTool
	case kind == "text":
		reply.addText(e.Get("part.text").Str)
	case kind == "error":
		return reportedError(cmp.Or(e.Get("error.data.message").Str, e.Get("error.name").Str))
	case reason == "length":
		return backend.ErrCut
	case reason == "content-filter":
		return backend.ErrRefused
	case reason == "stop":
		reply.addUsage(e, "part.tokens.[input,cache.read,cache.write]", "part.tokens.[output,reasoning]", "part.tokens.cache.read")
		reply.markComplete()
	case kind == "step_finish": // If it were not stopped, the CLI would ask again without end.
		return backend.ErrStopped
	}
	return nil
}
