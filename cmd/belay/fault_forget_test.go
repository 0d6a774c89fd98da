//go:build linux

package main

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// wantNoFileWith checks that no file in the home holds any of the texts. It cannot see into a compressed body.
func (h faultHome) wantNoFileWith(texts ...string) {
	h.Helper()
	must(h.T, filepath.WalkDir(h.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content := h.read(path)
		for _, text := range texts {
			if strings.Contains(content, text) {
				h.Errorf("%s still holds %q", entry.Name(), text)
			}
		}
		return nil
	}))
}

func TestFaultAClearedChatIsOffTheDisk(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	p := openPane(t, 100, 40, h.dir, "--burp", "off")
	p.tmux("set-buffer", "password="+loginPassword+"\n"+strings.Repeat("a confidential line\n", 800))
	p.input("paste-buffer", "-p")
	p.until("the draft to be saved", func(string) bool { return h.countRows(`chats WHERE instr(draft, 'confidential')`) == 1 })
	p.presses("Enter")
	p.sees("Hello.")
	p.seesNo("Esc stop")
	p.sends("/clear")
	p.seesNo("Hello.")
	p.presses("Up", "Up", "x")
	p.sees("> /clearx") // and not the message before it
	p.until("the chat to be wiped", func(string) bool {
		return h.countRows(`chat_entries`)+h.countRows(`properties WHERE name LIKE 'scrub.%'`) == 0
	})
	h.wantNoFileWith("confidential", "Quillfeather")
	p.presses("C-c")
	p.sees("exit 0")
	h.wantNoFileWith("confidential", "Quillfeather")
}

func TestFaultForgettingBesideAPaneLeavesNothing(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	h.setModel(`printf %s "$request" >last-request; case $request in *'and now'*) ` + replyText("Noted.") +
		`;; *) ` + replyText("It says welcome.") + ";; esac\n" + replyDone)
	h.fillForReading()
	p := openPane(t, 100, 40, h.dir, "--burp", "off")
	p.sends("read @1, where I typed " + loginPassword)
	p.sees("It says welcome.")
	p.seesNo("Esc stop")

	h.run("forget", "/login")
	h.wantNoFileWith("welcome", loginSession)
	h.wantText(h.run("show", "--redacted", "2"), "saw [REDACTED")
	h.run("forget", "/echo")
	h.wantNoFileWith("Quillfeather", "shop.example")

	p.sends("and now?")
	p.sees("Noted.")
	if request := h.lastRequest(); strings.Contains(request, "welcome") || !strings.Contains(request, "I typed [forgotten]") {
		t.Errorf("the model got %s", request)
	}
	h.wantNoFileWith("welcome", loginSession, "Quillfeather", "shop.example")
	h.wantSoundDatabase()
}
