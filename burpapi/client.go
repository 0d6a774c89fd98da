// Package burpapi is Burp in belay's terms: its live history, scope, senders and
// other tools, through PortSwigger's MCP Server or burp-ai-agent, and the files
// that it exports. Tools go by burp-ai-agent's names, whichever is attached.
package burpapi

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"sync/atomic"
	"time"

	"belay/internal/listener"
	"belay/mcpclient"
)

// Why a call to Burp failed.
var (
	ErrUnreachable    = errors.New("cannot reach Burp") // nothing was sent
	ErrDenied         = errors.New("denied in Burp")    // nothing was sent
	ErrBusy           = errors.New("too many calls at once in Burp, so nothing was sent; ask again")
	ErrProOnly        = errors.New("this needs Burp Suite Professional")
	ErrHeld           = errors.New("another belay holds the link to Burp")
	ErrOutcomeUnknown = errors.New("outcome unknown")
	ErrNoResponse     = errors.New("no response from the target; check the host, the port and whether it uses TLS")
)

// Options say where the extension is. Only URL is needed.
type Options struct {
	URL     string
	Version string                                // belay's
	Token   func(context.Context) (string, error) // for burp-ai-agent's external mode
	Cert    string                                // a PEM or DER file to trust instead of the system's roots
	// LockDir is a private folder that all of the user's belays share, so that only one
	// connects to an extension that serves one client. It is made when that is first needed.
	LockDir string
}

// Client talks to one Burp. It is safe for concurrent use.
type Client struct {
	mcp     *mcpclient.Client
	address string
	sole    *sole

	dials    atomic.Int64              // streams opened, or tried
	attached atomic.Pointer[extension] // the last one seen
	down     atomic.Pointer[error]     // why the last attempt failed
}

// NewClient returns a client that connects on first use.
func NewClient(o Options) (*Client, error) {
	trust, err := trustIn(o.Cert)
	if err != nil {
		return nil, err
	}
	c := &Client{}
	c.mcp, err = mcpclient.New(mcpclient.Options{
		Endpoint: o.URL, Version: o.Version, Token: tokenFrom(o.Token), TLS: trust,
		BeforeDial: func(_ context.Context, stream *url.URL) error {
			c.dials.Add(1)
			return c.sole.claim(stream)
		},
	})
	if err != nil {
		return nil, fmt.Errorf("burp.url: %w", err)
	}
	u, err := url.Parse(o.URL)
	c.address, c.sole = u.Host, newSole(u, o)
	return c, err
}

// Close ends the connection.
func (c *Client) Close() error { return errors.Join(c.mcp.Close(), c.sole.release()) }

// Attach connects if need be, and learns which extension answers and what it offers.
func (c *Client) Attach(ctx context.Context) error {
	_, err := c.attach(ctx)
	return err
}

func (c *Client) attach(ctx context.Context) (*extension, error) {
	e, err := c.identify(ctx)
	if err == nil && c.sole.taken.Load() {
		err = c.heard(ctx)
	}
	if err != nil {
		return nil, c.failed(ctx, err)
	}
	c.attached.Store(e)
	c.down.Store(nil)
	return e, nil
}

func (c *Client) identify(ctx context.Context) (*extension, error) {
	name, err := c.mcp.Server(ctx)
	if err != nil {
		return nil, errors.Join(err, c.sole.release())
	}
	dial := c.dials.Load()
	if known := c.attached.Load(); known != nil && known.dial == dial {
		return known, nil
	}
	if err := c.sole.connected(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	tools, err := c.mcp.Tools(ctx)
	if err != nil {
		return nil, err
	}
	e, err := newExtension(name, tools, dial)
	if err == nil && e.agent {
		e.redacts = c.redacts(ctx)
	}
	return e, err
}

// failed explains why a call did not get to Burp, and keeps that for Lacks.
func (c *Client) failed(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("nothing was sent: %w", ctx.Err())
	}
	err = c.unreachable(err)
	c.down.Store(&err)
	return err
}

// A knownError is a cause that names its own fix.
type knownError struct{ error }

// A heldError is ErrUnreachable too, without saying so.
type heldError struct{ error }

func (heldError) Is(target error) bool { return target == ErrHeld || target == ErrUnreachable }

func tokenFrom(token func(context.Context) (string, error)) func(context.Context) (string, error) {
	if token == nil {
		return nil
	}
	return func(ctx context.Context) (string, error) {
		value, err := token(ctx)
		if err != nil {
			return "", knownError{fmt.Errorf("its token cannot be read: %w", err)}
		}
		return value, nil
	}
}

const adviceLoopback = "Its extensions answer only to 127.0.0.1 or localhost, with their own port, so set burp.url to that. " +
	"In WSL, first put networkingMode=mirrored under [wsl2] in .wslconfig in your Windows home folder, and run wsl --shutdown. " +
	"From another machine, forward the same port, as with ssh -L 9876:127.0.0.1:9876"

func (c *Client) unreachable(err error) error {
	known, isKnown := errors.AsType[knownError](err)
	op, isOp := errors.AsType[*net.OpError](err)
	switch {
	case isKnown && errors.Is(known.error, ErrHeld):
		return heldError(known)
	case isKnown:
		return fmt.Errorf("%w: %w", ErrUnreachable, known.error)
	case isOp && op.Op == "dial":
		return fmt.Errorf("%w: nothing answers at %s; in Burp, open the MCP tab and switch the server on", ErrUnreachable, c.address)
	case listener.Untrusted(err):
		return fmt.Errorf("%w: the certificate at %s is not trusted; export it from the extension's keystore with keytool -exportcert, and name that file in burp.cert", ErrUnreachable, c.address)
	case errors.Is(err, mcpclient.ErrUnauthorized):
		return fmt.Errorf("%w: the extension at %s wants a token, or refused this one; copy it from its MCP settings into the variable that burp.token_env names", ErrUnreachable, c.address)
	case errors.Is(err, mcpclient.ErrForbidden):
		return fmt.Errorf("%w: Burp refused the name %s (status 403). %s", ErrUnreachable, c.address, adviceLoopback)
	}
	cause := "no MCP handshake"
	if u, ok := errors.AsType[*url.Error](err); ok {
		cause = u.Err.Error()
	}
	return fmt.Errorf("%w: what is at %s is not an MCP extension of Burp (%s); use the address in Burp's MCP tab, as 127.0.0.1 or localhost, and with https if its TLS is on", ErrUnreachable, c.address, cause)
}
