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

// inherited is all that a program gets of belay's environment unasked. The second line is for Windows.
const inherited = `PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE TZ TMPDIR
	PATHEXT SYSTEMROOT SYSTEMDRIVE COMSPEC TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMFILES`

// A program is a running server, read and written by its pipes.
type program struct {
	*io.PipeReader
	stdin   *os.File
	process *child.Process
	closing sync.Once
}

func environment(given map[string]string) []string {
	env := []string{} // nil would inherit all
	for name := range strings.FieldsSeq(inherited) {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range given {
		env = append(env, name+"="+value)
	}
	return env
}

func (s *Server) launch(ctx context.Context) (io.ReadWriteCloser, error) {
	given, err := s.settings.Variables(ctx, s.paths)
	if err != nil {
		return nil, secretError{err}
	}
	p, err := start(s.settings.Command, environment(given))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secrets, s.program = given, p
	return p, err
}

func start(command, env []string) (*program, error) {
	theirs, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirs.Close() }()
	process, err := child.Start(child.Spec{Command: command, Env: env, Stdin: theirs})
	if err != nil {
		_ = stdin.Close()
		for errors.Unwrap(err) != nil { // the outer errors quote the setting, where a key may have been put by mistake
			err = errors.Unwrap(err)
		}
		return nil, fmt.Errorf("its program cannot start: %w", err)
	}
	messages, sieve := io.Pipe()
	p := &program{PipeReader: messages, stdin: stdin, process: process}
	go func() { _ = sieve.CloseWithError(p.sift(sieve)) }()
	return p, nil
}

// sift passes on the messages. Many programs print a banner or a log among them, which is kept with their errors.
func (p *program) sift(messages io.Writer) error {
	lines := bufio.NewScanner(p.process.Stdout())
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		line, to := bytes.TrimSpace(lines.Bytes()), messages
		if !bytes.HasPrefix(line, []byte("{")) || !bytes.Contains(line, []byte(`"jsonrpc"`)) {
			to = &p.process.Output
		}
		if _, err := fmt.Fprintf(to, "%s\n", line); err != nil {
			return err
		}
	}
	if lines.Err() == nil {
		p.linger() // so that its exit code and last words are known by the time that the end is
	}
	return lines.Err()
}

func (p *program) linger() {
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
		p.linger()
		_ = p.PipeReader.Close()
		p.process.Stop()
	})
	return nil
}

// last says how a program failed, if it did, and what it printed last.
func (p *program) last() (ending, output string) {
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
