//go:build e2e && unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"belay/internal/porttest"
)

func homeThatStarts(t *testing.T, address string, command ...string) string {
	start, err := json.Marshal(command)
	must(t, err)
	return writeSettings(t, llamaSettings(address)+"start = "+string(start))
}

func TestAKilledServerComesBackAndEndsWithThePane(t *testing.T) {
	command, address := llamaCommand(t, "--call", `tool=url_encode {"content": "a b"}`)
	pidFile := filepath.Join(t.TempDir(), "pid")
	home := homeThatStarts(t, address, append([]string{"sh", "-c", `echo $$ >"$0"; exec "$@"`, pidFile}, command...)...)
	out := string(belay(t, home, "--burp", "off", "doctor"))
	if !strings.Contains(out, "tiny (local) streamed a reply and called a tool") {
		t.Errorf("doctor says:\n%s", out)
	}

	p := openPane(t, 100, 30, home, "--burp", "off")
	p.sends("hello")
	p.sees("Hello from the tiny model.")
	text, err := os.ReadFile(pidFile)
	must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(t, err)
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	p.sees("belay starts it again")
	p.sends("@think")
	p.sees("reasoning,", "◆ tiny (local)")
	p.seesNo("tiny (local) crashed")

	p.tmux("kill-server")
	porttest.WaitUntilClosed(t, address) // the server must not outlive the pane
}

func TestACrashLoopStops(t *testing.T) {
	command, address := llamaCommand(t)
	p := startPane(t, 100, 40, homeThatStarts(t, address, append(command, "--no-such-flag")...), "--burp", "off")
	p.sees("belay gave up after 4 tries", "crashed")
	p.sends("/diagnostics")
	p.sees("exit code 1", "invalid argument: --no-such-flag")
}
