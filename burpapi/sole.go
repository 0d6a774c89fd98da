package burpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"belay/internal/wait"

	"github.com/gofrs/flock"
)

var errTaken = knownError{errors.New("another MCP client has connected to burp-ai-agent, which answers only its newest; close that client, and belay carries on")}

// sole keeps the one-client rule. burp-ai-agent, like PortSwigger's extension up
// to 1.1.1, answers on its newest stream only: a second one silences the first.
type sole struct {
	lock     *flock.Flock  // nil without a folder
	patience time.Duration // for burp-ai-agent to answer a ping
	taken    atomic.Bool   // some other program has opened a newer stream
	needed   atomic.Bool   // the stream that was last tried is one of those servers'
}

func newSole(address *url.URL, o Options) *sole {
	s := &sole{patience: 3 * time.Second}
	host := strings.ToLower(address.Hostname())
	if host == "127.0.0.1" || host == "::1" {
		host = "localhost"
	}
	if o.LockDir != "" {
		s.lock = flock.New(filepath.Join(o.LockDir, url.QueryEscape(host)+"-"+cmp.Or(address.Port(), address.Scheme)+".lock"))
	}
	return s
}

// claim runs before any stream is opened. Just those servers have theirs at
// /sse, and a request for another path opens none, so no probe is needed.
func (s *sole) claim(stream *url.URL) error {
	s.needed.Store(path.Base(stream.Path) == "sse")
	if s.lock == nil || !s.needed.Load() || s.lock.Locked() {
		return nil
	}
	// The holder's id has a file of its own because Windows lets nobody read a locked one.
	holder := strings.TrimSuffix(s.lock.Path(), ".lock") + ".pid"
	locked, err := false, os.MkdirAll(filepath.Dir(holder), 0o700)
	if err == nil {
		locked, err = s.lock.TryLock()
	}
	switch {
	case locked:
		_ = os.WriteFile(holder, []byte(strconv.Itoa(os.Getpid())), 0o600) // it only improves a message
		return nil
	case err != nil:
		return knownError{fmt.Errorf("the link cannot be locked (%w); make that folder writable", err)}
	}
	pid, _ := os.ReadFile(holder)
	return knownError{fmt.Errorf("%w (process %.20s), and this extension serves one client at a time; work in that belay, or quit it", ErrHeld, pid)}
}

// connected gives the lock back if the stream was not at /sse after all.
func (s *sole) connected() error {
	s.taken.Store(false)
	if s.needed.Load() {
		return nil
	}
	return s.release()
}

func (s *sole) release() error {
	if s.lock == nil {
		return nil
	}
	return s.lock.Unlock()
}

// heard pings, and returns errTaken if the answers go elsewhere. It never takes
// the stream back: when the other client leaves, the server ends this session too.
func (c *Client) heard(ctx context.Context) error {
	for range 2 { // one may queue behind a slow tool
		ping, cancel := context.WithTimeout(ctx, c.sole.patience)
		err := c.mcp.Ping(ping)
		silent := err != nil && ping.Err() != nil && ctx.Err() == nil
		if cancel(); err == nil {
			c.sole.taken.Store(false)
		}
		if !silent {
			return err
		}
	}
	c.sole.taken.Store(true)
	return errTaken
}

// whileHeard returns a context that ends, with errTaken, once no answer can come.
func (c *Client) whileHeard(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for wait.For(ctx, c.sole.patience) == nil {
			if err := c.heard(ctx); errors.Is(err, errTaken) {
				cancel(err)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
