package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"belay/internal/demo"
	"belay/internal/demo/standin"
	"belay/internal/porttest"
	"belay/internal/samples"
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
			env.Setenv("NOBODY", porttest.Free(t))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": wantStatus, "records": wantRecords},
	})
}

// wantStatus is the script command "status N belay ARGS...".
func wantStatus(ts *testscript.TestScript, _ bool, args []string) {
	exit, _ := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...))
	if exit == nil || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], exit)
	}
}

func TestSamplesImportOnceAndAsExpected(t *testing.T) {
	t.Parallel()
	table, err := os.ReadFile(samples.Path(t, "samples/expected.tsv"))
	must(t, err)
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		name, want, _ := strings.Cut(line, "\t")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			for range 2 {
				belay(t, home, "import", samples.Path(t, "samples/"+name))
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
