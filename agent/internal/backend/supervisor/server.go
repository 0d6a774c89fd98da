package supervisor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"belay/agent/internal/backend/child"
)

const (
	healthEvery   = 2 * time.Second
	startingEvery = 100 * time.Millisecond
	// A large model takes minutes to load.
	startLimit = 5 * time.Minute
	// maxMissed health checks in a row mean that a server hangs.
	maxMissed    = 5
	maxCrashes   = 4
	firstBackoff = 500 * time.Millisecond
	// A server that stayed up for steadyAfter starts its count of crashes anew.
	steadyAfter = time.Minute
)

// Watch starts the health checks of a local server, and the server itself if need be.
func (s *Supervisor) Watch() {
	if s.Health != nil {
		s.watch.Do(func() { s.working.Go(s.keep) })
	}
}

// Ready waits while belay's own server is starting. It fails if belay has given that up.
func (s *Supervisor) Ready(ctx context.Context) error {
	if len(s.Start) == 0 {
		return nil
	}
	for s.Watch(); ; {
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
		case <-s.alive.Done():
			return s.alive.Err()
		}
	}
}

func (s *Supervisor) check() error {
	ctx, cancel := context.WithTimeout(s.alive, healthEvery)
	defer cancel()
	return s.Health(ctx)
}

// pause reports whether the tester asked for a restart in the meantime.
func (s *Supervisor) pause(d time.Duration, or <-chan struct{}) (restart bool) {
	select {
	case <-s.restart:
		return true
	case <-or:
	case <-s.alive.Done():
	case <-time.After(d):
	}
	return false
}

func (s *Supervisor) keep() {
	for crashes := 0; s.alive.Err() == nil; {
		wait := healthEvery
		switch err := s.check(); {
		case s.alive.Err() != nil:
		case err == nil: // a server that someone else started
			crashes = 0
			s.set(Running, "")
		case len(s.Start) == 0:
			s.unhealthy(err)
		case crashes < maxCrashes:
			crashes, wait = s.runServer(crashes)
		}
		if s.pause(wait, nil) {
			crashes = 0
		}
	}
}

func (s *Supervisor) unhealthy(err error) {
	state, _ := s.State()
	if state != Idle {
		state = Crashed
	}
	s.set(state, err.Error())
}

// runServer returns the new count of crashes, and how long to wait before the next start.
func (s *Supervisor) runServer(crashes int) (int, time.Duration) {
	s.set(Starting, "")
	started := time.Now()
	problem := s.serve()
	if problem == nil {
		return 0, 0
	}
	if crashes++; time.Since(started) > steadyAfter {
		crashes = 1
	}
	if crashes == maxCrashes {
		s.change(Crashed, fmt.Sprintf("%v; belay gave up after %d tries; correct start in the settings", problem, maxCrashes), true)
		return crashes, healthEvery
	}
	s.set(Crashed, fmt.Sprintf("%v; belay starts it again", problem))
	return crashes, firstBackoff << (crashes - 1)
}

// serve runs the server until it ends. It returns nil if belay ended it on purpose.
func (s *Supervisor) serve() error {
	process, err := child.Start(child.Spec{Command: s.Start, Quiet: true})
	if err != nil {
		return fmt.Errorf("the server cannot be started (%w); correct start in the settings", err)
	}
	s.mu.Lock()
	s.server = process.Run
	s.mu.Unlock()
	err = s.attend(process)
	process.Stop()
	s.mu.Lock()
	s.server = nil
	s.mu.Unlock()
	s.Ran(process.Run())
	return err
}

func (s *Supervisor) attend(process *child.Process) error {
	wait, missed, deadline := startingEvery, 0, time.Now().Add(startLimit)
	for !s.pause(wait, process.Done()) && s.alive.Err() == nil {
		select {
		case <-process.Done():
			run := process.Run()
			return fmt.Errorf("the server ended with exit code %d%s", run.Exit, lastWords(run.Output))
		default:
		}
		err := s.check()
		switch missed++; {
		case err == nil:
			wait, missed = healthEvery, 0
			s.set(Running, "")
		case wait == healthEvery && missed >= maxMissed, wait == startingEvery && time.Now().After(deadline):
			return fmt.Errorf("the server runs but does not answer (%w)", err)
		}
	}
	return nil
}

func lastWords(output []string) string {
	if len(output) == 0 {
		return ""
	}
	return fmt.Sprintf(" (%.200s)", output[len(output)-1])
}
