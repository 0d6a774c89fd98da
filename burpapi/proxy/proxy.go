// Package proxy sends requests through Burp's proxy listener, byte for byte. It needs no extension. Start with [New].
//
// A request over TLS goes through CONNECT. A plain one goes with the URL in its line, as from a browser, or through CONNECT
// if its line or framing is irregular. A CONNECT, and a request with another host's URL in its line, are refused, since the
// listener might obey them. The listener's own error page counts as no response.
package proxy

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"belay/burpapi"
	"belay/burpapi/internal/wire"
	"belay/internal/httpmsg"
	"belay/internal/listener"
)

// A Sender is a burpapi.Sender that uses Burp's listener, and never any other way.
// Each request has a connection of its own. A Sender is safe for concurrent use.
type Sender struct {
	address  *url.URL
	caFile   string
	roots    atomic.Pointer[x509.CertPool] // read at the first request over TLS
	timeouts wire.Timeouts
}

// New returns a sender for the listener at address. caFile holds the listener's CA. If it is empty, the listener is asked.
func New(address, caFile string) (*Sender, error) {
	parsed, err := listener.Parse(address)
	if err != nil {
		return nil, fmt.Errorf(`send = "proxy" needs Burp's listener; %w`, err)
	}
	if parsed.Scheme != "http" || parsed.User != nil {
		return nil, errors.New(`send = "proxy" needs a listener that speaks plain HTTP and asks for no password; ` +
			`correct proxy under [burp]`)
	}
	limits := wire.UsualTimeouts(2 * time.Minute) // the tester may have to press Forward
	return &Sender{address: parsed, caFile: caFile, timeouts: limits}, nil
}

// Route says that Burp records the requests, and may intercept them.
func (*Sender) Route() burpapi.Route {
	return burpapi.Route{InHistory: true, SlowHint: "waiting for the target, or for you if Intercept is on in Burp"}
}

// Lacks returns nil, since only a send finds out whether the listener is there.
func (*Sender) Lacks(string) error { return nil }

// Check makes sure that the listener answers and that its CA can be had. It sends nothing to any target.
func (p *Sender) Check(ctx context.Context) error {
	conn, err := p.dial(ctx)
	if err != nil {
		return err
	}
	_ = conn.Close()
	_, err = listener.Roots(ctx, p.address, p.caFile)
	return err
}

// Normalize gives an HTTP/1 request only the empty line that ends its head, if it has none. Lengths stay as written.
// It refuses a request that the listener might take to another place than target, which spares the tester a card.
func (*Sender) Normalize(_ context.Context, target httpmsg.Target, request []byte) ([]byte, error) {
	normal, err := wire.Normalize(request)
	if err != nil {
		return nil, err
	}
	return normal, checkRouting(target, normal)
}

// Send sends a normalized request to target, once, and returns the response as it came.
// Of a response that broke off, stalled or did not end, it returns the start.
func (p *Sender) Send(ctx context.Context, target httpmsg.Target, request []byte) (burpapi.Response, error) {
	if err := wire.CheckNormal(request); err != nil {
		return burpapi.Response{}, err
	}
	if err := checkRouting(target, request); err != nil {
		return burpapi.Response{}, err
	}
	m := httpmsg.Parse(request)
	tunnel := target.TLS || !fitsAbsoluteForm(m)
	conn, err := p.open(ctx, target, tunnel, burpapi.IsHTTP2(m))
	if err != nil {
		return burpapi.Response{}, cmp.Or(wire.Cancelled(ctx), err)
	}
	if err := wire.Cancelled(ctx); err != nil {
		_ = conn.Close()
		return burpapi.Response{}, err
	}
	if !tunnel {
		request = absoluteForm(target, request)
	}
	response, err := wire.Exchange(ctx, conn, request, p.timeouts)
	switch {
	case err != nil:
		return burpapi.Response{}, unanswered(ctx, err)
	case isErrorPage(httpmsg.Parse(response.Bytes)):
		const why = "answered with an error page of its own; its event log says why"
		return burpapi.Response{}, fmt.Errorf("%w (the listener at %s %s)", burpapi.ErrNoResponse, p.address.Host, why)
	}
	return response, nil
}

// unanswered explains a request that reached the listener and got no byte back.
func unanswered(ctx context.Context, err error) error {
	what := "and hung up with no answer"
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		what = "before it was cancelled"
	case ctx.Err() != nil || errors.Is(err, os.ErrDeadlineExceeded):
		what = "and stayed silent; if Intercept is on in Burp, it waits there and may be sent yet"
	}
	return fmt.Errorf("%w: the listener got the request %s; it is not retried", burpapi.ErrOutcomeUnknown, what)
}

// isErrorPage knows Burp's own error page, which has status 200, and that of mitmproxy.
func isErrorPage(response httpmsg.Message) bool {
	server := response.Get("Server")
	return server == "" && bytes.HasPrefix(response.Body, []byte("<html><head><title>Burp Suite")) ||
		strings.HasPrefix(server, "mitmproxy ") && response.Status() >= http.StatusBadRequest
}
