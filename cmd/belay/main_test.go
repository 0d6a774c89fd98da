package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"belay/internal/demo"
	"belay/internal/demo/standin"
)

// TestMain puts this binary on the PATH as belay, so tests run the real main.
func TestMain(m *testing.M) {
	// Most of these tests wait for a pane, so many more can run at once than there are cores. -parallel still overrides this.
	if !hasRaceDetector() {
		_ = flag.Set("test.parallel", "12")
	}
	testscript.Main(m, map[string]func(){"belay": main})
}

// hasRaceDetector reports whether this binary was built with -race, which makes the tests wait for the CPU instead.
func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			d, err := demo.Start(standin.Options{})
			if err != nil {
				return err
			}
			env.Defer(func() { _ = d.Close() })
			env.Setenv("BELAY_HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("BURP", d.Burp.URL())
			env.Setenv("NOBODY", freeAddress(t))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": wantStatus},
	})
}

// wantStatus is the script command "status N belay ARGS...".
func wantStatus(ts *testscript.TestScript, _ bool, args []string) {
	exit, _ := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...))
	if exit == nil || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], exit)
	}
}

// freeAddress returns a loopback address that nothing listens on, and that a server may bind. Until the test ends, an open
// connection keeps the system from giving its port to another test that asks for any free one.
func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := listener.Addr().String()
	near, err := net.Dial("tcp", address)
	must(t, err)
	far, err := listener.Accept()
	must(t, errors.Join(err, listener.Close()))
	t.Cleanup(func() { _ = errors.Join(near.Close(), far.Close()) })
	return address
}

// eventually reports whether a condition comes to hold within a minute. It checks less and less often, as a check may
// start a program.
func eventually(holds func() bool) bool {
	deadline := time.Now().Add(time.Minute)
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

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shared returns a path in the folder of samples and tools beside the checkout.
func shared(t testing.TB, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "..", "..", "shared", name))
	must(t, err)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("../shared/%s is absent", name)
	}
	return path
}

func program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("%s is not on the PATH", name)
	}
	return path
}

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

func TestSamplesImportOnceAndAsExpected(t *testing.T) {
	t.Parallel()
	table, err := os.ReadFile(shared(t, "samples/expected.tsv"))
	must(t, err)
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		name, want, _ := strings.Cut(line, "\t")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			for range 2 {
				belay(t, home, "import", shared(t, "samples/"+name))
				if got := tabulate(t, belay(t, home, "history", "--json")); got != want {
					t.Errorf("got %q, want %q", got, want)
				}
			}
		})
	}
}

// tabulate returns the count of a history, and its first method, URL and status.
func tabulate(t *testing.T, history []byte) string {
	if len(history) == 0 {
		return "0\t-\t-\t-"
	}
	var first historyRecord
	must(t, json.NewDecoder(bytes.NewReader(history)).Decode(&first))
	status := "none"
	if first.Status != nil {
		status = strconv.Itoa(*first.Status)
	}
	return strings.Join([]string{strconv.Itoa(bytes.Count(history, []byte("\n"))), first.Method, first.URL, status}, "\t")
}

func writeSettings(t *testing.T, text string) (home string) {
	home = t.TempDir()
	must(t, os.WriteFile(filepath.Join(home, "config.toml"), []byte(text), 0o600))
	return home
}
