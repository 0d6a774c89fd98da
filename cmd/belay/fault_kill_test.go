//go:build linux

package main

import (
	"io"
	"os"
	"strings"
	"testing"

	"belay/internal/porttest"
)

func TestFaultKillDuringAnImport(t *testing.T) {
	t.Parallel()
	h, long := newFaultHome(t), har(10, 4500)
	s := start(t, h.command("import", h.write("short.har", har(0, 10)), "-"))
	s.await(s.stdout, "short.har: 10 added")
	_, err := io.WriteString(s.stdin, long[:len(long)-1000])
	must(t, err)
	waitUntil(t, "the first batch", func() bool { return h.countRows("exchanges") > 10 })
	s.kill()

	h.wantPrivateFiles()
	h.wantText(h.run("show", "10"), "GET /9 ")
	h.wantText(h.run("import", h.write("long.har", long)), "already stored")
	h.wantExchanges(4500)
}

func TestFaultKillDuringASync(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	burp, pause := slowHistory(t, porttest.Free(t))
	s := start(t, h.command("--burp", burp.URL(), "sync"))
	receive(t, pause.reached, "the third page")
	s.kill()
	close(pause.resume)

	h.wantExchanges(500)
	h.wantText(h.run("--burp", burp.URL(), "sync"), "150 added")
	h.wantExchanges(650)
}

func TestFaultKillDuringAReply(t *testing.T) {
	t.Parallel()
	h, d := newFaultHome(t), startShop(t)
	track, awaitChildren := h.trackChildren()
	h.setModel(track + replyText("The first half") + hangsWithChild)
	p, process := h.openShopPane(d)
	p.sends("tell me")
	waitUntil(t, "the text to be saved", func() bool {
		return h.countRows(`chat_entries WHERE instr(CAST(data AS TEXT), 'The first half')`) > 0
	})
	must(t, process.Kill())
	awaitChildren()
	h.awaitEnd()
	h.wantAuditRecords(1, "PROMPT")

	h.setModel(replyText("All of it.") + replyDone)
	p, _ = h.openShopPane(d)
	p.sees("› tell me", "The first half", "belay ended during this turn")
	p.sends("/retry")
	p.sees("All of it.")
	h.wantAuditRecords(2, "PROMPT")
	h.wantSoundDatabase()
}

func TestFaultKillDuringAnApprovedSend(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	d, pause := slowShop(t)
	_, process := h.startSend(d, pause)
	must(t, process.Kill())
	h.awaitEnd()
	close(pause.resume)
	h.wantAuditRecords(1, "DECISION")

	p, _ := h.openShopPane(d)
	p.sees("› send it", "· failed", "outcome is unknown")
	p.sends("and now?")
	p.sees("Noted.")
	h.wantText(h.lastRequest(), "outcome is unknown. Do not retry it")
	h.wantText(h.run("history", "q=once"), "21", "/search?q=once")
	h.wantSends(d, 1)
	h.wantAuditRecords(1, "DECISION")
	h.wantSoundDatabase()
}

func TestFaultKillEndsEachKindOfChild(t *testing.T) {
	t.Parallel()
	for kind, tables := range map[string]string{
		"external server": "[mcp.notes]\ncommand = ['sh', 'SCRIPT']",
		"key program":     "api_key_cmd = ['sh', 'SCRIPT']",
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			h := newFaultHome(t)
			track, awaitChildren := h.trackChildren()
			script := h.write("child", track+"trap '' HUP INT TERM; : >\"$0.started\"; exec sleep 600")
			h.configure(strings.Replace(tables, "SCRIPT", script, 1))
			s := start(t, h.command("ask", "hello"))
			waitUntil(t, "its start", func() bool { return h.hasScratchFile("child.started") })
			s.kill()
			awaitChildren()
		})
	}
}

func TestFaultKillWithMessagesWaiting(t *testing.T) {
	t.Parallel()
	h, d := newFaultHome(t), startShop(t)
	h.setModel(replyText("Thinking") + hangsWithChild)
	p, process := h.openShopPane(d)
	p.sends("first")
	p.sends("second")
	p.sees("1 message waiting")
	p.pastes(strings.Repeat("a line\n", 20) + "the last line")
	p.sees("[paste: 21 lines")
	want := "second\n" + strings.Repeat("a line\n", 20) + "the last line"
	waitUntil(t, "the draft to be saved", func() bool { return savedDraft(t, h.dir) == want })
	must(t, process.Kill())
	h.awaitEnd()

	p, _ = h.openShopPane(d)
	p.sees("› first", "a line the last line")
	p.presses("M-<")
	p.sees("> second a line")
	p.seesNo("› second")
}

func TestFaultKillWhileTheEditorIsOpen(t *testing.T) {
	t.Parallel()
	h, d := newFaultHome(t), startShop(t)
	editor := h.write("editor", `printf %s "$1" >"$0.new" && mv "$0.new" "$0.path" && exec sleep 600`)
	p := openPaneWithEditor(t, 80, 50, "sh "+editor, h.dir, "--burp", d.Burp.URL(), "--unsafe")
	process := h.linkedProcess(p)
	p.types("about the client")
	p.presses("C-x")
	waitUntil(t, "the editor", func() bool { return h.hasScratchFile("editor.path") })
	path := h.read(editor + ".path")
	if !strings.HasPrefix(path, h.engagementFile("")) || h.read(path) != "about the client" {
		t.Errorf("the editor got %s, which holds %q", path, h.read(path))
	}
	must(t, process.Kill())
	waitUntil(t, "the editor's file to go", func() bool {
		_, err := os.Stat(path)
		return os.IsNotExist(err)
	})
}
