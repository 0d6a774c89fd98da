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
	callLimit  = 2 * time.Minute
	maxMessage = 16 << 20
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
	Name     string
	settings config.Server
	paths    config.Paths
	changed  func(Status)
	client   *mcpclient.Client // nil if it is never to start
	started  sync.Once
	tried    context.Context // ends with the first attempt
	endTry   context.CancelFunc

	mu      sync.Mutex
	status  Status
	tools   *[]mcpclient.Tool
	token   string
	secrets map[string]string // all that it was given, by name
	program *program          // the latest
}

func newServer(name string, o Options) *Server {
	s := &Server{Name: name, settings: o.Servers[name], paths: o.Paths, changed: o.Changed, status: Status{Name: name, State: Connecting}}
	s.tried, s.endTry = context.WithCancel(context.Background())
	options := mcpclient.Options{
		Endpoint: s.settings.URL, Version: o.Version, Token: s.bearer, Handshake: httpHandshake, MaxMessage: maxMessage,
		Transport: map[string]mcpclient.Transport{"": mcpclient.Either, "http": mcpclient.Streamable, "sse": mcpclient.SSE}[s.settings.Transport],
	}
	if s.settings.Command != nil {
		options.Start, options.Handshake = s.launch, programHandshake
	}
	var err error
	if slices.Contains(o.Disabled, "ext:"+strings.ToLower(name)+":*") {
		s.status.State = Off
	} else if s.client, err = mcpclient.New(options); err != nil {
		s.status.State, s.status.Problem = Down, err.Error()
	}
	return s
}

func (s *Server) start() {
	s.started.Do(func() {
		go func() {
			defer s.endTry()
			if s.client != nil {
				s.client.Follow(s.report)
			}
		}()
	})
}

func (s *Server) close() {
	if s.client != nil {
		_ = s.client.Close() // never fails
	}
}

// report gives up on a secret that cannot be had, since its command may ask for a passphrase each time.
func (s *Server) report(tools []mcpclient.Tool, err error) (goOn bool) {
	defer s.endTry()
	s.mu.Lock()
	before, now := s.status, Status{Name: s.Name, State: Up, Tools: len(tools)}
	if err == nil {
		s.tools = &tools
	} else {
		now.State, now.Problem = Down, s.explain(err)
	}
	if errors.Is(err, mcpclient.ErrUnauthorized) && s.tools != nil {
		s.token = "" // it has worked, so it may have expired
	}
	s.status = now
	s.mu.Unlock()
	if now != before {
		s.changed(now)
	}
	_, hopeless := errors.AsType[secretError](err)
	return !hopeless
}

// Status returns the server's status now.
func (s *Server) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

// Tools returns the latest list, which outlasts a connection, or nil. A new list is a new pointer.
func (s *Server) Tools() *[]mcpclient.Tool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tools
}

// Lacks says why no tool of the server can run now, in words that are fit for a model.
func (s *Server) Lacks() error {
	if s.Status().State != Up {
		return s.unreachable()
	}
	return nil
}

func (s *Server) unreachable() error {
	return fmt.Errorf("the external server %s is not connected, so nothing was sent; the tester can run belay doctor to see why", s.Name)
}

// Call runs a tool once. Its errors hold nothing that the server said.
func (s *Server) Call(ctx context.Context, tool string, arguments map[string]any) (mcpclient.Result, error) {
	const next = "it may have run, so do not repeat it unless the tester asks"
	limit := cmp.Or(time.Duration(s.settings.Timeout)*time.Second, callLimit)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	switch result, err := s.client.Call(ctx, tool, arguments); {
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
