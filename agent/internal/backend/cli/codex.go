package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/child/talk"
)

const codexConfig = `model_instructions_file = %q
model_catalog_json = %q
approval_policy = "never"
web_search = "disabled"
project_doc_max_bytes = 0
include_environment_context = false
include_permissions_instructions = false
skills.include_instructions = false
skills.bundled.enabled = false
agents.enabled = false
analytics.enabled = false
tools.experimental_request_user_input.enabled = false

[features]
shell_tool = false
view_image = false
apps = false
plugins = false
hooks = false
goals = false
sleep_tool = false
image_generation = false
browser_use = false
computer_use = false
tool_suggest = false
shell_snapshot = false
code_mode_host = false
`

// Codex runs Codex.
func Codex(o backend.Options) (backend.Backend, error) {
	return recipe{
		program: "codex", npm: "@openai/codex", login: "run `codex login`",
		inherits: []string{"CODEX_API_KEY", "CODEX_CA_CERTIFICATE", "OPENAI_*"}, prepare: prepareCodex, read: readCodex, logged: codexLogged,
	}.backend(o)
}

func prepareCodex(ctx context.Context, r *run) ([]string, error) {
	// $name in a prompt inserts that skill's file, from either home.
	r.set(r.path("home"), "HOME", "USERPROFILE", "CODEX_HOME")
	catalogue, err := r.talk(ctx, []string{"debug", "models", "--bundled"}, "", readCatalogue, func(backend.Delta) {})
	if err != nil {
		return nil, err
	}
	r.write("home/config.toml", fmt.Sprintf(codexConfig, r.path(systemFile), r.write("models.json", catalogue.Text)))
	r.lend(filepath.Join(testers("CODEX_HOME", ".codex"), "auth.json"), "home")
	r.set(r.key, "CODEX_API_KEY")
	return r.withModel("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--strict-config", "-s", "read-only", "-"), nil
}

// readCatalogue gives Codex's list of models without the tools that each brings along, which no setting removes.
func readCatalogue(t *talk.Turn, e gjson.Result) error {
	var catalogue struct {
		Models []map[string]any `json:"models"`
	}
	if json.Unmarshal([]byte(e.Raw), &catalogue) != nil || len(catalogue.Models) == 0 {
		return t.Failed("its list of models has a form that belay does not know")
	}
	for _, model := range catalogue.Models {
		if model != nil {
			model["tool_mode"], model["apply_patch_tool_type"], model["multi_agent_version"] = nil, nil, nil
			model["experimental_supported_tools"], model["supports_search_tool"] = []string{}, false
		}
	}
	text, err := json.Marshal(catalogue)
	t.Say(string(text))
	t.End()
	return err
}

func readCodex(t *talk.Turn, e gjson.Result) error {
	kind := e.Get("type").Str
	switch item := e.Get("item.type").Str; {
	case item != "" && item != "agent_message" && item != "reasoning" && item != "error":
		return ErrOwnTool
	case kind == "item.completed" && item == "agent_message":
		t.Settle(e.Get("item.text").Str)
	case kind == "item.completed" && item == "reasoning":
		t.Think(e.Get("item.text").Str)
	case kind == "turn.failed" && strings.HasSuffix(e.Get("error.message").Str, "max_output_tokens"):
		return backend.ErrCut
	case kind == "turn.failed":
		return t.Failed(e.Get("error.message").Str)
	case kind == "turn.completed":
		t.Count(e, "usage.input_tokens", "usage.output_tokens")
		t.End()
	}
	return nil
}

// codexLogged finds the only trace of a call that Codex refused.
func codexLogged(line string) error {
	if strings.Contains(line, "codex_core::tools") {
		return ErrOwnTool
	}
	return nil
}
