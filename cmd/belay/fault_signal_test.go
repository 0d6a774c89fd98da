//go:build linux

package main

import (
	"os/signal"
	"strings"
	"syscall"
	"testing"
)

func TestFaultThePaneCloses(t *testing.T) {
	t.Parallel()
	h, d := newFaultHome(t), startShop(t)
	track, awaitChildren := h.trackChildren()
	h.setModel(track + replyText("The first half") + hangsWithChild)
	p, _ := h.openShopPane(d)
	p.sends("tell me")
	p.sees("The first half")
	p.types("half a thought")
	p.sees("> half a thought")
	p.tmux("kill-pane")
	awaitChildren()
	h.awaitEnd()

	p, _ = h.openShopPane(d)
	p.sees("› tell me", "The first half", "• stopped", "> half a thought")
}

func TestFaultASignalAtACardDeniesItAndRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	for _, sent := range []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM} {
		t.Run(sent.String(), func(t *testing.T) {
			t.Parallel()
			h, d := newFaultHome(t), startShop(t)
			h.setModel(sendingModel(t, d))
			p, process := h.openShopPane(d)
			p.sends("send it")
			p.sees("y approve")
			must(t, process.Signal(sent))
			p.sees("before exit 0", " icanon ", " echo ")
			if got := p.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{mouse_any_flag}"); strings.TrimSpace(got) != "0 1 0" {
				t.Errorf("the alternate screen, the cursor and the mouse are %q", got)
			}
			h.wantSends(d, 0)
			h.wantAuditRecords(0, "DECISION")
			h.wantAuditRecords(1, "TOOL")
		})
	}
}

// The shell passes a hangup on, and the kernel sends its own when that shell has ended.
func TestFaultASecondHangupLetsBelayCleanUp(t *testing.T) {
	t.Parallel()
	// If the tests run under nohup, belay inherits that. A signal that is caught here starts at its default in a child.
	_, stop := signal.NotifyContext(t.Context(), syscall.SIGHUP)
	defer stop()
	h := newFaultHome(t)
	h.setModel("trap ': >asked' TERM\n: >started\nwhile :; do sleep 600 & wait; done")
	command := h.command("ask", "hello")
	s := start(t, command)
	waitUntil(t, "the model's start", func() bool { return h.hasScratchFile("started") })
	must(t, command.Process.Signal(syscall.SIGHUP))
	waitUntil(t, "the model to be asked to end", func() bool { return h.hasScratchFile("asked") })
	must(t, command.Process.Signal(syscall.SIGHUP))
	s.await(s.stderr, "belay: stopped")
}

func TestFaultAHangupUnderNohupChangesNothing(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	h.setModel("kill -s HUP $PPID\n" + replyText("Still here.") + replyDone)
	out, err := commandIn(h.dir, "nohup", "belay", "--burp", "off", "ask", "hello").CombinedOutput()
	h.wantText(string(out), "Still here.")
	must(t, err)
}
