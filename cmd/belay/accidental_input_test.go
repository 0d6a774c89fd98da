//go:build unix

package main

import (
	"strings"
	"testing"
	"time"
)

func TestSlowTypingAndPastesAnswerNoCard(t *testing.T) {
	t.Parallel()
	p := openPane(t, 50, 30, t.TempDir(), "--demo")
	p.sends("what is #14?")
	p.sees("╭ Read #", "Type a letter, then Enter")
	time.Sleep(readingTime)
	for _, key := range []string{"y", "o", "u"} {
		p.presses(key)
		time.Sleep(300 * time.Millisecond)
	}
	p.sees("> you")
	// With -d tmux forgets the buffer, so nothing says that these were pasted.
	for _, paste := range []string{"y\n", "\ty", "y\ny\n"} {
		p.presses("C-u", "C-u", "C-u")
		p.pastesWith(paste, "-d")
		time.Sleep(readingTime)
		p.presses("Enter")
		p.sees("╭ Read #", "Tab to answer")
	}
	p.presses("Tab", "n")
	p.sees("· denied")
	p.seesNo("✓ sent")
}

func TestAnUnmarkedPasteSendsAndRunsNothing(t *testing.T) {
	t.Parallel()
	p := openPane(t, 80, 30, t.TempDir(), "--burp", "off", "--backend", "rules")
	for _, c := range []struct{ paste, flags, draft string }{
		{"/unsafe on\n/mode off\nhello\n", "-d", "> /unsafe on /mode off hello"},
		{"\n/unsafe on\n", "-d", "> /unsafe on"},
		{"/mode off\r\n", "-dr", "> /mode off"},
		{"/unsafe on\n", "", "> /unsafe on"},
		{"one\ttwo caf\xe9", "-d", `> one\ttwo caf\xe9`},
	} {
		p.pastesWith(c.paste, strings.Fields(c.flags)...)
		p.sees(c.draft)
		p.tmux("send-keys", "-N", "10", "C-u")
		p.sees("/ commands") // which the footer offers for an empty draft
	}
	screen := p.screen()
	if strings.Contains(screen, "UNSAFE") || !strings.Contains(screen, "BALANCED") || strings.Contains(screen, "›") {
		t.Fatalf("a paste ran or was sent:\n%s", screen)
	}
	p.pastesWith("POST /login HTTP/1.1\nHost: shop.example\n\nname=bo\n")
	p.sees("> [@1 POST /login]")
	p.presses("C-u")
	p.tmux("send-keys", "/mode strict", "Enter") // a script's line and Enter, in one read
	p.sees("STRICT")
	p.types("one\x1b[13;2utwo\x1b[27;2;13~three")
	p.sees("> one two three")
}

func TestAskTakesOnlyALetterThatWasTypedForTheCard(t *testing.T) {
	t.Parallel()
	p := startPane(t, 80, 80, t.TempDir(), "--demo", "ask", "what is #14?")
	p.tmux("send-keys", "y") // ahead of the question
	p.sees("╭ Read #", "your answer")
	time.Sleep(readingTime)
	p.presses("Enter")
	for _, flags := range []string{"-d", "-p"} {
		p.pastesWith("y\n", flags)
		time.Sleep(readingTime)
	}
	p.sees("too early, pasted, or not one of")
	p.seesNo("╭ Send 1 request")
	p.presses("y")
	p.sees("Enter: y")
	p.presses("Enter")
	p.until("a second question", func(screen string) bool { return strings.Count(screen, "your answer") == 2 })
	time.Sleep(readingTime)
	p.presses("Enter")
	p.sees("· denied", "exit 0")
}

func TestCtrlCStopsAskAtACard(t *testing.T) {
	t.Parallel()
	p := startPane(t, 80, 60, t.TempDir(), "--demo", "ask", "what is #14?")
	p.sees("your answer")
	p.presses("C-c")
	p.sees("belay: stopped", "exit 1", " icanon ")
}
