//go:build unix

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// keyPause is longer than any pause that belay allows within one burst of typing.
	keyPause = 100 * time.Millisecond
	// readingTime is longer than a card must be in view before a key can answer it.
	readingTime = 800 * time.Millisecond
)

// A pane is belay in a tmux server of its own. Its methods are what a tester does and sees there.
type pane struct {
	*testing.T
	socket string
}

// openPane starts belay, and waits for the first frame of its screen.
func openPane(t *testing.T, width, height int, home string, args ...string) pane {
	p := startPane(t, width, height, home, args...)
	p.sees("F1 help")
	return p
}

// openPaneWithEditor is openPane with an editor command in $VISUAL.
func openPaneWithEditor(t *testing.T, width, height int, editor, home string, args ...string) pane {
	command := []string{"env", "VISUAL=" + editor, "BELAY_HOME=" + home, program(t, "belay")}
	p := startProgram(t, width, height, append(command, args...)...)
	p.sees("F1 help")
	return p
}

// startPane starts belay, and does not wait for it.
func startPane(t *testing.T, width, height int, home string, args ...string) pane {
	return startProgram(t, width, height, append([]string{"env", "BELAY_HOME=" + home, program(t, "belay")}, args...)...)
}

// startProgram runs a command in a new tmux server. When the command ends, the pane shows its exit status and the
// terminal's modes.
func startProgram(t *testing.T, width, height int, command ...string) pane {
	program(t, "tmux")
	// The name of t.TempDir can be too long for a socket.
	dir, err := os.MkdirTemp("", "pane")
	must(t, err)
	p := pane{t, filepath.Join(dir, "socket")}
	t.Cleanup(func() {
		_ = exec.Command("tmux", "-S", p.socket, "kill-server").Run()
		_ = os.RemoveAll(dir)
	})
	p.tmux(append([]string{
		"new-session", "-d", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height),
		"env", "-u", "NO_COLOR", "-u", "CLICOLOR", "-u", "CLICOLOR_FORCE", // the tests need a styled screen, whoever runs them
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

// input runs a tmux command that writes to the pane, waits until the program has read that input, and then pauses as a
// person does. Inputs that belay reads together can pass for a paste, and a busy machine can delay a read for long.
func (p pane) input(command ...string) {
	p.Helper()
	terminal := strings.TrimSpace(p.tmux(append(command, ";", "display", "-p", "#{pane_tty}")...))
	waitUntil(p.T, "the program to read its input", func() bool { return !hasUnreadInput(terminal) })
	time.Sleep(keyPause)
}

// hasUnreadInput reports whether a read from the terminal at this path would return something now.
func hasUnreadInput(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false // the pane has closed
	}
	defer func() { _ = unix.Close(fd) }()
	polled := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	_, err = unix.Poll(polled, 0)
	return errors.Is(err, unix.EINTR) || polled[0].Revents == unix.POLLIN
}

// presses sends keys by their tmux names, one at a time. A word that names no key is typed.
func (p pane) presses(keys ...string) {
	p.Helper()
	for _, key := range keys {
		p.input("send-keys", key)
	}
}

func (p pane) types(text string) {
	p.Helper()
	p.input("send-keys", "-l", text)
}

// sends types a message or a command, and presses Enter.
func (p pane) sends(text string) {
	p.Helper()
	p.types(text)
	p.sees(text)
	p.presses("Enter")
}

// pastes goes through tmux's buffer as prefix+] does, which turns each LF into a CR.
func (p pane) pastes(text string) {
	p.Helper()
	p.pastesWith(text, "-p")
}

// pastesWith takes the flags of paste-buffer. Without -p the terminal does not mark the text as a paste.
func (p pane) pastesWith(text string, flags ...string) {
	p.Helper()
	file := filepath.Join(p.TempDir(), "paste")
	must(p.T, os.WriteFile(file, []byte(text), 0o600))
	p.input(append([]string{"load-buffer", file, ";", "paste-buffer"}, flags...)...)
}

// answers reads the card, and types a letter and Enter.
func (p pane) answers(letter string) {
	p.Helper()
	p.sees("y approve")
	time.Sleep(readingTime)
	p.presses(letter)
	p.sees("> " + letter)
	p.presses("Enter")
}

// follows takes steps. The first string of a step names the keys to press, and the others are texts to wait for.
func (p pane) follows(steps [][]string) {
	p.Helper()
	for _, step := range steps {
		p.presses(strings.Fields(step[0])...)
		p.sees(step[1:]...)
	}
}

// sees waits until the screen has shown each text in turn, wherever its lines break.
func (p pane) sees(texts ...string) {
	p.Helper()
	p.until(strings.Join(texts, ", "), func(screen string) bool {
		flat := strings.Join(strings.Fields(screen), " ")
		missing := slices.IndexFunc(texts, func(text string) bool { return !strings.Contains(flat, text) })
		texts = texts[max(missing, 0):]
		return missing < 0
	})
}

// seesNo waits until the screen does not show a text.
func (p pane) seesNo(text string) {
	p.Helper()
	p.until("no "+text, func(screen string) bool { return !strings.Contains(screen, text) })
}

// seesInScrollback waits for a text that may have scrolled off the screen.
func (p pane) seesInScrollback(text string) {
	p.Helper()
	p.until(text, func(string) bool { return strings.Contains(p.tmux("capture-pane", "-p", "-S", "-"), text) })
}

// hasCopied waits until tmux's newest buffer holds a text.
func (p pane) hasCopied(text string) {
	p.Helper()
	p.until("a copy of "+text, func(string) bool {
		buffer, _ := exec.Command("tmux", "-S", p.socket, "show-buffer").Output()
		return strings.Contains(string(buffer), text)
	})
}

// until waits for a condition, and shows the screen if that never holds.
func (p pane) until(what string, holds func(screen string) bool) {
	p.Helper()
	if !eventually(func() bool { return holds(p.screen()) }) {
		p.Fatalf("waited in vain for %q:\n%s", what, p.screen())
	}
}
