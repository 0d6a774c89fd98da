// Package mcpclient calls the tools of an MCP server, over SSE, Streamable HTTP or a program's
// pipes. It connects on first use and again after the connection dies, and never repeats a call.
// Start at [Client.Call]. [Client.WatchTools] keeps a connection open and reports changes to the tools.
package mcpclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"belay/internal/wait"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	defaultHandshake = 5 * time.Second
	// A message of 64 MiB can take six times that as JSON.
	defaultMaxMessage = 6 * (64 << 20)
)

// These errors say how a call failed without an answer.
var (
	ErrNotSent      = errors.New("the call was not sent")
	ErrLost         = errors.New("the call was sent, but no answer came")
	ErrUnauthorized = errors.New("the server refused the token, or wants one") // status 401; comes with ErrNotSent
	ErrForbidden    = errors.New("the server refused the connection")          // status 403; comes with ErrNotSent
)

// Transport is how a server at an endpoint is spoken to.
type Transport int

// The transports.
const (
	SSE        Transport = iota // if the endpoint gives 404, it is tried with /sse added or left out
	Streamable                  // Streamable HTTP
	Either                      // Streamable HTTP, or else SSE
)

// Options describe a server.
type Options struct {
	Endpoint  string
	Transport Transport
	// Start, in place of Endpoint, starts a program and returns its pipes. Closing the pipes must end the program,
	// and may happen more than once.
	Start   func(context.Context) (io.ReadWriteCloser, error)
	Version string // belay's version, which the server is told
	// Token is asked once per connection for a bearer token, which goes to Endpoint's origin only. It may return none.
	Token func(context.Context) (string, error)
	TLS   *tls.Config
	// BeforeDial is called before each stream is opened. Its error refuses the stream, and is wrapped in that of the call.
	BeforeDial func(ctx context.Context, stream *url.URL) error
	Handshake  time.Duration // the time limit of the handshake; 5 s if zero
	MaxMessage int           // in bytes; 384 MiB if zero
}

// Client talks to one server. It is safe for concurrent use.
type Client struct {
	options     Options
	endpoint    *url.URL        // nil for a program
	lifetime    context.Context // ends with Close
	endLifetime context.CancelFunc
	// slot holds the connection, or nil. Receiving from it acts as a lock whose wait a context can end.
	slot chan *connection
}

// New returns a client. It connects on first use.
func New(o Options) (*Client, error) {
	o.Handshake = cmp.Or(o.Handshake, defaultHandshake)
	o.MaxMessage = cmp.Or(o.MaxMessage, defaultMaxMessage)
	c := &Client{options: o, slot: make(chan *connection, 1)}
	if o.Start == nil {
		u, err := url.Parse(o.Endpoint)
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, errors.New("the address is not an http or https URL; correct it")
		}
		c.endpoint = u
	}
	c.lifetime, c.endLifetime = context.WithCancel(context.Background())
	c.slot <- nil
	return c, nil
}

// Call runs a tool. An error wraps ErrNotSent or ErrLost; after ErrLost the
// tool may have run, or may run yet.
func (c *Client) Call(ctx context.Context, tool string, arguments map[string]any) (Result, error) {
	// A server may hold the POST open while the tool runs, so ending the stream does not end the wait.
	ctx, cancel := wait.While(ctx, c.lifetime)
	defer cancel()
	if arguments == nil {
		arguments = map[string]any{} // A nil map would be sent as null, which servers refuse.
	}
	for redialled := false; ; redialled = true {
		conn, err := c.connection(ctx)
		if err != nil {
			return Result{}, fmt.Errorf("%w: %w", ErrNotSent, err)
		}
		// A connection can be dead without showing it. A call that was never delivered is tried on a new connection.
		result, err := conn.call(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
		if redialled || !errors.Is(err, ErrNotSent) {
			return result, err
		}
	}
}

// Server returns the name that the server gave itself, on the connection that
// calls use. An error wraps ErrNotSent.
func (c *Client) Server(ctx context.Context) (string, error) {
	conn, err := c.connection(ctx)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	if info := conn.session.InitializeResult().ServerInfo; info != nil {
		return info.Name, nil
	}
	return "", nil
}

func (conn *connection) call(ctx context.Context, params *mcp.CallToolParams) (Result, error) {
	var d delivery
	d.connected.Store(conn.isProgram) // A pipe does not tell what was read from it, so the call counts as sent.
	answer, err := cancellable(d.watch(ctx), conn.session.CallTool, params)
	if err == nil {
		d.restoreText(answer)
		return resultOf(answer), nil
	}
	rejected := d.rejected.Load()
	if message, refused := refusalIn(err); refused && !rejected {
		return Result{Text: message, IsError: true}, nil
	}
	if ctx.Err() == nil {
		conn.disconnect()
	} else {
		rejected = false // What the server rejected may have been the SDK's notice of the cancellation, and not the call.
	}
	if d.connected.Load() && !rejected {
		return Result{}, fmt.Errorf("%w: %w", ErrLost, err)
	}
	return Result{}, fmt.Errorf("%w: %w", ErrNotSent, err)
}

// cancellable makes a request that ends with ctx, even if it is stuck in a pipe that nobody reads.
func cancellable[P, R any](ctx context.Context, request func(context.Context, P) (*R, error), params P) (*R, error) {
	const grace = 100 * time.Millisecond // The SDK gets this long to finish by itself.
	var answer *R
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = request(ctx, params)
		done <- err
	}()
	stuck := make(chan struct{})
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, func() { close(stuck) }) })()
	select {
	case err := <-done:
		return answer, err
	case <-stuck:
		return nil, ctx.Err()
	}
}

// Close ends the connection for good, and with it any call that waits and any program.
func (c *Client) Close() error {
	const closeLimit = 2 * time.Second
	c.endLifetime()
	if c.options.Start == nil && c.options.Transport == SSE {
		return nil // An SSE stream ends with its context, so there is nothing to wait for.
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
	defer cancel()
	select {
	case conn := <-c.slot:
		c.slot <- conn
		if conn != nil {
			select {
			case <-conn.cleanedUp:
			case <-ctx.Done():
			}
		}
	case <-ctx.Done():
	}
	return nil
}
