// Package standin plays Burp with either MCP extension, on the wire and
// with its oddities. The demo and the tests run belay's real client against it.
package standin

import (
	"cmp"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"belay/internal/httpmsg"
)

// Options say how the stand-in behaves. The zero value is PortSwigger's 1.3.0 in Burp Professional.
type Options struct {
	Addr      string   // a free loopback port if empty; the same one again plays a restart
	Newer     bool     // PortSwigger's generation after 1.3.0
	Older     bool     // PortSwigger's up to 1.1.1, which has burp-ai-agent's transport and fewer tools
	Agent     *Agent   // burp-ai-agent instead of PortSwigger's
	Community bool     // Burp's edition
	Editing   bool     // PortSwigger's "Enable tools that can edit your config"
	Scope     []string // URL prefixes
	// Routes maps a target's "host:port" to the address that serves it, without
	// TLS. The stand-in connects to nothing else.
	Routes map[string]string
	// PrefersHTTP2 has every target with TLS offer HTTP/2, which Burp then uses whatever the request line says.
	PrefersHTTP2 bool
	// Dialog is the question of PortSwigger's extension before a tool. It may block; nil allows.
	Dialog func(ctx context.Context, tool string) bool
	// Before, if set, runs before each tool. It may block, or change the history.
	Before func(ctx context.Context, call Call)
}

// Call is a tool call as it arrived.
type Call struct {
	Tool      string // as the extension names it
	Arguments map[string]any
}

// Sent is a request that a tool received, after Burp's rewriting.
type Sent struct {
	Tool    string
	Target  httpmsg.Target
	Request []byte
}

type row struct {
	request, response []byte
	note              string
}

// Burp is a running stand-in.
type Burp struct {
	options Options
	addr    string
	cert    []byte // DER; nil without TLS
	server  *http.Server
	served  sync.WaitGroup
	running context.Context // tools outlive their calls, as Burp's do
	stop    context.CancelFunc

	mu      sync.Mutex
	streams map[string]chan<- []byte
	opened  []chan<- []byte // every stream so far
	history []row
	written int // rows of the history
	sent    []Sent
	calls   []Call
	desk    desk
	lists   lists
}

// Start starts a stand-in with an empty history.
func Start(o Options) (*Burp, error) {
	listener, err := net.Listen("tcp", cmp.Or(o.Addr, "127.0.0.1:0"))
	if err != nil {
		return nil, err
	}
	b := &Burp{options: o, addr: listener.Addr().String(), streams: map[string]chan<- []byte{}}
	if o.Agent != nil && o.Agent.Token != "" {
		if listener, err = b.secure(listener); err != nil {
			return nil, err
		}
	}
	b.running, b.stop = context.WithCancel(context.Background())
	b.server = &http.Server{Handler: http.HandlerFunc(b.serve), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	b.served.Go(func() { _ = b.server.Serve(listener) })
	return b, nil
}

// URL returns the extension's address.
func (b *Burp) URL() string {
	if b.cert != nil {
		return "https://" + b.addr
	}
	return "http://" + b.addr
}

// Close ends the stand-in as abruptly as quitting Burp does.
func (b *Burp) Close() error {
	defer b.served.Wait() // a server that had not begun to serve frees its port only then
	defer b.stop()
	return b.server.Close()
}

// HangUp ends every stream, as burp-ai-agent does when its settings change.
func (b *Burp) HangUp() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, events := range b.streams {
		events <- nil
	}
}

// Streams returns how many event streams were ever opened.
func (b *Burp) Streams() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.opened)
}

// Add appends a row to the history. With no response, it is in flight.
func (b *Burp) Add(request, response []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.history = append(b.history, row{request: request, response: response})
}

// Answer gives the row at an offset its response.
func (b *Burp) Answer(offset int, response []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.history[offset].response = response
}

// Annotate gives the row at an offset a note, or takes its note away.
func (b *Burp) Annotate(offset int, note string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.history[offset].note = note
}

// Clear empties the history.
func (b *Burp) Clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.history = nil
}

// SetScope replaces the URL prefixes of the scope.
func (b *Burp) SetScope(prefixes ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.options.Scope = prefixes
}

// RowsWritten returns how many rows of the history the extension has turned into JSON, which is what
// polls cost Burp. PortSwigger's does that to the rows that an offset skips too.
func (b *Burp) RowsWritten() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.written
}

// Delete removes the row at an offset, which shifts those after it.
func (b *Burp) Delete(offset int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.history = slices.Delete(b.history, offset, offset+1)
}

// Browse sends a request as a browser behind the proxy would, and records it.
func (b *Burp) Browse(target httpmsg.Target, request []byte) ([]byte, error) {
	response, err := b.roundTrip(target, request)
	b.Add(request, response)
	return response, err
}

// Sent returns every request that a tool has sent or staged.
func (b *Burp) Sent() []Sent {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.sent)
}

// Calls returns the calls of one tool, or of all if it is empty, refused ones included.
func (b *Burp) Calls(tool string) []Call {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.calls), func(c Call) bool { return tool != "" && c.Tool != tool })
}
