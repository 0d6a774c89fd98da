// Package child runs a program so that it, and every process that it starts, ends when belay does, even if belay is
// killed. Begin at [Start].
package child

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"belay/agent/internal/backend"
)

// gracePeriod is how long a program has to end by itself after it was asked to.
const gracePeriod = time.Second

// Spec says what to run.
type Spec struct {
	Command []string
	Env     []string // nil inherits belay's
	Dir     string
	Stdin   io.Reader
	// LogStdout keeps standard output with the last lines of standard error. Stdout then gives nothing.
	LogStdout bool
}

// Process is a program that was started. Call Stop even if it has ended by itself.
type Process struct {
	output  outputTail // standard error, and the lines given to Log
	command []string
	group   *group
	stdout  *os.File
	stopped atomic.Bool
	done    chan struct{}
	exit    int // set before done is closed
}

// Start starts a program.
func Start(spec Spec) (*Process, error) {
	if len(spec.Command) == 0 {
		return nil, errors.New("the command is empty")
	}
	command, err := resolve(spec.Command)
	if err != nil {
		return nil, err
	}
	// Unlike the pipe of exec.Cmd, this pipe can still be read after the program has ended.
	stdout, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = childEnd.Close() }()
	p := &Process{command: spec.Command, stdout: stdout, done: make(chan struct{})}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = spec.Env
	cmd.Dir = spec.Dir
	cmd.WaitDelay = gracePeriod / 4
	cmd.Stdin = spec.Stdin
	cmd.Stdout = childEnd
	cmd.Stderr = &p.output
	if spec.LogStdout {
		cmd.Stdout = cmd.Stderr
	}
	p.group, err = startInGroup(cmd)
	if err != nil {
		_ = stdout.Close()
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // The exit code holds all that this error would say.
		p.group.kill()
		p.exit = cmd.ProcessState.ExitCode()
		close(p.done)
	}()
	return p, nil
}

// Stdout returns the program's standard output, which can be read until Stop.
func (p *Process) Stdout() io.Reader { return p.stdout }

// Log adds a line to the last lines of output, which Run returns.
func (p *Process) Log(line string) { _, _ = p.output.Write([]byte(line + "\n")) }

// Done is closed when the program has ended, and what it left behind has been killed.
func (p *Process) Done() <-chan struct{} { return p.done }

// Stop asks the program and its children to end, kills them if they do not, and waits.
func (p *Process) Stop() {
	if !p.ended() {
		p.stopped.Store(true)
		p.group.interrupt()
		select {
		case <-p.done:
		case <-time.After(gracePeriod):
			p.group.kill()
			<-p.done
		}
	}
	_ = p.stdout.Close()
}

// Run returns what is known of the run so far. The exit code is -1 until the program has ended.
func (p *Process) Run() backend.Run {
	run := backend.Run{Command: p.command, Exit: -1}
	if p.ended() {
		run.Exit = p.exit
	}
	run.Stopped = p.stopped.Load()
	run.Output = p.output.lines()
	return run
}

func (p *Process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}
