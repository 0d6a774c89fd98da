package cli

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
)

// Claude runs Claude Code. Its flags alone isolate it, so it keeps the tester's home folder and the login there.
func Claude(o backend.Options) (backend.Backend, error) {
	return recipe{
		program:    "claude",
		npmPackage: "@anthropic-ai/claude-code",
		loginHint:  "run `claude auth login`",
		prepare:    prepareClaude,
		read:       readClaude,
		inherits: strings.Fields(`ANTHROPIC_* CLAUDE_CONFIG_DIR CLAUDE_CODE_OAUTH_TOKEN
			CLAUDE_CODE_USE_BEDROCK AWS_* CLAUDE_CODE_USE_VERTEX CLOUD_ML_REGION GOOGLE_APPLICATION_CREDENTIALS`),
	}.newBackend(o)
}

func prepareClaude(_ context.Context, w *workspace) ([]string, error) {
	w.setEnv(w.key, "ANTHROPIC_API_KEY")
	// With attachments on, an @path in the traffic would send that file.
	w.setEnv("1", "CLAUDE_CODE_DISABLE_ATTACHMENTS", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
	w.setEnv("2", "CLAUDE_CODE_MAX_RETRIES")
	if w.oneShot {
		w.setEnv("1", "DISABLE_PROMPT_CACHING")
	}
	if w.options.MaxTokens > 0 {
		w.setEnv(strconv.Itoa(w.options.MaxTokens), "CLAUDE_CODE_MAX_OUTPUT_TOKENS")
	}
	return w.withModel("-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages", "--tools", "",
		"--safe-mode", "--strict-mcp-config", "--disable-slash-commands", "--permission-mode", "dontAsk",
		"--no-session-persistence", "--system-prompt-file", w.path(systemFile)), nil
}

func readClaude(reply *replyBuilder, e gjson.Result) error {
	blocks := e.Get(`[event.content_block.type,message.content.#.type].@flatten`).Array()
	if e.Get("tools.0").Exists() || e.Get("mcp_servers.0").Exists() ||
		slices.ContainsFunc(blocks, func(kind gjson.Result) bool { return strings.HasSuffix(kind.Str, "tool_use") }) {
		return errOwnTool
	}
	switch cmp.Or(e.Get("event.delta.stop_reason").Str, e.Get("stop_reason").Str) {
	case "max_tokens": // If it were not stopped, the CLI would ask the model to continue.
		return backend.ErrCut
	case "refusal":
		return backend.ErrRefused
	}
	kind := e.Get("type").Str
	switch {
	case e.Get("subtype").Str == "api_retry":
		reply.restart()
	case kind == "stream_event":
		reply.addReasoning(e.Get("event.delta.thinking").Str)
		reply.addText(e.Get("event.delta.text").Str)
	case kind == "result" && e.Get("is_error").Bool():
		return reportedError(cmp.Or(e.Get("result").Str, e.Get("errors.0").Str, e.Get("subtype").Str))
	case kind == "result":
		reply.setMessage(e.Get("result").Str)
		reply.addUsage(e, "usage.[input_tokens,cache_creation_input_tokens,cache_read_input_tokens]", "usage.output_tokens",
			"usage.cache_read_input_tokens")
		reply.markComplete()
	}
	return nil
}
