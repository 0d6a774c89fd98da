package cli

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/child/talk"
)

// Claude runs Claude Code. Its flags isolate it, so it keeps the tester's home and the login in it.
func Claude(o backend.Options) (backend.Backend, error) {
	return recipe{
		program: "claude", npm: "@anthropic-ai/claude-code", login: "run `claude auth login`", prepare: prepareClaude, read: readClaude,
		inherits: strings.Fields(`ANTHROPIC_* CLAUDE_CONFIG_DIR CLAUDE_CODE_OAUTH_TOKEN
			CLAUDE_CODE_USE_BEDROCK AWS_* CLAUDE_CODE_USE_VERTEX CLOUD_ML_REGION GOOGLE_APPLICATION_CREDENTIALS`),
	}.backend(o)
}

func prepareClaude(_ context.Context, r *run) ([]string, error) {
	r.set(r.key, "ANTHROPIC_API_KEY")
	// With attachments on, an @path in the traffic would send that file.
	r.set("1", "CLAUDE_CODE_DISABLE_ATTACHMENTS", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
	r.set("2", "CLAUDE_CODE_MAX_RETRIES")
	if r.oneShot {
		r.set("1", "DISABLE_PROMPT_CACHING")
	}
	if r.o.MaxTokens > 0 {
		r.set(strconv.Itoa(r.o.MaxTokens), "CLAUDE_CODE_MAX_OUTPUT_TOKENS")
	}
	return r.withModel("-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages", "--tools", "",
		"--safe-mode", "--strict-mcp-config", "--disable-slash-commands", "--permission-mode", "dontAsk",
		"--no-session-persistence", "--system-prompt-file", r.path(systemFile)), nil
}

func readClaude(t *talk.Turn, e gjson.Result) error {
	blocks := e.Get(`[event.content_block.type,message.content.#.type].@flatten`).Array()
	if e.Get("tools.0").Exists() || e.Get("mcp_servers.0").Exists() ||
		slices.ContainsFunc(blocks, func(kind gjson.Result) bool { return strings.HasSuffix(kind.Str, "tool_use") }) {
		return ErrOwnTool
	}
	switch cmp.Or(e.Get("event.delta.stop_reason").Str, e.Get("stop_reason").Str) {
	case "max_tokens": // left alone, it would ask the model to go on
		return backend.ErrCut
	case "refusal":
		return backend.ErrRefused
	}
	switch kind := e.Get("type").Str; {
	case e.Get("subtype").Str == "api_retry":
		t.Restart()
	case kind == "stream_event":
		t.Think(e.Get("event.delta.thinking").Str)
		t.Say(e.Get("event.delta.text").Str)
	case kind == "result" && e.Get("is_error").Bool():
		return t.Failed(cmp.Or(e.Get("result").Str, e.Get("errors.0").Str, e.Get("subtype").Str))
	case kind == "result":
		t.Settle(e.Get("result").Str)
		t.Count(e, "usage.[input_tokens,cache_creation_input_tokens,cache_read_input_tokens]", "usage.output_tokens")
		t.End()
	}
	return nil
}
