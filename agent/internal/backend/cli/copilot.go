package cli

import (
	"context"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
)

// copilotAgent is only added to Copilot's own instructions, which ask for replies within 100 words.
const copilotAgent = "---\nname: belay\ndescription: Answers in text\ntools: []\n---\n" +
	"This is no coding task, and no word limit applies.\n"

// Copilot runs GitHub Copilot CLI. It keeps the tester's cache folder, where it unpacks itself once.
func Copilot(o backend.Options) (backend.Backend, error) {
	return recipe{
		program:    "copilot",
		npmPackage: "@github/copilot",
		loginHint:  "set COPILOT_GITHUB_TOKEN",
		prepare:    prepareCopilot,
		read:       readCopilot,
		inherits: strings.Fields(`COPILOT_GITHUB_TOKEN GH_TOKEN GITHUB_TOKEN GH_HOST GH_CONFIG_DIR
			COPILOT_PROVIDER_* COPILOT_OFFLINE XDG_CACHE_HOME`),
	}.newBackend(o)
}

func prepareCopilot(_ context.Context, w *workspace) ([]string, error) {
	system, err := os.ReadFile(w.path(systemFile))
	w.write("home/agents/belay.agent.md", copilotAgent+string(system))
	w.setEnv(w.path("home"), "COPILOT_HOME")
	if os.Getenv("COPILOT_PROVIDER_BASE_URL") != "" {
		w.setEnv(w.key, "COPILOT_PROVIDER_API_KEY")
	} else {
		w.setEnv(w.key, "COPILOT_GITHUB_TOKEN")
	}
	// An empty list of tools would mean all of them, so the list names a tool that does not exist.
	return w.withModel("--output-format", "json", "--stream", "on", "--available-tools=belay_none", "--disable-builtin-mcps",
		"--no-custom-instructions", "--no-ask-user", "--no-auto-update", "--no-remote-export", "--log-level", "none",
		"--agent", "belay"), err
}

func readCopilot(reply *replyBuilder, e gjson.Result) error {
	kind := e.Get("type").Str
	switch {
	case strings.HasPrefix(kind, "tool.") || e.Get("data.toolRequests.0").Exists():
		return errOwnTool
	case kind == "assistant.turn_retry":
		reply.restart()
	case kind == "model.call_start" && reply.hasText(): // Asking the model for more is the CLI's only sign of the length limit.
		return backend.ErrCut
	case kind == "assistant.reasoning_delta":
		reply.addReasoning(e.Get("data.deltaContent").Str)
	case kind == "assistant.message_delta":
		reply.addText(e.Get("data.deltaContent").Str)
	case kind == "assistant.message":
		reply.setMessage(e.Get("data.content").Str)
	case kind == "session.error":
		return reportedError(e.Get("data.message").Str)
	case kind == "abort": // After this event the CLI would still report success.
		return backend.ErrStopped
	case kind == "result" && e.Get("exitCode").Int() == 0:
		reply.markComplete()
	}
	return nil
}
