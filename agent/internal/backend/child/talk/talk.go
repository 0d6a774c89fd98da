// Package talk gets one reply from one run of a program that writes JSON lines.
package talk

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/child"
)

// tick is how often a program's log and its silence are looked at.
const tick = 100 * time.Millisecond

// A Program is one run, and how to understand it.
type Program struct {
	child.Spec
	Name    string // for messages
	Install string // the next step if it is missing
	Advice  string // the next step if it fails
	// Read takes each line that is a JSON object. An error stops the program.
	Read func(t *Turn, event gjson.Result) error
	// Logged, if set, takes each of the last lines of standard error, perhaps often. An error stops the program.
	Logged func(line string) error
}

// Check refuses the settings that belay could not hold a program to.
func Check(o backend.Options) error {
	if o.ViaProxy || o.BaseURL != "" {
		return errors.New("this kind's program makes its own connections; remove via_proxy and base_url, and tell the program itself")
	}
	return nil
}

// Run keeps the promises of backend.Backend's Stream. It hides key, and the keys in the program's environment.
func (p Program) Run(ctx context.Context, o backend.Options, key string, emit func(backend.Delta)) (backend.Reply, error) {
	if err := ctx.Err(); err != nil {
		return backend.Reply{}, err
	}
	hide := hider(key, p.Env)
	process, err := child.Start(p.Spec)
	if err != nil {
		o.Ran(hide.run(backend.Run{Command: p.Command, Exit: -1, Output: []string{err.Error()}}))
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return backend.Reply{}, fmt.Errorf("%s was not found (%w); %s", p.Name, err, p.Install)
		}
		return backend.Reply{}, fmt.Errorf("%s cannot be started (%w); correct command in the settings", p.Name, err)
	}
	t := &Turn{name: p.Name, emit: emit}
	err = p.follow(ctx, process, t, o.Silence)
	process.Stop()
	run := hide.run(process.Run())
	o.Ran(run)
	reply := backend.Reply{Text: t.text.String(), Usage: t.usage}
	if ctx.Err() != nil {
		return reply, ctx.Err()
	}
	if err = p.verdict(err, t, run, hide); err == nil {
		reply.Calls = t.calls
	}
	return reply, err
}

var errSilent = errors.New("sent nothing")

// follow reads events until the program has ended and all its output is read.
func (p Program) follow(ctx context.Context, process *child.Process, t *Turn, silence time.Duration) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	scanner := bufio.NewScanner(process.Stdout())
	scanner.Buffer(nil, 2*backend.MaxReply) // JSON's escapes take room
	lines, done, heard := scan(ctx, scanner), process.Done(), time.Now()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var err error
	for err == nil && (lines != nil || done != nil) {
		select {
		case line, more := <-lines:
			if more {
				err, heard = p.take(process, t, line), time.Now()
			} else if lines = nil; errors.Is(scanner.Err(), bufio.ErrTooLong) {
				err = backend.ErrTooLong
			}
		case <-done:
			done = nil
		case <-ctx.Done():
			err = ctx.Err()
		case <-ticker.C:
			if err = p.checkLog(process.Run()); err == nil && time.Since(heard) > silence {
				err = fmt.Errorf("%s %w for %v and was stopped", p.Name, errSilent, silence)
			}
		}
	}
	return err
}

func scan(ctx context.Context, scanner *bufio.Scanner) <-chan string {
	lines := make(chan string)
	go func() {
		for scanner.Scan() {
			select {
			case lines <- scanner.Text():
			case <-ctx.Done():
				return
			}
		}
		close(lines)
	}()
	return lines
}

func (p Program) take(process *child.Process, t *Turn, line string) error {
	event := gjson.Parse(line)
	if !event.IsObject() || !gjson.Valid(line) {
		// An event that was cut short may be part of the reply, which diagnostics must not keep.
		if !strings.HasPrefix(line, `{"`) {
			_, _ = fmt.Fprintln(process, line)
			return nil
		}
		return t.Failed("it wrote a line of broken JSON")
	}
	if err := p.Read(t, event); err != nil || t.size <= backend.MaxReply {
		return err
	}
	return backend.ErrTooLong
}

func (p Program) checkLog(run backend.Run) (err error) {
	for i := 0; p.Logged != nil && err == nil && i < len(run.Output); i++ {
		err = p.Logged(run.Output[i])
	}
	return err
}

func (p Program) verdict(err error, t *Turn, run backend.Run, hide hiding) error {
	if err == nil {
		err = p.checkLog(run)
	}
	words, complained := errors.AsType[complaint](err)
	switch {
	case complained:
		return fmt.Errorf("%.600s; %s", strings.Join(strings.Fields(hide.text(string(words))), " "), p.Advice)
	case errors.Is(err, errSilent):
		return fmt.Errorf("%w%s; %s", err, lastWords(run), p.Advice)
	case err != nil:
		return err
	case run.Exit < 0:
		return fmt.Errorf("%s was killed%s; ask again, or look at its output", p.Name, lastWords(run))
	case run.Exit > 0:
		return fmt.Errorf("%s ended with exit code %d%s; %s", p.Name, run.Exit, lastWords(run), p.Advice)
	case !t.ended:
		return fmt.Errorf("%s exited%s: %w", p.Name, lastWords(run), backend.ErrStopped)
	}
	return nil
}

func lastWords(run backend.Run) string {
	if len(run.Output) == 0 {
		return ""
	}
	return fmt.Sprintf(" (%.600s)", strings.Join(run.Output[max(0, len(run.Output)-4):], " | "))
}
