package mcphttp

import (
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	headTimeout = 10 * time.Second
	ioTimeout   = 30 * time.Second // for a body, and for each write
	lingerTime  = 2 * time.Second  // for a body that is not wanted
	idleTimeout = 2 * time.Minute
	maxHead     = 64 << 10
	maxWaiting  = 256
)

// setBodyDeadline limits the time that the body may take. It sets none for a request without a body, as that would end the
// request itself.
func setBodyDeadline(w http.ResponseWriter, r *http.Request, span time.Duration) {
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(span))
	}
}

// answerEarly answers without waiting for the body, and then reads and drops the body for a moment. Otherwise a client
// that reads only once it has sent everything would see a broken pipe.
func answerEarly(w http.ResponseWriter, r *http.Request, status int, text string) {
	w.Header().Set("Connection", "close")
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	w.WriteHeader(status)
	_, _ = io.WriteString(deadlineWriter{w}, text)
	deadlineWriter{w}.Flush()
	setBodyDeadline(w, r, lingerTime)
	_, _ = io.Copy(io.Discard, r.Body)
}

// A deadlineWriter gives each write its own deadline, so that a stream may last for days but may not stall.
type deadlineWriter struct{ http.ResponseWriter }

func (w deadlineWriter) extendDeadline() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(ioTimeout))
}

func (w deadlineWriter) Write(p []byte) (int, error) {
	w.extendDeadline()
	return w.ResponseWriter.Write(p)
}

func (w deadlineWriter) FlushError() error {
	w.extendDeadline()
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w deadlineWriter) Flush() { _ = w.FlushError() }

// waitingConns tracks the connections that have no request under way. Past maxWaiting it closes the oldest, so that silent
// connections can neither use up belay's file descriptors nor lock a client out.
type waitingConns struct {
	mu      sync.Mutex
	waiting []net.Conn
}

func (c *waitingConns) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = slices.DeleteFunc(c.waiting, func(other net.Conn) bool { return other == conn })
	if state == http.StateNew || state == http.StateIdle {
		c.waiting = append(c.waiting, conn)
	}
	if len(c.waiting) > maxWaiting {
		go func(oldest net.Conn) { _ = oldest.Close() }(c.waiting[0]) // closing TLS writes, and may block
		c.waiting = slices.Delete(c.waiting, 0, 1)
	}
}
