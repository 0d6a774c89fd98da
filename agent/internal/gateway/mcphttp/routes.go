package mcphttp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"belay/internal/wait"
)

const (
	maxBody            = 4 << 20 // room for 1 MiB of arguments, escaped
	identityHeader     = "X-Belay"
	tokenCheckInterval = time.Second
)

// ServeHTTP puts the guard ahead of every route.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	s.allowOrigin(w, r)
	setBodyDeadline(w, r, lingerTime) // serveProtocol extends this once the guard has admitted the request
	if refused := guard(r, s.rules(r)); refused != admitted {
		s.refuse(w, r, refused)
		return
	}
	switch {
	case s.External && isPreflight(r):
		preflight(w, r)
	case r.URL.Path == healthPath:
		s.health(w, r)
	case r.URL.Path == shutdownPath:
		s.shutdown(w, r)
	case strings.TrimSuffix(r.URL.Path, "/") == "/mcp":
		s.serveProtocol(w, r, s.Streamable)
	case strings.TrimSuffix(r.URL.Path, "/") == "/sse":
		s.serveProtocol(w, r, s.SSE)
	default:
		http.Error(w, "belay serves Streamable HTTP at /mcp and SSE at /sse", http.StatusNotFound)
	}
}

func (s *server) rules(r *http.Request) guardRules {
	rules := guardRules{external: s.External, origins: s.Origins, engagement: s.Engagement, now: time.Now()}
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr); ok {
		rules.local = addressOf(local)
	}
	if s.External || r.URL.Path == shutdownPath {
		rules.token = s.token(r.Context())
	}
	return rules
}

// token reads the token anew, as another process may have rotated it. It returns "" after a failure.
func (s *server) token(ctx context.Context) string {
	token, err := s.Token.Get(ctx)
	if err != nil {
		s.log.add("cannot read its token, and admits nobody who needs it", ": "+err.Error())
		return ""
	}
	return token
}

func (s *server) refuse(w http.ResponseWriter, r *http.Request, refused refusal) {
	peer, _, _ := net.SplitHostPort(r.RemoteAddr)
	s.log.add("refused "+refused.reason, " from "+peer)
	if refused.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="belay"`)
	}
	answerEarly(w, r, refused.status, "belay refused "+refused.reason+"; "+refused.hint+"\n")
}

// allowOrigin lets a page from a listed origin read the answer, even a refusal.
func (s *server) allowOrigin(w http.ResponseWriter, r *http.Request) {
	if !s.External {
		return
	}
	w.Header().Set("Vary", "Origin")
	if origin := r.Header.Get("Origin"); slices.Contains(s.Origins, origin) {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Expose-Headers", "Mcp-Session-Id, Mcp-Protocol-Version, WWW-Authenticate")
	}
}

// preflight allows the headers that were asked for: MCP derives some names from a tool's parameters.
func preflight(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.WriteHeader(http.StatusNoContent)
}

// requireMethod reports whether the request has this method, and answers 405 if not.
func requireMethod(method string, w http.ResponseWriter, r *http.Request) bool {
	if r.Method != method {
		w.Header().Set("Allow", method)
		http.Error(w, "use "+method, http.StatusMethodNotAllowed)
	}
	return r.Method == method
}

func (s *server) health(w http.ResponseWriter, r *http.Request) {
	if !requireMethod(http.MethodGet, w, r) {
		return
	}
	if !s.External { // a scan of the network is not told what runs here
		w.Header().Set(identityHeader, "mcp")
	}
	_, _ = io.WriteString(w, "ok")
}

func (s *server) shutdown(w http.ResponseWriter, r *http.Request) {
	if !requireMethod(http.MethodPost, w, r) {
		return
	}
	w.Header().Set("Content-Length", "0") // so the answer is complete before the connection is cut
	_ = http.NewResponseController(w).Flush()
	if r.Header.Get(proofHeader) != "" {
		s.stop(errYielded)
	} else {
		s.stop(errShutDown)
	}
}

// serveProtocol hands a request to a handler of MCP, once the whole body has arrived.
func (s *server) serveProtocol(w http.ResponseWriter, r *http.Request, protocol http.Handler) {
	body, refused := readBody(w, r)
	if refused != admitted {
		s.refuse(w, r, refused)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	if s.External {
		go s.cancelOnRotation(ctx, cancel, bearer(r))
	}
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))
	stream := deadlineWriter{w}
	defer stream.extendDeadline() // net/http still has to write the end of the answer
	protocol.ServeHTTP(stream, r)
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, refusal) {
	if r.ContentLength > maxBody {
		return nil, oversized
	}
	setBodyDeadline(w, r, ioTimeout)
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	switch _, tooLong := errors.AsType[*http.MaxBytesError](err); {
	case tooLong:
		return nil, oversized
	case err != nil:
		return nil, unfinished
	}
	return body, admitted
}

// cancelOnRotation ends a stream, or a call that waits, when the token that it sent is no longer the current one.
func (s *server) cancelOnRotation(ctx context.Context, cancel func(), sent string) {
	for wait.For(ctx, tokenCheckInterval) == nil {
		if !equalSecrets(sent, s.token(ctx)) {
			cancel()
		}
	}
}
