// Package relay joins a client on standard input to the pane that serves the
// same engagement. While there is none, a server of the relay's own answers.
// The client keeps one session throughout, and no call is ever sent twice.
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
	lookEvery = time.Second
	// maxLine is well above the server's own limit, so that the server refuses what is cut here.
	maxLine = 32 << 20
)

// A Server answers one client until in or ctx ends.
type Server func(ctx context.Context, in io.Reader, out io.Writer) error

// A Relay serves one client.
type Relay struct {
	Terms Terms        // with no engagement, no pane is looked for
	Own   Server       // runs only while no pane does
	Tell  func(string) // takes lines for the tester
	// Caveat is told whenever a pane takes over.
	Caveat string
}

// A run is a relay at work.
type run struct {
	Relay
	session *session
	leg     *leg // nil until one is needed
	refused string
	quiet   time.Time // until then, no pane is looked for
}

// Run returns when ctx ends, or when in has ended and what it asked is answered.
func (r Relay) Run(ctx context.Context, in io.Reader, out io.Writer) error {
	// Through a pipe, a client that has stopped reading cannot outlast ctx.
	from, to := io.Pipe()
	written := make(chan struct{})
	defer context.AfterFunc(ctx, func() { _ = from.CloseWithError(ctx.Err()) })()
	go func() {
		defer close(written)
		_, err := io.Copy(out, from)
		_ = from.CloseWithError(err)
	}()
	err := r.run(ctx, in, to)
	_ = to.Close()
	select {
	case <-written:
	case <-ctx.Done():
	}
	return err
}

func (r Relay) run(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	w := &run{Relay: r, session: newSession(out)}
	defer func() {
		if cancel(); w.leg != nil {
			<-w.leg.done
		}
	}()
	lines := readLines(ctx, in)
	tick := time.NewTicker(lookEvery)
	defer tick.Stop()
	for w.choose(ctx); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-tick.C:
			w.choose(ctx)
		case <-w.leg.done:
			if err := w.replace(ctx); err != nil {
				return err
			}
		case line, more := <-lines:
			if !more {
				return w.finish(ctx)
			}
			if err := w.pass(ctx, line); err != nil {
				return err
			}
		}
	}
}

func (w *run) pass(ctx context.Context, line []byte) error {
	select {
	case <-w.leg.done:
		if err := w.replace(ctx); err != nil {
			return err
		}
	default:
		w.choose(ctx)
	}
	w.leg.send(w.session.fromClient(line))
	return nil
}

// choose moves to a pane if one has opened and no call is under way.
func (w *run) choose(ctx context.Context) {
	if w.leg != nil && (w.leg.pane || w.session.busy()) {
		return
	}
	next := w.findPane(ctx)
	if next == nil && w.leg != nil {
		return
	}
	if w.leg != nil {
		_ = w.session.leave("") // no call is open, so nothing is written
		w.leg.stop()
		<-w.leg.done
	}
	if next == nil {
		next = ownLeg(ctx, w.Own)
	} else {
		w.Tell("relaying to the pane, which shows the cards" + w.Caveat)
	}
	w.leg = next
	opening := w.session.join()
	go next.pump(w.session)
	next.send(opening...)
}

func (w *run) findPane(ctx context.Context) *leg {
	began := time.Now()
	if w.Terms.Engagement == "" || began.Before(w.quiet) {
		return nil
	}
	conn, reader, err := dial(ctx, w.Terms)
	if err == nil {
		w.refused = ""
		return paneLeg(ctx, conn, reader)
	}
	if time.Since(began) >= patience { // a suspended pane, or a stranger on its port, must not slow every call
		w.quiet = time.Now().Add(5 * patience)
	}
	if why, ok := errors.AsType[refusal](err); ok && string(why) != w.refused {
		w.refused = string(why)
		w.Tell("not relaying to the pane, as " + w.refused + "; calls that need a person get no card there")
	}
	return nil
}

// replace goes on after a pane has left. The end of the relay's own server is the end of the relay.
func (w *run) replace(ctx context.Context) error {
	if err := w.ended(ctx); err != nil {
		return err
	}
	if !w.leg.pane {
		return cmp.Or(w.leg.err, errors.New("the server ended before its client"))
	}
	w.Tell(w.leg.why + "; belay answers by itself until a pane serves again")
	w.leg = nil
	w.choose(ctx)
	return nil
}

// ended fails the calls that the leg left open.
func (w *run) ended(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return w.session.leave(w.leg.why)
}

func (w *run) finish(ctx context.Context) error {
	_ = w.leg.hangUp()
	<-w.leg.done
	return cmp.Or(w.ended(ctx), w.leg.err)
}

// readLines reads until in ends. No context can end a read of standard input, so it has a goroutine.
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
			if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
				select {
				case lines <- line:
				case <-ctx.Done():
					return
				}
			}
			if line = nil; err != nil {
				return
			}
		}
	}()
	return lines
}
