package agent

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/agent/internal/tools/tooltest"
	"belay/config"
	"belay/internal/seeded"
)

// playing is the settings of a server that this test binary plays.
func playing(t *testing.T, role string, lines ...string) config.Server {
	command := fmt.Sprintf("command = [%q, '-test.run=^TestPlayExternalServer$']", os.Args[0])
	return serverWith(t, append(lines, command, assign("env.BELAY_ROLE", role))...)
}

func assign(key, value string) string { return fmt.Sprintf("%s = %q", key, value) }

// TestPlayExternalServer is the program of the tests below.
func TestPlayExternalServer(t *testing.T) {
	switch os.Getenv("BELAY_ROLE") {
	case "server":
		fmt.Println("a banner, which is no message")
		server := tooltest.NotesServer()
		tooltest.AddTool(server, mcp.Tool{Name: "env"},
			tooltest.Always(strings.ReplaceAll(strings.Join(os.Environ(), "\n"), "=", " is ")))
		tooltest.AddTool(server, mcp.Tool{Name: "dies"}, func(context.Context, string) string { os.Exit(4); return "" })
		tooltest.AddTool(server, mcp.Tool{Name: "spawns"}, func(context.Context, string) string {
			grandchild := exec.Command(os.Args[0], os.Args[1:]...)
			grandchild.Env = append(os.Environ(), "BELAY_ROLE=grandchild")
			return fmt.Sprint(grandchild.Start())
		})
		_ = server.Run(t.Context(), &mcp.StdioTransport{})
	case "grandchild":
		if conn, err := net.Dial("tcp", os.Getenv("BELAY_CALL")); err == nil {
			_, _ = io.Copy(io.Discard, conn)
		}
	case "broken":
		fmt.Fprintln(os.Stderr, "cannot log in with", os.Getenv("LOGIN"))
		os.Exit(3)
	case "silent":
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
}

func TestExternalProgramGetsLittleAndEndsWithBelay(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	t.Setenv("BELAY_OWN", "mine")
	t.Setenv("BELAY_PASSED", "shared")
	key := seeded.Token("key")
	settings := playing(t, "server", assign("env.NOTES_KEY", key),
		assign("env.BELAY_CALL", listener.Addr().String()), "pass_env = ['BELAY_PASSED']")
	r := newRig(t, withServer(settings))
	r.agent.Servers.Await(t.Context())
	env := r.run("ext:notes:env", "{}").Text
	wantIn(t, env, "PATH is", "BELAY_PASSED is shared", "NOTES_KEY is [REDACTED]")
	wantNotIn(t, env, "BELAY_OWN", key)

	wantIn(t, r.run("ext:notes:dies", "{}").Text, "outcome unknown")
	r.awaitServer(func(s Server) bool {
		return s.State == "up" && strings.Contains(fmt.Sprint(r.agent.Log.Entries()), "ended with code 4")
	})
	wantIn(t, r.run("ext:notes:spawns", "{}").Text, "<nil>")
	conn, err := listener.Accept()
	r.must(err)
	defer func() { _ = conn.Close() }()
	r.must(r.agent.Close())
	_, _ = io.Copy(io.Discard, conn) // ends with the grandchild
}

func TestDeadAndSlowServersHoldUpNoTurn(t *testing.T) {
	t.Parallel()
	login := strings.ToLower(seeded.Token("login")[:7])
	r := newRig(t, func(s *config.Settings) {
		s.MCP["broken"] = playing(t, "broken", assign("env.LOGIN", login))
		s.MCP["missing"] = config.Server{Command: []string{"./no-such-program --key " + login}}
		s.MCP["silent"] = playing(t, "silent")
	})
	r.awaitBroken()
	r.says()
	notices := strings.Join(r.turn("hello").notices, "\n")
	wantIn(t, notices, "silent is still connecting", "broken is down: its program ended with code 3",
		"cannot log in with [REDACTED]", "missing is down: its program cannot start")
	wantNotIn(t, notices+fmt.Sprint(r.agent.Log.Entries()), login)
	if again := r.turn("again").notices; len(again) > 0 {
		t.Errorf("told again: %q", again)
	}
}

func (r *rig) awaitBroken() {
	for changes := r.agent.Watch(); !strings.Contains(fmt.Sprint(r.agent.Log.Entries()), "server=broken"); {
		<-changes
	}
}

// settingsOf returns the settings of a file with this text.
func settingsOf(t *testing.T, format string, args ...any) config.Settings {
	t.Helper()
	file := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(file, fmt.Appendf(nil, format, args...), 0o600); err != nil {
		t.Fatal(err)
	}
	settings, err := config.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

// serverWith returns the server that has these lines in its table.
func serverWith(t *testing.T, lines ...string) config.Server {
	t.Helper()
	return settingsOf(t, "[mcp.it]\n%s", strings.Join(lines, "\n")).MCP["it"]
}
