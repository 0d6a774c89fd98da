// Package mcphttp puts the MCP server on a port. It decides who gets in, and
// knows nothing of the protocol behind it.
package mcphttp

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"time"

	"belay/agent/events"
	"belay/config"
	"belay/internal/wait"
)

const (
	maxRestarts  = 4
	restartPause = 2 * time.Second
	steadyAfter  = time.Minute // of serving, which earns the restarts back
)

var (
	errYielded  = errors.New("another belay on this engagement took over")
	errShutDown = errors.New("a client with the token shut it down")
)

// Options are the parts that a server works with.
type Options struct {
	config.Serve
	Streamable, SSE http.Handler
	Engagement      string // the same only for belays on one engagement
	Keeper          *config.Keeper
	Token           *Token
	Changed         func(events.ServerStatus)
	Log             func(line string) // a line is a predicate: its subject is the server
}

type server struct {
	Options
	listen func(netip.AddrPort) (net.Listener, error)
	dial   func(ctx context.Context, network, address string) (net.Conn, error)

	log   *quietLog
	stop  context.CancelCauseFunc
	cert  tls.Certificate
	state events.ServerStatus
}

// Serve serves at the typed address, or else the settings'. It returns nil when
// ctx ends or the server is shut down, and otherwise why it failed.
func Serve(ctx context.Context, typed string, o Options) error {
	listen := func(address netip.AddrPort) (net.Listener, error) { return net.Listen("tcp", address.String()) }
	return (&server{Options: o, listen: listen, dial: new(net.Dialer).DialContext}).run(ctx, typed)
}

func (s *server) run(ctx context.Context, typed string) error {
	ctx, s.stop = context.WithCancelCause(ctx)
	defer s.stop(nil)
	s.log = &quietLog{write: s.Log, spells: map[string]*spell{}}
	s.state.External = s.External
	s.enter(events.ServerStarting, "")
	listener, err := s.open(ctx, typed)
	if err == nil {
		err = s.keepUp(ctx, listener)
	}
	s.log.close()
	s.state = events.ServerStatus{}
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errYielded), errors.Is(cause, errShutDown):
		s.enter(events.ServerOff, cause.Error())
	case cause != nil:
		s.enter(events.ServerOff, "")
	default:
		s.enter(events.ServerFailed, err.Error())
		return err
	}
	return nil
}

func (s *server) enter(phase events.ServerPhase, problem string) {
	s.state.Phase, s.state.Problem = phase, problem
	s.Changed(s.state)
}

// open binds only once the address is allowed, and the token and certificate are at hand.
func (s *server) open(ctx context.Context, typed string) (net.Listener, error) {
	address, err := s.Address(typed)
	if err != nil {
		return nil, err
	}
	host, _, _ := net.SplitHostPort(address)
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; listen on an IP address of this machine, or on a name that has one", err)
	}
	token, err := s.Token.Get(ctx)
	if err != nil {
		return nil, err
	}
	s.state.Warning = tokenWarning(token)
	if s.External {
		if s.cert, s.state.Cert, err = certificate(s.Serve, s.Keeper, host); err != nil {
			return nil, err
		}
		if s.state.Cert == "" {
			s.state.Warning = cmp.Or(s.state.Warning, "nothing is written, so clients have no certificate file to trust; set serve.cert and serve.key")
		}
	}
	listener, err := s.claim(ctx, addressOf(resolved))
	if err != nil {
		return nil, err
	}
	port := strconv.Itoa(int(addressOf(listener.Addr()).Port()))
	s.state.URL = s.scheme() + "://" + net.JoinHostPort(publicName(host), port) + "/mcp"
	return listener, nil
}

func addressOf(address net.Addr) netip.AddrPort {
	parsed, _ := netip.ParseAddrPort(address.String())
	return parsed
}

func (s *server) scheme() string {
	if s.External {
		return "https"
	}
	return "http"
}

// keepUp restarts on the same port, where the clients are. It never takes that over: the holder may be a successor.
func (s *server) keepUp(ctx context.Context, listener net.Listener) (err error) {
	address := addressOf(listener.Addr())
	for restarts := 0; ; restarts++ {
		if err == nil {
			since := time.Now()
			if err = s.serve(ctx, listener); time.Since(since) >= steadyAfter {
				restarts = 0
			}
		}
		if ctx.Err() != nil || restarts == maxRestarts {
			return cmp.Or(ctx.Err(), fmt.Errorf("%w; belay gave up after %d restarts, so start the server again", err, maxRestarts))
		}
		s.enter(events.ServerRestarting, err.Error())
		if wait.For(ctx, restartPause) != nil {
			return ctx.Err()
		}
		listener, err = s.listen(address)
	}
}

// serve closes the listener and every connection before it returns.
func (s *server) serve(ctx context.Context, listener net.Listener) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	web := &http.Server{
		Handler: s, DisableGeneralOptionsHandler: true, // even OPTIONS * meets the guard
		ReadHeaderTimeout: headTimeout, WriteTimeout: ioTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHead,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ConnState:   new(lobby).track,
		ErrorLog:    log.New(s.log, "", 0),
	}
	defer func() { _ = web.Close() }()
	context.AfterFunc(ctx, func() { _ = web.Close() })
	if s.External { // HTTP/1 only, so the limits on a connection are those on a request
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{s.cert}, NextProtos: []string{"http/1.1"}})
	}
	s.enter(events.ServerServing, "")
	return web.Serve(listener)
}
