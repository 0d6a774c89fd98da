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

// A testServer is the server of one belay, and a client of it. In place of MCP it echoes a body, and holds a GET open.
type testServer struct {
	Options
	t       *testing.T
	network *memoryNetwork // nil on real loopback ports
	states  chan events.ServerStatus
	done    chan error
	stop    func()
	state   events.ServerStatus
	client  *http.Client

	mu    sync.Mutex
	lines []string
}

func newTestServer(t *testing.T, paths config.Paths, settings config.Serve) *testServer {
	b := &testServer{t: t, states: make(chan events.ServerStatus, 100), done: make(chan error, 1)}
	secrets := &config.SealedSecrets{Paths: paths}
	b.Options = Options{
		Serve: settings, Streamable: http.HandlerFunc(echo), SSE: http.HandlerFunc(echo),
		Engagement: paths.Engagement, Secrets: secrets, Token: &Token{Secrets: secrets},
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

func (b *testServer) withToken(token string) *testServer {
	b.Token.Own = func(context.Context) (string, error) { return token, nil }
	return b
}

func (b *testServer) token() string {
	token, err := b.Token.Get(b.t.Context())
	must(b.t, err)
	return token
}

func (b *testServer) logged() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.lines)
}

// try starts the server, and returns once it serves or has failed.
func (b *testServer) try(address string) error {
	ctx, cancel := context.WithCancel(b.t.Context())
	var running sync.WaitGroup
	b.stop = func() { cancel(); running.Wait() }
	b.t.Cleanup(b.stop)
	running.Go(func() {
		if b.network == nil {
			b.done <- Serve(ctx, address, b.Options)
		} else {
			b.done <- (&server{Options: b.Options, listen: b.network.listen, dial: b.network.dial}).run(ctx, address)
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

func (b *testServer) start(address string) *testServer {
	b.t.Helper()
	must(b.t, b.try(address))
	return b
}

func (b *testServer) next() events.ServerStatus {
	b.state = <-b.states
	return b.state
}

// newClient trusts the published certificate and nothing else.
func (b *testServer) newClient() *http.Client {
	roots := x509.NewCertPool()
	cert, _ := os.ReadFile(b.state.Cert)
	roots.AppendCertsFromPEM(cert)
	transport := &http.Transport{DialContext: new(net.Dialer).DialContext, TLSClientConfig: &tls.Config{RootCAs: roots}}
	if b.network != nil {
		transport.DialContext = b.network.dial
	}
	b.t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

func (b *testServer) address() string {
	u, err := url.Parse(b.state.URL)
	must(b.t, err)
	return u.Host
}

// header builds a header from lines such as "Origin: null".
func header(lines ...string) http.Header {
	h := http.Header{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		h.Add(name, value)
	}
	return h
}

func (b *testServer) open(method, path string, body io.Reader, headers ...string) *http.Response {
	b.t.Helper()
	request, err := http.NewRequestWithContext(b.t.Context(), method, strings.TrimSuffix(b.state.URL, "/mcp")+path, body)
	must(b.t, err)
	request.Header = header(headers...)
	response, err := b.client.Do(request)
	must(b.t, err)
	return response
}

// expect sends "METHOD /path", with the body ping if that is a POST, and returns the answer's head and body.
func (b *testServer) expect(status int, line string, headers ...string) (http.Header, string) {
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

// A memoryNetwork has one port in memory, so that a server can run on synctest's clock.
type memoryNetwork struct {
	mu      sync.Mutex
	current *memoryListener
	refuse  error // the answer to every bind, if set
	binds   int
}

type memoryListener struct {
	address net.Addr
	conns   chan net.Conn
	closed  chan struct{}
	once    sync.Once
}

type memoryConn struct {
	net.Conn
	local net.Addr
}

func (e memoryConn) LocalAddr() net.Addr  { return e.local }
func (e memoryConn) RemoteAddr() net.Addr { return e.local }

func (w *memoryNetwork) listen(address netip.AddrPort) (net.Listener, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.binds++
	if w.refuse != nil {
		return nil, w.refuse
	}
	w.current = &memoryListener{address: net.TCPAddrFromAddrPort(address), conns: make(chan net.Conn), closed: make(chan struct{})}
	return w.current, nil
}

// breakPort fails the server, and answers its binds with refuse.
func (w *memoryNetwork) breakPort(refuse error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.refuse = refuse
	_ = w.current.Close()
}

func (w *memoryNetwork) dial(context.Context, string, string) (net.Conn, error) {
	w.mu.Lock()
	p := w.current
	w.mu.Unlock()
	near, far := net.Pipe()
	select {
	case p.conns <- memoryConn{far, p.address}:
		return near, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *memoryListener) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *memoryListener) Addr() net.Addr { return p.address }

func (p *memoryListener) Close() error {
	p.once.Do(func() { close(p.closed) })
	return nil
}

// onFakeClock runs a test on synctest's clock. A pipe has no buffer, so at the end TLS needs time to give up on sending
// its close alerts.
func onFakeClock(t *testing.T, test func(*testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) })
		test(t)
	})
}

func newInMemory(t *testing.T, paths config.Paths, settings config.Serve) *testServer {
	b := newTestServer(t, paths, settings)
	b.network = new(memoryNetwork)
	return b
}

// send writes raw bytes on a connection of their own.
func (b *testServer) send(raw string) net.Conn {
	conn, err := b.client.Transport.(*http.Transport).DialContext(b.t.Context(), "tcp", b.address())
	must(b.t, err)
	b.t.Cleanup(func() { _ = conn.Close() })
	if raw != "" {
		_, err = io.WriteString(conn, raw)
		must(b.t, err)
	}
	return conn
}
