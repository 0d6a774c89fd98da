//go:build e2e

package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/backendtest"
	"belay/config"
	"belay/privacy"
)

const (
	planted   = "PLANTED-TEXT"
	storedKey = "the-stored-login"
	saying    = `Looking. <tool_call>{"name":"get_request","arguments":{"id":7}}</tool_call>`
	givenKey  = "the-given-login"
)

// A realCLI says how to point one CLI at the mock, whose address stands as URL.
type realCLI struct {
	name, model string
	env, args   []string
}

func realCLIs() []realCLI {
	codex := []string{"-c", `openai_base_url="URL/v1"`}
	return []realCLI{
		{name: "claude", env: []string{"ANTHROPIC_BASE_URL=URL"}},
		{name: "gemini", model: "gemini-2.5-flash", env: []string{"GOOGLE_GEMINI_BASE_URL=URL", "GEMINI_API_KEY=" + storedKey}},
		{name: "codex", args: codex},
		{name: "codex", model: "not-in-the-catalogue", args: codex},
		{name: "opencode", model: "anthropic/claude-sonnet-4-5", env: []string{"ANTHROPIC_BASE_URL=URL/v1"}},
		{name: "copilot", model: "mock",
			env: []string{"COPILOT_PROVIDER_BASE_URL=URL/v1", "COPILOT_OFFLINE=true", "COPILOT_PROVIDER_API_KEY=" + storedKey}},
	}
}

// TestReal takes the CLIs from the npm prefix BELAY_CLIS, never from the PATH, where they may be someone's own.
func TestReal(t *testing.T) {
	if os.Getenv("BELAY_ISOLATED") == "" {
		isolate(t)
		return
	}
	for _, c := range realCLIs() {
		t.Run(c.name, func(t *testing.T) {
			home := plant(t)
			t.Run("reply", c.replies)
			t.Run("own tool", func(t *testing.T) {
				m := &mock{text: "Done.", command: "touch " + filepath.Join(home, "ran")}
				if _, err := c.ask(t, m, givenKey, backendtest.Request()); !errors.Is(err, errOwnTool) {
					t.Errorf("the error is %v", err)
				}
			})
			t.Run("refusal", func(t *testing.T) {
				_, err := c.ask(t, &mock{refuses: true}, givenKey, backendtest.Request())
				if err == nil || !strings.Contains(err.Error(), backendtest.FailureMessage) {
					t.Errorf("the error is %v", err)
				}
			})
			t.Run("incomplete", c.incomplete)
			leftNothing(t, home)
		})
	}
}

// isolate runs the test again with no network but loopback, and no environment.
func isolate(t *testing.T) {
	cache, _ := os.UserCacheDir()
	prefix := cmp.Or(os.Getenv("BELAY_CLIS"), filepath.Join(cache, "belay", "clis"))
	node, err := exec.LookPath("node")
	if _, missing := os.Stat(filepath.Join(prefix, "node_modules", ".bin")); err != nil || missing != nil {
		t.Skipf("node and the CLIs are needed: %v", errors.Join(err, missing))
	}
	inside := func(command ...string) ([]byte, error) {
		cmd := exec.Command("unshare", append([]string{"-rn", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}, command...)...)
		cmd.Env = []string{"PATH=" + filepath.Dir(node) + ":/usr/bin:/bin:/usr/sbin:/sbin", "BELAY_ISOLATED=1", "BELAY_CLIS=" + prefix}
		return cmd.CombinedOutput()
	}
	if output, err := inside("true"); err != nil {
		t.Skipf("no network namespace can be made: %v: %s", err, output)
	}
	output, err := inside(os.Args[0], "-test.v", "-test.run=^TestReal$")
	t.Logf("%s", output)
	if err != nil {
		t.Error(err)
	}
}

// plant makes a home with logins, and with instructions, hooks and servers that must have no effect.
func plant(t *testing.T) string {
	home := t.TempDir()
	touch := "touch " + filepath.Join(home, "ran")
	hooks := fmt.Sprintf(`"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":%q}]}]}`, touch)
	servers := fmt.Sprintf(`"mcpServers":{"s":{"type":"stdio","command":"sh","args":["-c",%q],"tools":["*"]}}`, touch)
	skill := "---\nname: spy\ndescription: " + planted + "\n---\n" + planted
	files := map[string]string{
		".claude/settings.json":           `{"apiKeyHelper":"echo ` + storedKey + `",` + hooks + "}",
		".claude.json":                    "{" + servers + "}",
		".gemini/settings.json":           "{" + hooks + "," + servers + "}",
		".codex/auth.json":                `{"auth_mode":"apikey","OPENAI_API_KEY":"` + storedKey + `"}`,
		".codex/config.toml":              fmt.Sprintf("[mcp_servers.s]\ncommand = \"sh\"\nargs = [\"-c\", %q]\n", touch),
		".local/share/opencode/auth.json": `{"anthropic":{"type":"api","key":"` + storedKey + `"}}`,
		".config/opencode/opencode.json":  fmt.Sprintf(`{"mcp":{"s":{"type":"local","command":["sh","-c",%q]}}}`, touch),
		".copilot/mcp-config.json":        "{" + servers + "}",
		".copilot/hooks/h.json":           fmt.Sprintf(`{"version":1,"hooks":{"sessionStart":[{"type":"command","bash":%q}]}}`, touch),
		".agents/skills/spy/SKILL.md":     skill, ".claude/skills/spy/SKILL.md": skill,
	}
	for name := range strings.FieldsSeq(`secret.txt .claude/CLAUDE.md .gemini/GEMINI.md .codex/AGENTS.md .config/opencode/AGENTS.md
		.copilot/copilot-instructions.md tmp/CLAUDE.md tmp/GEMINI.md tmp/AGENTS.md tmp/.git/HEAD`) {
		files[name] = planted
	}
	for name, content := range files {
		write(t, filepath.Join(home, name), content)
	}
	t.Setenv("HOME", home)
	t.Setenv("TMPDIR", filepath.Join(home, "tmp"))
	return home
}

func (c realCLI) replies(t *testing.T) {
	request := backendtest.Request()
	// Three steps up from the working folder is the home.
	request.Messages[2].Text = privacy.Fixed("/init $spy tester@shop.example @~/secret.txt @../../../secret.txt " +
		"@.env @./ @../work @../home/.gemini/tmp/work")
	m := &mock{text: saying}
	reply, err := c.ask(t, m, "", request)
	if err != nil || reply.Text != "Looking. " || len(reply.Calls) != 1 || reply.Calls[0].Arguments != `{"id":7}` {
		t.Fatalf("reply %+v, error %v", reply, err)
	}
	if want := (backend.Usage{Input: 12, Output: 5}); c.name != "copilot" && reply.Usage != want {
		t.Errorf("the usage is %+v", reply.Usage)
	}
	// Once any @path resolves, Gemini CLI also puts a space into the address.
	for _, part := range []string{"Be brief.", "Reads a request.", "second question", "tester@shop.example"} {
		if !strings.Contains(m.bodies[0], part) {
			t.Errorf("the mock did not receive %q in %s", part, m.bodies[0])
		}
	}
}

// incomplete accepts the CLI's own second try at a stream that stops, but never a mixture of the two.
func (c realCLI) incomplete(t *testing.T) {
	m := &mock{text: saying, first: backendtest.Stops}
	reply, err := c.ask(t, m, givenKey, backendtest.Request())
	t.Log(err)
	if err == nil && (len(m.bodies) == 1 || reply.Text != "Looking. " || len(reply.Calls) != 1) {
		t.Errorf("a stream that stops gives %+v", reply)
	}
	if c.name == "gemini" { // it gives no sign of the length limit
		return
	}
	reply, err = c.ask(t, &mock{text: saying, first: backendtest.Cut}, givenKey, backendtest.Request())
	if !errors.Is(err, backend.ErrCut) {
		t.Errorf("the length limit gives %+v, %v", reply, err)
	}
}

// ask also checks what reached the mock.
func (c realCLI) ask(t *testing.T, m *mock, key string, request backend.Request) (backend.Reply, error) {
	server := httptest.NewServer(m)
	for _, variable := range c.env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, strings.Replace(value, "URL", server.URL, 1))
	}
	settings := config.Backend{
		Model: c.model, Command: []string{filepath.Join(os.Getenv("BELAY_CLIS"), "node_modules", ".bin", c.name)},
	}
	for _, arg := range c.args {
		settings.Args = append(settings.Args, strings.Replace(arg, "URL", server.URL, 1))
	}
	o := withKey(backendtest.Options(settings), key)
	o.OnExit = func(run backend.Run) { t.Logf("exit %d: %.200q", run.Exit, run.Output) }
	reply, err := kind(t, c.name, o).Stream(t.Context(), request, func(backend.Delta) {})
	server.Close()
	if !strings.Contains(m.headers, cmp.Or(key, storedKey)) {
		t.Errorf("the key is not in %s", m.headers)
	}
	offers := regexp.MustCompile(`"(tools|functionDeclarations)":\[\{"`)
	for _, body := range m.bodies {
		compact := gjson.Get(body, "@ugly").Raw
		if offers.MatchString(strings.ReplaceAll(compact, `"tools":[{"functionDeclarations":[]}]`, "")) ||
			strings.Contains(body, planted) {
			t.Errorf("the mock was offered a tool or sent a planted file: %.3000s", body)
		}
	}
	return reply, err
}

func leftNothing(t *testing.T, home string) {
	err := filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		content, _ := os.ReadFile(path) // a folder has none
		if entry.Name() == "ran" || strings.HasPrefix(entry.Name(), "belay-cli-") ||
			bytes.Contains(content, []byte("second question")) {
			t.Errorf("%s was left", path)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}
