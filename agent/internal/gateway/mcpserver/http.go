package mcpserver

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	// postHeader leads from a call to its POST. Headers are all that the SDK shows a handler of that.
	postHeader = "Belay-Post"

	full = "too many clients are connected; close one and try again"
)

// Streamable returns the handler of Streamable HTTP, with sessions or, in the newest
// protocol, without. It checks neither Host nor Origin, so it needs a guard in front.
func (s *Server) Streamable() http.Handler {
	handler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.mcp },
			&mcp.StreamableHTTPOptions{Stateless: stateless, DisableLocalhostProtection: true, MaxRequestBodyBytes: maxMessage})
	}
	withSessions, without := handler(false), handler(true)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, ok := readPost(w, r)
		if !ok {
			return
		}
		session := r.Header.Get(sessionHeader)
		if r.Header.Get(versionHeader) >= sessionless && session == "" {
			if f := mistyped(request); f != nil {
				writeFault(w, http.StatusBadRequest, f)
			} else {
				s.serveNew(w, r, without, false)
			}
			return
		}
		switch f := unserved(request); {
		case f != nil:
			writeFault(w, http.StatusOK, f)
		case session == "":
			s.serveNew(w, r, withSessions, true)
		default:
			s.serveSession(w, r, withSessions, s.connections.resume(session, request.Method == "tools/call"))
		}
	})
}

// SSE returns the handler of the older transport, for both its stream and its messages. It needs a guard too.
func (s *Server) SSE() http.Handler {
	handler := mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return s.mcp },
		&mcp.SSEOptions{DisableLocalhostProtection: true, MaxRequestBodyBytes: maxMessage})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			s.serveNew(w, r, handler, true)
		} else if _, ok := readPost(w, r); ok {
			handler.ServeHTTP(w, r)
		}
	})
}

func (s *Server) serveNew(w http.ResponseWriter, r *http.Request, handler http.Handler, lasting bool) {
	c := s.connect(lasting)
	if c == nil {
		w.Header().Set("Retry-After", "5")
		writeFault(w, http.StatusServiceUnavailable, newFault(nil, jsonrpc.CodeInternalError, full))
		return
	}
	if r.Method == http.MethodGet || !lasting { // the SDK's handler would wait for the calls to end
		defer context.AfterFunc(r.Context(), c.end)()
	}
	s.serve(w, r, handler, c)
}

func (s *Server) serveSession(w http.ResponseWriter, r *http.Request, handler http.Handler, c *connection) {
	switch {
	case c == nil:
		writeFault(w, http.StatusNotFound, newFault(nil, jsonrpc.CodeInvalidRequest, "this session has ended; initialize a new one"))
	case r.Method == http.MethodDelete:
		c.end()
		w.WriteHeader(http.StatusNoContent)
	default:
		s.serve(w, r, handler, c)
	}
}

// serve passes on one open request of a connection, which ends with that.
func (s *Server) serve(w http.ResponseWriter, r *http.Request, handler http.Handler, c *connection) {
	defer s.connections.rest(c)
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	id := rand.Text()
	s.posts.Store(id, ctx)
	defer s.posts.Delete(id)
	r = r.Clone(c.in(ctx))
	r.Header.Set(postHeader, id)
	handler.ServeHTTP(w, r)
}

// postOf returns a context that ends with the POST that carried a call, or else fallback. No stream can be
// resumed, so a client that drops the POST has left the call.
func (s *Server) postOf(fallback context.Context, call *mcp.CallToolRequest) context.Context {
	if call.Extra == nil || call.Extra.Header == nil {
		return fallback
	}
	if post, open := s.posts.Load(call.Extra.Header.Get(postHeader)); open {
		return post.(context.Context)
	}
	gone, cancel := context.WithCancel(fallback)
	cancel()
	return gone
}

// readPost checks the body of a POST, and leaves it to be read again. It returns
// the request in it, which is empty if there is none, and false if it has answered.
func readPost(w http.ResponseWriter, r *http.Request) (*jsonrpc.Request, bool) {
	if r.Method != http.MethodPost {
		return &jsonrpc.Request{}, true
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessage))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		writeFault(w, http.StatusRequestEntityTooLarge, tooLarge(body))
		return nil, false
	}
	body = trim(body)
	message, f := decode(body)
	if err != nil {
		f = newFault(nil, jsonrpc.CodeParseError, "the body did not arrive whole; send it again")
	}
	if f != nil {
		writeFault(w, http.StatusBadRequest, f)
		return nil, false
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if request, ok := message.(*jsonrpc.Request); ok {
		return request, true
	}
	return &jsonrpc.Request{}, true
}

func writeFault(w http.ResponseWriter, status int, f *fault) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(f.encode())
}
