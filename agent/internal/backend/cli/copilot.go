package cli

import (
	"context"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/child/talk"
)

// copilotAgent is only added to Copilot's own instructions, which ask for replies within 100 words.
const copilotAgent = "---\nname: belay\ndescription: Answers in text\ntools: []\n---\n" +
	"This is no coding task, and no word limit applies.\n"

// Copilot runs GitHub Copilot CLI. It keeps the tester's cache folder, where it unpacks itself once.
func Copilot(o backend.Options) (backend.Backend, error) {
	return recipe{
		program: "copilot", npm: "@github/copilot", login: "set COPILOT_GITHUB_TOKEN", prepare: prepareCopilot, read: readCopilot,
		inherits: strings.Fields(`COPILOT_GITHUB_TOKEN GH_TOKEN GITHUB_TOKEN GH_HOST GH_CONFIG_DIR
			COPILOT_PROVIDER_* COPILOT_OFFLINE XDG_CACHE_HOME`),
	}.backend(o)
}

func prepareCopilot(_ context.Context, r *run) ([]string, error) {
	system, err := os.ReadFile(r.path(systemFile))
	r.write("home/agents/belay.agent.md", copilotAgent+string(system))
	r.set(r.path("home"), "COPILOT_HOME")
	if os.Getenv("COPILOT_PROVIDER_BASE_URL") != "" {
		r.set(r.key, "COPILOT_PROVIDER_API_KEY")
	} else {
		r.set(r.key, "COPILOT_GITHUB_TOKEN")
	}
	// An empty list of tools would mean all of them, so it names one that does not exist.
	return r.withModel("--output-format", "json", "--stream", "on", "--available-tools=belay_none", "--disable-builtin-mcps",
		"--no-custom-instructions", "--no-ask-user", "--no-auto-update", "--no-remote-export", "--log-level", "none", "--agent", "belay"), err
}

func readCopilot(t *talk.Turn, e gjson.Result) error {
	switch kind := e.Get("type").Str; {
	case strings.HasPrefix(kind, "tool.") || e.Get("data.toolRequests.0").Exists():
		return ErrOwnTool
	case kind == "assistant.turn_retry":
		t.Restart()
	case kind == "model.call_start" && t.Said(): // its only sign of the length limit is to ask for more
		return backend.ErrCut
	case kind == "assistant.reasoning_delta":
		t.Think(e.Get("data.deltaContent").Str)
	case kind == "assistant.message_delta":
		t.Say(e.Get("data.deltaContent").Str)
	case kind == "assistant.message":
		t.Settle(e.Get("data.content").Str)
	case kind == "session.error":
		return t.Failed(e.Get("data.message").Str)
	case kind == "abort": // it goes on to report success
		return backend.ErrStopped
	case kind == "result" && e.Get("exitCode").Int() == 0:
		t.End()
	}
	return nil
}
