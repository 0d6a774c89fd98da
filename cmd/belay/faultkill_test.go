//go:build linux

package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
)

func (s server) kill() {
	must(s.T, s.command.Process.Kill())
	_ = s.command.Wait()
}

func TestFaultKillDuringAnImport(t *testing.T) {
	t.Parallel()
	r, long := newRig(t), har(10, 4500)
	s := start(t, r.command("import", r.write("short.har", har(0, 10)), "-"))
	s.await(s.out, "short.har: 10 added")
	_, err := io.WriteString(s.in, long[:len(long)-1000])
	must(t, err)
	waitUntil(t, "the first batch", func() bool { return r.count("exchanges") > 10 })
	s.kill()

	r.isPrivate()
	r.says(r.run("show", "10"), "GET /9 ")
	r.says(r.run("import", r.write("long.har", long)), "already stored")
	r.holds(4500)
}

func TestFaultKillDuringASync(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	burp, hold := slowHistory(t, "")
	s := start(t, r.command("--burp", burp.URL(), "sync"))
	receive(t, hold.reached, "the third page")
	s.kill()
	close(hold.resume)

	r.holds(500)
	r.says(r.run("--burp", burp.URL(), "sync"), "150 added")
	r.holds(650)
}

func TestFaultKillDuringAReply(t *testing.T) {
	t.Parallel()
	r, d := newRig(t), startShop(t)
	join, gone := r.family()
	r.model(join + says("The first half") + stalls)
	p, process := r.pane(d)
	p.sends("tell me")
	waitUntil(t, "the text to be saved", func() bool { return r.count(`chat_entries WHERE instr(CAST(data AS TEXT), 'The first half')`) > 0 })
	must(t, process.Kill())
	gone()
	r.awaitEnd()
	r.isOnRecord(1, "PROMPT")

	r.model(says("All of it.") + done)
	p, _ = r.pane(d)
	p.sees("› tell me", "The first half", "belay ended during this turn")
	p.sends("/retry")
	p.sees("All of it.")
	r.isOnRecord(2, "PROMPT")
	r.isSound()
}

func TestFaultKillDuringAnApprovedSend(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	d, hold := slowShop(t)
	_, process := r.midSend(d, hold)
	must(t, process.Kill())
	r.awaitEnd()
	close(hold.resume)
	r.isOnRecord(1, "DECISION")

	p, _ := r.pane(d)
	p.sees("› send it", "you approved once", "outcome is unknown")
	p.sends("and now?")
	p.sees("Noted.")
	r.says(r.read(filepath.Join(r.scratch, "told")), "outcome is unknown. Do not retry it")
	r.says(r.run("history", "q=once"), "21", "/search?q=once")
	r.burpGot(d, 1)
	r.isOnRecord(1, "DECISION")
	r.isSound()
}

func TestFaultKillEndsEachKindOfChild(t *testing.T) {
	t.Parallel()
	for kind, tables := range map[string]string{
		"external server": "[mcp.notes]\ncommand = ['sh', 'SCRIPT']",
		"key program":     "api_key_cmd = ['sh', 'SCRIPT']",
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			join, gone := r.family()
			script := r.write("child", join+"trap '' HUP INT TERM; : >\"$0.started\"; exec sleep 600")
			r.configure(strings.Replace(tables, "SCRIPT", script, 1))
			s := start(t, r.command("ask", "hello"))
			waitUntil(t, "its start", func() bool { return r.hasWritten("child.started") })
			s.kill()
			gone()
		})
	}
}
