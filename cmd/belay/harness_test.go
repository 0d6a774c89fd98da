package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/internal/demo"
	"belay/internal/demo/standin"
)

// waitLimit is how long a test waits before it fails. It is long because llama-server shares the cores with all other tests.
const waitLimit = 3 * time.Minute

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// program returns the path of a program on the PATH, and skips the test if there is none.
func program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("%s is not on the PATH", name)
	}
	return path
}

// commandIn returns a command with this folder as BELAY_HOME.
func commandIn(home, name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Env = append(os.Environ(), "BELAY_HOME="+home)
	return command
}

// belay runs a command that must succeed, and returns its output.
func belay(t testing.TB, home string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command := commandIn(home, "belay", args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("belay %v: %v\n%s", args, err, &stderr)
	}
	return out
}

// writeSettings returns a new BELAY_HOME with these settings.
func writeSettings(t *testing.T, text string) (home string) {
	home = t.TempDir()
	must(t, os.WriteFile(filepath.Join(home, "config.toml"), []byte(text), 0o600))
	return home
}

// eventually reports whether a condition comes to hold within waitLimit. It checks less and less often, as a check may
// start a program.
func eventually(holds func() bool) bool {
	deadline := time.Now().Add(waitLimit)
	for pause := 10 * time.Millisecond; !holds(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func waitUntil(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !eventually(holds) {
		t.Fatalf("waited in vain for %s", what)
	}
}

func receive[T any](t *testing.T, from <-chan T, what string) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(waitLimit):
		t.Fatalf("waited in vain for %s", what)
	}
	return value
}

// wantInOrder checks that text holds the parts in this order.
func wantInOrder(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		if !found {
			t.Errorf("%s lacks %q in its place:\n%s", what, part, text)
			return
		}
	}
}

// startShop starts the demo's shop and its stand-in Burp.
func startShop(t *testing.T) *demo.Demo {
	d, err := demo.Start(standin.Options{})
	must(t, err)
	t.Cleanup(func() { _ = d.Close() })
	return d
}

// searchArguments returns the arguments with which http1_request searches the shop for a word.
func searchArguments(d *demo.Demo, word string) map[string]any {
	return map[string]any{
		"content":        "GET /search?q=" + word + " HTTP/1.1\r\n\r\n",
		"targetHostname": d.Target.Host, "targetPort": d.Target.Port, "usesHttps": false,
	}
}

// wantOnlySearch checks that Burp has sent one request, which is the search for a word.
func wantOnlySearch(t *testing.T, d *demo.Demo, word string) {
	t.Helper()
	if sent := d.Burp.Sent(); len(sent) != 1 || !strings.HasPrefix(string(sent[0].Request), "GET /search?q="+word+" ") {
		t.Errorf("Burp got %q", sent)
	}
}
