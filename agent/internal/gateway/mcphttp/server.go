// Package mcphttp puts the MCP server on a port. It decides who gets in, and knows nothing of the protocol behind it.
// Start at [Serve]; the function guard holds the rules of admission.
//
// A server that finds its port taken asks the holder to yield only if that answers the health route like a belay, and under
// TLS has belay's current certificate. It sends a proof and never the token, so a program that poses as belay learns nothing.
// Only a belay on the same engagement and in the same mode yields. Refusals are logged once for each reason and minute, and
// quote nothing that the peer sent.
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
	stableAfter  = time.Minute // after serving for this long, the count of restarts starts again
)

var (
	errYielded  = errors.New("another belay on this engagement took over")
	errShutDown = errors.New("a client with the token shut it down")
)

// Options are the parts that a server works with.
type Options struct {
	config.Serve
	Streamable, SSE http.Handler
	Engagement      string // an id that only belays on the same engagement share
	Secrets         *config.SealedSecrets
	Token           *Token
	Changed         func(events.ServerStatus)
	Log             func(line string) // each line continues "the MCP server ..."

	yieldTimeout time.Duration // zero for the default
}

// A server is one run of Serve. Tests replace listen and dial.
type server struct {
	Options
	listen func(netip.AddrPort) (net.Listener, error)
	dial   func(ctx context.Context, network, address string) (net.Conn, error)

	log   *throttledLog
	stop  context.CancelCauseFunc
	cert  tls.Certificate
	state events.ServerStatus
}

// Serve listens at the requested address, or at that of the settings if it is empty. It returns nil when ctx ends or the
// server is shut down, and otherwise why it failed.
func Serve(ctx context.Context, requested string, o Options) error {
	listen := func(address netip.AddrPort) (net.Listener, error) { return net.Listen("tcp", address.String()) }
	return (&server{Options: o, listen: listen, dial: new(net.Dialer).DialContext}).run(ctx, requested)
}

func (s *server) run(ctx context.Context, requested string) error {
	ctx, s.stop = context.WithCancelCause(ctx)
	defer s.stop(nil)
	s.log = &throttledLog{write: s.Log, recent: map[string]*repeats{}}
	s.state.External = s.External
	s.setPhase(events.ServerStarting, "")
	listener, err := s.open(ctx, requested)
	if err == nil {
		err = s.serveAndRestart(ctx, listener)
	}
	s.log.close()
	s.state = events.ServerStatus{}
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errYielded), errors.Is(cause, errShutDown):
		s.setPhase(events.ServerOff, cause.Error())
	case cause != nil:
		s.setPhase(events.ServerOff, "")
	default:
		s.setPhase(events.ServerFailed, err.Error())
		return err
	}
	return nil
}

func (s *server) setPhase(phase events.ServerPhase, problem string) {
	s.state.Phase, s.state.Problem = phase, problem
	s.Changed(s.state)
}

// open binds the port, but only once the address is known to be allowed, and the token and certificate are ready.
func (s *server) open(ctx context.Context, requested string) (net.Listener, error) {
	address, err := s.Address(requested)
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
		s.cert, s.state.Cert, err = certificate(s.Serve, s.Secrets, host)
		if err != nil {
			return nil, err
		}
		if s.state.Cert == "" {
			const noFile = "nothing is written, so clients have no certificate file to trust; set serve.cert and serve.key"
			s.state.Warning = cmp.Or(s.state.Warning, noFile)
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

// serveAndRestart serves, and after a failure starts again on the same port, which the clients know. It never takes the
// port over, as the holder may be a belay that has succeeded this one.
func (s *server) serveAndRestart(ctx context.Context, listener net.Listener) (err error) {
	address := addressOf(listener.Addr())
	for restarts := 0; ; restarts++ {
		if err == nil {
			since := time.Now()
			err = s.serve(ctx, listener)
			if time.Since(since) >= stableAfter {
				restarts = 0
			}
		}
		if ctx.Err() != nil || restarts == maxRestarts {
			return cmp.Or(ctx.Err(), fmt.Errorf("%w; belay gave up after %d restarts, so start the server again", err, maxRestarts))
		}
		s.setPhase(events.ServerRestarting, err.Error())
		if wait.For(ctx, restartPause) != nil {
			return ctx.Err()
		}
		listener, err = s.listen(address)
	}
}

// serve answers requests until the listener fails or ctx ends. It closes the listener and every connection before it
// returns.
func (s *server) serve(ctx context.Context, listener net.Listener) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	web := &http.Server{
		Handler: s, DisableGeneralOptionsHandler: true, // even OPTIONS * meets the guard
		ReadHeaderTimeout: headTimeout, WriteTimeout: ioTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHead,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ConnState:   new(waitingConns).track,
		ErrorLog:    log.New(s.log, "", 0),
	}
	defer func() { _ = web.Close() }()
	context.AfterFunc(ctx, func() { _ = web.Close() })
	if s.External { // HTTP/1 only, so the limits on a connection are those on a request
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{s.cert}, NextProtos: []string{"http/1.1"}})
	}
	s.setPhase(events.ServerServing, "")
	return web.Serve(listener)
}
