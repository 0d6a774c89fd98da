package mcpext

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/gofrs/flock"

	"belay/burpapi"
)

// A streamLock keeps a second belay away from a server that is built on an early MCP SDK. Such a server answers on its
// newest stream only, so a second stream silences the first. The lock is not an adapter's job, because it must be held
// before the stream opens, when the extension is not known yet.
type streamLock struct {
	file   *flock.Flock // nil without a folder
	needed atomic.Bool  // the stream that was last tried belongs to such a server
}

func newStreamLock(address *url.URL, dir string) *streamLock {
	if dir == "" {
		return &streamLock{}
	}
	host := strings.ToLower(address.Hostname())
	if host == "127.0.0.1" || host == "::1" {
		host = "localhost"
	}
	name := url.QueryEscape(host) + "-" + cmp.Or(address.Port(), address.Scheme) + ".lock"
	return &streamLock{file: flock.New(filepath.Join(dir, name))}
}

// acquireFor runs before any stream is opened. Only those servers have their stream at
// /sse, and a request for another path opens none there, so no probe is needed.
func (l *streamLock) acquireFor(stream *url.URL) error {
	l.needed.Store(path.Base(stream.Path) == "sse")
	if l.file == nil || !l.needed.Load() || l.file.Locked() {
		return nil
	}
	// The holder's process id has a file of its own, because Windows lets nobody read a locked file.
	holder := strings.TrimSuffix(l.file.Path(), ".lock") + ".pid"
	locked := false
	err := os.MkdirAll(filepath.Dir(holder), 0o700)
	if err == nil {
		locked, err = l.file.TryLock()
	}
	switch {
	case locked:
		_ = os.WriteFile(holder, []byte(strconv.Itoa(os.Getpid())), 0o600) // the file only improves a message
		return nil
	case err != nil:
		return AdviceError{fmt.Errorf("the link cannot be locked (%w); make that folder writable", err)}
	}
	pid, _ := os.ReadFile(holder)
	const advice = "this extension serves one client at a time; work in that belay, or quit it"
	return AdviceError{fmt.Errorf("%w (process %.20s), and %s", burpapi.ErrHeld, pid, advice)}
}

// releaseIfNeedless gives the lock back if the stream that opened was not at /sse after all.
func (l *streamLock) releaseIfNeedless() error {
	if l.needed.Load() {
		return nil
	}
	return l.release()
}

func (l *streamLock) release() error {
	if l.file == nil {
		return nil
	}
	return l.file.Unlock()
}
