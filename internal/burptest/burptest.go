// Package burptest runs the real JAR of belay's extension in a JVM, over the strict fake of Burp in burpapi/extension.
// A test that uses it is skipped until "task extension" has built both. Start with [Start].
package burptest

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/record"
)

// Options say which Burp to start.
type Options struct {
	Home      string // belay's BELAY_HOME, where the extension leaves its address
	Project   string // a project's file; a new project by default
	Community bool
}

// A Burp is a running fake. Its methods are what a tester and a browser do there. It is safe for concurrent use.
type Burp struct {
	Options
	Listener string // the URL of its proxy listener

	t       testing.TB
	process *exec.Cmd

	mu       sync.Mutex
	commands *bufio.Writer
	answers  *bufio.Reader
}

// Start starts a Burp with the extension loaded. It ends with the test.
func Start(t testing.TB, o Options) *Burp {
	t.Helper()
	if o.Project == "" {
		o.Project = filepath.Join(t.TempDir(), "project")
	}
	target := builtExtension(t)
	classes := filepath.Join(target, "test-classes") + string(os.PathListSeparator) + filepath.Join(target, "test-lib", "*")
	args := []string{
		"-Xmx80m", "-XX:-UsePerfData", "-Djava.awt.headless=true", "-Duser.home=" + t.TempDir(), "-cp", classes,
		"belay.fake.FakeBurp", filepath.Join(target, "belay-burp.jar"), o.Project,
	}
	if o.Community {
		args = append(args, "community")
	}
	b := &Burp{Options: o, t: t, process: exec.Command("java", args...)}
	b.process.Env = append(os.Environ(), "BELAY_HOME="+o.Home)
	b.process.Stderr = t.Output()
	commands, err := b.process.StdinPipe()
	b.must(err)
	answers, err := b.process.StdoutPipe()
	b.must(err)
	b.must(b.process.Start())
	t.Cleanup(b.end)
	b.commands, b.answers = bufio.NewWriter(commands), bufio.NewReader(answers)
	ready, err := record.Read(b.answers)
	b.must(err)
	b.Listener = "http://127.0.0.1:" + ready.Text("proxy")
	return b
}

// builtExtension returns Maven's output folder.
func builtExtension(t testing.TB) string {
	t.Helper()
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		t.Fatal(err)
	}
	target := filepath.Join(filepath.Dir(strings.TrimSpace(string(module))), "burpapi", "extension", "target")
	if _, err := os.Stat(filepath.Join(target, "belay-burp.jar")); err != nil {
		t.Skip("the extension is not built; run task extension")
	}
	return target
}

func (b *Burp) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal("the fake Burp:", err)
	}
}

// end fails the test if the extension has done what a real Burp may not allow.
func (b *Burp) end() {
	defer b.Kill()
	if b.process.ProcessState != nil {
		return
	}
	for _, violation := range b.Do(record.New("stats"))[0].Texts("violation") {
		b.t.Error("the extension broke a rule of Burp's:", violation)
	}
}

// Kill ends Burp as a crash does.
func (b *Burp) Kill() {
	_ = b.process.Process.Kill()
	_ = b.process.Wait()
}

// Restart kills Burp, and returns another with the same project.
func (b *Burp) Restart() *Burp {
	b.Kill()
	return Start(b.t, b.Options)
}

// Do runs one of the commands in the extension's README. It returns the records of the answer, the last of which is "done".
func (b *Burp) Do(command *record.Record) (answer []*record.Record) {
	b.t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	_, err := command.WriteTo(b.commands)
	b.must(err)
	b.must(b.commands.Flush())
	for {
		r, err := record.Read(b.answers)
		b.must(err)
		if r.Kind == "failed" {
			b.t.Fatalf("the fake Burp refused %s: %s", command.Kind, r.Text("text"))
		}
		answer = append(answer, r)
		if r.Kind == "done" {
			return answer
		}
	}
}

// URL returns what --burp takes for this Burp. With it, no test falls back on an MCP extension's default port.
func (b *Burp) URL() string {
	b.t.Helper()
	_, address, _ := strings.Cut(b.Do(record.New("settings"))[0].Text("line"), "@")
	return "belay://" + address
}

// Browse sends an exchange through the proxy, and returns its row's number. The row shows up a moment later.
func (b *Burp) Browse(x httpmsg.Exchange) int64 { return b.addRow(x, false) }

// Hold puts an exchange into the history as if it had been there before the extension was loaded.
func (b *Burp) Hold(x httpmsg.Exchange) int64 { return b.addRow(x, true) }

func (b *Burp) addRow(x httpmsg.Exchange, quiet bool) int64 {
	b.t.Helper()
	row := record.New("row").WithPair(x).WithFlag("quiet", quiet)
	if !x.Time.IsZero() {
		row.WithNumbers("time", x.Time.UnixMilli())
	}
	return b.Do(row)[0].Number("id")
}

// SetScope makes one URL prefix the whole scope.
func (b *Burp) SetScope(prefix string) {
	b.t.Helper()
	b.Do(record.New("scope").WithText("text", `{"target":{"scope":{"include":[{"enabled":true,"prefix":"`+prefix+`"}]}}}`))
}

// SetSessionRule has Burp set a header in each request that the extension sends. A hidden change shows only in Burp's handlers.
func (b *Burp) SetSessionRule(header, value string, hidden bool) {
	b.t.Helper()
	b.Do(record.New("session_rule").WithText("header", header).WithText("value", value).WithFlag("hidden", hidden))
}

// Resolve has the extension's requests for a host go to an address such as "127.0.0.1:8080".
func (b *Burp) Resolve(host, address string) {
	b.t.Helper()
	server, _, err := httpmsg.SplitURL("http://" + address)
	b.must(err)
	b.Do(record.New("resolve").WithText("name", host).WithTarget(server))
}

// Unedited returns a row's request as the browser made it. The fake takes every row for one that was edited on its way.
func Unedited(request []byte) []byte { return append([]byte("unedited "), request...) }

// Did returns what the extension has made Burp do since the last call.
func (b *Burp) Did() []*record.Record {
	b.t.Helper()
	answer := b.Do(record.New("log"))
	return answer[:len(answer)-1]
}

// Stat returns one of the fake's counters, such as "calls" or "peakHeap".
func (b *Burp) Stat(name string) int64 {
	b.t.Helper()
	value, err := strconv.ParseInt(b.Do(record.New("stats"))[0].Text(name), 10, 64)
	b.must(err)
	return value
}
