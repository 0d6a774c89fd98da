package relay

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"io"
)

// An upstream is the connection to the server that answers the client now: a pane, or the relay's fallback.
type upstream struct {
	isPane     bool
	to         io.Writer
	from       *bufio.Reader
	closeInput func() error // the server still answers what it has read
	stop       func()

	done      chan struct{} // closed when the server has ended; the fields below may be read only then
	endReason string
	err       error // what the fallback returned
}

func paneUpstream(ctx context.Context, conn *tls.Conn, reader *bufio.Reader) *upstream {
	ctx, stop := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = conn.NetConn().Close() })
	return &upstream{
		isPane: true, to: conn, from: reader, closeInput: conn.CloseWrite, stop: stop,
		done: make(chan struct{}), endReason: "the pane closed or stopped serving",
	}
}

func startFallback(ctx context.Context, serve Server) *upstream {
	ctx, stop := context.WithCancel(ctx)
	in, to := io.Pipe()
	from, out := io.Pipe()
	u := &upstream{
		to: to, from: bufio.NewReader(from), closeInput: to.Close, stop: stop,
		done: make(chan struct{}), endReason: "belay stopped, and its standard error says why",
	}
	context.AfterFunc(ctx, func() { _ = in.Close() })
	go func() {
		u.err = serve(ctx, in, out)
		_ = out.Close()
	}()
	return u
}

// send writes lines to the server. It returns no error, as an upstream that cannot be written to ends, and its open calls
// are failed then.
func (u *upstream) send(lines ...[]byte) {
	for _, line := range lines {
		if len(line) == 0 {
			continue
		}
		if _, err := u.to.Write(append(line, '\n')); err != nil {
			return
		}
	}
}

// copyTo passes the server's lines to the session until the server ends.
func (u *upstream) copyTo(s *session) {
	defer close(u.done)
	defer u.stop()
	for {
		line, err := u.from.ReadBytes('\n')
		if err != nil { // an unfinished last line is dropped
			return
		}
		line = bytes.TrimSpace(line)
		if reason, given := bytes.CutPrefix(line, []byte(refusalPrefix)); given {
			u.endReason = "the pane let go of this client, as " + string(reason)
		} else if s.fromServer(line) != nil {
			u.stop()
		}
	}
}
