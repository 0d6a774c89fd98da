//go:build unix

package child

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// stubborn starts a grandchild that ignores SIGTERM.
const stubborn = `(trap '' TERM; echo up; exec sleep 60) & `

func start(t *testing.T, spec Spec) *Process {
	t.Helper()
	p, err := Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Stop)
	return p
}

func TestARunIsKept(t *testing.T) {
	t.Parallel()
	command := []string{"sh", "-c", `seq 9000; read -r word; echo "$word $A" >&2; exit 3`}
	p := start(t, Spec{Command: command, Env: append(os.Environ(), "A=b"), Stdin: strings.NewReader("a\n"), LogStdout: true})
	<-p.Done()
	p.Stop()
	run := p.Run()
	if run.Exit != 3 || run.Stopped || !slices.Equal(run.Command, command) || len(run.Output) != keptLines ||
		!slices.Equal(run.Output[keptLines-2:], []string{"9000", "a b"}) || len(p.output.kept) > keptBytes {
		t.Errorf("the run is %+v", run)
	}
}

// processTree returns a command whose processes all hold a pipe open. up waits
// for the grandchild to start, and gone for the last of them to end.
func processTree(t *testing.T, then string) (command []string, up func() (gone func())) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := exec.Command("mkfifo", fifo).Run(); err != nil {
		t.Fatal(err)
	}
	return []string{"sh", "-c", `exec >"$0"; ` + stubborn + then, fifo}, func() func() {
		pipe, err := os.Open(fifo)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = bufio.NewReader(pipe).ReadString('\n')
		return func() {
			ended := make(chan struct{})
			go func() { _, _ = io.Copy(io.Discard, pipe); _ = pipe.Close(); close(ended) }()
			select {
			case <-ended:
			case <-time.After(20 * time.Second):
				t.Error("a process lives on")
			}
		}
	}
}

func TestStopEndsEveryDescendant(t *testing.T) {
	t.Parallel()
	for _, then := range []string{"wait", "trap '' TERM; wait"} {
		command, up := processTree(t, then)
		p := start(t, Spec{Command: command})
		gone := up()
		p.Stop()
		gone()
		if !p.Run().Stopped || p.Run().Exit != -1 {
			t.Errorf("the run is %+v", p.Run())
		}
	}
}

func TestWhatAProgramLeavesBehindIsKilled(t *testing.T) {
	t.Parallel()
	command, up := processTree(t, "exit")
	start(t, Spec{Command: command})
	up()()
}

func TestEveryDescendantDiesWithBelay(t *testing.T) {
	t.Parallel()
	if command := os.Getenv("CHILD_COMMAND"); command != "" {
		<-start(t, Spec{Command: strings.Split(command, "\n")}).Done()
		return
	}
	command, up := processTree(t, "wait")
	belay := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	belay.Env = append(os.Environ(), "CHILD_COMMAND="+strings.Join(command, "\n"))
	if err := belay.Start(); err != nil {
		t.Fatal(err)
	}
	gone := up()
	_ = belay.Process.Kill()
	_ = belay.Wait()
	gone()
}

func TestShims(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	for name, content := range map[string]string{
		"node.exe": "", "other.bat": "echo %*",
		"script.cmd": `IF EXIST "%dp0%\node.exe" (SET "_prog=%dp0%\node.exe")` + "\r\n" + `"%_prog%"  "%dp0%\node_modules\a\a.js" %*`,
		"native.CMD": `"%dp0%\node_modules\b\b.exe"   %*`,
	} {
		if err := os.WriteFile(in(name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string][]string{
		"script.cmd": {in("node.exe"), in("node_modules/a/a.js"), "a&b"},
		"native.CMD": {in("node_modules/b/b.exe"), "a&b"}, "other.bat": nil,
	} {
		if got, err := resolve([]string{in(name), "a&b"}); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%s gives %q, %v", name, got, err)
		}
	}
	if _, err := resolve([]string{in("other.bat")}); err != nil {
		t.Errorf("a batch file with no arguments gives %v", err)
	}
}
