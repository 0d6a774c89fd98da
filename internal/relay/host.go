package relay

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// A Host is a pane that takes relayed clients.
type Host struct {
	Engagement string // its folder
	Settings   string // the file that it read
	// Keeps says why the pane cannot keep a client that asked for a mode, or for
	// none. It is context.Canceled if the pane is closing.
	Keeps func(ctx context.Context, mode string) error
	Serve Server
}

// Run takes clients until ctx ends. Of two panes on an engagement, the second waits for the first.
func (h Host) Run(ctx context.Context) error {
	lock := flock.New(filepath.Join(h.Engagement, lockFile))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	path := filepath.Join(h.Engagement, announcementFile)
	defer func() { _ = os.Remove(path) }()
	config, err := announce(path, listener.Addr().(*net.TCPAddr).Port)
	if err != nil {
		return err
	}
	var clients sync.WaitGroup
	defer clients.Wait()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for ctx.Err() == nil {
		if conn, err := listener.Accept(); err == nil {
			clients.Go(func() { h.take(ctx, tls.Server(conn, config)) })
		} else if ctx.Err() == nil { // out of descriptors, which passes
			time.Sleep(100 * time.Millisecond)
		}
	}
	return ctx.Err()
}

// announce writes in place: a relay that reads half of it finds no pane, and looks again.
func announce(path string, port int) (*tls.Config, error) {
	a, err := newAnnouncement(port)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(a)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return nil, err
	}
	return a.config()
}

func (h Host) take(ctx context.Context, conn *tls.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.NetConn().Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	reader := bufio.NewReaderSize(conn, 64<<10)
	line, err := reader.ReadSlice('\n')
	var terms Terms
	if err != nil || json.Unmarshal(line, &terms) != nil {
		return
	}
	stream := &bound{reader: reader, conn: conn, end: cancel, holds: func() error {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return h.Keeps(ctx, terms.Mode)
	}}
	if err := h.agree(terms); err != nil {
		stream.refuse(err)
		return
	}
	if _, err := io.WriteString(stream, "\n"); err == nil && conn.SetDeadline(time.Time{}) == nil {
		_ = h.Serve(ctx, stream, stream) // the relay tells its client of a failure
	}
}

func (h Host) agree(terms Terms) error {
	switch {
	case !sameFile(h.Engagement, terms.Engagement): // a copy of the folder has the announcement too
		return errors.New("it has another engagement open")
	case terms.Settings != "" && !sameFile(h.Settings, terms.Settings):
		return errors.New("it was not started with the same --config")
	}
	return nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// A bound stream passes nothing, either way, once the terms no longer hold.
type bound struct {
	reader io.Reader
	conn   net.Conn
	holds  func() error
	end    func()
}

func (b *bound) Read(p []byte) (int, error) {
	n, err := b.reader.Read(p)
	if broken := b.holds(); broken != nil {
		b.refuse(broken)
		return 0, broken
	}
	return n, err
}

func (b *bound) Write(p []byte) (int, error) {
	if broken := b.holds(); broken != nil {
		b.refuse(broken)
		return 0, broken
	}
	return b.conn.Write(p)
}

func (b *bound) refuse(why error) {
	if !errors.Is(why, context.Canceled) {
		_, _ = fmt.Fprintf(b.conn, "%s%v\n", reasonMark, why)
	}
	b.end()
}
