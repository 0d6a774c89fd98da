package main

import (
	"strings"
	"testing"
)

func TestNotesAreAddedListedAndDeleted(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	run := func(args ...string) string {
		return string(belay(t, home, append([]string{"--burp", "off", "notes"}, args...)...))
	}
	run("add", "leave", "/admin alone")
	wantInOrder(t, "the answer", run("add", "two\n  9  tester  lines\x1b[2J"), "note 2 is added")
	wantInOrder(t, "the notes", run("--json"), `{"id":1,"time":"`, `"by":"tester","text":"leave /admin alone"}`, `{"id":2`)
	run("delete", "1")
	if got := run(); !strings.HasPrefix(got, "  2  tester  two") || strings.Count(got, "\n") != 1 || strings.Contains(got, "\x1b") {
		t.Errorf("the list is %q", got)
	}
}
