//go:build linux

package main

import (
	"os"
	"strings"
	"testing"
)

func TestFaultKillWithMessagesWaiting(t *testing.T) {
	t.Parallel()
	r, d := newRig(t), startShop(t)
	r.model(says("Thinking") + stalls)
	p, process := r.pane(d)
	p.sends("first")
	p.sends("second")
	p.sees("1 message waiting")
	p.pastes(strings.Repeat("a line\n", 20) + "the last line")
	p.sees("[paste: 21 lines")
	want := "second\n" + strings.Repeat("a line\n", 20) + "the last line"
	waitUntil(t, "the draft to be saved", func() bool { return savedDraft(t, r.home) == want })
	must(t, process.Kill())
	r.awaitEnd()

	p, _ = r.pane(d)
	p.sees("› first", "a line the last line")
	p.presses("M-<")
	p.sees("> second a line")
	p.seesNo("› second")
}

func TestFaultKillWhileTheEditorIsOpen(t *testing.T) {
	t.Parallel()
	r, d := newRig(t), startShop(t)
	editor := r.write("editor", `printf %s "$1" >"$0.new" && mv "$0.new" "$0.path" && exec sleep 600`)
	p := openPaneWithEditor(t, 80, 50, "sh "+editor, r.home, "--burp", d.Burp.URL(), "--unsafe")
	process := r.linkedProcess(p)
	p.types("about the client")
	p.presses("C-x")
	waitUntil(t, "the editor", func() bool { return r.hasWritten("editor.path") })
	path := r.read(editor + ".path")
	if !strings.HasPrefix(path, r.file("")) || r.read(path) != "about the client" {
		t.Errorf("the editor got %s, which holds %q", path, r.read(path))
	}
	must(t, process.Kill())
	waitUntil(t, "the editor's file to go", func() bool {
		_, err := os.Stat(path)
		return os.IsNotExist(err)
	})
}
