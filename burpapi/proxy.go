package burpapi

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

	"belay/internal/httpmsg"
	"belay/internal/listener"
)

// ErrCutShort comes with the start of a response that broke off, stalled, or did not end.
var ErrCutShort = errors.New("the response did not come to its end; this is as far as it came")

// Proxy sends requests through Burp's listener, and never any other way. Each
// has a connection of its own. It is safe for concurrent use.
type Proxy struct {
	at       *url.URL
	caFile   string
	roots    atomic.Pointer[x509.CertPool] // read at the first request over TLS
	patience patience
}

// patience is how long each stage may take.
type patience struct {
	connect time.Duration
	answer  time.Duration // until a response's head is there; the tester may have to press Forward
	silence time.Duration // between two pieces of a body
	stream  time.Duration // for all of a body that states no length
}

// NewProxy returns a sender for the listener at address. caFile holds its CA;
// if it is empty, the listener is asked.
func NewProxy(address, caFile string) (*Proxy, error) {
	at, err := listener.Parse(address)
	if err != nil {
		return nil, fmt.Errorf(`send = "proxy" needs Burp's listener; %w`, err)
	}
	if at.Scheme != "http" || at.User != nil {
		return nil, errors.New(`send = "proxy" needs a listener that speaks plain HTTP and asks for no password; correct proxy under [burp]`)
	}
	return &Proxy{at: at, caFile: caFile, patience: patience{30 * time.Second, 2 * time.Minute, 15 * time.Second, time.Minute}}, nil
}

// Check makes sure that the listener answers and that its CA can be had. It sends nothing to any target.
func (p *Proxy) Check(ctx context.Context) error {
	conn, err := p.dial(ctx)
	if err != nil {
		return err
	}
	_ = conn.Close()
	_, err = listener.Roots(ctx, p.at, p.caFile)
	return err
}

// Send sends a settled request to target, once, and returns the response as it
// came. Of the errors, only ErrCutShort, ErrOutcomeUnknown and ErrNoResponse leave room for it to have left.
func (p *Proxy) Send(ctx context.Context, target httpmsg.Target, request []byte) ([]byte, error) {
	if settled, err := p.Settle(request); err != nil || !bytes.Equal(settled, request) {
		return nil, errors.New("the request is not one that would leave unchanged, so it was not sent")
	}
	if err := p.Deliverable(target, request); err != nil {
		return nil, err
	}
	m := httpmsg.Parse(request)
	tunnel := target.TLS || !fitsProxyForm(m)
	conn, err := p.open(ctx, target, tunnel, isHTTP2(m))
	if err != nil {
		return nil, cmp.Or(cancelled(ctx), err)
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := cancelled(ctx); err != nil {
		return nil, err
	}
	if !tunnel {
		request = proxyForm(target, request)
	}
	exchange := exchangeHTTP1
	if isHTTP2(m) {
		exchange = exchangeHTTP2
	}
	response, err := exchange(newPacedConn(conn, p.patience), request)
	return p.outcome(ctx, response, err)
}

func cancelled(ctx context.Context) error {
	if ctx.Err() != nil {
		return fmt.Errorf("not sent: %w", ctx.Err())
	}
	return nil
}

func (p *Proxy) outcome(ctx context.Context, response []byte, err error) ([]byte, error) {
	switch {
	case isErrorPage(httpmsg.Parse(response)):
		return nil, fmt.Errorf("%w (the listener at %s answered with an error page of its own; its event log says why)", ErrNoResponse, p.at.Host)
	case len(response) > 0 && (err != nil || len(response) >= httpmsg.MaxSize):
		return response[:min(len(response), httpmsg.MaxSize)], ErrCutShort
	case len(response) > 0:
		return response, nil
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, fmt.Errorf("%w: the listener got the request before it was cancelled; it is not retried", ErrOutcomeUnknown)
	case ctx.Err() != nil || errors.Is(err, os.ErrDeadlineExceeded):
		return nil, fmt.Errorf("%w: the listener got the request and stayed silent; if Intercept is on in Burp, it waits there and may be sent yet; it is not retried", ErrOutcomeUnknown)
	}
	return nil, fmt.Errorf("%w: the listener got the request and hung up with no answer; it is not retried", ErrOutcomeUnknown)
}

// isErrorPage knows Burp's, which has status 200, and mitmproxy's.
func isErrorPage(response httpmsg.Message) bool {
	server := response.Get("Server")
	return server == "" && bytes.HasPrefix(response.Body, []byte("<html><head><title>Burp Suite")) ||
		strings.HasPrefix(server, "mitmproxy ") && response.Status() >= http.StatusBadRequest
}
