package lab

import (
	"bytes"
	"net"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// nobody is the id of the user, and of the group, that owns nothing.
const nobody = 65534

// Program returns the path of an installed program, and skips the test if there is none.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("%s is not installed; the e2e task installs it", name)
	}
	return path
}

// Run runs a program that must succeed.
func (f *Folder) Run(program string, args ...string) {
	f.t.Helper()
	if output, err := f.command(program, args).CombinedOutput(); err != nil {
		f.t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// Serve starts a server, and returns once it listens at an address. The test's end stops it, and waits until it has gone.
func (f *Folder) Serve(network, address, program string, args ...string) {
	f.t.Helper()
	var output bytes.Buffer
	server := f.command(program, args)
	server.Stdout, server.Stderr = &output, &output
	must(f.t, server.Start())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = server.Wait() // a server that is stopped ends with an error
	}()
	f.t.Cleanup(func() { <-ended })

	deadline := time.After(2 * time.Minute)
	for !listens(network, address) {
		select {
		case <-ended:
			f.t.Fatalf("%s ended before it listened: %v\n%s", program, server.ProcessState, &output)
		case <-deadline:
			f.t.Fatalf("%s does not listen at %s", program, address)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// command passes on nothing from the test's environment, since a debug page would show it.
func (f *Folder) command(program string, args []string) *exec.Cmd {
	command := exec.CommandContext(f.t.Context(), program, args...)
	command.Dir = f.path
	command.Env = []string{"HOME=" + f.path, "TMPDIR=" + f.path, "PATH=/usr/bin:/bin", "LANG=C.UTF-8"}
	command.SysProcAttr = processAttributes(f.asNobody)
	// A server that is asked to stop ends its own children. One that takes too long is killed.
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = 20 * time.Second
	return command
}

func listens(network, address string) bool {
	conn, err := net.Dial(network, address)
	return err == nil && conn.Close() == nil
}
