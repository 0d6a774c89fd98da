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

// awaitBody limits the time for the body. Without one, a deadline would end the request itself.
func awaitBody(w http.ResponseWriter, r *http.Request, span time.Duration) {
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(span))
	}
}

// answerEarly does not wait for the body, but then takes it in for a moment:
// a client that reads only once it has sent everything would see a broken pipe.
func answerEarly(w http.ResponseWriter, r *http.Request, status int, text string) {
	w.Header().Set("Connection", "close")
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	w.WriteHeader(status)
	_, _ = io.WriteString(impatient{w}, text)
	impatient{w}.Flush()
	awaitBody(w, r, lingerTime)
	_, _ = io.Copy(io.Discard, r.Body)
}

// impatient gives each write its own deadline: a stream may last for days, but not stall.
type impatient struct{ http.ResponseWriter }

func (w impatient) renew() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(ioTimeout))
}

func (w impatient) Write(p []byte) (int, error) {
	w.renew()
	return w.ResponseWriter.Write(p)
}

func (w impatient) FlushError() error {
	w.renew()
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w impatient) Flush() { _ = w.FlushError() }

// A lobby holds the connections that have no request under way. When it is full the
// oldest goes, so silent ones can neither use up belay's files nor lock a client out.
type lobby struct {
	mu      sync.Mutex
	waiting []net.Conn
}

func (l *lobby) track(conn net.Conn, state http.ConnState) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = slices.DeleteFunc(l.waiting, func(other net.Conn) bool { return other == conn })
	if state == http.StateNew || state == http.StateIdle {
		l.waiting = append(l.waiting, conn)
	}
	if len(l.waiting) > maxWaiting {
		go func(oldest net.Conn) { _ = oldest.Close() }(l.waiting[0]) // closing TLS writes, and may block
		l.waiting = slices.Delete(l.waiting, 0, 1)
	}
}
