// Package proxy sends requests through Burp's proxy listener, byte for byte. It needs no extension. Start with [New].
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
	"belay/internal/httpmsg"
	"belay/internal/listener"
)

// A Sender is a burpapi.Sender that uses Burp's listener, and never any other way.
// Each request has a connection of its own. A Sender is safe for concurrent use.
type Sender struct {
	address  *url.URL
	caFile   string
	roots    atomic.Pointer[x509.CertPool] // read at the first request over TLS
	timeouts timeouts
}

// timeouts say how long each stage of an exchange may take.
type timeouts struct {
	connect time.Duration
	answer  time.Duration // until a response's head is there; the tester may have to press Forward
	silence time.Duration // between two pieces of a body
	stream  time.Duration // for all of a body that states no length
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
	limits := timeouts{connect: 30 * time.Second, answer: 2 * time.Minute, silence: 15 * time.Second, stream: time.Minute}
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
	normal, err := normalize(request)
	if err != nil {
		return nil, err
	}
	return normal, checkRouting(target, normal)
}

// Send sends a normalized request to target, once, and returns the response as it came.
// Of a response that broke off, stalled or did not end, it returns the start.
func (p *Sender) Send(ctx context.Context, target httpmsg.Target, request []byte) (burpapi.Response, error) {
	if normal, err := normalize(request); err != nil || !bytes.Equal(normal, request) {
		return burpapi.Response{}, errors.New("the request is not one that would leave unchanged, so it was not sent")
	}
	if err := checkRouting(target, request); err != nil {
		return burpapi.Response{}, err
	}
	m := httpmsg.Parse(request)
	tunnel := target.TLS || !fitsAbsoluteForm(m)
	conn, err := p.open(ctx, target, tunnel, burpapi.IsHTTP2(m))
	if err != nil {
		return burpapi.Response{}, cmp.Or(cancelled(ctx), err)
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := cancelled(ctx); err != nil {
		return burpapi.Response{}, err
	}
	if !tunnel {
		request = absoluteForm(target, request)
	}
	exchange := exchangeHTTP1
	if burpapi.IsHTTP2(m) {
		exchange = exchangeHTTP2
	}
	response, err := exchange(newDeadlineConn(conn, p.timeouts), request)
	switch {
	case isErrorPage(httpmsg.Parse(response)):
		const why = "answered with an error page of its own; its event log says why"
		return burpapi.Response{}, fmt.Errorf("%w (the listener at %s %s)", burpapi.ErrNoResponse, p.address.Host, why)
	case len(response) == 0:
		return burpapi.Response{}, unanswered(ctx, err)
	case err != nil || len(response) >= httpmsg.MaxSize:
		const loss = "the response did not come to its end; this is as far as it came"
		return burpapi.Response{Bytes: response[:min(len(response), httpmsg.MaxSize)], Loss: loss}, nil
	}
	return burpapi.Response{Bytes: response}, nil
}

func cancelled(ctx context.Context) error {
	if ctx.Err() != nil {
		return fmt.Errorf("not sent: %w", ctx.Err())
	}
	return nil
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
