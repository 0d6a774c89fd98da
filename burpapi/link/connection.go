package link

import (
	"bufio"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"belay/burpapi"
	"belay/internal/record"
)

const (
	protocolVersion = 1
	opening         = "\x00belay-link\x00"
	nonceSize       = 32
	greetingTimeout = 5 * time.Second
)

var (
	errNoListener = errors.New("nothing listens there")
	errStranger   = errors.New("what listens there does not know the token")
	errBroke      = errors.New("the link to Burp broke; see that Burp is still running")
)

// A versionError is the version of the protocol that an extension speaks, where that is not belay's.
type versionError uint32

func (e versionError) Error() string {
	fix := "in Burp's Extensions tab, replace it with the belay-burp.jar that came with this belay"
	if e > protocolVersion {
		fix = "upgrade belay, or load the belay-burp.jar that came with this one"
	}
	return fmt.Sprintf("belay's extension in Burp speaks version %d of the link, and this belay version %d; %s",
		uint32(e), protocolVersion, fix)
}

// A connection has been greeted, and carries one call.
type connection struct {
	socket net.Conn
	from   *bufio.Reader
	hello  *record.Record
	stop   func() bool // keeps the end of the context from closing the socket
}

// dial returns a connection on which each side has proved that it has the token. The connection ends with ctx.
func dial(ctx context.Context, to address) (*connection, error) {
	socket, err := (&net.Dialer{Timeout: greetingTimeout}).DialContext(ctx, "tcp", to.hostPort())
	if err != nil {
		return nil, errNoListener
	}
	c := &connection{
		socket: socket, from: bufio.NewReaderSize(socket, 64<<10), stop: context.AfterFunc(ctx, func() { _ = socket.Close() }),
	}
	_ = socket.SetDeadline(time.Now().Add(greetingTimeout))
	if err := c.greet(to.token); err != nil {
		c.close()
		return nil, err
	}
	_ = socket.SetDeadline(time.Time{})
	return c, nil
}

func (c *connection) close() {
	c.stop()
	_ = c.socket.Close()
}

func (c *connection) greet(token []byte) error {
	nonces := make([]byte, nonceSize)
	_, _ = rand.Read(nonces) // it never fails
	proof := func(word string) []byte {
		mac := hmac.New(sha256.New, token)
		mac.Write(append([]byte(word), nonces...))
		return mac.Sum(nil)
	}
	if _, err := c.socket.Write(slices.Concat([]byte(opening), nonces, proof("knock"))); err != nil {
		return errStranger
	}
	answer := make([]byte, 4+nonceSize+sha256.Size)
	if _, err := io.ReadFull(c.from, answer); err != nil {
		return errStranger
	}
	nonces = append(nonces, answer[4:4+nonceSize]...)
	if !hmac.Equal(answer[4+nonceSize:], proof("burp")) {
		return errStranger
	}
	if version := binary.BigEndian.Uint32(answer); version != protocolVersion {
		return versionError(version)
	}
	_, err := c.socket.Write(proof("belay"))
	if err == nil {
		c.hello, err = record.Read(c.from)
	}
	if err != nil {
		return errBroke
	}
	return nil
}

// call sends a call, and gives each record of the answer to visit, which may be nil. It returns the text of "done".
func (c *connection) call(call *record.Record, visit func(*record.Record) error) (string, error) {
	if _, err := call.WriteTo(c.socket); errors.Is(err, record.ErrTooLarge) {
		return "", fmt.Errorf("nothing was sent: %w", err)
	} else if err != nil {
		return "", errBroke
	}
	for {
		r, err := record.Read(c.from)
		switch {
		case err != nil:
			return "", errBroke
		case r.Kind == "done":
			return r.Text("text"), nil
		case r.Kind == "failed":
			return "", failureOf(r)
		case visit != nil:
			if err := visit(r); err != nil {
				return "", err
			}
		}
	}
}

// A thrownError is the class of an exception in Burp, which may have done a part of the call.
type thrownError string

func (e thrownError) Error() string {
	return fmt.Sprintf("Burp reported an error (%.100s); the extension's Errors tab in Burp has the details", string(e))
}

func failureOf(r *record.Record) error {
	switch r.Text("reason") {
	case "professional":
		return burpapi.ErrCommunity
	case "busy":
		return burpapi.ErrBusy
	case "refused":
		return fmt.Errorf("nothing was done in Burp: %.500s", r.Text("text"))
	}
	return thrownError(r.Text("text"))
}
