package mcpserver

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"belay/internal/wait"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// drainTimeout is how long calls may go on after the input has ended. In a shell's pipe, the input ends at once.
const drainTimeout = 10 * time.Second

// ServeStream serves one client, a message a line, until in ends or the server does.
func (s *Server) ServeStream(in io.Reader, out io.Writer) error {
	c := s.connect(true)
	if c == nil {
		return errors.New(tooManyClients)
	}
	defer c.end()
	st := &stream{
		connection: c, out: out,
		incoming: make(chan jsonrpc.Message), pending: map[jsonrpc.ID]bool{}, answered: wait.NewSignal(),
	}
	session, err := s.mcp.Connect(c.addTo(c.ctx), st, nil)
	if err != nil {
		return err
	}
	failed := make(chan error, 1)
	go func() {
		defer c.end()
		failed <- st.readFrom(in)
		c.withdrawCards()
		st.drain()
	}()
	<-c.ctx.Done()
	_ = session.Wait() // its error says only that the stream has ended
	select {
	case err = <-failed:
	default:
	}
	return err
}

// A stream is a transport of one message a line. Unlike the SDK's own, it answers a bad line with an error and goes on.
type stream struct {
	*connection
	incoming chan jsonrpc.Message
	answered wait.Signal

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	pending map[jsonrpc.ID]bool
}

func (st *stream) readFrom(in io.Reader) error {
	lines := bufio.NewReader(in)
	for st.ctx.Err() == nil {
		line, err := readLine(lines)
		if len(line) > maxMessage {
			st.refuse(tooLargeError(line))
		} else if message := trim(line); len(message) > 0 {
			st.receive(message)
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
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
	message, failure := decode(line)
	request, isRequest := message.(*jsonrpc.Request)
	if isRequest {
		failure = checkRequest(request)
	}
	if failure != nil {
		st.refuse(failure)
		return
	}
	if isRequest && request.IsCall() && request.Method != "subscriptions/listen" {
		st.mu.Lock()
		st.pending[request.ID] = true
		st.mu.Unlock()
	}
	select {
	case st.incoming <- message:
	case <-st.ctx.Done():
	}
}

func (st *stream) refuse(failure *errorResponse) {
	if st.writeLine(failure.encode()) != nil {
		st.end()
	}
}

// drain waits until every request has its response.
func (st *stream) drain() {
	ctx, cancel := context.WithTimeout(st.ctx, drainTimeout)
	defer cancel()
	for ctx.Err() == nil && !st.allAnswered() {
		select {
		case <-st.answered:
		case <-ctx.Done():
		}
	}
}

func (st *stream) allAnswered() bool {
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
	case <-st.ctx.Done():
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
	case <-st.ctx.Done():
		return io.ErrClosedPipe
	}
	if response, ok := message.(*jsonrpc.Response); ok {
		st.mu.Lock()
		delete(st.pending, response.ID)
		st.mu.Unlock()
		st.answered.Send()
	}
	return err
}
