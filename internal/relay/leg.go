package relay

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"io"
)

// A leg is the way to the server that answers now.
type leg struct {
	pane   bool
	to     io.Writer
	from   *bufio.Reader
	hangUp func() error // ends the server's input; it still answers
	stop   func()

	done chan struct{} // once closed, these can be read:
	why  string
	err  error // of the relay's own server
}

func paneLeg(ctx context.Context, conn *tls.Conn, reader *bufio.Reader) *leg {
	ctx, stop := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = conn.NetConn().Close() })
	return &leg{
		pane: true, to: conn, from: reader, hangUp: conn.CloseWrite, stop: stop,
		done: make(chan struct{}), why: "the pane closed or stopped serving",
	}
}

func ownLeg(ctx context.Context, serve Server) *leg {
	ctx, stop := context.WithCancel(ctx)
	in, to := io.Pipe()
	from, out := io.Pipe()
	l := &leg{to: to, from: bufio.NewReader(from), hangUp: to.Close, stop: stop, done: make(chan struct{}), why: "belay stopped, and its standard error says why"}
	context.AfterFunc(ctx, func() { _ = in.Close() })
	go func() {
		l.err = serve(ctx, in, out)
		_ = out.Close()
	}()
	return l
}

// send needs no error: a leg that cannot be written to ends, and then its calls are failed.
func (l *leg) send(lines ...[]byte) {
	for _, line := range lines {
		if len(line) == 0 {
			continue
		}
		if _, err := l.to.Write(append(line, '\n')); err != nil {
			return
		}
	}
}

func (l *leg) pump(s *session) {
	defer close(l.done)
	defer l.stop()
	for {
		line, err := l.from.ReadBytes('\n')
		if err != nil { // half a message is none
			return
		}
		line = bytes.TrimSpace(line)
		if reason, given := bytes.CutPrefix(line, []byte(reasonMark)); given {
			l.why = "the pane let go of this client, as " + string(reason)
		} else if s.fromServer(line) != nil {
			l.stop()
		}
	}
}
