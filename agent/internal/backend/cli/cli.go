// Package cli runs coding CLIs as plain text generators. Each reply is one run,
// in a folder of its own, with the CLI's tools, hooks and instruction files off.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/child"
	"belay/agent/internal/backend/child/talk"
	"belay/agent/internal/backend/textcalls"
	"belay/privacy"
)

// ErrOwnTool is returned when a CLI shows any sign of a tool that is not belay's.
var ErrOwnTool = errors.New("the CLI has, or tried to use, a tool of its own, so belay stopped it; check args and the CLI's version, or use another backend")

// A recipe is what sets one CLI apart.
type recipe struct {
	program, npm string
	login        string   // how to log in
	inherits     []string // patterns of the variables that it gets, beside the basic ones
	// prepare sets up a run, and returns the arguments.
	prepare func(context.Context, *run) ([]string, error)
	read    func(*talk.Turn, gjson.Result) error
	logged  func(string) error
	// escape, if set, changes what the CLI would not pass on as it is.
	escape func(system, prompt string) (string, string)
}

type cli struct {
	recipe
	o backend.Options
}

func (r recipe) backend(o backend.Options) (backend.Backend, error) {
	if err := talk.Check(o); err != nil {
		return nil, err
	}
	if len(o.Command) == 0 {
		o.Command = []string{r.program}
	}
	return textcalls.Wrap(cli{r, o}), nil
}

func (c cli) Info() backend.Info { return backend.Info{Model: c.o.Model} }

// Encode gives the text of the system file, then the standard input.
func (c cli) Encode(request backend.Request) []byte {
	system, prompt := c.texts(request)
	return []byte(system + prompt)
}

func (c cli) texts(request backend.Request) (system, prompt string) {
	// With an empty system text, a CLI would use its own or refuse to start.
	system, request.System = cmp.Or(request.System.String(), "You are an assistant.")+"\n", privacy.Clean{}
	if c.escape != nil {
		return c.escape(system, textcalls.Prompt(request))
	}
	return system, textcalls.Prompt(request)
}

func (c cli) Stream(ctx context.Context, request backend.Request, emit func(backend.Delta)) (reply backend.Reply, err error) {
	c.o.MaxTokens = request.Limit(c.o.MaxTokens)
	r := &run{cli: c, oneShot: request.OneShot, env: inherited(c.inherits)}
	if r.key, err = c.o.Key(ctx); err != nil {
		return reply, err
	}
	folder, err := child.NewFolder("belay-cli-")
	if err != nil {
		return reply, fmt.Errorf("%s needs a temporary folder (%w); check TMPDIR", c.program, err)
	}
	r.root = folder.Path
	defer func() {
		if left := folder.Remove(); left != nil {
			reply.Calls, err = nil, errors.Join(err, fmt.Errorf("the prompt may be left on disk (%w); delete %s", left, r.root))
		}
	}()
	system, prompt := c.texts(request)
	r.furnish(system)
	args, err := c.prepare(ctx, r)
	if err != nil {
		return reply, err
	}
	return r.talk(ctx, slices.Concat(args, c.o.Args), prompt, c.read, emit)
}

func (r *run) talk(ctx context.Context, args []string, stdin string, read func(*talk.Turn, gjson.Result) error, emit func(backend.Delta)) (backend.Reply, error) {
	if r.err != nil {
		return backend.Reply{}, fmt.Errorf("the private folder of %s cannot be set up (%w); check TMPDIR, or set a key in the place of a login", r.program, r.err)
	}
	return talk.Program{
		Spec: child.Spec{Command: slices.Concat(r.o.Command, args), Env: r.env, Dir: r.path("work"), Stdin: strings.NewReader(stdin)},
		Name: r.program, Read: read, Logged: r.logged,
		Install: "install it with `npm install -g " + r.npm + "`, or set command",
		Advice:  "check model, args and the login (" + r.login + ")",
	}.Run(ctx, r.o, r.key, emit)
}

// Caveat says what is unconfirmed about the login of a kind, or nothing.
func Caveat(kind string) string {
	return map[string]string{
		"claude-cli":   "Claude Code's stored login was seen to work, but not against the real service or from a keychain.",
		"gemini-cli":   "Only an API key is confirmed for Gemini CLI; belay links a Google login into its private home, but that is untested.",
		"codex-cli":    "Only API keys are confirmed for Codex; belay links auth.json into its private home, but a ChatGPT login, its renewal and keychains are untested.",
		"opencode-cli": "Only API keys are confirmed for OpenCode; subscription logins are untested, and providers from your own opencode.json are not seen.",
		"copilot-cli":  "Only COPILOT_PROVIDER_BASE_URL is confirmed for Copilot CLI; a GitHub login is untested and may be hidden from it, so set COPILOT_GITHUB_TOKEN.",
	}[kind]
}
