//go:build e2e

package agent

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"belay/agent/events"
	"belay/config"
	"belay/internal/porttest"
)

// preload keeps the reference server on loopback, for which it has no setting, and tells its process id.
const preload = `
const net = require("net"), listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (port, ...rest) { return listen.call(this, Number(port), "127.0.0.1", ...rest); };
require("fs").writeFileSync(__filename + ".pid", String(process.pid));`

// A reference is @modelcontextprotocol/server-everything, as .ci/install puts it in place.
type reference struct {
	*testing.T
	command []string
	pidFile string
	port    string
}

func newReference(t *testing.T, transport string) reference {
	cache, _ := os.UserCacheDir()
	script := filepath.Join(cache, "belay", "mcp", "node_modules", "@modelcontextprotocol", "server-everything", "dist", "index.js")
	if _, err := os.Stat(script); err != nil {
		t.Skip("the reference server is needed; run .ci/install e2e")
	}
	first := filepath.Join(t.TempDir(), "preload.cjs")
	if err := os.WriteFile(first, []byte(preload), 0o600); err != nil {
		t.Fatal(err)
	}
	_, port, _ := strings.Cut(porttest.Free(t), ":")
	return reference{t, []string{"node", "--require", first, script, transport}, first + ".pid", port}
}

func (s reference) listen() {
	cmd := exec.Command(s.command[0], s.command[1:]...)
	cmd.Env = []string{"PORT=" + s.port}
	if err := cmd.Start(); err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
}

func (s reference) kill(r *rig) {
	text, err := os.ReadFile(s.pidFile)
	r.must(err)
	pid, err := strconv.Atoi(string(text))
	r.must(err)
	process, err := os.FindProcess(pid)
	r.must(err)
	r.must(process.Kill())
}

func TestExternalReferenceServer(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", rand.Text())
	t.Setenv("BELAY_HOME", t.TempDir())
	for name, c := range map[string]struct{ mode, path, transport string }{
		"stdio": {"stdio", "", ""}, "streamable": {"streamableHttp", "/mcp", ""},
		"sse": {"sse", "/sse", "sse"}, "fallback": {"sse", "/sse", ""},
	} {
		t.Run(name, func(t *testing.T) {
			server := newReference(t, c.mode)
			settings, start := serverWith(t, "command = ['replaced']", "env.GIVEN = 'yes'"), func() {}
			settings.Command = server.command
			if c.path != "" {
				settings, start = config.Server{URL: "http://127.0.0.1:" + server.port + c.path, Transport: c.transport}, server.listen
			}
			r := newRig(t, withServer(settings))
			r.agent.Watch() // before it listens
			start()
			up := func(s Server) bool { return s.State == "up" && s.Tools > 10 }
			r.awaitServer(up)
			useReference(r)
			if env := r.run("ext:notes:get-env", "{}").Text; c.path == "" {
				wantIn(t, env, `"PATH"`, `"GIVEN": "yes"`)
				wantNotIn(t, env, "ANTHROPIC", "BELAY")
			}

			logged := len(r.agent.Log.Entries())
			server.kill(r)
			r.awaitServer(func(Server) bool { return strings.Contains(fmt.Sprint(r.agent.Log.Entries()[logged:]), "state=down") })
			start()
			r.awaitServer(up)
			wantIn(t, r.run("ext:notes:echo", object{"message": "back"}).Text, "Echo: back")
		})
	}
}

func useReference(r *rig) {
	r.says(calls("ext__notes__get-sum", object{"a": 2, "b": 40}), calls("ext:notes:echo", object{"message": "no"}))
	rec := r.turn("add", events.Approve, events.Deny)
	if rec.outcomes() != "ok denied" || rec.cards[0].Tool != "ext:notes:get-sum" || rec.cards[0].Standing {
		r.Fatalf("got %+v", rec)
	}
	wantIn(r, rec.results[0].Text, "[EXTERNAL-TOOL-RESULT:notes]", "is 42")
	wantNotIn(r, r.wire(), "$schema", "additionalProperties")
	r.Logf("on offer: %v", r.lastRequest().externalTools())
	wantIn(r, r.run("ext:notes:get-tiny-image", "{}").Text, "[image/png, ")
	wantIn(r, r.run("ext:notes:get-structured-content", object{"location": "Chicago"}).Text, `"temperature"`)
	wantIn(r, r.run("ext:notes:get-sum", object{"a": "x", "b": 1}).Text, "Error: [EXTERNAL-TOOL-RESULT:notes]")
}
