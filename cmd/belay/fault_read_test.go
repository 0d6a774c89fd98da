//go:build linux

package main

import (
	"os"
	"os/exec"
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
 "response":{"status":200,"httpVersion":"HTTP/1.1","headers":[],
 "content":{"mimeType":"text/plain","text":"saw ` + loginPassword + ` today"}}}]}}`

// fillForReading stores traffic, findings and audit records.
func (h faultHome) fillForReading() {
	h.run("import", h.write("login.har", loginHAR))
	h.run("scan")
	h.run("ask", "hello")
}

// dropLearnedSecrets leaves the engagement as an import would that was killed before it had learned the secrets.
func (h faultHome) dropLearnedSecrets() {
	h.execSQL(`DELETE FROM sightings; UPDATE properties SET value = 0 WHERE name = 'queued'`)
}

// wantReadsToWork runs each reading command on what fillForReading stored.
func (h faultHome) wantReadsToWork(command func(args ...string) *exec.Cmd) {
	h.Helper()
	h.wantOutput(command("history", "~b welcome"), "/login")
	h.wantOutput(command("show", "2"), loginPassword)
	if out := h.wantOutput(command("show", "--redacted", "2"), "saw [REDACTED"); strings.Contains(out, loginPassword) {
		h.Errorf("the password leaked:\n%s", out)
	}
	h.wantOutput(command("findings"), "sessionid")
	h.wantOutput(command("tools"), "exchange_get")
	h.wantOutput(command("audit", "show"), "REPLY")
	h.wantOutput(command("audit", "verify"))
	h.wantOutput(command("engagement", "list"), "default")
}

func (h faultHome) onFullDisk(args ...string) *exec.Cmd { return h.withFileLimit("0", args...) }

func TestFaultReadingWorksOnAFullDisk(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(faultHome){
		"with no log":            func(faultHome) {},
		"with secrets unlearned": faultHome.dropLearnedSecrets,
		"beside another belay": func(h faultHome) {
			s := start(h.T, h.command("import", h.write("more.har", har(0, 1)), "-"))
			s.await(s.stdout, "1 added")
			h.dropLearnedSecrets()
		},
		"with changes that only the log has": func(h faultHome) {
			s := start(h.T, h.command("import", h.write("more.har", har(7, 8)), "-"))
			s.await(s.stdout, "1 added")
			s.kill()
			must(h.T, os.Remove(h.engagementFile("belay.db-shm")))
			h.wantOutput(h.onFullDisk("history"), "shop.example/7")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newFaultHome(t)
			h.fillForReading()
			prepare(h)
			h.wantReadsToWork(h.onFullDisk)
			h.wantFailure(h.onFullDisk("doctor"), "FAIL store", freeSpace, "backend")
			h.wantFailure(h.onFullDisk("engagement", "rotate"), freeSpace)
			h.wantSoundDatabase()
		})
	}
}

func TestFaultAnOlderFormatIsReadOnAFullDisk(t *testing.T) {
	t.Parallel()
	h := newFaultHome(t)
	old := h.useReleasedDatabase()
	commands := [][]string{{"history", "--json"}, {"show", "--redacted", "1"}, {"findings", "--json", "--all"}}
	var full []string
	for _, args := range commands {
		out, err := h.onFullDisk(args...).Output()
		must(t, err)
		full = append(full, string(out))
	}
	if h.read(h.engagementFile("belay.db")) != old {
		t.Error("belay changed the file")
	}
	for i, args := range commands {
		if want := h.run(args...); want == "" || full[i] != want {
			t.Errorf("%v printed\n%.500s\nand with free space\n%.500s", args, full[i], want)
		}
	}
}

func TestFaultWhatTheTesterHidesHoldsOnAFullDisk(t *testing.T) {
	t.Parallel()
	h, d := newFaultHome(t), startShop(t)
	h.setModel(`printf %s "$request" >last-request` + "\n" + replyText("Noted.") + replyDone)
	h.run("ask", "start the audit log")
	p, process := h.openShopPane(d)
	free := h.fillDisk(process)
	p.sends("/hide project-heron")
	p.sees("a value to hide is not stored")
	p.sends("/mode strict")
	p.sees("the mode STRICT is not stored")
	free()
	p.sends("about project-heron at https://heron-bank.example/")
	p.sees("Noted.")
	inPane := h.lastRequest()
	h.run("ask", "about project-heron at https://heron-bank.example/")
	for _, request := range []string{inPane, h.lastRequest()} {
		if strings.Contains(request, "heron") {
			t.Errorf("the model got %s", request[max(0, strings.Index(request, "heron")-50):])
		}
	}
}
