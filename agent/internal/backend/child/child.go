// Package child runs a program so that it, and all that it starts, ends with belay.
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

// grace is how long a program has to end by itself after it was asked to.
const grace = time.Second

// Spec says what to run.
type Spec struct {
	Command []string
	Env     []string // nil inherits belay's
	Dir     string
	Stdin   io.Reader
	Quiet   bool // standard output is kept with the last lines, and Stdout gives nothing
}

// Process is a program that was started. Call Stop even if it has ended by itself.
type Process struct {
	Output // takes standard error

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
	// Unlike the pipe of exec.Cmd, this one can still be read after the program has ended.
	stdout, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirs.Close() }()
	p := &Process{command: spec.Command, stdout: stdout, done: make(chan struct{})}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = spec.Env, spec.Dir, grace/4
	cmd.Stdin, cmd.Stdout, cmd.Stderr = spec.Stdin, theirs, &p.Output
	if spec.Quiet {
		cmd.Stdout = cmd.Stderr
	}
	if p.group, err = startInGroup(cmd); err != nil {
		_ = stdout.Close()
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // the exit code says it all
		p.group.kill()
		p.exit = cmd.ProcessState.ExitCode()
		close(p.done)
	}()
	return p, nil
}

// Stdout can be read until Stop.
func (p *Process) Stdout() io.Reader { return p.stdout }

// Done is closed when the program has ended, and what it left behind has been killed.
func (p *Process) Done() <-chan struct{} { return p.done }

// Stop asks the program and its children to end, kills them if they do not, and waits.
func (p *Process) Stop() {
	if !p.ended() {
		p.stopped.Store(true)
		p.group.interrupt()
		select {
		case <-p.done:
		case <-time.After(grace):
			p.group.kill()
			<-p.done
		}
	}
	_ = p.stdout.Close()
}

// Run returns what is known so far. The exit code is -1 until the program has ended.
func (p *Process) Run() backend.Run {
	run := backend.Run{Command: p.command, Exit: -1}
	if p.ended() {
		run.Exit = p.exit
	}
	run.Stopped, run.Output = p.stopped.Load(), p.lines()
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
