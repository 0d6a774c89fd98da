package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/child"
	"belay/internal/lazyregexp"
)

// pollInterval is how often a running program's log and its silence are checked.
const pollInterval = 100 * time.Millisecond

var errSilent = errors.New("sent nothing")

// An invocation is one run of a program that writes a reply as lines of JSON.
type invocation struct {
	child.Spec
	name        string // of the program, for messages
	key         string // is hidden in messages and diagnostics
	installHint string // the next step if the program is missing
	failureHint string // the next step if it fails
	read        readFunc
	// checkLog, if set, is given each of the last lines of standard error, perhaps more than once.
	// An error stops the program.
	checkLog func(line string) error
}

// checkSettings refuses the settings that belay cannot enforce on another program.
func checkSettings(o backend.Options) error {
	if o.ViaProxy || o.BaseURL != "" {
		return errors.New("this kind's program makes its own connections; remove via_proxy and base_url, and tell the program itself")
	}
	return nil
}

// run runs the program to its end. It keeps the contract of backend.Backend's Stream.
func (in invocation) run(ctx context.Context, o backend.Options, emit func(backend.Delta)) (backend.Reply, error) {
	if err := ctx.Err(); err != nil {
		return backend.Reply{}, err
	}
	keys := keysOf(in.key, in.Env)
	process, err := child.Start(in.Spec)
	if err != nil {
		o.OnExit(keys.hideInRun(backend.Run{Command: in.Command, Exit: -1, Output: []string{err.Error()}}))
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return backend.Reply{}, fmt.Errorf("%s was not found (%w); %s", in.name, err, in.installHint)
		}
		return backend.Reply{}, fmt.Errorf("%s cannot be started (%w); correct command in the settings", in.name, err)
	}
	builder := &replyBuilder{emit: emit}
	err = in.readOutput(ctx, process, builder, o.SilenceLimit)
	process.Stop()
	run := keys.hideInRun(process.Run())
	o.OnExit(run)
	reply := backend.Reply{Text: builder.text.String(), Usage: builder.usage}
	if ctx.Err() != nil {
		return reply, ctx.Err()
	}
	if err == nil {
		err = in.errorInLog(run)
	}
	if err != nil {
		return reply, in.explain(err, run, keys)
	}
	if err := in.errorInExit(run, builder.complete); err != nil {
		return reply, err
	}
	reply.Calls = builder.calls
	return reply, nil
}

// readOutput reads events until the program has ended and all of its output is read, or until there is a reason to stop it.
func (in invocation) readOutput(ctx context.Context, process *child.Process, reply *replyBuilder, silence time.Duration) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	scanner := bufio.NewScanner(process.Stdout())
	scanner.Buffer(nil, 2*backend.MaxReply) // The limit leaves room for JSON's escapes.
	lines := linesOf(ctx, scanner)
	exited := process.Done()
	lastLineAt := time.Now()
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var err error
	for err == nil && (lines != nil || exited != nil) {
		select {
		case line, more := <-lines:
			switch {
			case more:
				err = in.readLine(process, reply, line)
				lastLineAt = time.Now()
			case errors.Is(scanner.Err(), bufio.ErrTooLong):
				err = backend.ErrTooLong
			default:
				lines = nil
			}
		case <-exited:
			exited = nil
		case <-ctx.Done():
			err = ctx.Err()
		case <-ticker.C:
			err = in.errorInLog(process.Run())
			if err == nil && time.Since(lastLineAt) > silence {
				err = fmt.Errorf("%s %w for %v and was stopped", in.name, errSilent, silence)
			}
		}
	}
	return err
}

// linesOf sends the scanner's lines, and closes the channel after the last.
func linesOf(ctx context.Context, scanner *bufio.Scanner) <-chan string {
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

// readLine adds an event to the reply, and any other line to the program's log.
func (in invocation) readLine(process *child.Process, reply *replyBuilder, line string) error {
	event := gjson.Parse(line)
	if !event.IsObject() || !gjson.Valid(line) {
		// An event that was cut short may hold part of the reply, which diagnostics must not keep.
		if strings.HasPrefix(line, `{"`) {
			return reportedError("it wrote a line of broken JSON")
		}
		process.Log(line)
		return nil
	}
	if err := in.read(reply, event); err != nil {
		return err
	}
	if reply.size > backend.MaxReply {
		return backend.ErrTooLong
	}
	return nil
}

func (in invocation) errorInLog(run backend.Run) error {
	if in.checkLog == nil {
		return nil
	}
	for _, line := range run.Output {
		if err := in.checkLog(line); err != nil {
			return err
		}
	}
	return nil
}

// explain adds the next step to the error for which the program was stopped.
func (in invocation) explain(err error, run backend.Run, keys keyList) error {
	if reported, ok := errors.AsType[reportedError](err); ok {
		message := keys.hide(in.name + " failed: " + string(reported))
		return fmt.Errorf("%.600s; %s", strings.Join(strings.Fields(message), " "), in.failureHint)
	}
	if errors.Is(err, errSilent) {
		return fmt.Errorf("%w%s; %s", err, lastOutput(run), in.failureHint)
	}
	return err
}

// errorInExit returns nil if the program exited with code 0 after a complete reply.
func (in invocation) errorInExit(run backend.Run, complete bool) error {
	switch {
	case run.Exit < 0:
		return fmt.Errorf("%s was killed%s; ask again, or look at its output", in.name, lastOutput(run))
	case run.Exit > 0:
		return fmt.Errorf("%s ended with exit code %d%s; %s", in.name, run.Exit, lastOutput(run), in.failureHint)
	case !complete:
		return fmt.Errorf("%s exited%s: %w", in.name, lastOutput(run), backend.ErrStopped)
	}
	return nil
}

func lastOutput(run backend.Run) string {
	if len(run.Output) == 0 {
		return ""
	}
	return fmt.Sprintf(" (%.600s)", strings.Join(run.Output[max(0, len(run.Output)-4):], " | "))
}

// keyVariable matches an environment variable that holds a key. It leaves short values alone: they are switches,
// and hiding them would blot out ordinary words.
var keyVariable = lazyregexp.New(`(?is)^\w*(?:KEY|TOKEN|SECRET|PASSWORD)\w*=(.{8,})`)

// A keyList holds the keys that a program was given, to hide them in what it prints.
type keyList []string

// keysOf returns the backend's key and the keys in a program's environment.
func keysOf(key string, env []string) keyList {
	keys := keyList{key}
	for _, variable := range env {
		if match := keyVariable().FindStringSubmatch(variable); match != nil {
			keys = append(keys, match[1])
		}
	}
	return keys
}

func (keys keyList) hide(text string) string {
	for _, key := range keys {
		text = backend.WithoutKey(text, key)
	}
	return text
}

func (keys keyList) hideInRun(run backend.Run) backend.Run {
	run.Command = slices.Clone(run.Command)
	for _, texts := range [][]string{run.Command, run.Output} {
		for i, text := range texts {
			texts[i] = keys.hide(text)
		}
	}
	return run
}
