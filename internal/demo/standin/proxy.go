package standin

import (
	"bufio"
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"time"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

// proxyErrorPage has status 200, as Burp's does.
const proxyErrorPage = "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" +
	"<html><head><title>Burp Suite Professional</title></head><body>Failed to connect</body></html>"

// hopHeaders do not show in the history.
var hopHeaders = lazyregexp.New(`(?im)^(Proxy-)?Connection:.*\n`)

// A proxyListener serves one request on each connection.
type proxyListener struct {
	history *History
	routes  map[string]string
	running context.Context
	ca      *x509.Certificate
	key     ed25519.PrivateKey
}

// Listen starts a proxy listener with a CA of its own, and returns its address. It ends with the stand-in.
func (b *Burp) Listen() (string, error) {
	l := proxyListener{history: b.History, routes: b.options.Routes, running: b.transport.running}
	_, l.key, _ = ed25519.GenerateKey(nil)
	l.ca = &x509.Certificate{
		Subject: pkix.Name{CommonName: "Stand-in CA"}, NotAfter: time.Now().AddDate(1, 0, 0), IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, l.ca, l.ca, l.key.Public(), l.key)
	if err != nil {
		return "", err
	}
	l.ca, err = x509.ParseCertificate(der)
	if err != nil {
		return "", err
	}
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(l.running, func() { _ = socket.Close() })
	b.served.Go(func() {
		for conn, err := socket.Accept(); err == nil; conn, err = socket.Accept() {
			go l.serve(conn)
		}
	})
	return "http://" + socket.Addr().String(), nil
}

func (l proxyListener) serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(l.running, func() { _ = conn.Close() })()
	request := readProxied(conn)
	m := httpmsg.Parse(request)
	switch target, path, err := httpmsg.SplitURL(m.RequestTarget()); {
	case m.Method() == http.MethodConnect:
		l.tunnel(conn, m.RequestTarget())
	case m.RequestTarget() == "/cert":
		_, _ = conn.Write(append([]byte("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"), l.ca.Raw...))
	case err != nil:
		_, _ = io.WriteString(conn, proxyErrorPage)
	default:
		_, _ = conn.Write(l.forward(target, bytes.Replace(request, []byte(m.RequestTarget()), []byte(path), 1)))
	}
}

// readProxied returns the bytes of one request, or what came of them.
func readProxied(conn io.Reader) []byte {
	var raw bytes.Buffer
	if request, err := http.ReadRequest(bufio.NewReader(io.TeeReader(conn, &raw))); err == nil {
		_, _ = io.Copy(io.Discard, request.Body)
	}
	return raw.Bytes()
}

// A peekedConn has had its first bytes looked at.
type peekedConn struct {
	net.Conn
	from *bufio.Reader
}

func (c peekedConn) Read(into []byte) (int, error) { return c.from.Read(into) }

// tunnel accepts a CONNECT before it has tried the target, and recognises TLS by its first byte.
func (l proxyListener) tunnel(conn net.Conn, authority string) {
	const handshake = "\x16"
	target, _, _ := httpmsg.SplitURL("http://" + authority) // a bad one has no route
	_, _ = io.WriteString(conn, "HTTP/1.0 200 Connection established\r\n\r\n")
	from := bufio.NewReader(conn)
	first, _ := from.Peek(1)
	conn = peekedConn{conn, from}
	target.TLS = string(first) == handshake
	if target.TLS {
		secure := tls.Server(conn, &tls.Config{Certificates: l.certify(target.Host), NextProtos: []string{"h2", "http/1.1"}})
		if secure.Handshake() != nil {
			return
		}
		conn = secure
		if secure.ConnectionState().NegotiatedProtocol == "h2" {
			serveOne(conn, l.forwardHTTP2(target))
			return
		}
	}
	if request := readProxied(conn); len(request) > 0 {
		_, _ = conn.Write(l.forward(target, request))
	}
}

// oneConn is a net.Listener that accepts the connections that are sent to it.
type oneConn chan net.Conn

func (c oneConn) Close() error   { return nil }
func (c oneConn) Addr() net.Addr { return nil }
func (c oneConn) Accept() (net.Conn, error) {
	if conn, open := <-c; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// serveOne returns when the connection is closed.
func serveOne(conn net.Conn, handler http.Handler) {
	one := make(oneConn, 1)
	one <- conn
	server := http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ConnState: func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			close(one)
		}
	}}
	_ = server.Serve(one)
}

func (l proxyListener) certify(host string) []tls.Certificate {
	leaf := &x509.Certificate{NotAfter: l.ca.NotAfter, DNSNames: []string{host}}
	if ip := net.ParseIP(host); ip != nil {
		leaf.DNSNames = nil
		leaf.IPAddresses = []net.IP{ip}
	}
	der, _ := x509.CreateCertificate(rand.Reader, leaf, l.ca, l.key.Public(), l.key) // without one, the handshake fails
	return []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: l.key}}
}

func (l proxyListener) forwardHTTP2(target httpmsg.Target) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.ProtoMajor, r.ProtoMinor = 1, 1
		request, _ := httputil.DumpRequest(r, true)
		response, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(l.forward(target, request))), r)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		defer func() { _ = response.Body.Close() }()
		maps.Copy(w.Header(), response.Header)
		w.WriteHeader(response.StatusCode)
		_, _ = io.Copy(w, response.Body)
	}
}

// forward has the request in the history while it is in flight. Over TLS it
// shows there as HTTP/2, to which Burp upgrades where it can.
func (l proxyListener) forward(target httpmsg.Target, request []byte) []byte {
	m := httpmsg.Parse(request)
	head := hopHeaders().ReplaceAll(m.Head, nil)
	if target.TLS {
		head = bytes.Replace(head, []byte(" HTTP/1.1\r\n"), []byte(" HTTP/2\r\n"), 1)
	}
	recorded := l.history.add(slices.Concat(head, m.Body), nil)
	response, err := roundTrip(l.routes, target, request)
	if err != nil {
		return []byte(proxyErrorPage)
	}
	l.history.mu.Lock()
	defer l.history.mu.Unlock()
	recorded.answer(response)
	return response
}
