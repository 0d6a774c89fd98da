package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/internal/lazyregexp"
)

const (
	// The CLI gets one attempt, because it would append the text of a second attempt, with its calls, to the first.
	geminiSettings = `{"general":{"maxAttempts":1},"tools":{"core":[]},"skills":{"enabled":false},` +
		`"experimental":{"enableAgents":false},
"privacy":{"usageStatisticsEnabled":false},"security":{"auth":{"selectedType":%q}}}`
	// The CLI calls a reply a success when the length limit has cut it, so only its count of tokens, thoughts
	// included, shows that. Gemini's models stop at 65,536, or a few short of it.
	geminiMaxTokens = 65_500
	geminiPolicy    = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n"
)

var (
	atWord = lazyregexp.New(`@[^\s"']*`)
	// A plainWord names nothing in the working folder, which holds only dot files, and cannot lead out of it.
	plainWord = lazyregexp.New(`^@\w[\w.,;&=+>)\]}-]*$`)
)

// Gemini runs Gemini CLI.
func Gemini(o backend.Options) (backend.Backend, error) {
	return recipe{
		program:    "gemini",
		npmPackage: "@google/gemini-cli",
		loginHint:  "set GEMINI_API_KEY, or sign in with `gemini`",
		inherits:   []string{"GEMINI_API_KEY", "GOOGLE_*"},
		prepare:    prepareGemini,
		read:       readGemini,
		escape:     escapeGemini,
	}.newBackend(o)
}

func prepareGemini(_ context.Context, w *workspace) ([]string, error) {
	usersGemini := filepath.Join(userFolder("GEMINI_CLI_HOME", ""), ".gemini")
	auth := "gemini-api-key"
	if w.key == "" {
		if w.linkLogin(filepath.Join(usersGemini, "oauth_creds.json"), "home/.gemini") && os.Getenv("GEMINI_API_KEY") == "" {
			auth = "oauth-personal"
		}
		settings, _ := os.ReadFile(filepath.Join(usersGemini, "settings.json")) // The file may be missing.
		auth = cmp.Or(gjson.GetBytes(settings, "security.auth.selectedType").Str, auth)
	}
	w.write("home/.gemini/settings.json", fmt.Sprintf(geminiSettings, auth))
	w.setEnv(w.key, "GEMINI_API_KEY")
	w.setEnv(w.path("home"), "GEMINI_CLI_HOME")
	w.setEnv(w.path(systemFile), "GEMINI_SYSTEM_MD")
	w.setEnv("true", "GEMINI_CLI_NO_RELAUNCH", "NO_BROWSER")
	return w.withModel("-o", "stream-json", "--skip-trust", "-e", "none", "--allowed-mcp-server-names", "belay-none",
		"--admin-policy", w.write("deny.toml", geminiPolicy), "--approval-mode", "default"), nil
}

// escapeGemini keeps the CLI from reading the files that @path names; no setting turns that off. The model sees the
// backslashes, so mail addresses and other plain words get none.
func escapeGemini(system, prompt string) (string, string) {
	return system + "A backslash just before an @ was added on the way to you: read past it, and do not copy it.\n",
		atWord().ReplaceAllStringFunc(prompt, func(word string) string {
			if plainWord().MatchString(word) {
				return word
			}
			return strings.ReplaceAll(word, "@", `\@`)
		})
}

func readGemini(reply *replyBuilder, e gjson.Result) error {
	kind := e.Get("type").Str
	switch {
	case strings.HasPrefix(kind, "tool_") || e.Get("stats.tool_calls").Int() > 0:
		return errOwnTool
	case kind == "message" && e.Get("role").Str == "assistant":
		reply.addText(e.Get("content").Str)
	case kind == "error" && e.Get("severity").Str == "error":
		return reportedError(e.Get("message").Str)
	case kind == "result" && e.Get("status").Str != "success":
		return reportedError(cmp.Or(e.Get("error.message").Str, "the reply broke off"))
	case kind == "result":
		reply.addUsage(e, "stats.input_tokens", "stats.output_tokens", "stats.cached")
		if e.Get("stats.total_tokens").Int()-e.Get("stats.input_tokens").Int() >= geminiMaxTokens {
			return backend.ErrCut
		}
		reply.markComplete()
	}
	return nil
}
