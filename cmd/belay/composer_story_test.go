//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/demo/standin"
)

func TestATesterWritesRecallsAndCompletes(t *testing.T) {
	t.Parallel()
	const editor = `sh -c 'printf " from the editor\n" >>"$0"'`
	p := openPaneWithEditor(t, 60, 30, editor, t.TempDir(), "--demo")
	p.presses("one", "M-Enter", "two", "C-j", "three", "Up", "!", "Down")
	p.sees("> one two! three")
	p.presses("C-x")
	p.sees("three from the editor")
	p.presses("Enter")
	p.sees("╭ Test access")
	p.presses("Escape")
	p.sees("stopped")

	p.types("/mo")
	p.sees("▸ /mode")
	p.presses("Tab", "s")
	p.sees("▸ /mode strict")
	p.presses("Tab", "Enter")
	p.sees("STRICT")
	p.sends("/hide swordfish")
	p.sees("hidden from now on")
	p.presses("Up")
	p.sees("> /mode strict")
	p.presses("Down")

	p.types("explain @api+orders")
	p.sees("GET /api/orders/1041")
	p.presses("Down", "C-n", "Up", "Escape")
	p.sees("Tab history")
	p.types("/1041")
	p.sees("Tab complete")
	p.presses("Tab", "Enter")
	p.sees("/api/orders/1041 · 200", "It identifies the caller by")
}

func TestATesterPastesARequestAndALog(t *testing.T) {
	t.Parallel()
	const request = "POST /notes HTTP/1.1\r\nHost: shop.example\r\nContent-Length: 13\r\n\r\n{\n\t\"é\": 1\n}\n"
	home := t.TempDir()
	p := openPane(t, 80, 30, home, "--burp", "off", "--backend", "rules")
	p.types("explain")
	p.pastes(request)
	p.sees("explain[@1 POST /notes]")
	if out := belay(t, home, "show", "1", "--burp", "off"); string(out) != request {
		t.Errorf("stored %q", out)
	}
	p.presses("Enter")
	p.sees("No response was recorded")
	p.presses("Up", "C-r")
	p.sees("Host: shop.example Content-Length: 13")
	p.presses("C-End", "Down")
	p.pastes(strings.Repeat("a line of a log\n", 500))
	p.sees("> [paste: 500 lines, 8.0 kB]")
	p.presses("C-r")
	p.sees("> a line of a log a line of a log")

	p.presses("C-c")
	p.sees("exit 0")
	p = openPane(t, 80, 30, home, "--burp", "off", "--backend", "rules")
	p.sees("No response was recorded")
	p.presses("M-<", "Up")
	p.sees("> explain @1")
}

func TestATesterUsesPromptsAndProfiles(t *testing.T) {
	t.Parallel()
	home := writeSettings(t, "profile = 'auditor'\n")
	for name, text := range map[string]string{
		"prompts/Cache.MD": "\ufeff# Caching\r\n\r\nExplain its caching.\r\n",
		"profiles/mine.md": "Be terse.",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o600))
	}
	burp, err := standin.Start(standin.Options{})
	must(t, err)
	defer func() { _ = burp.Close() }()
	browse := func(order int) {
		burp.Add(fmt.Appendf(nil, "GET /orders/%d HTTP/1.1\r\nHost: shop.example\r\nCookie: sid=crumb-of-login\r\n\r\n", order),
			[]byte("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n{}"))
	}
	browse(7)
	p := openPane(t, 120, 40, home, "--burp", burp.URL(), "--backend", "rules")
	p.sees("/orders/7")
	p.sends("/profile")
	p.sees("In use: auditor", "/profile mine Be terse.")
	p.sends("/profile MINE")
	p.sees("with the profile mine")
	for _, step := range [][2]string{
		{"e", "It identifies the caller"}, {"f", "Next: try the next id"},
		{"a", "The caller chooses"}, {"w", "Severity: info"},
	} {
		p.presses("Tab", step[0])
		p.sees(step[1])
		p.seesNo("Esc stop")
	}
	p.presses("Tab", "Enter")
	p.sees("── request")
	p.presses("p")
	p.sees("Ask the model about #1")
	p.presses("q")
	p.sees("── request")
	p.presses("p")
	p.sees("Ask the model about #1")
	p.presses("j")
	p.sees("> cache Caching")
	p.presses("Enter")
	p.sees("› @1 Explain its caching.")
	browse(8)
	p.sends("/prompt access @last")
	p.sees("#2 GET https://shop.example/orders/8")
}

func TestAMessageWaitsForTheReply(t *testing.T) {
	t.Parallel()
	trigger := filepath.Join(t.TempDir(), "go")
	script := `until rm "$0" 2>/dev/null; do sleep 0.1; done; ` +
		`echo '{"type": "text", "text": "An answer."}'; echo '{"type": "done"}'`
	const settings = "backend = 'slow'\n[backends.slow]\nkind = 'exec'\ncommand = ['sh', '-c', %q, %q]\n"
	home := writeSettings(t, fmt.Sprintf(settings, script, trigger))
	p := openPane(t, 50, 24, home, "--burp", "off")
	for _, text := range []string{"first", "second", "third"} {
		p.sends(text)
	}
	p.sees("2 messages waiting")
	p.presses("Up")
	p.sees("1 message waiting", "> third")
	p.presses("Enter")
	must(t, os.WriteFile(trigger, nil, 0o600))
	p.sees("An answer. › second", "1 message waiting")
	p.presses("Escape")
	p.sees("stopped", "> second third")
}
