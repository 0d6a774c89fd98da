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
	maxBody      = 4 << 20 // room for 1 MiB of arguments, escaped
	markHeader   = "X-Belay"
	recheckEvery = time.Second
)

// ServeHTTP puts the guard ahead of every route.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	s.allowOrigin(w, r)
	awaitBody(w, r, lingerTime) // for a stranger; pass allows more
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
		s.pass(w, r, s.Streamable)
	case strings.TrimSuffix(r.URL.Path, "/") == "/sse":
		s.pass(w, r, s.SSE)
	default:
		http.Error(w, "belay serves Streamable HTTP at /mcp and SSE at /sse", http.StatusNotFound)
	}
}

func (s *server) rules(r *http.Request) rules {
	k := rules{external: s.External, origins: s.Origins, engagement: s.Engagement, now: time.Now()}
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr); ok {
		k.local = addressOf(local)
	}
	if s.External || r.URL.Path == shutdownPath {
		k.token = s.token(r.Context())
	}
	return k
}

// token reads it anew, as another process may have rotated it. A failure leaves it blank.
func (s *server) token(ctx context.Context) string {
	token, err := s.Token.Get(ctx)
	if err != nil {
		s.log.note("cannot read its token, and admits nobody who needs it", ": "+err.Error())
		return ""
	}
	return token
}

func (s *server) refuse(w http.ResponseWriter, r *http.Request, refused refusal) {
	peer, _, _ := net.SplitHostPort(r.RemoteAddr)
	s.log.note("refused "+refused.reason, " from "+peer)
	if refused.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="belay"`)
	}
	answerEarly(w, r, refused.status, "belay refused "+refused.reason+"; "+refused.hint+"\n")
}

// allowOrigin lets a listed page read the answer, a refusal too.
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

func only(method string, w http.ResponseWriter, r *http.Request) bool {
	if r.Method != method {
		w.Header().Set("Allow", method)
		http.Error(w, "use "+method, http.StatusMethodNotAllowed)
	}
	return r.Method == method
}

func (s *server) health(w http.ResponseWriter, r *http.Request) {
	if !only(http.MethodGet, w, r) {
		return
	}
	if !s.External { // a scan of the network is not told what runs here
		w.Header().Set(markHeader, "mcp")
	}
	_, _ = io.WriteString(w, "ok")
}

func (s *server) shutdown(w http.ResponseWriter, r *http.Request) {
	if !only(http.MethodPost, w, r) {
		return
	}
	w.Header().Set("Content-Length", "0") // the answer is whole before the connection is cut
	_ = http.NewResponseController(w).Flush()
	if r.Header.Get(proofHeader) != "" {
		s.stop(errYielded)
	} else {
		s.stop(errShutDown)
	}
}

// pass hands a request to the protocol once its body is whole.
func (s *server) pass(w http.ResponseWriter, r *http.Request, protocol http.Handler) {
	body, refused := readBody(w, r)
	if refused != admitted {
		s.refuse(w, r, refused)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	if s.External {
		go s.cutOnRotation(ctx, cancel, bearer(r))
	}
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))
	stream := impatient{w}
	defer stream.renew() // net/http has the end of the answer still to write
	protocol.ServeHTTP(stream, r)
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, refusal) {
	if r.ContentLength > maxBody {
		return nil, oversized
	}
	awaitBody(w, r, ioTimeout)
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	switch _, tooLong := errors.AsType[*http.MaxBytesError](err); {
	case tooLong:
		return nil, oversized
	case err != nil:
		return nil, unfinished
	}
	return body, admitted
}

// cutOnRotation ends a stream, or a call that waits, when its token no longer holds.
func (s *server) cutOnRotation(ctx context.Context, cut func(), sent string) {
	for wait.For(ctx, recheckEvery) == nil {
		if !same(sent, s.token(ctx)) {
			cut()
		}
	}
}
