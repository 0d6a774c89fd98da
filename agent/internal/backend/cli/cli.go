// Package cli has the kinds that run a program once for each reply, and read the reply from its lines of JSON.
//
// [Exec] runs any program that speaks the protocol of docs/reference.md. The other kinds run a coding CLI as a plain text
// generator, in a private folder and with the CLI's tools, hooks and instruction files switched off. Each CLI is one
// recipe in a file of its own; claude.go is a good example. All of them run through an invocation.
//
// A sign of a tool of the CLI's own stops the turn. Some of the switches fail open, so run the e2e task against a new version
// of a CLI before trusting it; .ci/install names the versions that are tested. Those tests confirm logins by API key against
// mock services, and no subscription login. Codex and OpenCode give their reply in one piece, Copilot gives no token counts,
// and Gemini does not report a cut, which is inferred from the reply's length.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/textcalls"
	"belay/privacy"
)

// errOwnTool is returned when a CLI shows any sign of a tool that is not belay's.
var errOwnTool = errors.New("the CLI has, or tried to use, a tool of its own, so belay stopped it; " +
	"check args and the CLI's version, or use another backend")

// A recipe says how to run one coding CLI.
type recipe struct {
	program    string
	npmPackage string
	loginHint  string   // how the tester logs in
	inherits   []string // patterns of the environment variables that the CLI gets besides the basic ones
	// prepare adds the CLI's own files and variables to the workspace, and returns its arguments.
	prepare  func(context.Context, *workspace) ([]string, error)
	read     readFunc
	checkLog func(line string) error // optional; see invocation
	// escape, if set, changes the text that the CLI would otherwise interpret.
	escape func(system, prompt string) (string, string)
}

// A codingCLI is the backend that a recipe makes.
type codingCLI struct {
	recipe
	options backend.Options
}

func (r recipe) newBackend(o backend.Options) (backend.Backend, error) {
	if err := checkSettings(o); err != nil {
		return nil, err
	}
	if len(o.Command) == 0 {
		o.Command = []string{r.program}
	}
	return textcalls.Wrap(codingCLI{recipe: r, options: o}), nil
}

func (c codingCLI) Info() backend.Info { return backend.Info{Model: c.options.Model} }

// Encode returns the text of the system file, followed by the standard input.
func (c codingCLI) Encode(request backend.Request) []byte {
	system, prompt := c.texts(request)
	return []byte(system + prompt)
}

func (c codingCLI) texts(request backend.Request) (system, prompt string) {
	// With an empty system text, a CLI would use its own or refuse to start.
	system = cmp.Or(request.System.String(), "You are an assistant.") + "\n"
	request.System = privacy.Clean{}
	if c.escape != nil {
		return c.escape(system, textcalls.Prompt(request))
	}
	return system, textcalls.Prompt(request)
}

func (c codingCLI) Stream(
	ctx context.Context, request backend.Request, emit func(backend.Delta),
) (reply backend.Reply, err error) {
	key, err := c.options.Key(ctx)
	if err != nil {
		return reply, err
	}
	folder, err := newFolder()
	if err != nil {
		return reply, fmt.Errorf("%s needs a temporary folder (%w); check TMPDIR", c.program, err)
	}
	defer func() {
		if cause := folder.Remove(); cause != nil {
			reply.Calls = nil
			err = errors.Join(err, fmt.Errorf("the prompt may be left on disk (%w); delete %s", cause, folder.Path))
		}
	}()
	w := &workspace{codingCLI: c, root: folder.Path, key: key, oneShot: request.OneShot}
	w.options.MaxTokens = request.Limit(c.options.MaxTokens)
	system, prompt := c.texts(request)
	w.setUp(system)
	args, err := c.prepare(ctx, w)
	if err != nil {
		return reply, err
	}
	return w.run(ctx, slices.Concat(args, c.options.Args), prompt, c.read, emit)
}

// Caveat returns what is unconfirmed about the login of a kind, or "".
func Caveat(kind string) string {
	switch kind {
	case "claude-cli":
		return "Claude Code's stored login was seen to work, but not against the real service or from a keychain."
	case "gemini-cli":
		return "Only an API key is confirmed for Gemini CLI; belay links a Google login into its private home, but that is untested."
	case "codex-cli":
		return "Only API keys are confirmed for Codex; belay links auth.json into its private home, " +
			"but a ChatGPT login, its renewal and keychains are untested."
	case "opencode-cli":
		return "Only API keys are confirmed for OpenCode; subscription logins are untested, " +
			"and providers from your own opencode.json are not seen."
	case "copilot-cli":
		return "Only COPILOT_PROVIDER_BASE_URL is confirmed for Copilot CLI; " +
			"a GitHub login is untested and may be hidden from it, so set COPILOT_GITHUB_TOKEN."
	}
	return ""
}
