//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestATesterReadsCardsAndCopiesTheOutcome(t *testing.T) {
	t.Parallel()
	editor := filepath.Join(t.TempDir(), "edit")
	must(t, os.WriteFile(editor, []byte(`sed 's/1042/1043/' "$1" >"$1.new" && mv "$1.new" "$1"`), 0o600))
	p := openPaneWithEditor(t, 60, 16, "sh "+editor, t.TempDir(), "--demo")
	p.tmux("new-window") // the tester looks elsewhere, and the pane rings
	p.tmux("send-keys", "-t", ":0", "what is #14?", "Enter")
	p.until("tmux's flag", func(string) bool { return p.tmux("display", "-p", "-t", ":0", "#{window_bell_flag}") == "1\n" })
	p.tmux("select-window", "-t", ":0")
	p.sees("1 card")
	p.answers("a")

	p.sees("╭ Send 1 request")
	p.presses("PageUp")
	p.sees("↓ more", "╭ Send 1 request")
	p.presses("PageDown")
	p.answers("v")
	p.sees("v less")
	p.tmux("resize-window", "-y", "10")
	p.sees("more lines")
	p.presses("Down", "Down", "Up")
	p.sees("↑ 1")
	p.tmux("resize-window", "-y", "30")
	p.answers("e")
	p.sees("GET /api/orders/1043")
	p.answers("r")
	p.sees("tell the model")
	p.presses("Escape")
	p.sees("Press a letter")
	p.presses("r")
	p.sees("tell the model")
	p.sends("not today")
	p.sees("note: not today")
	p.seesNo("Esc stop")

	p.sends("/grants")
	p.sees("approved reads")
	p.sends("/grants revoke")
	p.sees("revoked 1 grant")
	p.presses("C-t")
	p.presses("C-y")
	p.sees("reply sent to the clipboard")
	p.presses("C-o")
	p.sees("In this chat", "> reply")
	p.presses("Enter")
	p.sees("── reply")
	p.presses("c")
	p.sees("reply sent to the clipboard")
	p.presses("q", "G", "C")
	p.hasCopied("HTTP/1.1\r\nHost: ")
	p.presses("c")
	p.hasCopied("curl --globoff")
	p.presses("q")
	p.sends("#1")
	p.sees("── request")
	p.presses("?")
	p.sees("An exchange")
	p.presses("q", "q")
	p.sends("/log")
	p.sees("status=denied")
}

func TestCtrlZWithNoShellToReturnToLeavesThePaneWorking(t *testing.T) {
	t.Parallel()
	p := openPane(t, 50, 20, t.TempDir(), "--demo")
	p.presses("C-z")
	p.sees("no shell to return to")
	p.types("a draft")
	p.sees("BALANCED", "> a draft")
}

func TestThePaneSurvivesAResizeAndCtrlZ(t *testing.T) {
	t.Parallel()
	p := startPane(t, 120, 30, t.TempDir(), "--version")
	p.tmux("respawn-pane", "-k", "env", "BELAY_HOME="+t.TempDir(), "NO_COLOR=1", "ENV=", "sh", "-i")
	p.sends(program(t, "belay") + " --demo")
	p.sees("BALANCED", "History")
	if styled := p.tmux("capture-pane", "-p", "-e"); strings.Contains(styled, "\x1b[") {
		t.Errorf("NO_COLOR draws styles:\n%q", styled)
	}
	p.types("a draft")
	p.tmux("resize-window", "-x", "40", "-y", "10")
	p.until("one column", func(screen string) bool {
		return strings.Contains(screen, "BALANCED") && !strings.Contains(screen, "│")
	})
	p.presses("C-z")
	p.sees("Stopped")
	time.Sleep(keyPause) // until the shell reads again
	p.sends("fg")
	p.sees("BALANCED", "> a draft")
}
