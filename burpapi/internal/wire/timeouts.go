package wire

import (
	"net"
	"time"

	"belay/internal/httpmsg"
)

// Timeouts say how long each stage of an exchange may take.
type Timeouts struct {
	Connect time.Duration
	Answer  time.Duration // until a response's head is there
	Silence time.Duration // between two pieces of a body
	Stream  time.Duration // for all of a body that states no length
	Events  time.Duration // for all of an event stream, which is not meant to end
}

// UsualTimeouts returns the timeouts of a sender that waits so long for a response's head.
func UsualTimeouts(answer time.Duration) Timeouts {
	return Timeouts{
		Connect: 30 * time.Second, Answer: answer, Silence: 15 * time.Second, Stream: time.Minute, Events: 5 * time.Second,
	}
}

// A deadlineConn gives up on a response that does not come, stalls, or never ends.
type deadlineConn struct {
	net.Conn
	timeouts Timeouts
	inBody   bool
	end      time.Time // zero while the body's stated length is the only limit
}

func newDeadlineConn(conn net.Conn, limits Timeouts) *deadlineConn {
	_ = conn.SetDeadline(time.Now().Add(limits.Answer))
	return &deadlineConn{Conn: conn, timeouts: limits}
}

func (c *deadlineConn) startBody(head httpmsg.Message) {
	c.inBody = true
	switch {
	case head.MediaType() == "text/event-stream":
		c.end = time.Now().Add(c.timeouts.Events)
	case head.Get("Content-Length") == "":
		c.end = time.Now().Add(c.timeouts.Stream)
	}
}

func (c *deadlineConn) Read(into []byte) (int, error) {
	if c.inBody {
		deadline := time.Now().Add(c.timeouts.Silence)
		if !c.end.IsZero() && c.end.Before(deadline) {
			deadline = c.end
		}
		_ = c.SetDeadline(deadline)
	}
	return c.Conn.Read(into)
}
