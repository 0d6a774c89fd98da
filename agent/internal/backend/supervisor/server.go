package supervisor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"belay/agent/internal/backend/child"
)

const (
	// startLimit is long because a large model takes minutes to load.
	startLimit = 5 * time.Minute
	// checkLimit bounds one health check.
	checkLimit = 2 * time.Second
	// A server that fails maxMissedChecks health checks in a row is taken to hang.
	maxMissedChecks = 5
	maxCrashes      = 4
	// A server that stayed up for steadyAfter starts its count of crashes anew.
	steadyAfter = time.Minute
)

// timing holds the waits of the health checks. Tests that run real programs shorten them.
type timing struct {
	healthInterval   time.Duration // between the checks of a server
	startingInterval time.Duration // between the checks of a server that has not answered yet
	firstBackoff     time.Duration // before the restart after a first crash; it doubles with each crash
}

// Watch starts the health checks of a local server, and the server itself if need be.
func (s *Supervisor) Watch() {
	if s.Health != nil {
		s.watchOnce.Do(func() { s.watching.Go(s.monitor) })
	}
}

// Ready waits while belay's own server is starting. It fails if belay has given up starting the server.
func (s *Supervisor) Ready(ctx context.Context) error {
	if len(s.Start) == 0 {
		return nil
	}
	s.Watch()
	for {
		s.mu.Lock()
		state, problem, gaveUp, changed := s.state, s.problem, s.gaveUp, s.changed
		s.mu.Unlock()
		switch {
		case state == Running:
			return nil
		case gaveUp:
			return errors.New(problem)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-s.ctx.Done():
			return s.ctx.Err()
		}
	}
}

func (s *Supervisor) checkHealth() error {
	ctx, cancel := context.WithTimeout(s.ctx, checkLimit)
	defer cancel()
	return s.Health(ctx)
}

// sleep waits for d, for wake or for Close. It ends early and returns true if the tester asks for a restart.
func (s *Supervisor) sleep(d time.Duration, wake <-chan struct{}) (restart bool) {
	select {
	case <-s.restart:
		return true
	case <-wake:
	case <-s.ctx.Done():
	case <-time.After(d):
	}
	return false
}

// monitor checks the server's health until Close, and runs the server while no other answers.
func (s *Supervisor) monitor() {
	for crashes := 0; s.ctx.Err() == nil; {
		delay := s.timing.healthInterval
		err := s.checkHealth()
		switch {
		case s.ctx.Err() != nil:
		case err == nil: // Someone else started this server.
			crashes = 0
			s.setState(Running, "")
		case len(s.Start) == 0:
			s.reportUnhealthy(err)
		case crashes < maxCrashes:
			crashes, delay = s.runAndCount(crashes)
		}
		if s.sleep(delay, nil) {
			crashes = 0
		}
	}
}

// reportUnhealthy records a failed check. A server that has never answered is idle, not crashed.
func (s *Supervisor) reportUnhealthy(err error) {
	state, _ := s.State()
	if state != Idle {
		state = Crashed
	}
	s.setState(state, err.Error())
}

// runAndCount runs the server once. It returns the new count of crashes, and how long to wait before the next start.
func (s *Supervisor) runAndCount(crashes int) (int, time.Duration) {
	s.setState(Starting, "")
	started := time.Now()
	problem := s.runServer()
	if problem == nil {
		return 0, 0
	}
	crashes++
	if time.Since(started) > steadyAfter {
		crashes = 1
	}
	if crashes == maxCrashes {
		s.update(Crashed, fmt.Sprintf("%v; belay gave up after %d tries; correct start in the settings", problem, maxCrashes), true)
		return crashes, s.timing.healthInterval
	}
	s.setState(Crashed, fmt.Sprintf("%v; belay starts it again", problem))
	return crashes, s.timing.firstBackoff << (crashes - 1)
}

// runServer runs the server until it ends. It returns nil if belay ended it on purpose.
func (s *Supervisor) runServer() error {
	process, err := child.Start(child.Spec{Command: s.Start, LogStdout: true})
	if err != nil {
		return fmt.Errorf("the server cannot be started (%w); correct start in the settings", err)
	}
	s.mu.Lock()
	s.runningServer = process.Run
	s.mu.Unlock()
	err = s.watchProcess(process)
	process.Stop()
	s.mu.Lock()
	s.runningServer = nil
	s.mu.Unlock()
	s.RecordRun(process.Run())
	return err
}

// watchProcess checks the server's health until it exits or hangs. It returns nil after Close or Restart.
func (s *Supervisor) watchProcess(process *child.Process) error {
	interval := s.timing.startingInterval
	deadline := time.Now().Add(startLimit)
	answered := false
	missed := 0
	for !s.sleep(interval, process.Done()) && s.ctx.Err() == nil {
		select {
		case <-process.Done():
			run := process.Run()
			return fmt.Errorf("the server ended with exit code %d%s", run.Exit, lastOutput(run.Output))
		default:
		}
		err := s.checkHealth()
		if err == nil {
			interval = s.timing.healthInterval
			answered = true
			missed = 0
			s.setState(Running, "")
			continue
		}
		missed++
		if answered && missed >= maxMissedChecks || !answered && time.Now().After(deadline) {
			return fmt.Errorf("the server runs but does not answer (%w)", err)
		}
	}
	return nil
}

func lastOutput(output []string) string {
	if len(output) == 0 {
		return ""
	}
	return fmt.Sprintf(" (%.200s)", output[len(output)-1])
}
