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
	// postHeader holds an id by which a tool call finds the POST that carried it. The SDK shows a handler only the headers of
	// that POST.
	postHeader = "Belay-Post"

	tooManyClients = "too many clients are connected; close one and try again"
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
		if r.Header.Get(versionHeader) >= sessionlessVersion && session == "" {
			if failure := checkParamTypes(request); failure != nil {
				writeError(w, http.StatusBadRequest, failure)
			} else {
				s.serveNew(w, r, without, false)
			}
			return
		}
		switch failure := checkRequest(request); {
		case failure != nil:
			writeError(w, http.StatusOK, failure)
		case session == "":
			s.serveNew(w, r, withSessions, true)
		default:
			s.serveSession(w, r, withSessions, s.connections.beginRequest(session, request.Method == "tools/call"))
		}
	})
}

// SSE returns the handler of the older transport, for both its stream and its messages. It too needs a guard in front.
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

func (s *Server) serveNew(w http.ResponseWriter, r *http.Request, handler http.Handler, persistent bool) {
	c := s.connect(persistent)
	if c == nil {
		w.Header().Set("Retry-After", "5")
		writeError(w, http.StatusServiceUnavailable, newErrorResponse(nil, jsonrpc.CodeInternalError, tooManyClients))
		return
	}
	if r.Method == http.MethodGet || !persistent { // the SDK's handler would wait for the calls to end
		defer context.AfterFunc(r.Context(), c.end)()
	}
	s.serve(w, r, handler, c)
}

func (s *Server) serveSession(w http.ResponseWriter, r *http.Request, handler http.Handler, c *connection) {
	switch {
	case c == nil:
		const text = "this session has ended; initialize a new one"
		writeError(w, http.StatusNotFound, newErrorResponse(nil, jsonrpc.CodeInvalidRequest, text))
	case r.Method == http.MethodDelete:
		c.end()
		w.WriteHeader(http.StatusNoContent)
	default:
		s.serve(w, r, handler, c)
	}
}

// serve hands a request to the SDK. The caller has counted it as open on the connection, and serve counts it as ended.
func (s *Server) serve(w http.ResponseWriter, r *http.Request, handler http.Handler, c *connection) {
	defer s.connections.endRequest(c)
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	id := rand.Text()
	s.posts.Store(id, ctx)
	defer s.posts.Delete(id)
	r = r.Clone(c.addTo(ctx))
	r.Header.Set(postHeader, id)
	handler.ServeHTTP(w, r)
}

// contextOfPost returns a context that ends with the POST that carried a call, or fallback if no POST did. No stream can
// be resumed, so a client that drops the POST has given up the call.
func (s *Server) contextOfPost(fallback context.Context, call *mcp.CallToolRequest) context.Context {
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

// readPost checks the body of a POST, and leaves it to be read again. It returns the request in the body, or an empty one
// if there is none. It returns false if it has answered with an error.
func readPost(w http.ResponseWriter, r *http.Request) (*jsonrpc.Request, bool) {
	if r.Method != http.MethodPost {
		return &jsonrpc.Request{}, true
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessage))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		writeError(w, http.StatusRequestEntityTooLarge, tooLargeError(body))
		return nil, false
	}
	body = trim(body)
	message, failure := decode(body)
	if err != nil {
		failure = newErrorResponse(nil, jsonrpc.CodeParseError, "the body did not arrive whole; send it again")
	}
	if failure != nil {
		writeError(w, http.StatusBadRequest, failure)
		return nil, false
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if request, ok := message.(*jsonrpc.Request); ok {
		return request, true
	}
	return &jsonrpc.Request{}, true
}

func writeError(w http.ResponseWriter, status int, failure *errorResponse) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(failure.encode())
}
