// Package standin plays Burp with either MCP extension, on the wire and with its oddities.
// The demo and the tests run belay's real client against it. Start with [Start].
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

// oneClient reports whether the extension's SDK is the one that answers on its newest stream,
// whoever asked, and forgets every session when any stream closes.
func (o *Options) oneClient() bool { return o.Agent != nil || o.Older }

// allows shows the dialog before a tool, if the extension has dialogs.
func (o *Options) allows(a arguments) bool {
	return o.Agent != nil || o.Dialog == nil || o.Dialog(a.running, a.tool)
}

// Burp is a running stand-in. A test plays the tester through its parts, which are safe for concurrent use.
type Burp struct {
	*History
	*Lists
	*Workbench
	*Recorder

	options   *Options
	transport *transport
	server    *http.Server
	served    sync.WaitGroup
	stop      context.CancelFunc
}

// Start starts a stand-in with an empty history.
func Start(o Options) (*Burp, error) {
	listener, err := net.Listen("tcp", cmp.Or(o.Addr, "127.0.0.1:0"))
	if err != nil {
		return nil, err
	}
	t := &transport{options: &o, addr: listener.Addr().String(), streams: map[string]chan<- []byte{}}
	if o.Agent != nil && o.Agent.Token != "" {
		listener, t.cert, err = withSelfSignedTLS(listener)
		if err != nil {
			return nil, err
		}
	}
	b := &Burp{
		History:   &History{options: &o, scope: o.Scope},
		Lists:     &Lists{options: &o},
		Workbench: &Workbench{options: &o},
		Recorder:  &Recorder{},
		options:   &o,
		transport: t,
	}
	requests := requestTools{options: &o, recorder: b.Recorder}
	scanner := &scanner{requests: requests}
	t.tools = newToolbox(&o, b.Recorder, b.History, slices.Concat(
		b.History.tools(t.addr), b.Lists.tools(), b.Workbench.tools(), requests.tools(), scanner.tools()))
	t.running, b.stop = context.WithCancel(context.Background())
	b.server = &http.Server{Handler: t, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	b.served.Go(func() { _ = b.server.Serve(listener) })
	return b, nil
}

// URL returns the extension's address.
func (b *Burp) URL() string {
	if b.transport.cert != nil {
		return "https://" + b.transport.addr
	}
	return "http://" + b.transport.addr
}

// Certificate returns the certificate of burp-ai-agent's external mode, as DER.
func (b *Burp) Certificate() []byte { return b.transport.cert }

// Close ends the stand-in as abruptly as quitting Burp does.
func (b *Burp) Close() error {
	defer b.served.Wait() // a server that had not begun to serve frees its port only then
	defer b.stop()
	return b.server.Close()
}

// HangUp ends every stream, as burp-ai-agent does when its settings change.
func (b *Burp) HangUp() {
	b.transport.mu.Lock()
	defer b.transport.mu.Unlock()
	for _, events := range b.transport.streams {
		events <- nil
	}
}

// Streams returns how many event streams were ever opened.
func (b *Burp) Streams() int {
	b.transport.mu.Lock()
	defer b.transport.mu.Unlock()
	return len(b.transport.opened)
}

// Browse sends a request as a browser behind the proxy would, and records it.
func (b *Burp) Browse(target httpmsg.Target, request []byte) ([]byte, error) {
	response, err := roundTrip(b.options.Routes, target, request)
	b.Add(request, response)
	return response, err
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

// A Recorder keeps what the client has asked for.
type Recorder struct {
	mu    sync.Mutex
	sent  []Sent
	calls []Call
}

// Sent returns every request that a tool has sent or staged.
func (r *Recorder) Sent() []Sent {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.sent)
}

// Calls returns the calls of one tool, or of all if tool is empty. Refused calls are included.
func (r *Recorder) Calls(tool string) []Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.calls), func(c Call) bool { return tool != "" && c.Tool != tool })
}

func (r *Recorder) addSent(sent Sent) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sent = append(r.sent, sent)
}

func (r *Recorder) addCall(call Call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls = append(r.calls, call)
}
