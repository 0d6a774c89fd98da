package mcpext

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"
	"sync/atomic"

	"belay/burpapi"
	"belay/internal/lockfile"
)

// A streamLock keeps a second belay away from a server that is built on an early MCP SDK. Such a server answers on its
// newest stream only, so a second stream silences the first. The lock is not an adapter's job, because it must be held
// before the stream opens, when the extension is not known yet.
type streamLock struct {
	lockfile.Lock
	needed atomic.Bool // the stream that was last tried belongs to such a server
}

func newStreamLock(address *url.URL, dir string) *streamLock {
	host := strings.ToLower(address.Hostname())
	if host == "127.0.0.1" || host == "::1" {
		host = "localhost"
	}
	name := url.QueryEscape(host) + "-" + cmp.Or(address.Port(), address.Scheme) + ".lock"
	return &streamLock{Lock: lockfile.New(dir, name)}
}

// acquireFor runs before any stream is opened. Only those servers have their stream at
// /sse, and a request for another path opens none there, so no probe is needed.
func (l *streamLock) acquireFor(stream *url.URL) error {
	l.needed.Store(path.Base(stream.Path) == "sse")
	if !l.needed.Load() {
		return nil
	}
	err := l.Claim(burpapi.ErrHeld, ", and this extension serves one client at a time; work in that belay, or quit it")
	switch {
	case err == nil:
		return nil
	case errors.Is(err, burpapi.ErrHeld):
		return AdviceError{err}
	}
	return AdviceError{fmt.Errorf("the link cannot be locked (%w); make that folder writable", err)}
}

// releaseIfNeedless gives the lock back if the stream that opened was not at /sse after all.
func (l *streamLock) releaseIfNeedless() error {
	if l.needed.Load() {
		return nil
	}
	return l.Release()
}
