// Package supervisor looks after one backend. [Supervisor.Stream] retries failed requests behind a circuit breaker,
// and [Supervisor.Watch] checks a local server's health and starts the server if the settings say how. Both keep the
// [State] that the status line shows.
//
// A request is retried after no connection, 408, 409, 429 or 5xx, and never after any output, which a second reply would
// repeat. Health is never checked by a paid request.
package supervisor

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/sony/gobreaker/v2"

	"belay/agent/internal/backend"
	"belay/internal/wait"
)

// State is the condition of a backend, as the status line shows it.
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
	// Start is the command that starts that server, or nil if belay does not start it.
	Start []string
	// Changed is called after each change of state, with the problem if there is one.
	Changed func(State, string)
}

// A Supervisor looks after one backend. It is safe for concurrent use.
type Supervisor struct {
	Options
	timing    timing
	ctx       context.Context // ends with Close
	cancel    context.CancelFunc
	watchOnce sync.Once
	watching  sync.WaitGroup
	restart   wait.Signal

	mu            sync.Mutex
	state         State
	problem       string
	gaveUp        bool          // belay no longer restarts the server
	changed       chan struct{} // closed and replaced at each change
	breaker       *gobreaker.CircuitBreaker[backend.Reply]
	lastFailure   string // the message of the last failure that counted against the breaker
	lastFailureAt time.Time
	runs          []backend.Run
	runningServer func() backend.Run // describes the server that belay started; nil if none runs
}

// New returns an idle supervisor.
func New(o Options) *Supervisor {
	s := &Supervisor{
		Options: o, state: Idle, breaker: newBreaker(), restart: wait.NewSignal(), changed: make(chan struct{}),
		timing: timing{healthInterval: 2 * time.Second, startingInterval: 100 * time.Millisecond, firstBackoff: 500 * time.Millisecond},
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Close ends the health checks, and the server if belay started it.
func (s *Supervisor) Close() {
	s.cancel()
	s.watchOnce.Do(func() {}) // A later Watch must not start anything.
	s.watching.Wait()
}

// State returns the state, and what is wrong if anything is.
func (s *Supervisor) State() (State, string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state, s.problem
}

func (s *Supervisor) setState(state State, problem string) { s.update(state, problem, false) }

func (s *Supervisor) update(state State, problem string, gaveUp bool) {
	s.mu.Lock()
	same := s.state == state && s.problem == problem
	if !same && state == Running && s.Health != nil {
		s.breaker = newBreaker() // The server is back, so requests need not wait for the breaker.
	}
	s.state = state
	s.problem = problem
	s.gaveUp = gaveUp
	close(s.changed)
	s.changed = make(chan struct{})
	s.mu.Unlock()
	if !same {
		s.Changed(state, problem)
	}
}

// RecordRun keeps the record of a program that has ended, for the diagnostics.
func (s *Supervisor) RecordRun(run backend.Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs[max(0, len(s.runs)+1-keptRuns):], run)
}

// Runs returns the last programs that ended, oldest first, and the server that is running, if any.
func (s *Supervisor) Runs() (ended []backend.Run, running *backend.Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.runningServer != nil {
		running = new(s.runningServer())
	}
	return slices.Clone(s.runs), running
}

// Restart closes the breaker, forgets past crashes, and starts belay's own server afresh.
func (s *Supervisor) Restart() {
	s.mu.Lock()
	s.breaker = newBreaker()
	s.mu.Unlock()
	if len(s.Start) > 0 {
		s.setState(Starting, "")
	} else {
		s.setState(Idle, "")
	}
	s.restart.Send()
	s.Watch()
}
