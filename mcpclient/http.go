package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// optionalTimeout limits those requests of Streamable HTTP that a session can do without.
const optionalTimeout = 2 * time.Second

// httpClient has no proxy, and no timeout, which would end the stream or a
// call that waits for a person. A connection per call makes it plain whether
// a call has left. Following a redirect would post the call again.
func (o Options) httpClient(ctx context.Context, endpoint *url.URL, kind Transport) (_ *http.Client, err error) {
	next := &http.Transport{DisableKeepAlives: true, TLSClientConfig: o.TLS.Clone()}
	origin := &originTransport{endpoint: endpoint, next: next, limit: int64(o.MaxMessage)}
	if kind == Streamable {
		origin.optional = next.Clone()
		origin.optional.ResponseHeaderTimeout = optionalTimeout
	}
	if o.BeforeDial != nil {
		err = o.BeforeDial(ctx, new(*endpoint))
	}
	if err == nil && o.Token != nil {
		origin.token, err = o.Token(ctx)
	}
	return &http.Client{
		Transport:     origin,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, err
}

// A delivery records how far one call got, which the SDK's errors do not tell.
type delivery struct {
	connected atomic.Bool // a connection was made for the call, so it may have been sent
	rejected  atomic.Bool // the server did not know the session or the token, so it ran nothing

	text atomic.Pointer[string] // of the answer's first content, if that took the fast path
}

type deliveryKey struct{}

// watch returns a context whose HTTP requests record their progress in d.
func (d *delivery) watch(ctx context.Context) context.Context {
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { d.connected.Store(true) }}
	return httptrace.WithClientTrace(context.WithValue(ctx, deliveryKey{}, d), trace)
}

// An originTransport sends requests, and the token, only to the endpoint's origin. By itself the SDK would post
// wherever a server's first event says.
type originTransport struct {
	endpoint *url.URL
	token    string
	limit    int64 // the most bytes of a body that is not a stream
	next     *http.Transport
	optional *http.Transport // for all but the posts of Streamable HTTP; nil for SSE
}

func (o *originTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != o.endpoint.Scheme || !strings.EqualFold(request.URL.Host, o.endpoint.Host) {
		return nil, errors.New("the server pointed at another address, which is not followed")
	}
	if o.token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+o.token)
	}
	if o.optional == nil || request.Method == http.MethodPost {
		return o.send(o.next, request)
	}
	response, err := o.send(o.optional, request)
	if err != nil {
		// On this status the SDK does without a first stream, and gives up a broken stream.
		// On an error it would keep trying for half a minute.
		response = &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody}
	}
	return response, nil
}

func (o *originTransport) send(via http.RoundTripper, request *http.Request) (*http.Response, error) {
	response, err := via.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	status := response.StatusCode
	d, watched := request.Context().Value(deliveryKey{}).(*delivery)
	if watched && request.Method == http.MethodPost && (status == http.StatusUnauthorized || status == http.StatusNotFound) {
		d.rejected.Store(true)
	}
	switch {
	case status == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"):
		return response, nil
	case status == http.StatusUnauthorized:
		err = ErrUnauthorized
	case request.Method == http.MethodGet:
		err = noStreamError(status)
	default:
		response.Body = http.MaxBytesReader(nil, response.Body, o.limit)
		return response, nil
	}
	_ = response.Body.Close()
	return nil, err
}

// A noStreamError is the status of an answer that should have been an event stream.
type noStreamError int

func (status noStreamError) Error() string {
	return fmt.Sprintf("status %d and no event stream", int(status))
}

func (status noStreamError) Is(target error) bool {
	return status == http.StatusForbidden && target == ErrForbidden
}

// The SDK's own errors have the same type as a server's, with these codes.
const codeRejected, codeClientClosing = -32005, -32003

// refusalIn returns the message of an error that the server sent as its answer. If the HTTP status was a failure
// too, only an error with a standard code counts as an answer to the request; any other is about the session.
func refusalIn(err error) (message string, refused bool) {
	rpcErr, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || codeRejected <= rpcErr.Code && rpcErr.Code <= codeClientClosing {
		return "", false
	}
	standard := jsonrpc.CodeInternalError <= rpcErr.Code && rpcErr.Code <= jsonrpc.CodeInvalidRequest
	return rpcErr.Message, standard || !errors.Is(err, &jsonrpc.Error{Code: codeRejected})
}
