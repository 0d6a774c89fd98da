// Package supervisor looks after one backend: its state, its server, retries and the breaker.
package supervisor

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/sony/gobreaker/v2"

	"belay/agent/internal/backend"
)

// State is how a backend stands.
type State string

// The states.
const (
	Idle     State = "idle"
	Starting State = "starting"
	Running  State = "running"
	Crashed  State = "crashed"
)

const keptRuns = 5

// Options say what is supervised.
type Options struct {
	// Health is nil unless the backend is a server on this machine.
	Health func(context.Context) error
	// Start is the command that starts that server, if belay is to.
	Start []string
	// Changed is called after each change of state, with the problem if there is one.
	Changed func(State, string)
}

// Supervisor is safe for concurrent use.
type Supervisor struct {
	Options
	alive   context.Context
	end     context.CancelFunc
	watch   sync.Once
	working sync.WaitGroup
	restart chan struct{}

	mu            sync.Mutex
	state         State
	problem       string
	gaveUp        bool
	changed       chan struct{} // closed and replaced at each change
	breaker       *gobreaker.CircuitBreaker[backend.Reply]
	lastFailure   string // that counted against the breaker
	lastFailureAt time.Time
	runs          []backend.Run
	server        func() backend.Run // of the one that is running
}

// New returns an idle supervisor.
func New(o Options) *Supervisor {
	s := &Supervisor{Options: o, state: Idle, restart: make(chan struct{}, 1), changed: make(chan struct{}), breaker: newBreaker()}
	s.alive, s.end = context.WithCancel(context.Background())
	return s
}

// Close ends the health checks, and the server if belay started it.
func (s *Supervisor) Close() {
	s.end()
	s.watch.Do(func() {})
	s.working.Wait()
}

// State returns the state, and what is wrong if anything is.
func (s *Supervisor) State() (State, string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state, s.problem
}

func (s *Supervisor) set(state State, problem string) { s.change(state, problem, false) }

func (s *Supervisor) change(state State, problem string, gaveUp bool) {
	s.mu.Lock()
	same := s.state == state && s.problem == problem
	if !same && state == Running && s.Health != nil {
		s.breaker = newBreaker() // the server is back, so there is no cause to wait
	}
	s.state, s.problem, s.gaveUp = state, problem, gaveUp
	close(s.changed)
	s.changed = make(chan struct{})
	s.mu.Unlock()
	if !same {
		s.Changed(state, problem)
	}
}

// Ran keeps a program's end for the diagnostics.
func (s *Supervisor) Ran(run backend.Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs[max(0, len(s.runs)+1-keptRuns):], run)
}

// Runs returns the last programs that ended, oldest first, and the server that is running, if any.
func (s *Supervisor) Runs() (ended []backend.Run, running *backend.Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server != nil {
		running = new(s.server())
	}
	return slices.Clone(s.runs), running
}

// Restart closes the breaker, forgets past crashes, and starts belay's own server afresh.
func (s *Supervisor) Restart() {
	s.mu.Lock()
	s.breaker = newBreaker()
	s.mu.Unlock()
	if len(s.Start) > 0 {
		s.set(Starting, "")
	} else {
		s.set(Idle, "")
	}
	select {
	case s.restart <- struct{}{}:
	default:
	}
	s.Watch()
}
