package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path"
	"sync/atomic"

	"belay/internal/wait"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// These are protocol versions. Naming one avoids the SDK's probe for the newest, which old servers handle badly.
const (
	sseVersion     = "2024-11-05" // every generation of Burp's extensions accepts it
	defaultVersion = "2025-11-25"
	newestVersion  = ""
)

// A connection is one MCP session. Its context alive ends when the session does, and disconnect ends both.
type connection struct {
	session    *mcp.ClientSession
	isProgram  bool
	alive      context.Context
	disconnect context.CancelFunc
	cleanedUp  chan struct{} // is closed when the session and any program have ended

	toolCache atomic.Pointer[toolCache]
	changes   atomic.Int64 // how many changes to its tools the server has announced
	changed   wait.Signal  // is signalled at each such announcement
}

// connection returns the live connection, and makes one if there is none.
func (c *Client) connection(ctx context.Context) (conn *connection, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case conn = <-c.slot:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { c.slot <- conn }()
	switch {
	case c.lifetime.Err() != nil:
		return conn, c.lifetime.Err()
	case conn != nil && conn.alive.Err() == nil:
		return conn, nil
	case conn != nil && conn.isProgram:
		<-conn.cleanedUp // Two instances of a program might share files, so the old one must end first.
	}
	return c.connect(ctx)
}

// connect tries the transports and protocol versions that the options allow, the most likely first.
func (c *Client) connect(ctx context.Context) (*connection, error) {
	if c.options.Start == nil && c.options.Transport == SSE {
		return c.connectSSE(ctx)
	}
	conn, err := c.dial(ctx, c.endpoint, Streamable, defaultVersion)
	_, refused := refusalIn(err)
	_, unreachable := errors.AsType[*net.OpError](err)
	if err == nil || unreachable || errors.Is(err, ErrUnauthorized) || c.options.Start != nil && !refused {
		return conn, err
	}
	if c.options.Start == nil && c.options.Transport == Either {
		conn, err := c.connectSSE(ctx)
		if _, neither := errors.AsType[noStreamError](err); !neither {
			return conn, err
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, err
	}
	return c.dial(ctx, c.endpoint, Streamable, newestVersion) // The newest version has no handshake of the old kind.
}

func (c *Client) connectSSE(ctx context.Context) (conn *connection, err error) {
	for _, stream := range streamAddresses(c.endpoint) {
		conn, err = c.dial(ctx, stream, SSE, sseVersion)
		if !errors.Is(err, noStreamError(http.StatusNotFound)) {
			break
		}
	}
	return conn, err
}

// streamAddresses returns the endpoint, and then the same with /sse left out or added. People mix the two up.
func streamAddresses(endpoint *url.URL) []*url.URL {
	root := endpoint
	if path.Base(endpoint.Path) == "sse" {
		root = endpoint.JoinPath("../")
	}
	streams := []*url.URL{endpoint}
	for _, other := range []*url.URL{root, root.JoinPath("sse")} {
		if other.String() != endpoint.String() {
			streams = append(streams, other)
		}
	}
	return streams
}

// transport returns the SDK's transport, and a closer that ends the program if there is one.
func (o Options) transport(ctx context.Context, endpoint *url.URL, kind Transport) (mcp.Transport, io.Closer, error) {
	if o.Start != nil {
		pipes, err := o.Start(ctx)
		return &mcp.IOTransport{Reader: pipes, Writer: pipes, MaxLineLength: o.MaxMessage}, pipes, err
	}
	address := endpoint.String()
	client, err := o.httpClient(ctx, endpoint, kind)
	if kind == SSE {
		client.Transport = &fastPath{next: client.Transport, limit: o.MaxMessage}
		return &mcp.SSEClientTransport{Endpoint: address, HTTPClient: client, MaxEventSize: o.MaxMessage}, http.NoBody, err
	}
	return &mcp.StreamableClientTransport{Endpoint: address, HTTPClient: client, MaxEventSize: o.MaxMessage}, http.NoBody, err
}

func (c *Client) dial(ctx context.Context, endpoint *url.URL, kind Transport, version string) (*connection, error) {
	transport, program, err := c.options.transport(ctx, endpoint, kind)
	if err != nil {
		return nil, err
	}
	conn := &connection{isProgram: c.options.Start != nil, cleanedUp: make(chan struct{}), changed: wait.NewSignal()}
	// The stream lives as long as its context, so ctx may bound the handshake only.
	conn.alive, conn.disconnect = context.WithCancel(c.lifetime)
	handshake, done := context.WithTimeout(ctx, c.options.Handshake)
	defer done()
	stop := context.AfterFunc(handshake, conn.disconnect)
	sessionOptions := &mcp.ClientSessionOptions{ProtocolVersion: version}
	conn.session, err = conn.sdkClient(c.options.Version).Connect(conn.alive, transport, sessionOptions)
	if err == nil {
		go func() {
			_ = conn.session.Wait()
			conn.disconnect()
		}()
		context.AfterFunc(conn.alive, func() { conn.cleanUp(program) })
	}
	if !stop() {
		err = fmt.Errorf("no MCP handshake in time: %w", handshake.Err())
	}
	if err != nil {
		conn.disconnect()
		_ = program.Close()
		return nil, err
	}
	return conn, nil
}

// sdkClient returns a client that offers a server nothing: no roots, no model and no questions to the tester.
func (conn *connection) sdkClient(version string) *mcp.Client {
	return mcp.NewClient(&mcp.Implementation{Name: "belay", Version: version}, &mcp.ClientOptions{
		Capabilities:   &mcp.ClientCapabilities{},
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true}, // The SDK would otherwise repeat a call.
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {
			conn.changes.Add(1)
			conn.changed.Send()
		},
	})
}

// cleanUp ends the program first, since closing a session waits for its calls.
func (conn *connection) cleanUp(program io.Closer) {
	_ = program.Close()
	_ = conn.session.Close()
	close(conn.cleanedUp)
}
