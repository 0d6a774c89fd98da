package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/child/talk"
)

const (
	// It gets one attempt, as it would add the text of a second to that of the first, calls and all.
	geminiSettings = `{"general":{"maxAttempts":1},"tools":{"core":[]},"skills":{"enabled":false},"experimental":{"enableAgents":false},
"privacy":{"usageStatisticsEnabled":false},"security":{"auth":{"selectedType":%q}}}`
	// The CLI calls a reply a success when the length limit has cut it, so only its count of tokens, thoughts
	// included, shows that. Gemini's models stop at 65,536, or a few short of it.
	geminiLongest = 65_500
	geminiPolicy  = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n"
)

var (
	atWord = regexp.MustCompile(`@[^\s"']*`)
	// A plainWord names nothing in the working folder, which holds only dot files, and cannot lead out of it.
	plainWord = regexp.MustCompile(`^@\w[\w.,;&=+>)\]}-]*$`)
)

// Gemini runs Gemini CLI.
func Gemini(o backend.Options) (backend.Backend, error) {
	return recipe{
		program: "gemini", npm: "@google/gemini-cli", login: "set GEMINI_API_KEY, or sign in with `gemini`",
		inherits: []string{"GEMINI_API_KEY", "GOOGLE_*"}, prepare: prepareGemini, read: readGemini, escape: escapeGemini,
	}.backend(o)
}

func prepareGemini(_ context.Context, r *run) ([]string, error) {
	theirs, auth := filepath.Join(testers("GEMINI_CLI_HOME", ""), ".gemini"), "gemini-api-key"
	if r.key == "" {
		if r.lend(filepath.Join(theirs, "oauth_creds.json"), "home/.gemini") && os.Getenv("GEMINI_API_KEY") == "" {
			auth = "oauth-personal"
		}
		settings, _ := os.ReadFile(filepath.Join(theirs, "settings.json")) // there may be none
		auth = cmp.Or(gjson.GetBytes(settings, "security.auth.selectedType").Str, auth)
	}
	r.write("home/.gemini/settings.json", fmt.Sprintf(geminiSettings, auth))
	r.set(r.key, "GEMINI_API_KEY")
	r.set(r.path("home"), "GEMINI_CLI_HOME")
	r.set(r.path(systemFile), "GEMINI_SYSTEM_MD")
	r.set("true", "GEMINI_CLI_NO_RELAUNCH", "NO_BROWSER")
	return r.withModel("-o", "stream-json", "--skip-trust", "-e", "none", "--allowed-mcp-server-names", "belay-none",
		"--admin-policy", r.write("deny.toml", geminiPolicy), "--approval-mode", "default"), nil
}

// escapeGemini stops @path, for which there is no switch. The model sees the backslashes, so plain addresses get none.
func escapeGemini(system, prompt string) (string, string) {
	return system + "A backslash just before an @ was added on the way to you: read past it, and do not copy it.\n",
		atWord.ReplaceAllStringFunc(prompt, func(word string) string {
			if plainWord.MatchString(word) {
				return word
			}
			return strings.ReplaceAll(word, "@", `\@`)
		})
}

func readGemini(t *talk.Turn, e gjson.Result) error {
	switch kind := e.Get("type").Str; {
	case strings.HasPrefix(kind, "tool_") || e.Get("stats.tool_calls").Int() > 0:
		return ErrOwnTool
	case kind == "message" && e.Get("role").Str == "assistant":
		t.Say(e.Get("content").Str)
	case kind == "error" && e.Get("severity").Str == "error":
		return t.Failed(e.Get("message").Str)
	case kind == "result" && e.Get("status").Str != "success":
		return t.Failed(cmp.Or(e.Get("error.message").Str, "the reply broke off"))
	case kind == "result":
		t.Count(e, "stats.input_tokens", "stats.output_tokens")
		if e.Get("stats.total_tokens").Int()-e.Get("stats.input_tokens").Int() >= geminiLongest {
			return backend.ErrCut
		}
		t.End()
	}
	return nil
}
