package external

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"belay/agent/internal/backend/child"
)

// inheritedVariables are all that a program gets of belay's environment, unless the settings name more. The second
// line is for Windows.
const inheritedVariables = `PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE TZ TMPDIR
	PATHEXT SYSTEMROOT SYSTEMDRIVE COMSPEC TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMFILES`

// A program is a server that belay has started. Reading and writing it exchanges MCP messages over its pipes.
type program struct {
	*io.PipeReader
	stdin   *os.File
	process *child.Process
	closing sync.Once
}

func environment(given map[string]string) []string {
	env := []string{} // A nil environment would inherit everything.
	for name := range strings.FieldsSeq(inheritedVariables) {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range given {
		env = append(env, name+"="+value)
	}
	return env
}

func (s *Server) startProgram(ctx context.Context) (io.ReadWriteCloser, error) {
	given, err := s.settings.Variables(ctx, s.paths)
	if err != nil {
		return nil, secretError{err}
	}
	p, err := start(s.settings.Command, environment(given))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secrets = given
	s.program = p
	return p, err
}

func start(command, env []string) (*program, error) {
	childEnd, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = childEnd.Close() }()
	process, err := child.Start(child.Spec{Command: command, Env: env, Stdin: childEnd})
	if err != nil {
		_ = stdin.Close()
		// The outer errors quote the command, into which a key may have been put by mistake.
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		return nil, fmt.Errorf("its program cannot start: %w", err)
	}
	messages, writer := io.Pipe()
	p := &program{PipeReader: messages, stdin: stdin, process: process}
	go func() { _ = writer.CloseWithError(p.copyMessages(writer)) }()
	return p, nil
}

// copyMessages passes on the MCP messages in the program's output. Many programs print a banner or a log among them;
// such lines are kept with the program's standard error.
func (p *program) copyMessages(messages io.Writer) error {
	lines := bufio.NewScanner(p.process.Stdout())
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if !bytes.HasPrefix(line, []byte("{")) || !bytes.Contains(line, []byte(`"jsonrpc"`)) {
			p.process.Log(string(line))
			continue
		}
		if _, err := fmt.Fprintf(messages, "%s\n", line); err != nil {
			return err
		}
	}
	if lines.Err() == nil {
		// The exit code and the last output must be known by the time the client sees the end of the stream.
		p.awaitExit()
	}
	return lines.Err()
}

// awaitExit gives the program a moment to end by itself.
func (p *program) awaitExit() {
	select {
	case <-p.process.Done():
	case <-time.After(300 * time.Millisecond):
	}
}

func (p *program) Write(message []byte) (int, error) { return p.stdin.Write(message) }

// Close lets the program end by itself at the end of its input, as the protocol asks, and then stops it.
func (p *program) Close() error {
	p.closing.Do(func() {
		_ = p.stdin.Close()
		p.awaitExit()
		_ = p.PipeReader.Close()
		p.process.Stop()
	})
	return nil
}

// failure returns how the program failed, if it did, and what it printed last. The program may be nil.
func (p *program) failure() (ending, output string) {
	const lines = 6
	if p == nil {
		return "", ""
	}
	run := p.process.Run()
	if run.Exit > 0 && !run.Stopped {
		ending = fmt.Sprintf("its program ended with code %d", run.Exit)
	}
	if len(run.Output) > 0 {
		output = ", after printing:\n" + strings.Join(run.Output[max(0, len(run.Output)-lines):], "\n")
	}
	return ending, output
}
