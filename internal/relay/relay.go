// Package relay connects the MCP client of belay serve --stdio to the pane that serves the same engagement, so that the
// tester gets its cards there. While no pane serves, a fallback server in the relay's own process answers. The client keeps
// one session throughout, and no call is ever sent twice.
//
// [Relay] is the client's end, and [Host] is the pane's. The package is not part of the gateway, which runs the Host,
// because a Relay works with no agent and no open engagement: it must leave the link to Burp to the pane.
package relay

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"time"
)

const (
	defaultPollInterval = time.Second
	// maxLine is well above the server's own limit, so that the server refuses a line that was cut here.
	maxLine = 32 << 20
)

// A Server answers one client until in or ctx ends.
type Server func(ctx context.Context, in io.Reader, out io.Writer) error

// A Relay serves one client.
type Relay struct {
	Terms    Terms        // if they name no engagement, the relay never looks for a pane
	Fallback Server       // runs only while no pane serves
	Notify   func(string) // takes lines for the tester
	Caveat   string       // is added to the notice that a pane has taken over

	pollInterval time.Duration // how often an idle relay looks for a pane; zero for the default
}

// A forwarder is the state of a running Relay. One goroutine uses it.
type forwarder struct {
	Relay
	session      *session
	upstream     *upstream // nil only until chooseUpstream has run
	lastRefusal  string    // so that the tester is told each reason once
	noDialBefore time.Time
}

// Run returns when ctx ends, or when in has ended and all of its requests are answered.
func (r Relay) Run(ctx context.Context, in io.Reader, out io.Writer) error {
	// The output goes through a pipe, so that a client that has stopped reading cannot keep Run from returning.
	from, to := io.Pipe()
	written := make(chan struct{})
	defer context.AfterFunc(ctx, func() { _ = from.CloseWithError(ctx.Err()) })()
	go func() {
		defer close(written)
		_, err := io.Copy(out, from)
		_ = from.CloseWithError(err)
	}()
	err := (&forwarder{Relay: r, session: newSession(to)}).run(ctx, in)
	_ = to.Close()
	select {
	case <-written:
	case <-ctx.Done():
	}
	return err
}

func (f *forwarder) run(ctx context.Context, in io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		if f.upstream != nil {
			<-f.upstream.done
		}
	}()
	lines := readLines(ctx, in)
	tick := time.NewTicker(cmp.Or(f.pollInterval, defaultPollInterval))
	defer tick.Stop()
	f.chooseUpstream(ctx)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-tick.C:
			f.chooseUpstream(ctx)
		case <-f.upstream.done:
			if err := f.replaceUpstream(ctx); err != nil {
				return err
			}
		case line, more := <-lines:
			if !more {
				return f.finish(ctx)
			}
			if err := f.forward(ctx, line); err != nil {
				return err
			}
		}
	}
}

// forward sends a line of the client to the server that should answer now.
func (f *forwarder) forward(ctx context.Context, line []byte) error {
	select {
	case <-f.upstream.done:
		if err := f.replaceUpstream(ctx); err != nil {
			return err
		}
	default:
		f.chooseUpstream(ctx)
	}
	f.upstream.send(f.session.fromClient(line))
	return nil
}

// chooseUpstream moves to a pane if one serves and no call is under way. With no upstream and no pane, it starts the fallback.
func (f *forwarder) chooseUpstream(ctx context.Context) {
	if f.upstream != nil && (f.upstream.isPane || f.session.hasOpenCalls()) {
		return
	}
	next := f.findPane(ctx)
	if next == nil && f.upstream != nil {
		return
	}
	if f.upstream != nil {
		_ = f.session.detach("") // no call is open, so nothing is written
		f.upstream.stop()
		<-f.upstream.done
	}
	if next == nil {
		next = startFallback(ctx, f.Fallback)
	} else {
		f.Notify("relaying to the pane, which shows the cards" + f.Caveat)
	}
	f.upstream = next
	replay := f.session.attach()
	go next.copyTo(f.session)
	next.send(replay...)
}

// findPane returns nil unless a pane serves the engagement and accepts the terms.
func (f *forwarder) findPane(ctx context.Context) *upstream {
	began := time.Now()
	if f.Terms.Engagement == "" || began.Before(f.noDialBefore) {
		return nil
	}
	conn, reader, err := dial(ctx, f.Terms)
	if err == nil {
		f.lastRefusal = ""
		return paneUpstream(ctx, conn, reader)
	}
	// A suspended pane, or another program on its port, must not slow every call.
	if time.Since(began) >= handshakeTimeout {
		f.noDialBefore = time.Now().Add(5 * handshakeTimeout)
	}
	if why, ok := errors.AsType[refusal](err); ok && string(why) != f.lastRefusal {
		f.lastRefusal = string(why)
		f.Notify("not relaying to the pane, as " + f.lastRefusal + "; calls that need a person get no card there")
	}
	return nil
}

// replaceUpstream carries on after a pane has ended. If it was the fallback that ended, the relay ends with an error.
func (f *forwarder) replaceUpstream(ctx context.Context) error {
	if err := f.failOpenCalls(ctx); err != nil {
		return err
	}
	if !f.upstream.isPane {
		return cmp.Or(f.upstream.err, errors.New("the server ended before its client"))
	}
	f.Notify(f.upstream.endReason + "; belay answers by itself until a pane serves again")
	f.upstream = nil
	f.chooseUpstream(ctx)
	return nil
}

// failOpenCalls answers with an error each call that the upstream left open when it ended.
func (f *forwarder) failOpenCalls(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return f.session.detach(f.upstream.endReason)
}

// finish lets the server answer what it has read, after the client's input has ended.
func (f *forwarder) finish(ctx context.Context) error {
	_ = f.upstream.closeInput()
	<-f.upstream.done
	return cmp.Or(f.failOpenCalls(ctx), f.upstream.err)
}

// readLines delivers the lines of in that are not blank. It reads in a goroutine, as no context can end a read of standard
// input.
func readLines(ctx context.Context, in io.Reader) <-chan []byte {
	lines := make(chan []byte)
	go func() {
		defer close(lines)
		reader := bufio.NewReader(in)
		var line []byte
		for {
			piece, err := reader.ReadSlice('\n')
			line = append(line, piece[:min(len(piece), maxLine-len(line))]...)
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
			if len(line) > 0 {
				select {
				case lines <- line:
				case <-ctx.Done():
					return
				}
			}
			line = nil
			if err != nil {
				return
			}
		}
	}()
	return lines
}
