//go:build unix

package main

import (
	"bufio"
	"io"
	"os/exec"
	"regexp"
	"testing"
	"time"
)

// A childProcess is a belay that runs beside the test, with pipes for its standard streams.
type childProcess struct {
	*testing.T
	command        *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr <-chan string // closed when belay ends
}

// start starts a command, which is killed when the test ends.
func start(t *testing.T, command *exec.Cmd) childProcess {
	stdin, err := command.StdinPipe()
	must(t, err)
	lines := func(pipe io.ReadCloser, err error) <-chan string {
		must(t, err)
		all := make(chan string, 1000)
		go func() {
			defer close(all)
			for scanner := bufio.NewScanner(pipe); scanner.Scan(); {
				all <- scanner.Text()
			}
		}()
		return all
	}
	s := childProcess{T: t, command: command, stdin: stdin, stdout: lines(command.StdoutPipe()), stderr: lines(command.StderrPipe())}
	must(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	return s
}

// await returns the groups of the next line that matches a pattern.
func (s childProcess) await(lines <-chan string, pattern string) []string {
	s.Helper()
	var skipped []string
	for timeout := time.After(waitLimit); ; {
		select {
		case line, more := <-lines:
			if match := regexp.MustCompile(pattern).FindStringSubmatch(line); match != nil {
				return match
			}
			skipped = append(skipped, line)
			if more {
				continue
			}
		case <-timeout:
		}
		s.Fatalf("waited in vain for %s, and got %q", pattern, skipped)
	}
}

func (s childProcess) kill() {
	must(s.T, s.command.Process.Kill())
	_ = s.command.Wait()
}
