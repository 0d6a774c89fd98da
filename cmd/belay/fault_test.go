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
	"sync"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"belay/internal/demo"
	"belay/internal/demo/standin"
	"belay/internal/porttest"
)

// A faultHome is a BELAY_HOME for a test that causes a fault. Its audit log is on, and its model is a shell script. When
// the test ends, every file in it must still be private.
type faultHome struct {
	*testing.T
	dir     string // BELAY_HOME
	scratch string // holds the model's script, and the files that a test and the script share
}

func newFaultHome(t *testing.T) faultHome {
	h := faultHome{T: t, dir: filepath.Join(t.TempDir(), "home"), scratch: t.TempDir()}
	must(t, os.Mkdir(h.dir, 0o700))
	h.configure("")
	h.setModel(replyText("Hello.") + replyDone)
	t.Cleanup(h.wantPrivateFiles)
	return h
}

// configure writes the settings. more may start with keys of the backend "script", and go on with other tables.
func (h faultHome) configure(more string) {
	settings := "backend = 'script'\n[audit]\nenabled = true\n[backends.script]\nkind = 'exec'\n" +
		fmt.Sprintf("command = ['sh', '%s/model']\n", h.scratch) + more
	must(h.T, os.WriteFile(filepath.Join(h.dir, "config.toml"), []byte(settings), 0o600))
}

// setModel sets the model's script, which runs in the scratch folder with the request in $request.
func (h faultHome) setModel(script string) {
	h.write("model", "cd '"+h.scratch+"'\nread -r request\n"+script)
}

// replyDone is the line with which a model's script ends its reply.
const replyDone = `echo '{"type":"done"}'` + "\n"

// replyText returns the line with which a model's script replies a text.
func replyText(text string) string { return `echo '{"type":"text","text":"` + text + `"}'` + "\n" }

// sendingModel returns a script that asks to send one request. It saves the request that brings it the result, for
// lastRequest.
func sendingModel(t *testing.T, d *demo.Demo) string {
	call, err := json.Marshal(map[string]any{"type": "call", "name": "http1_request", "arguments": searchArguments(d, "once")})
	must(t, err)
	return `case $request in *'"role":"tool"'*) printf %s "$request" >last-request; ` + replyText("Noted.") +
		`;; *) printf '%s\n' '` + string(call) + "';; esac\n" + replyDone
}

// hangsWithChild is the end of a model's script that never finishes. It starts a child that only SIGKILL can end.
const hangsWithChild = "(trap '' HUP INT TERM; exec sleep 600) &\nwait\n"

// trackChildren returns a line to start a script with, and a function that waits until that script and all of its children
// have ended. They inherit the writing end of a pipe, which closes with the last of them.
func (h faultHome) trackChildren() (track string, awaitChildren func()) {
	pipe := filepath.Join(h.scratch, "children")
	ended := make(chan error, 1)
	must(h.T, syscall.Mkfifo(pipe, 0o600))
	go func() {
		_, err := os.ReadFile(pipe)
		ended <- err
	}()
	return "exec 3>'" + pipe + "'\n", func() { h.Helper(); must(h.T, receive(h.T, ended, "the children to end")) }
}

// write writes a file in the scratch folder.
func (h faultHome) write(name, text string) (path string) {
	path = filepath.Join(h.scratch, name)
	must(h.T, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (h faultHome) read(path string) string {
	h.Helper()
	text, err := os.ReadFile(path)
	must(h.T, err)
	return string(text)
}

// lastRequest returns the request that the model's script has saved.
func (h faultHome) lastRequest() string { return h.read(filepath.Join(h.scratch, "last-request")) }

func (h faultHome) hasScratchFile(name string) bool {
	_, err := os.Stat(filepath.Join(h.scratch, name))
	return err == nil
}

func (h faultHome) engagementFile(name string) string {
	return filepath.Join(h.dir, "engagements", "default", name)
}

// command returns a belay command in this home. Burp is off, unless args name one.
func (h faultHome) command(args ...string) *exec.Cmd {
	return commandIn(h.dir, "belay", append([]string{"--burp", "off"}, args...)...)
}

func (h faultHome) run(args ...string) string {
	h.Helper()
	return string(belay(h.T, h.dir, append([]string{"--burp", "off"}, args...)...))
}

// wantFailure runs a command that must exit with 1 and print each text.
func (h faultHome) wantFailure(command *exec.Cmd, texts ...string) {
	h.Helper()
	out, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != 1 {
		h.Errorf("%v ended with %v:\n%.500s", command.Args, command.ProcessState, out)
	}
	h.wantText(string(out), texts...)
}

func (h faultHome) wantText(got string, texts ...string) {
	h.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			h.Errorf("%q is missing from:\n%s", text, got[max(0, len(got)-1000):])
		}
	}
}

// wantExchanges checks that the database is sound and has this many exchanges, all with different URLs.
func (h faultHome) wantExchanges(want int) {
	h.Helper()
	history := h.run("history", "--json")
	urls := map[string]bool{}
	for line := range strings.Lines(history) {
		var record historyRecord
		must(h.T, json.Unmarshal([]byte(line), &record))
		urls[record.URL] = true
	}
	if got := strings.Count(history, "\n"); got != want || len(urls) != want {
		h.Errorf("got %d exchanges with %d URLs, want %d", got, len(urls), want)
	}
	h.wantSoundDatabase()
}

func (h faultHome) wantSoundDatabase() {
	h.Helper()
	if h.countRows(`pragma_integrity_check WHERE integrity_check != 'ok'`) > 0 {
		h.Error("the database is damaged")
	}
}

// wantAuditRecords checks that the audit log verifies, and has this many records of a kind.
func (h faultHome) wantAuditRecords(count int, kind string) {
	h.Helper()
	h.run("audit", "verify")
	if log := h.run("audit", "show", "--json"); strings.Count(log, `"kind":"`+kind+`"`) != count {
		h.Errorf("want %d of %s in:\n%s", count, kind, log)
	}
}

// countRows counts what "SELECT * FROM rows" gives. A belay may be running meanwhile.
func (h faultHome) countRows(rows string) (n int) {
	h.Helper()
	db, err := sql.Open("sqlite3", "file:"+h.engagementFile("belay.db")+"?mode=rw")
	must(h.T, err)
	defer func() { _ = db.Close() }()
	must(h.T, db.QueryRow(`SELECT count(*) FROM `+rows).Scan(&n))
	return n
}

// execSQL changes the database directly.
func (h faultHome) execSQL(statements string) {
	h.Helper()
	db, err := sql.Open("sqlite3", "file:"+h.engagementFile("belay.db")+"?mode=rw")
	must(h.T, err)
	_, err = db.Exec(statements)
	must(h.T, errors.Join(err, db.Close()))
}

func (h faultHome) wantPrivateFiles() {
	_ = filepath.Walk(h.dir, func(path string, info fs.FileInfo, err error) error {
		want := fs.FileMode(0o600)
		if err == nil && info.IsDir() {
			want = 0o700
		}
		if err == nil && info.Mode().Perm() != want {
			h.Errorf("%s is %v", path, info.Mode())
		}
		return nil // a pane that is closing may remove a file meanwhile
	})
}

// openShopPane opens the screen beside the shop's Burp, and returns belay's process too.
func (h faultHome) openShopPane(d *demo.Demo) (pane, *os.Process) {
	h.Helper()
	p := openPane(h.T, 80, 50, h.dir, "--burp", d.Burp.URL(), "--unsafe")
	return p, h.linkedProcess(p)
}

// linkedProcess waits until a pane has pulled the shop's history, and returns the process that holds the link to Burp.
func (h faultHome) linkedProcess(p pane) *os.Process { return h.linkedProcessWith(p, 2) }

// linkedProcessWith is linkedProcess for a count of exchanges that starts with these digits.
func (h faultHome) linkedProcessWith(p pane, count int) *os.Process {
	h.Helper()
	p.sees(fmt.Sprint("Burp ● ", count))
	pid, err := strconv.Atoi(h.read(h.engagementFile("burp.pid")))
	must(h.T, err)
	process, err := os.FindProcess(pid)
	must(h.T, err)
	return process
}

// awaitEnd waits until no belay has the engagement open.
func (h faultHome) awaitEnd() {
	h.Helper()
	lock := flock.New(h.engagementFile("use.lock"))
	waitUntil(h.T, "belay to end", func() bool { locked, _ := lock.TryLock(); return locked })
	must(h.T, lock.Unlock())
}

// A burpPause makes the stand-in Burp wait at certain calls, until the test closes resume. Each such call is announced on
// reached.
type burpPause struct {
	reached, resume chan struct{}
}

func newBurpPause() burpPause { return burpPause{make(chan struct{}, 100), make(chan struct{})} }

func (p burpPause) at(matches func(standin.Call) bool) standin.Options {
	return standin.Options{Before: func(ctx context.Context, call standin.Call) {
		if matches(call) {
			p.reached <- struct{}{}
			select {
			case <-p.resume:
			case <-ctx.Done():
			}
		}
	}}
}

const sendTool = "send_http1_request"

// slowShop starts a shop whose Burp pauses at each request that it is to send.
func slowShop(t *testing.T) (*demo.Demo, burpPause) {
	pause := newBurpPause()
	options := pause.at(func(call standin.Call) bool { return call.Tool == sendTool })
	options.Addr = porttest.Free(t) // so that another Burp can take its place
	d, err := demo.Start(options)
	must(t, err)
	t.Cleanup(func() { _ = d.Close() })
	return d, pause
}

// startSend opens a pane and approves a request in it. It returns when the Burp of a slowShop has the request, and has not
// yet answered.
func (h faultHome) startSend(d *demo.Demo, pause burpPause) (pane, *os.Process) {
	h.setModel(sendingModel(h.T, d))
	p, process := h.openShopPane(d)
	p.sends("send it")
	p.answers("y")
	receive(h.T, pause.reached, "the request")
	return p, process
}

func (h faultHome) wantSends(d *demo.Demo, sends int) {
	h.Helper()
	if calls := d.Burp.Calls(sendTool); len(calls) != sends {
		h.Errorf("Burp got %v, want %d requests", calls, sends)
	}
}

// slowHistory starts a Burp with 650 rows, which pauses at each page from the third on. The first two pages bring 500
// rows.
func slowHistory(t *testing.T, address string) (*standin.Burp, burpPause) {
	pause := newBurpPause()
	options := pause.at(func(call standin.Call) bool {
		offset, _ := call.Arguments["offset"].(float64)
		return offset > 150
	})
	options.Addr = address
	porttest.WaitUntilClosed(t, address) // an earlier Burp may have been there
	burp, err := standin.Start(options)
	must(t, err)
	t.Cleanup(func() { _ = burp.Close() })
	for i := range 650 {
		burp.Add(fmt.Appendf(nil, "GET /%d HTTP/1.1\r\nHost: shop.example\r\n\r\n", i), []byte("HTTP/1.1 204 No Content\r\n\r\n"))
	}
	return burp, pause
}

// har returns a HAR file with one exchange for each number in [from, to).
func har(from, to int) string {
	var entries [][]byte
	for i := from; i < to; i++ {
		entries = append(entries, fmt.Appendf(nil, `{"startedDateTime":"2026-01-02T03:04:05Z",
"request":{"method":"GET","url":"https://shop.example/%d","httpVersion":"HTTP/1.1","headers":[]},
"response":{"status":200,"httpVersion":"HTTP/1.1","headers":[],"content":{"mimeType":"text/plain","text":"page"}}}`, i))
	}
	return `{"log":{"version":"1.2","entries":[` + string(bytes.Join(entries, []byte(","))) + `]}}`
}

// runAtOnce runs commands that must all succeed.
func (h faultHome) runAtOnce(commands ...*exec.Cmd) {
	var all sync.WaitGroup
	for _, command := range commands {
		all.Go(func() {
			if out, err := command.CombinedOutput(); err != nil {
				h.Errorf("%v: %v\n%s", command.Args, err, out)
			}
		})
	}
	all.Wait()
}

// wantOutput runs a command that must succeed and print each text, and returns its output.
func (h faultHome) wantOutput(command *exec.Cmd, texts ...string) string {
	h.Helper()
	out, err := command.CombinedOutput()
	if err != nil {
		h.Errorf("%v: %v\n%s", command.Args, err, out)
	}
	h.wantText(string(out), texts...)
	return string(out)
}

func (h faultHome) storeKey(key string) {
	set := h.command("secret", "set", "script")
	set.Stdin = strings.NewReader(key + "\n")
	h.runAtOnce(set)
}
