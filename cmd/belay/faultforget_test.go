//go:build linux

package main

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// lacks searches every file of the home.
func (r rig) lacks(texts ...string) {
	r.Helper()
	must(r.T, filepath.WalkDir(r.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content := r.read(path)
		for _, text := range texts {
			if strings.Contains(content, text) {
				r.Errorf("%s still holds %q", entry.Name(), text)
			}
		}
		return nil
	}))
}

func TestFaultAClearedChatIsOffTheDisk(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	p := openPane(t, 100, 40, r.home, "--burp", "off")
	p.tmux("set-buffer", "password="+loginPassword+"\n"+strings.Repeat("a confidential line\n", 800))
	p.input("paste-buffer", "-p")
	p.until("the draft to be saved", func(string) bool { return r.count(`chats WHERE instr(draft, 'confidential')`) == 1 })
	p.presses("Enter")
	p.sees("Hello.")
	p.seesNo("Esc stop")
	p.sends("/clear")
	p.seesNo("Hello.")
	p.presses("Up", "Up", "x")
	p.sees("> /clearx") // and not the message before it
	p.until("the scrub", func(string) bool { return r.count(`chat_entries`)+r.count(`properties WHERE name LIKE 'scrub.%'`) == 0 })
	r.lacks("confidential", "Quillfeather")
	p.presses("C-c")
	p.sees("exit 0")
	r.lacks("confidential", "Quillfeather")
}

func TestFaultForgettingBesideAPaneLeavesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.model(`printf %s "$request" >told; case $request in *'and now'*) ` + says("Noted.") + `;; *) ` + says("It says welcome.") + ";; esac\n" + done)
	r.fillForReading()
	p := openPane(t, 100, 40, r.home, "--burp", "off")
	p.sends("read @1, where I typed " + loginPassword)
	p.sees("It says welcome.")
	p.seesNo("Esc stop")

	r.run("forget", "/login")
	r.lacks("welcome", loginSession)
	r.says(r.run("show", "--redacted", "2"), "saw [REDACTED")
	r.run("forget", "/echo")
	r.lacks("Quillfeather", "shop.example")

	p.sends("and now?")
	p.sees("Noted.")
	if told := r.read(filepath.Join(r.scratch, "told")); strings.Contains(told, "welcome") || !strings.Contains(told, "I typed [forgotten]") {
		t.Errorf("the model was told %s", told)
	}
	r.lacks("welcome", loginSession, "Quillfeather", "shop.example")
	r.isSound()
}
