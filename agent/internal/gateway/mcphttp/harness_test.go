package mcphttp

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"belay/agent/events"
	"belay/config"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func newEngagement(t testing.TB) config.Paths {
	home := t.TempDir()
	return config.Paths{Engagement: filepath.Join(home, "acme"), MasterKey: filepath.Join(home, "master.key")}
}

// A belay is one process's server. Its protocol echoes a body, and holds a GET open.
type belay struct {
	Options
	t      *testing.T
	wire   *wire // nil on real loopback ports
	states chan events.ServerStatus
	done   chan error
	stop   func()
	state  events.ServerStatus
	client *http.Client

	mu    sync.Mutex
	lines []string
}

func newBelay(t *testing.T, paths config.Paths, settings config.Serve) *belay {
	b := &belay{t: t, states: make(chan events.ServerStatus, 100), done: make(chan error, 1)}
	keeper := &config.Keeper{Paths: paths}
	b.Options = Options{
		Serve: settings, Streamable: http.HandlerFunc(echo), SSE: http.HandlerFunc(echo),
		Engagement: paths.Engagement, Keeper: keeper, Token: &Token{Keeper: keeper},
		Changed: func(s events.ServerStatus) { b.states <- s },
		Log: func(line string) {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.lines = append(b.lines, line)
		},
	}
	return b
}

func echo(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(w, r.Body)
	if r.Method == http.MethodGet {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}

func (b *belay) withToken(token string) *belay {
	b.Token.Own = func(context.Context) (string, error) { return token, nil }
	return b
}

func (b *belay) token() string {
	token, err := b.Token.Get(b.t.Context())
	must(b.t, err)
	return token
}

func (b *belay) logged() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.lines)
}

// try returns once the server serves or has failed.
func (b *belay) try(address string) error {
	ctx, cancel := context.WithCancel(b.t.Context())
	var running sync.WaitGroup
	b.stop = func() { cancel(); running.Wait() }
	b.t.Cleanup(b.stop)
	running.Go(func() {
		if b.wire == nil {
			b.done <- Serve(ctx, address, b.Options)
		} else {
			b.done <- (&server{Options: b.Options, listen: b.wire.listen, dial: b.wire.dial}).run(ctx, address)
		}
	})
	if b.next().Phase != events.ServerStarting {
		b.t.Fatalf("the first state is %+v", b.state)
	}
	if b.next().Phase != events.ServerServing {
		return <-b.done
	}
	b.client = b.newClient()
	return nil
}

func (b *belay) start(address string) *belay {
	b.t.Helper()
	must(b.t, b.try(address))
	return b
}

func (b *belay) next() events.ServerStatus {
	b.state = <-b.states
	return b.state
}

// newClient trusts the published certificate and nothing else.
func (b *belay) newClient() *http.Client {
	roots := x509.NewCertPool()
	cert, _ := os.ReadFile(b.state.Cert)
	roots.AppendCertsFromPEM(cert)
	transport := &http.Transport{DialContext: new(net.Dialer).DialContext, TLSClientConfig: &tls.Config{RootCAs: roots}}
	if b.wire != nil {
		transport.DialContext = b.wire.dial
	}
	b.t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

func (b *belay) address() string {
	u, err := url.Parse(b.state.URL)
	must(b.t, err)
	return u.Host
}

// header makes one from lines such as "Origin: null".
func header(lines ...string) http.Header {
	h := http.Header{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		h.Add(name, value)
	}
	return h
}

func (b *belay) open(method, path string, body io.Reader, headers ...string) *http.Response {
	b.t.Helper()
	request, err := http.NewRequestWithContext(b.t.Context(), method, strings.TrimSuffix(b.state.URL, "/mcp")+path, body)
	must(b.t, err)
	request.Header = header(headers...)
	response, err := b.client.Do(request)
	must(b.t, err)
	return response
}

// expect sends "METHOD /path", with the body ping if that is a POST, and returns the answer's head and body.
func (b *belay) expect(status int, line string, headers ...string) (http.Header, string) {
	b.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	var sent io.Reader
	if method == http.MethodPost {
		sent = strings.NewReader("ping")
	}
	response := b.open(method, path, sent, headers...)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		b.t.Errorf("%s: got %d %q, %v; want %d", line, response.StatusCode, body, err, status)
	}
	return response.Header, string(body)
}

// A wire is a port in memory, so that a server can run on synctest's clock.
type wire struct {
	mu      sync.Mutex
	current *port
	refuse  error // the answer to every bind, if set
	binds   int
}

type port struct {
	address net.Addr
	conns   chan net.Conn
	closed  chan struct{}
	once    sync.Once
}

type end struct {
	net.Conn
	local net.Addr
}

func (e end) LocalAddr() net.Addr  { return e.local }
func (e end) RemoteAddr() net.Addr { return e.local }

func (w *wire) listen(address netip.AddrPort) (net.Listener, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.binds++; w.refuse != nil {
		return nil, w.refuse
	}
	w.current = &port{address: net.TCPAddrFromAddrPort(address), conns: make(chan net.Conn), closed: make(chan struct{})}
	return w.current, nil
}

// breakPort fails the server, and answers its binds with refuse.
func (w *wire) breakPort(refuse error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.refuse = refuse
	_ = w.current.Close()
}

func (w *wire) dial(context.Context, string, string) (net.Conn, error) {
	w.mu.Lock()
	p := w.current
	w.mu.Unlock()
	near, far := net.Pipe()
	select {
	case p.conns <- end{far, p.address}:
		return near, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *port) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *port) Addr() net.Addr { return p.address }

func (p *port) Close() error {
	p.once.Do(func() { close(p.closed) })
	return nil
}

// onClock runs a test on synctest's clock. A pipe has no buffer, so at the end TLS needs a while to give up on its goodbyes.
func onClock(t *testing.T, test func(*testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) })
		test(t)
	})
}

func onWire(t *testing.T, paths config.Paths, settings config.Serve) *belay {
	b := newBelay(t, paths, settings)
	b.wire = new(wire)
	return b
}

// send writes raw bytes on a connection of their own.
func (b *belay) send(raw string) net.Conn {
	conn, err := b.client.Transport.(*http.Transport).DialContext(b.t.Context(), "tcp", b.address())
	must(b.t, err)
	b.t.Cleanup(func() { _ = conn.Close() })
	if raw != "" {
		_, err = io.WriteString(conn, raw)
		must(b.t, err)
	}
	return conn
}
