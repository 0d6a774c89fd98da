package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/config"
	"belay/mcpclient"
)

const (
	defaultCallLimit = 2 * time.Minute
	maxMessage       = 16 << 20
	// A launcher such as npx may have to fetch its program first.
	programHandshake = time.Minute
	httpHandshake    = 10 * time.Second
)

// State says whether a server's tools can run.
type State string

// The states.
const (
	Connecting State = "connecting" // its first attempt has not ended
	Up         State = "up"
	Down       State = "down"
	Off        State = "switched off"
)

// Status is what the tester may be told of a server.
type Status struct {
	Name    string
	State   State
	Problem string // why it is down, and what to do. It may quote the server, so it is not for a model
	Tools   int
}

// Server is one external server. It is safe for concurrent use.
type Server struct {
	Name            string
	settings        config.Server
	paths           config.Paths
	changed         func(Status)
	client          *mcpclient.Client // nil if the server is switched off or its address is invalid
	started         sync.Once
	firstAttempt    context.Context // ends when the first attempt to connect has ended
	endFirstAttempt context.CancelFunc

	mu      sync.Mutex
	status  Status
	tools   *[]mcpclient.Tool
	token   string
	secrets map[string]string // the token or the variables that the server was given, by name
	program *program          // the program that was started last, or nil
}

func newServer(name string, o Options) *Server {
	s := &Server{
		Name: name, settings: o.Servers[name], paths: o.Paths, changed: o.Changed,
		status: Status{Name: name, State: Connecting},
	}
	s.firstAttempt, s.endFirstAttempt = context.WithCancel(context.Background())
	options := mcpclient.Options{
		Endpoint: s.settings.URL, Version: o.Version, Token: s.bearerToken, Handshake: httpHandshake, MaxMessage: maxMessage,
		Transport: transportNamed(s.settings.Transport),
	}
	if s.settings.Command != nil {
		options.Start = s.startProgram
		options.Handshake = programHandshake
	}
	if slices.Contains(o.Disabled, "ext:"+strings.ToLower(name)+":*") {
		s.status.State = Off
		return s
	}
	client, err := mcpclient.New(options)
	if err != nil {
		s.status = Status{Name: name, State: Down, Problem: err.Error()}
	}
	s.client = client
	return s
}

func transportNamed(name string) mcpclient.Transport {
	switch name {
	case "http":
		return mcpclient.Streamable
	case "sse":
		return mcpclient.SSE
	}
	return mcpclient.Either
}

func (s *Server) start() {
	s.started.Do(func() {
		go func() {
			defer s.endFirstAttempt()
			if s.client != nil {
				s.client.WatchTools(s.report)
			}
		}()
	})
}

func (s *Server) close() {
	if s.client != nil {
		_ = s.client.Close() // Close never fails.
	}
}

// report takes each result of the client's WatchTools. It stops the retries if a secret cannot be read, because the
// secret's command may ask for a passphrase each time.
func (s *Server) report(tools []mcpclient.Tool, err error) (keepGoing bool) {
	defer s.endFirstAttempt()
	s.mu.Lock()
	before := s.status
	now := Status{Name: s.Name, State: Up, Tools: len(tools)}
	if err == nil {
		s.tools = &tools
	} else {
		now.State = Down
		now.Problem = s.explain(err)
	}
	if errors.Is(err, mcpclient.ErrUnauthorized) && s.tools != nil {
		s.token = "" // The token has worked before, so it may have expired, and is read again.
	}
	s.status = now
	s.mu.Unlock()
	if now != before {
		s.changed(now)
	}
	_, secretUnavailable := errors.AsType[secretError](err)
	return !secretUnavailable
}

// Status returns the server's status now.
func (s *Server) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

// Tools returns the latest list of tools, or nil if there has been none. The list is kept when the connection ends.
// Each new list has a new pointer, so a caller can tell when it has changed.
func (s *Server) Tools() *[]mcpclient.Tool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tools
}

// Lacks returns why no tool of the server can run now, or nil if they can. The error is safe to show to a model.
func (s *Server) Lacks() error {
	if s.Status().State != Up {
		return s.unreachable()
	}
	return nil
}

func (s *Server) unreachable() error {
	return fmt.Errorf("the external server %s is not connected, so nothing was sent; "+
		"the tester can run belay doctor to see why", s.Name)
}

// Call runs a tool once. Its errors hold nothing that the server said.
func (s *Server) Call(ctx context.Context, tool string, arguments map[string]any) (mcpclient.Result, error) {
	const next = "it may have run, so do not repeat it unless the tester asks"
	limit := cmp.Or(time.Duration(s.settings.Timeout)*time.Second, defaultCallLimit)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	result, err := s.client.Call(ctx, tool, arguments)
	switch {
	case err == nil:
		return result, nil
	case errors.Is(err, mcpclient.ErrNotSent):
		return result, s.unreachable()
	case errors.Is(err, context.DeadlineExceeded):
		return result, fmt.Errorf("outcome unknown: no answer to the call came from %s in %v, its timeout; %s", s.Name, limit, next)
	default:
		return result, fmt.Errorf("outcome unknown: the answer to the call was lost, or over 16 MiB; %s", next)
	}
}
