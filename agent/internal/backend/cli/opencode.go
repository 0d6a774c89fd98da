package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/child/talk"
)

const openCodeConfig = `{"share":"disabled","snapshot":false,"autoupdate":false,"provider":{%s},
"agent":{"belay":{"mode":"primary","prompt":"{file:%s}","permission":{"*":"deny"}}}}`

// OpenCode runs OpenCode. Its model is PROVIDER/MODEL.
func OpenCode(o backend.Options) (backend.Backend, error) {
	provider, _, _ := strings.Cut(o.Model, "/")
	return recipe{
		program: "opencode", npm: "opencode-ai", login: "run `opencode auth login`", prepare: prepareOpenCode, read: readOpenCode,
		inherits: []string{strings.ToUpper(provider) + "_*API_KEY", strings.ToUpper(provider) + "_BASE_URL"},
	}.backend(o)
}

func prepareOpenCode(_ context.Context, r *run) ([]string, error) {
	// Left to choose, it would send the chat to a free hosted model.
	provider, _, named := strings.Cut(r.o.Model, "/")
	if !named {
		return nil, fmt.Errorf("the model %q names no provider; set model to one that `opencode models` lists", r.o.Model)
	}
	keyed := ""
	if r.key != "" {
		keyed = fmt.Sprintf(`%q:{"options":{"apiKey":"{env:BELAY_API_KEY}"}}`, provider)
	}
	r.set(r.key, "BELAY_API_KEY")
	r.set(r.path("home"), "HOME", "USERPROFILE")
	// The rest of its data folder stays private, since it logs errors there with the request in them.
	r.lend(filepath.Join(testers("XDG_DATA_HOME", ".local/share"), "opencode", "auth.json"), "data/opencode")
	r.set(r.path("data"), "XDG_DATA_HOME")
	r.set(":memory:", "OPENCODE_DB")
	r.set(`{"*":"deny"}`, "OPENCODE_PERMISSION") // holds even if it falls back to its default agent
	r.set("1", "OPENCODE_DISABLE_PROJECT_CONFIG", "OPENCODE_DISABLE_MODELS_FETCH")
	r.set(fmt.Sprintf(openCodeConfig, keyed, filepath.ToSlash(r.path(systemFile))), "OPENCODE_CONFIG_CONTENT")
	return r.withModel("run", "--format", "json", "--pure", "--agent", "belay", "--title", "belay"), nil
}

func readOpenCode(t *talk.Turn, e gjson.Result) error {
	switch kind, reason := e.Get("type").Str, e.Get("part.reason").Str; {
	case strings.HasPrefix(kind, "tool") || reason == "tool-calls":
		return ErrOwnTool
	case kind == "text":
		t.Say(e.Get("part.text").Str)
	case kind == "error":
		return t.Failed(cmp.Or(e.Get("error.data.message").Str, e.Get("error.name").Str))
	case reason == "length":
		return backend.ErrCut
	case reason == "content-filter":
		return backend.ErrRefused
	case reason == "stop":
		t.Count(e, "part.tokens.[input,cache.read,cache.write]", "part.tokens.[output,reasoning]")
		t.End()
	case kind == "step_finish": // left alone, it would ask again without end
		return backend.ErrStopped
	}
	return nil
}
