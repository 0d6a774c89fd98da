//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"sync"
	"testing"
)

// together runs commands that must all succeed.
func (r rig) together(commands ...*exec.Cmd) {
	var all sync.WaitGroup
	for _, command := range commands {
		all.Go(func() {
			if out, err := command.CombinedOutput(); err != nil {
				r.Errorf("%v: %v\n%s", command.Args, err, out)
			}
		})
	}
	all.Wait()
}

func TestFaultBelaysRaceAtTheFirstStart(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var commands []*exec.Cmd
	for i := range 3 {
		commands = append(commands, r.command("import", r.write(fmt.Sprint(i, ".har"), har(i*10, i*10+10))), r.command("ask", "hello"))
	}
	r.together(commands...)
	r.holds(30)
	r.isOnRecord(3, "REPLY")
}

func TestFaultTwoBelaysImportTheSameTraffic(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.together(r.command("import", r.write("a.har", har(0, 4100))), r.command("import", r.write("b.har", har(400, 4500))))
	r.holds(4500)
}

func TestFaultTwoBelaysChatAtOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// Each reply waits for the other to have begun.
	r.model(`case $request in *north-side*) me=north;; *) me=south;; esac
: >$me; until [ -e north ] && [ -e south ]; do sleep 0.01; done
echo '{"type":"text","text":"For the '$me'."}'` + "\n" + done)
	open := func() pane { return openPane(t, 100, 30, r.home, "--burp", "off") }
	north := open()
	north.sends("north-side")
	waitUntil(t, "the first reply to begin", func() bool { return r.hasWritten("north") })
	south := open()
	south.sees("another belay has the last chat open")
	south.sends("south-side")
	north.sees("For the north.")
	south.sees("For the south.")
	for _, p := range []pane{north, south} {
		p.until("the turns to end", func(string) bool { return r.count(`chat_entries WHERE instr(CAST(data AS TEXT), '"Ended"')`) == 2 })
		p.presses("C-c")
		p.sees("exit 0")
	}
	for _, side := range []string{"north", "south"} {
		if r.count(`chats JOIN chat_entries ON chat = chats.id WHERE title = '`+side+`-side' AND instr(CAST(data AS TEXT), 'For the `+side+`.')`) == 0 {
			t.Errorf("the chat of the %s has lost its reply", side)
		}
	}
	r.isSound()
	r.isOnRecord(2, "REPLY")
}
