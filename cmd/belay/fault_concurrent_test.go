//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"testing"
)

func TestFaultBelaysRaceAtTheFirstStart(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	var commands []*exec.Cmd
	for i := range 3 {
		commands = append(commands, h.command("import", h.write(fmt.Sprint(i, ".har"), har(i*10, i*10+10))), h.command("ask", "hello"))
	}
	h.runAtOnce(commands...)
	h.wantExchanges(30)
	h.wantAuditRecords(3, "REPLY")
}

func TestFaultTwoBelaysImportTheSameTraffic(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	h.runAtOnce(h.command("import", h.write("a.har", har(0, 4100))), h.command("import", h.write("b.har", har(400, 4500))))
	h.wantExchanges(4500)
}

func TestFaultTwoBelaysChatAtOnce(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	// Each reply waits for the other to have begun.
	h.setModel(`case $request in *north-side*) me=north;; *) me=south;; esac
: >$me; until [ -e north ] && [ -e south ]; do sleep 0.01; done
echo '{"type":"text","text":"For the '$me'."}'` + "\n" + replyDone)
	open := func() pane { return openPane(t, 100, 30, h.dir, "--burp", "off") }
	north := open()
	north.sends("north-side")
	waitUntil(t, "the first reply to begin", func() bool { return h.hasScratchFile("north") })
	south := open()
	south.sees("another belay has the last chat open")
	south.sends("south-side")
	north.sees("For the north.")
	south.sees("For the south.")
	for _, p := range []pane{north, south} {
		p.until("the turns to end", func(string) bool {
			return h.countRows(`chat_entries WHERE instr(CAST(data AS TEXT), '"Ended"')`) == 2
		})
		p.presses("C-c")
		p.sees("exit 0")
	}
	for _, side := range []string{"north", "south"} {
		const replies = `chats JOIN chat_entries ON chat = chats.id
			WHERE title = '%s-side' AND instr(CAST(data AS TEXT), 'For the %[1]s.')`
		if h.countRows(fmt.Sprintf(replies, side)) == 0 {
			t.Errorf("the chat of the %s has lost its reply", side)
		}
	}
	h.wantSoundDatabase()
	h.wantAuditRecords(2, "REPLY")
}
