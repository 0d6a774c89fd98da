package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A pane is belay in a tmux server of its own, and a tester at its keyboard.
type pane struct {
	*testing.T
	socket string
}

// openPane waits for the first frame.
func openPane(t *testing.T, width, height int, home string, args ...string) pane {
	p := startPane(t, width, height, home, args...)
	p.sees("F1 help")
	return p
}

func startPane(t *testing.T, width, height int, home string, args ...string) pane {
	return startProgram(t, width, height, append([]string{"env", "BELAY_HOME=" + home, program(t, "belay")}, args...)...)
}

func startProgram(t *testing.T, width, height int, command ...string) pane {
	program(t, "tmux")
	// Not under t.TempDir, whose name can be too long for a socket.
	dir, err := os.MkdirTemp("", "pane")
	must(t, err)
	p := pane{t, filepath.Join(dir, "socket")}
	t.Cleanup(func() {
		_ = exec.Command("tmux", "-S", p.socket, "kill-server").Run()
		_ = os.RemoveAll(dir)
	})
	p.tmux(append([]string{
		"new-session", "-d", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height),
		"env", "-u", "NO_COLOR", "-u", "CLICOLOR", "-u", "CLICOLOR_FORCE", // the stories read a styled screen, whoever runs them
		"sh", "-c", `echo before; "$@"; echo "exit $?"; stty -a; read line`, "sh",
	}, command...)...)
	return p
}

func (p pane) tmux(args ...string) string {
	p.Helper()
	out, err := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", p.socket}, args...)...).CombinedOutput()
	if err != nil {
		p.Fatalf("tmux %v: %v: %s", args, err, out)
	}
	return string(out)
}

func (p pane) screen() string { return p.tmux("capture-pane", "-p") }

// presses leaves a pause after each key or word, as a person does. Without one they could pass for a paste.
func (p pane) presses(keys ...string) {
	p.Helper()
	for _, key := range keys {
		p.tmux("send-keys", key)
		time.Sleep(keyPause)
	}
}

const keyPause = 100 * time.Millisecond

func (p pane) types(text string) {
	p.Helper()
	p.tmux("send-keys", "-l", text)
	time.Sleep(keyPause)
}

func (p pane) sends(text string) {
	p.Helper()
	p.types(text)
	p.sees(text)
	p.presses("Enter")
}

// answers reads the card, and types a letter and Enter.
func (p pane) answers(letter string) {
	p.Helper()
	p.sees("y approve once")
	time.Sleep(900 * time.Millisecond)
	p.presses(letter)
	p.sees("> " + letter)
	p.presses("Enter")
}

// sees waits until the screen shows each text, wherever its lines break.
func (p pane) sees(texts ...string) {
	p.Helper()
	for _, text := range texts {
		p.until(text, func(screen string) bool { return strings.Contains(strings.Join(strings.Fields(screen), " "), text) })
	}
}

func (p pane) until(what string, done func(screen string) bool) {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); !done(p.screen()); time.Sleep(30 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("waited in vain for %q:\n%s", what, p.screen())
		}
	}
}

func writeSettings(t *testing.T, text string) (home string) {
	home = t.TempDir()
	must(t, os.WriteFile(filepath.Join(home, "config.toml"), []byte(text), 0o600))
	return home
}
