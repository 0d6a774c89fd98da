//go:build linux

package main

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/demo"
	"belay/internal/demo/standin"
)

// A rig is a home that a fault will strike, with a shell script for a model.
type rig struct {
	*testing.T
	home, scratch string
}

func newRig(t *testing.T) rig {
	r := rig{t, filepath.Join(t.TempDir(), "home"), t.TempDir()}
	must(t, os.Mkdir(r.home, 0o700))
	r.configure("")
	r.model(says("Hello.") + done)
	t.Cleanup(r.isPrivate)
	return r
}

func (r rig) configure(tables string) {
	settings := fmt.Sprintf("backend = 'script'\n[audit]\nenabled = true\n[backends.script]\nkind = 'exec'\ncommand = ['sh', '%s/model']\n%s", r.scratch, tables)
	must(r.T, os.WriteFile(filepath.Join(r.home, "config.toml"), []byte(settings), 0o600))
}

// model sets the script, which runs in the scratch folder with the request in $request.
func (r rig) model(script string) {
	r.write("model", "cd '"+r.scratch+"'\nread -r request\n"+script)
}

const done = `echo '{"type":"done"}'` + "\n"

func says(text string) string { return `echo '{"type":"text","text":"` + text + `"}'` + "\n" }

// sendsOnce is a model that asks to send one request, and keeps what it is told afterwards in the file "told".
func sendsOnce(t *testing.T, d *demo.Demo) string {
	call, err := json.Marshal(map[string]any{"type": "call", "name": "http1_request", "arguments": search(d, "once")})
	must(t, err)
	return `case $request in *'"role":"tool"'*) printf %s "$request" >told; ` + says("Noted.") + `;; *) printf '%s\n' '` + string(call) + "';; esac\n" + done
}

// stalls is the end of a model's script. It leaves a child that ignores all but SIGKILL.
const stalls = "(trap '' HUP INT TERM; exec sleep 600) &\nwait\n"

// family returns a line for a script, and a function that waits until that script and all its children have ended.
func (r rig) family() (join string, gone func()) {
	pipe, ended := filepath.Join(r.scratch, "family"), make(chan error, 1)
	must(r.T, syscall.Mkfifo(pipe, 0o600))
	go func() {
		_, err := os.ReadFile(pipe)
		ended <- err
	}()
	return "exec 3>'" + pipe + "'\n", func() { r.Helper(); must(r.T, receive(r.T, ended, "the children to end")) }
}

func receive[T any](t *testing.T, from <-chan T, what string) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatalf("waited in vain for %s", what)
	}
	return value
}

func (r rig) write(name, text string) (path string) {
	path = filepath.Join(r.scratch, name)
	must(r.T, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (r rig) read(path string) string {
	r.Helper()
	text, err := os.ReadFile(path)
	must(r.T, err)
	return string(text)
}

func (r rig) hasWritten(name string) bool {
	_, err := os.Stat(filepath.Join(r.scratch, name))
	return err == nil
}

func (r rig) file(name string) string { return filepath.Join(r.home, "engagements", "default", name) }

// command has Burp off, unless args name one.
func (r rig) command(args ...string) *exec.Cmd {
	return commandIn(r.home, "belay", append([]string{"--burp", "off"}, args...)...)
}

func (r rig) run(args ...string) string {
	r.Helper()
	return string(belay(r.T, r.home, append([]string{"--burp", "off"}, args...)...))
}

// fails runs a command that must exit with 1 and say each text.
func (r rig) fails(command *exec.Cmd, texts ...string) {
	r.Helper()
	out, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != 1 {
		r.Errorf("%v ended with %v:\n%.500s", command.Args, command.ProcessState, out)
	}
	r.says(string(out), texts...)
}

func (r rig) says(got string, texts ...string) {
	r.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			r.Errorf("%q is missing from:\n%s", text, got[max(0, len(got)-1000):])
		}
	}
}

// holds checks that the engagement is sound and has so many exchanges, all different.
func (r rig) holds(want int) {
	r.Helper()
	history, urls := r.run("history", "--json"), map[string]bool{}
	for line := range strings.Lines(history) {
		var record historyRecord
		must(r.T, json.Unmarshal([]byte(line), &record))
		urls[record.URL] = true
	}
	if got := strings.Count(history, "\n"); got != want || len(urls) != want {
		r.Errorf("got %d exchanges with %d URLs, want %d", got, len(urls), want)
	}
	r.isSound()
}

func (r rig) isSound() {
	r.Helper()
	if r.count(`pragma_integrity_check WHERE integrity_check != 'ok'`) > 0 {
		r.Error("the database is damaged")
	}
}

// isOnRecord checks that the audit log verifies, and has so many records of a kind.
func (r rig) isOnRecord(count int, kind string) {
	r.Helper()
	r.run("audit", "verify")
	if log := r.run("audit", "show", "--json"); strings.Count(log, `"kind":"`+kind+`"`) != count {
		r.Errorf("want %d of %s in:\n%s", count, kind, log)
	}
}

// count looks into the database of a belay that may be running.
func (r rig) count(rows string) (n int) {
	r.Helper()
	db, err := sql.Open("sqlite3", "file:"+r.file("belay.db")+"?mode=rw")
	must(r.T, err)
	defer func() { _ = db.Close() }()
	must(r.T, db.QueryRow(`SELECT count(*) FROM `+rows).Scan(&n))
	return n
}

// alter changes the database behind belay's back.
func (r rig) alter(statements string) {
	r.Helper()
	db, err := sql.Open("sqlite3", "file:"+r.file("belay.db")+"?mode=rw")
	must(r.T, err)
	_, err = db.Exec(statements)
	must(r.T, errors.Join(err, db.Close()))
}

func (r rig) isPrivate() {
	_ = filepath.Walk(r.home, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm() != map[bool]fs.FileMode{true: 0o700, false: 0o600}[info.IsDir()] {
			r.Errorf("%s is %v", path, info.Mode())
		}
		return nil // a pane that is closing may remove a file meanwhile
	})
}

// pane opens the screen on a shop, and returns belay's process too.
func (r rig) pane(d *demo.Demo) (pane, *os.Process) {
	r.Helper()
	p := openPane(r.T, 80, 50, r.home, "--burp", d.Burp.URL(), "--unsafe")
	return p, r.linkedProcess(p)
}

// linkedProcess waits until a pane has pulled the shop's history, and returns the process that holds the link to Burp.
func (r rig) linkedProcess(p pane) *os.Process {
	r.Helper()
	p.sees("Burp ● 2")
	pid, err := strconv.Atoi(r.read(r.file("burp.pid")))
	must(r.T, err)
	process, err := os.FindProcess(pid)
	must(r.T, err)
	return process
}

// awaitEnd waits until no belay has the engagement open.
func (r rig) awaitEnd() {
	r.Helper()
	lock := flock.New(r.file("use.lock"))
	waitUntil(r.T, "belay to end", func() bool { locked, _ := lock.TryLock(); return locked })
	must(r.T, lock.Unlock())
}

// A holdUp is a moment at which Burp waits, until the test lets it go on.
type holdUp struct {
	reached, resume chan struct{}
}

func newHoldUp() holdUp { return holdUp{make(chan struct{}, 100), make(chan struct{})} }

func (h holdUp) at(matches func(standin.Call) bool) standin.Options {
	return standin.Options{Before: func(ctx context.Context, call standin.Call) {
		if matches(call) {
			h.reached <- struct{}{}
			select {
			case <-h.resume:
			case <-ctx.Done():
			}
		}
	}}
}

const sendTool = "send_http1_request"

// slowShop holds up each request that is to be sent.
func slowShop(t *testing.T) (*demo.Demo, holdUp) {
	h := newHoldUp()
	options := h.at(func(call standin.Call) bool { return call.Tool == sendTool })
	options.Addr = freeAddress(t) // so that another Burp can take its place
	d, err := demo.Start(options)
	must(t, err)
	t.Cleanup(func() { _ = d.Close() })
	return d, h
}

// midSend returns a pane whose approved request a slow shop has got, and not yet answered.
func (r rig) midSend(d *demo.Demo, hold holdUp) (pane, *os.Process) {
	r.model(sendsOnce(r.T, d))
	p, process := r.pane(d)
	p.sends("send it")
	p.answers("y")
	receive(r.T, hold.reached, "the request")
	return p, process
}

func (r rig) burpGot(d *demo.Demo, sends int) {
	r.Helper()
	if calls := d.Burp.Calls(sendTool); len(calls) != sends {
		r.Errorf("Burp got %v, want %d requests", calls, sends)
	}
}

// slowHistory is a Burp with 650 rows, which holds up the pages from the third on. The first two bring 500.
func slowHistory(t *testing.T, address string) (*standin.Burp, holdUp) {
	h := newHoldUp()
	options := h.at(func(call standin.Call) bool {
		offset, _ := call.Arguments["offset"].(float64)
		return offset > 150
	})
	options.Addr = address
	burp, err := standin.Start(options)
	must(t, err)
	t.Cleanup(func() { _ = burp.Close() })
	for i := range 650 {
		burp.Add(fmt.Appendf(nil, "GET /%d HTTP/1.1\r\nHost: shop.example\r\n\r\n", i), []byte("HTTP/1.1 204 No Content\r\n\r\n"))
	}
	return burp, h
}

// har returns an export of the pages from one number up to another.
func har(from, to int) string {
	var entries [][]byte
	for i := from; i < to; i++ {
		entries = append(entries, fmt.Appendf(nil, `{"startedDateTime":"2026-01-02T03:04:05Z",
"request":{"method":"GET","url":"https://shop.example/%d","httpVersion":"HTTP/1.1","headers":[]},
"response":{"status":200,"httpVersion":"HTTP/1.1","headers":[],"content":{"mimeType":"text/plain","text":"page"}}}`, i))
	}
	return `{"log":{"version":"1.2","entries":[` + string(bytes.Join(entries, []byte(","))) + `]}}`
}
