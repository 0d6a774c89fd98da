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
	r, d := newRig(t), startShop(t)
	join, gone := r.family()
	r.model(join + says("The first half") + stalls)
	p, _ := r.pane(d)
	p.sends("tell me")
	p.sees("The first half")
	p.types("half a thought")
	p.sees("> half a thought")
	p.tmux("kill-pane")
	gone()
	r.awaitEnd()

	p, _ = r.pane(d)
	p.sees("› tell me", "The first half", "• stopped", "> half a thought")
}

func TestFaultASignalAtACardDeniesItAndRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	for _, sent := range []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM} {
		t.Run(sent.String(), func(t *testing.T) {
			t.Parallel()
			r, d := newRig(t), startShop(t)
			r.model(sendsOnce(t, d))
			p, process := r.pane(d)
			p.sends("send it")
			p.sees("y approve once")
			must(t, process.Signal(sent))
			p.sees("before exit 0", " icanon ", " echo ")
			if got := p.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{mouse_any_flag}"); strings.TrimSpace(got) != "0 1 0" {
				t.Errorf("the alternate screen, the cursor and the mouse are %q", got)
			}
			r.burpGot(d, 0)
			r.isOnRecord(0, "DECISION")
			r.isOnRecord(1, "TOOL")
		})
	}
}

// The shell passes a hangup on, and the kernel sends its own when that shell has ended.
func TestFaultASecondHangupLetsBelayTidyUp(t *testing.T) {
	t.Parallel()
	// If the tests run under nohup, belay inherits that. A signal that is caught here starts at its default in a child.
	_, stop := signal.NotifyContext(t.Context(), syscall.SIGHUP)
	defer stop()
	r := newRig(t)
	r.model("trap ': >asked' TERM\n: >started\nwhile :; do sleep 600 & wait; done")
	command := r.command("ask", "hello")
	s := start(t, command)
	waitUntil(t, "the model's start", func() bool { return r.hasWritten("started") })
	must(t, command.Process.Signal(syscall.SIGHUP))
	waitUntil(t, "the model to be asked to end", func() bool { return r.hasWritten("asked") })
	must(t, command.Process.Signal(syscall.SIGHUP))
	s.await(s.log, "belay: stopped")
}

func TestFaultAHangupUnderNohupChangesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.model("kill -s HUP $PPID\n" + says("Still here.") + done)
	out, err := commandIn(r.home, "nohup", "belay", "--burp", "off", "ask", "hello").CombinedOutput()
	r.says(string(out), "Still here.")
	must(t, err)
}
