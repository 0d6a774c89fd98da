//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// loginPassword is sent by the first exchange of loginHAR, and echoed with no name by the second.
const loginPassword = "Quill" + "feather" + "82!x"

const loginSession = "x7q2m9" + "k4w8z3v6" + "b1n5c0p2"

const loginHAR = `{"log":{"version":"1.2","entries":[
{"request":{"method":"POST","url":"https://shop.example/login","httpVersion":"HTTP/1.1",
 "headers":[{"name":"Content-Type","value":"application/x-www-form-urlencoded"}],
 "postData":{"mimeType":"application/x-www-form-urlencoded","text":"user=ann&password=` + loginPassword + `"}},
 "response":{"status":200,"httpVersion":"HTTP/1.1","headers":[{"name":"Set-Cookie","value":"sessionid=` + loginSession + `"}],
 "content":{"mimeType":"text/html","text":"<p>welcome"}}},
{"request":{"method":"GET","url":"https://shop.example/echo","httpVersion":"HTTP/1.1","headers":[]},
 "response":{"status":200,"httpVersion":"HTTP/1.1","headers":[],"content":{"mimeType":"text/plain","text":"saw ` + loginPassword + ` today"}}}]}}`

func (r rig) fillForReading() {
	r.run("import", r.write("login.har", loginHAR))
	r.run("scan")
	r.run("ask", "hello")
}

// unlearn leaves the engagement as an import does that is killed before it has learned the secrets.
func (r rig) unlearn() {
	r.alter(`DELETE FROM sightings; UPDATE properties SET value = 0 WHERE name = 'queued'`)
}

func (r rig) prints(command *exec.Cmd, texts ...string) string {
	r.Helper()
	out, err := command.CombinedOutput()
	if err != nil {
		r.Errorf("%v: %v\n%s", command.Args, err, out)
	}
	r.says(string(out), texts...)
	return string(out)
}

// readsAll runs each reading command on what fillForReading stored.
func (r rig) readsAll(command func(args ...string) *exec.Cmd) {
	r.Helper()
	r.prints(command("history", "~b welcome"), "/login")
	r.prints(command("show", "2"), loginPassword)
	if out := r.prints(command("show", "--redacted", "2"), "saw [REDACTED"); strings.Contains(out, loginPassword) {
		r.Errorf("the password leaked:\n%s", out)
	}
	r.prints(command("findings"), "sessionid")
	r.prints(command("tools"), "exchange_get")
	r.prints(command("audit", "show"), "REPLY")
	r.prints(command("audit", "verify"))
	r.prints(command("engagement", "list"), "default")
}

func (r rig) onFullDisk(args ...string) *exec.Cmd { return r.limited("0", args...) }

func TestFaultReadingWorksOnAFullDisk(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(rig){
		"with no log":            func(rig) {},
		"with secrets unlearned": rig.unlearn,
		"beside another belay": func(r rig) {
			s := start(r.T, r.command("import", r.write("more.har", har(0, 1)), "-"))
			s.await(s.out, "1 added")
			r.unlearn()
		},
		"with changes that only the log has": func(r rig) {
			s := start(r.T, r.command("import", r.write("more.har", har(7, 8)), "-"))
			s.await(s.out, "1 added")
			s.kill()
			must(r.T, os.Remove(r.file("belay.db-shm")))
			r.prints(r.onFullDisk("history"), "shop.example/7")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.fillForReading()
			prepare(r)
			r.readsAll(r.onFullDisk)
			r.fails(r.onFullDisk("doctor"), "FAIL store", freeSpace, "backend")
			r.fails(r.onFullDisk("engagement", "rotate"), freeSpace)
			r.isSound()
		})
	}
}

func TestFaultAnOlderFormatIsReadOnAFullDisk(t *testing.T) {
	t.Parallel()
	released, err := filepath.Glob(filepath.Join("testdata", "releases", "*", "engagements", "*", "belay.db"))
	must(t, err)
	r := newRig(t)
	old := r.read(released[0])
	must(t, os.MkdirAll(r.file(""), 0o700))
	must(t, os.WriteFile(r.file("belay.db"), []byte(old), 0o600))
	commands, full := [][]string{{"history", "--json"}, {"show", "--redacted", "1"}, {"findings", "--json", "--all"}}, []string{}
	for _, args := range commands {
		out, err := r.onFullDisk(args...).Output()
		must(t, err)
		full = append(full, string(out))
	}
	if r.read(r.file("belay.db")) != old {
		t.Error("belay changed the file")
	}
	for i, args := range commands {
		if want := r.run(args...); want == "" || full[i] != want {
			t.Errorf("%v printed\n%.500s\nand with free space\n%.500s", args, full[i], want)
		}
	}
}

func TestFaultWhatTheTesterHidesHoldsOnAFullDisk(t *testing.T) {
	t.Parallel()
	r, d := newRig(t), startShop(t)
	r.model(`printf %s "$request" >told` + "\n" + says("Noted.") + done)
	r.run("ask", "start the audit log")
	p, process := r.pane(d)
	free := r.fillDisk(process)
	p.sends("/hide project-heron")
	p.sees("a value to hide is not stored")
	p.sends("/mode strict")
	p.sees("the mode STRICT is not stored")
	free()
	p.sends("about project-heron at https://heron-bank.example/")
	p.sees("Noted.")
	inPane := r.read(filepath.Join(r.scratch, "told"))
	r.run("ask", "about project-heron at https://heron-bank.example/")
	for _, told := range []string{inPane, r.read(filepath.Join(r.scratch, "told"))} {
		if strings.Contains(told, "heron") {
			t.Errorf("the model was told %s", told[max(0, strings.Index(told, "heron")-50):])
		}
	}
}
