// Package direct sends requests straight to their targets, byte for byte, for work with no Burp. Start with [New].
//
// It adds no header, follows no redirect, retries nothing, and ignores HTTP_PROXY and its like. HTTP/1 is never upgraded. A
// request that was captured as HTTP/2 or HTTP/3 leaves as HTTP/2 over TLS and as HTTP/1.1 otherwise. If a target turns out to
// offer no HTTP/2, nothing is sent, and its later cards have HTTP/1.1.
package direct

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"belay/burpapi"
	"belay/burpapi/internal/wire"
	"belay/internal/httpmsg"
)

// A Sender is a burpapi.Sender that uses no proxy, not even one that the environment names.
// Each request has a connection of its own, so none is ever sent twice. A Sender is safe for concurrent use.
type Sender struct {
	unverified []string
	roots      *x509.CertPool // nil for the system's
	timeouts   wire.Timeouts
	onlyHTTP1  sync.Map // has the httpmsg.Target of each handshake that offered no HTTP/2
}

// New returns a sender that verifies the certificate of every host but the unverified ones.
func New(unverified []string) *Sender {
	return &Sender{unverified: unverified, timeouts: wire.UsualTimeouts(time.Minute)}
}

// Route says that Burp has no part in it.
func (s *Sender) Route() burpapi.Route {
	return burpapi.Route{KeepsProtocol: true, Direct: true, Unverified: s.unverified, SlowHint: "waiting for the target"}
}

// Lacks returns nil, since nothing but the target is needed.
func (*Sender) Lacks(string) error { return nil }

// Normalize leaves an HTTP/1 request as it is, but for a missing end of its head. An HTTP/2 request loses the headers that
// HTTP/2 forbids, or becomes HTTP/1.1 if the target is known not to speak HTTP/2. It contacts nobody.
func (s *Sender) Normalize(_ context.Context, target httpmsg.Target, request []byte) ([]byte, error) {
	if err := wire.CheckHost(target); err != nil {
		return nil, err
	}
	_, refusedHTTP2 := s.onlyHTTP1.Load(target)
	return wire.NormalizeFor(request, target.TLS && !refusedHTTP2)
}

// Send sends a normalized request to target, once, and returns the response as it came.
// Of a response that broke off, stalled or did not end, it returns the start.
func (s *Sender) Send(ctx context.Context, target httpmsg.Target, request []byte) (burpapi.Response, error) {
	if err := cmp.Or(wire.CheckNormal(request), wire.CheckHost(target)); err != nil {
		return burpapi.Response{}, err
	}
	m := httpmsg.Parse(request)
	conn, err := s.open(ctx, target, burpapi.IsHTTP2(m))
	if err != nil {
		return burpapi.Response{}, cmp.Or(wire.Cancelled(ctx), err)
	}
	response, err := wire.Exchange(ctx, conn, request, s.timeouts)
	if err != nil {
		return burpapi.Response{}, unanswered(ctx, m.Method(), err)
	}
	return response, nil
}

// noResponseError matches burpapi.ErrNoResponse, whose own words doubt that the target was reached.
type noResponseError string

func (e noResponseError) Error() string      { return "no response: " + string(e) }
func (noResponseError) Is(target error) bool { return target == burpapi.ErrNoResponse }

// unanswered explains a request that left and got no byte back. Only a read is known to have changed nothing.
func unanswered(ctx context.Context, method string, err error) error {
	what, next := "hung up with no answer", "check the request, the port and whether it uses TLS"
	if errors.Is(err, os.ErrDeadlineExceeded) {
		what, next = "stayed silent", "check that it is still up"
	}
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%w: the request had left before it was cancelled; it is not retried", burpapi.ErrOutcomeUnknown)
	case slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, method):
		return noResponseError("the target " + what + "; " + next)
	}
	return fmt.Errorf("%w: the target got the request and %s; it may have acted on it, so it is not retried",
		burpapi.ErrOutcomeUnknown, what)
}
