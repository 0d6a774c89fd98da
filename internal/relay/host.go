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

const retryPause = 100 * time.Millisecond

// A Host is the pane's end of the relay. It takes any number of clients.
type Host struct {
	Engagement string // the engagement's folder
	Settings   string // the settings file that the pane read
	// CheckMode returns why the pane cannot serve a client that asked for this privacy mode, which is "" if it asked for none.
	// The error is context.Canceled if the pane is closing.
	CheckMode func(ctx context.Context, mode string) error
	Serve     Server
}

// Run takes clients until ctx ends. Of two panes on an engagement, the second waits for the first.
func (h Host) Run(ctx context.Context) error {
	lock := flock.New(filepath.Join(h.Engagement, lockFile))
	if _, err := lock.TryLockContext(ctx, retryPause); err != nil {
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
			clients.Go(func() { h.serveClient(ctx, tls.Server(conn, config)) })
		} else if ctx.Err() == nil { // the process is out of file descriptors, which may pass
			time.Sleep(retryPause)
		}
	}
	return ctx.Err()
}

// announce writes the announcement in place. A relay that reads half of it finds no pane, and looks again.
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
	return a.tlsConfig()
}

func (h Host) serveClient(ctx context.Context, conn *tls.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.NetConn().Close() })
	_ = conn.SetDeadline(time.Now().Add(handshakeTimeout))
	reader := bufio.NewReaderSize(conn, 64<<10)
	line, err := reader.ReadSlice('\n')
	var terms Terms
	if err != nil || json.Unmarshal(line, &terms) != nil {
		return
	}
	stream := &checkedStream{reader: reader, conn: conn, end: cancel, checkTerms: func() error {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return h.CheckMode(ctx, terms.Mode)
	}}
	if err := h.checkFiles(terms); err != nil {
		stream.refuse(err)
		return
	}
	if _, err := io.WriteString(stream, "\n"); err == nil && conn.SetDeadline(time.Time{}) == nil {
		_ = h.Serve(ctx, stream, stream) // the relay tells its client of a failure
	}
}

// checkFiles returns an error unless the terms name the engagement and the settings that this pane has open.
func (h Host) checkFiles(terms Terms) error {
	switch {
	case !sameFile(h.Engagement, terms.Engagement): // a copy of the folder holds the announcement too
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

// A checkedStream checks the terms at each read and write, and passes nothing once they no longer hold.
type checkedStream struct {
	reader     io.Reader
	conn       net.Conn
	checkTerms func() error
	end        func()
}

func (s *checkedStream) Read(p []byte) (int, error) {
	n, err := s.reader.Read(p)
	if unmet := s.checkTerms(); unmet != nil {
		s.refuse(unmet)
		return 0, unmet
	}
	return n, err
}

func (s *checkedStream) Write(p []byte) (int, error) {
	if unmet := s.checkTerms(); unmet != nil {
		s.refuse(unmet)
		return 0, unmet
	}
	return s.conn.Write(p)
}

// refuse tells the relay why, unless the pane is closing, and ends the connection.
func (s *checkedStream) refuse(why error) {
	if !errors.Is(why, context.Canceled) {
		_, _ = fmt.Fprintf(s.conn, "%s%v\n", refusalPrefix, why)
	}
	s.end()
}
