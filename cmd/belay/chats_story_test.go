//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"belay/internal/store"
)

func TestATesterKeepsSeveralChats(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	p := openPane(t, 80, 30, home, "--burp", "off", "--backend", "rules")
	p.presses("F2")
	p.sees("No saved chats yet")
	p.presses("F2")
	p.seesNo("No saved chats yet")
	for _, topic := range []string{"apples", "pears"} {
		p.sends("about " + topic)
		p.sees("◆ rules")
		p.seesNo("Esc stop")
		p.sends("/new")
		p.seesNo(topic)
	}
	p.sends("/rename plums")
	p.sees("renamed")
	p.sends("/chats")
	p.sees("> plums", "about pears 1 turn", "about apples")
	p.presses("G")
	p.sees("> about apples")
	p.presses("r", "x", "Escape")
	p.seesNo("Its new title")
	p.presses("r", "C-u")
	p.sends("fruit")
	p.sees("> fruit")
	p.presses("/", "z")
	p.sees("Nothing matches")
	p.presses("Escape")
	p.sees("about pears")
	p.presses("/")
	p.sends("PEAR")
	p.seesNo("fruit")
	p.presses("d")
	p.sees("Delete “about pears”")
	p.presses("n")
	p.seesNo("Delete “")
	p.presses("d", "Y")
	p.sees("Nothing matches")
	p.presses("q", "q", "F2") // the first drops the filter
	p.sees("fruit")
	p.presses("j", "Enter")
	p.sees("› about apples ◆ rules")

	p.sends("/retry")
	p.sees("asked again")
	p.seesNo("Esc stop")
	path := filepath.Join(t.TempDir(), "a.md")
	for _, said := range []string{"exported, redacted", "nothing was exported"} {
		p.types("/export " + path)
		p.presses("Enter")
		p.sees(said)
	}
	text, err := os.ReadFile(path)
	must(t, err)
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 || !strings.HasPrefix(string(text), "# Chat: ` fruit `") {
		t.Errorf("the export has the mode %v:\n%s", info.Mode(), text)
	}

	other := openPane(t, 80, 30, home, "--burp", "off", "--backend", "rules")
	other.sees("another belay has the last chat open")
	other.presses("F2")
	other.sees("> fruit")
	other.presses("Enter")
	other.sees("open in another belay")
	other.presses("n")
	other.sees("a new chat")
	refused := startPane(t, 80, 30, home, "engagement", "delete", "--yes", "default")
	refused.sees("quit that first", "exit 1")

	p.sends("/clear")
	p.seesNo("apples")
	p.presses("F2")
	p.sees("plums")
	p.seesNo("fruit")
	for _, each := range []pane{p, other} {
		each.presses("C-c")
		each.seesNo("F1 help")
		each.seesInScrollback("exit 0")
	}
	for _, answer := range [][2]string{{"y", "nothing was deleted"}, {"default", "default is deleted"}} {
		asked := startPane(t, 200, 30, home, "engagement", "delete", "default")
		asked.sees("type default:")
		asked.presses(answer[0], "Enter")
		asked.sees(answer[1])
	}
}

func TestAKillAtACardLosesNothingAndRunsNothing(t *testing.T) {
	t.Parallel()
	d := startShop(t)
	home, args := t.TempDir(), []string{"--burp", d.Burp.URL(), "--backend", "rules"}
	p := openPane(t, 100, 50, home, args...)
	p.sees("Burp ● 20")
	p.sends("what is #14?")
	p.sees("╭ Read #")
	p.types("half a thought")
	p.until("the draft to be saved", func(string) bool { return savedDraft(t, home) == "half a thought" })

	pid, err := os.ReadFile(filepath.Join(home, "engagements", "default", "burp.pid"))
	must(t, err)
	_, err = strconv.Atoi(string(pid))
	must(t, err)
	must(t, exec.Command("kill", "-9", string(pid)).Run())
	p.seesInScrollback("exit 137")

	p = openPane(t, 100, 50, home, args...)
	p.sees("› what is #14?", "✗ read #14", "belay ended during this turn", "> half a thought")
	p.presses("C-u")
	p.sends("/retry")
	p.answers("a")
	p.sees("✓ read #14", "you approved all reads for this chat")

	asked := startPane(t, 100, 30, home, "forget", "~u /api/orders")
	asked.sees("/api/orders/1041", "type yes:")
	asked.presses("yes", "Enter")
	asked.sees("exchanges forgotten")
	if sent := d.Burp.Sent(); len(sent) > 0 {
		t.Errorf("Burp got %q", sent)
	}
}

func savedDraft(t *testing.T, home string) string {
	st, err := store.Open(t.Context(), filepath.Join(home, "engagements", "default"))
	must(t, err)
	defer func() { _ = st.Close() }()
	chats, err := st.Chats.All(t.Context())
	must(t, err)
	return chats[0].Draft
}
