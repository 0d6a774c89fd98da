//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// A query would make belay wait for its answer, so the output must hold none.
func TestVersionAsksTheTerminalNothing(t *testing.T) {
	t.Parallel()
	command := exec.CommandContext(t.Context(), "belay", "--version")
	// Without CI in the environment, under which the libraries never ask.
	command.Env = []string{"TERM=xterm-256color", "PATH=" + os.Getenv("PATH")}
	terminal, err := pty.Start(command)
	must(t, err)
	defer func() { _ = terminal.Close() }()
	out, _ := io.ReadAll(terminal) // a closed terminal reads as an error
	must(t, command.Wait())
	if !strings.HasPrefix(string(out), "belay ") || strings.Contains(string(out), "\x1b") {
		t.Errorf("belay wrote %q", out)
	}
}

func TestOnlyTheColourVariablesTakeStylesFromATerminal(t *testing.T) {
	t.Parallel()
	for variable, want := range map[string]bool{
		"CI=": true, "CI=true": true, "CI=false": true,
		"NO_COLOR=1": false, "CLICOLOR=0": false,
	} {
		t.Run(variable, func(t *testing.T) {
			t.Parallel()
			p := startProgram(t, 50, 20, "env", variable, "BELAY_HOME="+t.TempDir(), program(t, "belay"), "--demo")
			p.sees("BALANCED")
			if screen := p.tmux("capture-pane", "-p", "-e"); strings.Contains(screen, "\x1b[") != want {
				t.Errorf("want styles: %t, got:\n%q", want, screen)
			}
		})
	}
}
