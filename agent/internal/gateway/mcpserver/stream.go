package mcpserver

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxDrain is how long calls may go on after the input has ended, as it does at once in a shell's pipe.
const maxDrain = 10 * time.Second

// ServeStream serves one client, a message a line, until in ends or the server does.
func (s *Server) ServeStream(in io.Reader, out io.Writer) error {
	c := s.connect(true)
	if c == nil {
		return errors.New(full)
	}
	defer c.end()
	st := &stream{connection: c, out: out, incoming: make(chan jsonrpc.Message), pending: map[jsonrpc.ID]bool{}, answered: make(chan struct{}, 1)}
	session, err := s.mcp.Connect(c.in(c.life), st, nil)
	if err != nil {
		return err
	}
	failed := make(chan error, 1)
	go func() {
		defer c.end()
		failed <- st.readFrom(in)
		c.leave()
		st.drain()
	}()
	<-c.life.Done()
	_ = session.Wait() // it says only that the stream has ended
	select {
	case err = <-failed:
	default:
	}
	return err
}

// A stream is the SDK's transport for lines, except that a bad line gets an error and the session goes on.
type stream struct {
	*connection
	incoming chan jsonrpc.Message
	answered chan struct{}

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	pending map[jsonrpc.ID]bool
}

func (st *stream) readFrom(in io.Reader) error {
	lines := bufio.NewReader(in)
	for st.life.Err() == nil {
		line, err := readLine(lines)
		if len(line) > maxMessage {
			st.refuse(tooLarge(line))
		} else if line = trim(line); len(line) > 0 {
			st.receive(line)
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// readLine keeps only the start of a line that is over the limit.
func readLine(from *bufio.Reader) (line []byte, err error) {
	for {
		piece, err := from.ReadSlice('\n')
		if len(line) <= maxMessage {
			line = append(line, piece...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func (st *stream) receive(line []byte) {
	message, f := decode(line)
	request, isRequest := message.(*jsonrpc.Request)
	if isRequest {
		f = unserved(request)
	}
	if f != nil {
		st.refuse(f)
		return
	}
	if isRequest && request.IsCall() && request.Method != "subscriptions/listen" {
		st.mu.Lock()
		st.pending[request.ID] = true
		st.mu.Unlock()
	}
	select {
	case st.incoming <- message:
	case <-st.life.Done():
	}
}

func (st *stream) refuse(f *fault) {
	if st.writeLine(f.encode()) != nil {
		st.end()
	}
}

// drain waits until every request has its response.
func (st *stream) drain() {
	ctx, cancel := context.WithTimeout(st.life, maxDrain)
	defer cancel()
	for ctx.Err() == nil && !st.settled() {
		select {
		case <-st.answered:
		case <-ctx.Done():
		}
	}
}

func (st *stream) settled() bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	return len(st.pending) == 0
}

func (st *stream) writeLine(data []byte) error {
	st.writing.Lock()
	defer st.writing.Unlock()
	_, err := st.out.Write(append(data, '\n'))
	return err
}

func (st *stream) Connect(context.Context) (mcp.Connection, error) { return st, nil }
func (st *stream) SessionID() string                               { return "" }

func (st *stream) Close() error {
	st.end()
	return nil
}

func (st *stream) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-st.incoming:
		return message, nil
	case <-st.life.Done():
		return nil, io.EOF
	}
}

// Write gives up when the connection ends, so that a client which has stopped reading cannot keep belay from ending.
func (st *stream) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	written := make(chan error, 1)
	go func() { written <- st.writeLine(data) }()
	select {
	case err = <-written:
	case <-st.life.Done():
		return io.ErrClosedPipe
	}
	if response, ok := message.(*jsonrpc.Response); ok {
		st.mu.Lock()
		delete(st.pending, response.ID)
		st.mu.Unlock()
		select {
		case st.answered <- struct{}{}:
		default:
		}
	}
	return err
}
