package mcpext

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"sync/atomic"
	"time"

	"belay/burpapi"
	"belay/internal/listener"
	"belay/mcpclient"
)

// New returns a client for the MCP server that the options point to.
// On each new connection, the first detector that knows the server gives the adapter.
func New(o burpapi.Options, detectors ...Detector) (burpapi.Client, error) {
	trust, err := trustOnly(o.Cert)
	if err != nil {
		return burpapi.Client{}, err
	}
	c := &connection{detectors: detectors}
	c.mcp, err = mcpclient.New(mcpclient.Options{
		Endpoint: o.URL, Version: o.Version, Token: explainFailure(o.Token), TLS: trust,
		BeforeDial: func(_ context.Context, stream *url.URL) error {
			c.dials.Add(1)
			return c.lock.acquireFor(stream)
		},
	})
	if err != nil {
		return burpapi.Client{}, fmt.Errorf("burp.url: %w", err)
	}
	address, err := url.Parse(o.URL)
	if err != nil {
		return burpapi.Client{}, fmt.Errorf("burp.url: %w", err)
	}
	c.address = address.Host
	c.lock = newStreamLock(address, o.Links)
	return burpapi.Client{
		Source:  source{c, o.Placeholders},
		Actions: burpapi.Actions{Sender: sender{c}, Controls: controls{c}, AI: controls{c}},
		Close:   func() error { return errors.Join(c.mcp.Close(), c.lock.Release()) },
	}, nil
}

// A connection reaches one MCP server, and knows which adapter fits it. It implements burpapi.Status.
type connection struct {
	mcp       *mcpclient.Client
	address   string
	detectors []Detector
	lock      *streamLock

	dials    atomic.Int64               // streams opened, or tried
	attached atomic.Pointer[attachment] // the extension that was seen last
	failure  atomic.Pointer[error]      // why the last attempt failed
}

// ErrSilent is matched by the failure to reach an address at which nothing listens.
var ErrSilent = errors.New("nothing answers")

var errUnknownServer = errors.New("the MCP server at burp.url is neither of Burp's extensions; use the address in Burp's MCP tab")

// An attachment is the adapter that was chosen for one stream.
type attachment struct {
	Adapter
	dial int64
}

func (c *connection) Connect(ctx context.Context) error {
	_, err := c.attach(ctx)
	return err
}

// traits returns those of the extension that was last attached, or the zero value.
func (c *connection) traits() Traits {
	if a := c.attached.Load(); a != nil {
		return a.Traits()
	}
	return Traits{}
}

func (c *connection) Extension() burpapi.Extension {
	extension := c.traits().Extension
	extension.Reachable = extension.Name != "" && c.failure.Load() == nil
	extension.Connection = c.dials.Load()
	return extension
}

func (c *connection) Lacks(tool string) error {
	if failure := c.failure.Load(); failure != nil {
		return *failure
	}
	if a := c.attached.Load(); a != nil {
		return a.Lacks(tool)
	}
	return nil
}

// attach connects if need be, and returns the adapter of the extension that answers.
func (c *connection) attach(ctx context.Context) (Adapter, error) {
	a, err := c.detect(ctx)
	if err == nil {
		err = a.Ready(ctx, false)
	}
	if err != nil {
		return nil, c.fail(ctx, err)
	}
	c.attached.Store(a)
	c.failure.Store(nil)
	return a.Adapter, nil
}

// attachFor is attach for a caller that needs one tool.
func (c *connection) attachFor(ctx context.Context, tool string) (Adapter, error) {
	a, err := c.attach(ctx)
	if err != nil {
		return nil, err
	}
	return a, a.Lacks(tool)
}

func (c *connection) detect(ctx context.Context) (*attachment, error) {
	name, err := c.mcp.Server(ctx)
	if err != nil {
		return nil, errors.Join(err, c.lock.Release())
	}
	dial := c.dials.Load()
	if known := c.attached.Load(); known != nil && known.dial == dial {
		return known, nil
	}
	if err := c.lock.releaseIfNeedless(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	tools, err := c.mcp.Tools(ctx)
	if err != nil {
		return nil, err
	}
	server := Server{Client: c.mcp, Address: c.address, Name: name, Tools: map[string]bool{}}
	for _, tool := range tools {
		server.Tools[tool.Name] = true
	}
	for _, detect := range c.detectors {
		if adapter := detect(ctx, server); adapter != nil {
			return &attachment{adapter, dial}, nil
		}
	}
	return nil, AdviceError{errUnknownServer}
}

// reader returns the way to call tools that change nothing, with arguments that are belay's own.
func (c *connection) reader(a Adapter) Call {
	return func(ctx context.Context, tool string, arguments map[string]any) (string, error) {
		text, err := c.call(ctx, a, tool, arguments)
		for tries := 1; errors.Is(err, burpapi.ErrBusy) && tries < 4; tries++ { // the extension has waited already
			text, err = c.call(ctx, a, tool, arguments)
		}
		exception, thrown := errors.AsType[Exception](err)
		advice, explained := errors.AsType[AdviceError](err)
		switch {
		case err != nil && ctx.Err() != nil:
			return "", ctx.Err()
		case errors.Is(err, mcpclient.ErrLost) && explained:
			return "", c.fail(ctx, advice)
		case errors.Is(err, mcpclient.ErrLost):
			return "", fmt.Errorf("the link to Burp at %s broke; see that Burp is still running", c.address)
		case thrown:
			return "", fmt.Errorf("%s failed (%.200s): %w", tool, exception.Text, err)
		}
		return text, err
	}
}

// actor returns the way to call tools that may change something.
// Such a call is never repeated: Burp ignores a cancel, so a call with no answer may still run.
func (c *connection) actor(a Adapter) Call {
	return func(ctx context.Context, tool string, arguments map[string]any) (string, error) {
		if err := a.Ready(ctx, true); err != nil {
			return "", c.fail(ctx, err)
		}
		text, err := c.call(ctx, a, tool, arguments)
		if errors.Is(err, mcpclient.ErrLost) {
			const why = "Burp got the call but gave no answer, so it may be carried out yet; it is not retried"
			return "", fmt.Errorf("%w: %s", burpapi.ErrOutcomeUnknown, why)
		}
		return text, err
	}
}

func (c *connection) call(ctx context.Context, a Adapter, tool string, arguments map[string]any) (string, error) {
	text, err := a.Call(ctx, tool, arguments)
	if errors.Is(err, mcpclient.ErrNotSent) {
		return "", c.fail(ctx, err)
	}
	return text, err
}

// fail explains why a call did not get to Burp, and keeps the explanation for Lacks.
func (c *connection) fail(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("nothing was sent: %w", ctx.Err())
	}
	err = unreachable(c.address, err)
	c.failure.Store(&err)
	return err
}

// A heldError matches both ErrHeld and ErrUnreachable, without the words of the second.
type heldError struct{ error }

func (heldError) Is(target error) bool {
	return target == burpapi.ErrHeld || target == burpapi.ErrUnreachable
}

// unreachable words the failure of a connection as a cause and a next step.
func unreachable(address string, err error) error {
	advice, explained := errors.AsType[AdviceError](err)
	netErr, ofNetwork := errors.AsType[*net.OpError](err)
	var why string
	switch {
	case explained && errors.Is(advice.Err, burpapi.ErrHeld):
		return heldError{advice.Err}
	case explained:
		return fmt.Errorf("%w: %w", burpapi.ErrUnreachable, advice.Err)
	case ofNetwork && netErr.Op == "dial":
		return fmt.Errorf("%w: %w at %s; in Burp, open the MCP tab and switch the server on",
			burpapi.ErrUnreachable, ErrSilent, address)
	case listener.Untrusted(err):
		why = "the certificate at " + address + " is not trusted; " +
			"export it from the extension's keystore with keytool -exportcert, and name that file in burp.cert"
	case errors.Is(err, mcpclient.ErrUnauthorized):
		why = "the extension at " + address + " wants a token, or refused this one; " +
			"copy it from its MCP settings into the variable that burp.token_env names"
	case errors.Is(err, mcpclient.ErrForbidden):
		why = "Burp refused the name " + address + " (status 403). " +
			"Its extensions answer only to 127.0.0.1 or localhost, with their own port, so set burp.url to that. " +
			"In WSL, first put networkingMode=mirrored under [wsl2] in .wslconfig in your Windows home folder, and run wsl --shutdown. " +
			"From another machine, forward the same port, as with ssh -L 9876:127.0.0.1:9876"
	default:
		cause := "no MCP handshake"
		if urlErr, ok := errors.AsType[*url.Error](err); ok {
			cause = urlErr.Err.Error()
		}
		why = "what is at " + address + " is not an MCP extension of Burp (" + cause + "); " +
			"use the address in Burp's MCP tab, as 127.0.0.1 or localhost, and with https if its TLS is on"
	}
	return fmt.Errorf("%w: %s", burpapi.ErrUnreachable, why)
}

// explainFailure wraps the reading of the token, so that its failure is not taken for one of the network.
func explainFailure(token func(context.Context) (string, error)) func(context.Context) (string, error) {
	if token == nil {
		return nil
	}
	return func(ctx context.Context) (string, error) {
		value, err := token(ctx)
		if err != nil {
			return "", AdviceError{fmt.Errorf("its token cannot be read: %w", err)}
		}
		return value, nil
	}
}
