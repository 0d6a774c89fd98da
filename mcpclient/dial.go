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

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Naming a version spares a server the SDK's probe for the newest, which old ones take badly.
const (
	sseVersion    = "2024-11-05" // every generation of Burp's extensions accepts it
	usualVersion  = "2025-11-25"
	newestVersion = ""
)

type connection struct {
	session *mcp.ClientSession
	piped   bool
	alive   context.Context
	hangUp  context.CancelFunc
	gone    chan struct{} // closed once all is cleaned up

	listing atomic.Pointer[listing]
	changes atomic.Int64 // of its tools, as announced
	changed chan struct{}
}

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
	case c.open.Err() != nil:
		return conn, c.open.Err()
	case conn != nil && conn.alive.Err() == nil:
		return conn, nil
	case conn != nil && conn.piped:
		<-conn.gone // two of a program might share files
	}
	return c.connect(ctx)
}

func (c *Client) connect(ctx context.Context) (*connection, error) {
	if c.options.Start == nil && c.options.Transport == SSE {
		return c.connectSSE(ctx)
	}
	conn, err := c.dial(ctx, c.endpoint, Streamable, usualVersion)
	_, refused := refusalIn(err)
	if _, unreachable := errors.AsType[*net.OpError](err); err == nil || unreachable || errors.Is(err, ErrUnauthorized) || c.options.Start != nil && !refused {
		return conn, err
	}
	if c.options.Start == nil && c.options.Transport == Either {
		conn, err := c.connectSSE(ctx)
		if _, neither := errors.AsType[noStream](err); !neither {
			return conn, err
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, err
	}
	return c.dial(ctx, c.endpoint, Streamable, newestVersion) // which has no handshake of the old kind
}

func (c *Client) connectSSE(ctx context.Context) (conn *connection, err error) {
	for _, stream := range streamsNear(c.endpoint) {
		conn, err = c.dial(ctx, stream, SSE, sseVersion)
		if !errors.Is(err, noStream(http.StatusNotFound)) {
			break
		}
	}
	return conn, err
}

// streamsNear returns the endpoint, and then the same with /sse left out or added. People mix the two up.
func streamsNear(endpoint *url.URL) []*url.URL {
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

// transport also returns what ends the program, if there is one.
func (o Options) transport(ctx context.Context, endpoint *url.URL, kind Transport) (mcp.Transport, io.Closer, error) {
	if o.Start != nil {
		pipes, err := o.Start(ctx)
		return &mcp.IOTransport{Reader: pipes, Writer: pipes, MaxLineLength: o.MaxMessage}, pipes, err
	}
	client, err := o.httpClient(ctx, endpoint, kind)
	if kind == SSE {
		client.Transport = &shortcut{next: client.Transport, limit: o.MaxMessage}
		return &mcp.SSEClientTransport{Endpoint: endpoint.String(), HTTPClient: client, MaxEventSize: o.MaxMessage}, http.NoBody, err
	}
	return &mcp.StreamableClientTransport{Endpoint: endpoint.String(), HTTPClient: client, MaxEventSize: o.MaxMessage}, http.NoBody, err
}

func (c *Client) dial(ctx context.Context, endpoint *url.URL, kind Transport, version string) (*connection, error) {
	transport, program, err := c.options.transport(ctx, endpoint, kind)
	if err != nil {
		return nil, err
	}
	conn := &connection{piped: c.options.Start != nil, gone: make(chan struct{}), changed: make(chan struct{}, 1)}
	// The stream lives as long as its context, so ctx may bound the handshake only.
	conn.alive, conn.hangUp = context.WithCancel(c.open)
	handshake, done := context.WithTimeout(ctx, c.options.Handshake)
	defer done()
	stop := context.AfterFunc(handshake, conn.hangUp)
	conn.session, err = conn.sdk(c.options.Version).Connect(conn.alive, transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err == nil {
		go func() {
			_ = conn.session.Wait()
			conn.hangUp()
		}()
		context.AfterFunc(conn.alive, func() { conn.cleanUp(program) })
	}
	if !stop() {
		err = fmt.Errorf("no MCP handshake in time: %w", handshake.Err())
	}
	if err != nil {
		conn.hangUp()
		_ = program.Close()
		return nil, err
	}
	return conn, nil
}

// sdk offers a server nothing: no roots, no model and no questions to the tester.
func (conn *connection) sdk(version string) *mcp.Client {
	return mcp.NewClient(&mcp.Implementation{Name: "belay", Version: version}, &mcp.ClientOptions{
		Capabilities:   &mcp.ClientCapabilities{},
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true}, // it would make a call again
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {
			conn.changes.Add(1)
			select {
			case conn.changed <- struct{}{}:
			default:
			}
		},
	})
}

// cleanUp ends the program first, since closing a session waits for its calls.
func (conn *connection) cleanUp(program io.Closer) {
	_ = program.Close()
	_ = conn.session.Close()
	close(conn.gone)
}
