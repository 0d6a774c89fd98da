package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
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
		program:    "codex",
		npmPackage: "@openai/codex",
		loginHint:  "run `codex login`",
		inherits:   []string{"CODEX_API_KEY", "CODEX_CA_CERTIFICATE", "OPENAI_*"},
		prepare:    prepareCodex,
		read:       readCodex,
		checkLog:   checkCodexLog,
	}.newBackend(o)
}

func prepareCodex(ctx context.Context, w *workspace) ([]string, error) {
	// $name in a prompt would insert that skill's file from HOME or CODEX_HOME, so both are private.
	w.setEnv(w.path("home"), "HOME", "USERPROFILE", "CODEX_HOME")
	catalogue, err := w.run(ctx, []string{"debug", "models", "--bundled"}, "", readCatalogue, func(backend.Delta) {})
	if err != nil {
		return nil, err
	}
	w.write("home/config.toml", fmt.Sprintf(codexConfig, w.path(systemFile), w.write("models.json", catalogue.Text)))
	w.linkLogin(filepath.Join(userFolder("CODEX_HOME", ".codex"), "auth.json"), "home")
	w.setEnv(w.key, "CODEX_API_KEY")
	return w.withModel("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--strict-config", "-s", "read-only", "-"), nil
}

// readCatalogue reads Codex's list of models, and gives it back as the reply's text without the tools that each
// model brings along. No setting removes those tools.
func readCatalogue(reply *replyBuilder, e gjson.Result) error {
	var catalogue struct {
		Models []map[string]any `json:"models"`
	}
	if json.Unmarshal([]byte(e.Raw), &catalogue) != nil || len(catalogue.Models) == 0 {
		return reportedError("its list of models has a form that belay does not know")
	}
	for _, model := range catalogue.Models {
		if model != nil {
			maps.Copy(model, map[string]any{
				"tool_mode": nil, "apply_patch_tool_type": nil, "multi_agent_version": nil,
				"experimental_supported_tools": []string{}, "supports_search_tool": false,
			})
		}
	}
	text, err := json.Marshal(catalogue)
	reply.addText(string(text))
	reply.markComplete()
	return err
}

func readCodex(reply *replyBuilder, e gjson.Result) error {
	kind := e.Get("type").Str
	item := e.Get("item.type").Str
	switch {
	case item != "" && item != "agent_message" && item != "reasoning" && item != "error":
		return errOwnTool
	case kind == "item.completed" && item == "agent_message":
		reply.setMessage(e.Get("item.text").Str)
	case kind == "item.completed" && item == "reasoning":
		reply.addReasoning(e.Get("item.text").Str)
	case kind == "turn.failed" && strings.HasSuffix(e.Get("error.message").Str, "max_output_tokens"):
		return backend.ErrCut
	case kind == "turn.failed":
		return reportedError(e.Get("error.message").Str)
	case kind == "turn.completed":
		reply.addUsage(e, "usage.input_tokens", "usage.output_tokens", "usage.cached_input_tokens")
		reply.markComplete()
	}
	return nil
}

// checkCodexLog looks for a call that Codex refused, which shows only in its log.
func checkCodexLog(line string) error {
	if strings.Contains(line, "codex_core::tools") {
		return errOwnTool
	}
	return nil
}
