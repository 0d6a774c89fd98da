package link

import (
	"bufio"
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"belay/internal/httpmsg"
)

// A trialTarget is the server that the self-test sends to. It has one loopback port for plain HTTP and for TLS.
type trialTarget struct {
	listener net.Listener
	tls      *tls.Config

	mu     sync.Mutex
	visits []visit
}

// A visit is one connection to a trialTarget.
type visit struct {
	protocol string // that TLS agreed on
	request  []byte // empty in HTTP/2, which the target does not speak past the handshake
}

func startTrialTarget() (*trialTarget, error) {
	certificate, err := trialCertificate()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	t := &trialTarget{
		listener: listener, tls: &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}},
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go t.serve(conn)
		}
	}()
	return t, nil
}

// trialCertificate needs no trust, since Burp checks no target's certificate.
func trialCertificate() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "belay self-test"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

func (t *trialTarget) close() { _ = t.listener.Close() }

func (t *trialTarget) address(tls bool) httpmsg.Target {
	return httpmsg.Target{Host: "127.0.0.1", Port: t.listener.Addr().(*net.TCPAddr).Port, TLS: tls}
}

// request returns one with what a careless sender would tidy up. Its User-Agent keeps it out of every engagement.
func (t *trialTarget) request(path, version string) []byte {
	const head = "POST %s %s\r\nHost: %s\r\nUser-Agent: %s\r\nx-belay-TEST: a\r\nx-belay-TEST: b\r\nContent-Length: 256\r\n\r\n%s"
	return fmt.Appendf(nil, head, path, version, t.listener.Addr(), httpmsg.ModelAgent, everyByte())
}

func trialResponse(path string) []byte {
	status := "200 OK"
	if path == "/redirect" {
		status = "302 Found\r\nLocation: /followed"
	}
	return fmt.Appendf(nil, "HTTP/1.1 %s\r\nContent-Length: 256\r\nConnection: close\r\n\r\n%s", status, everyByte())
}

func everyByte() []byte {
	all := make([]byte, 256)
	for i := range all {
		all[i] = byte(i)
	}
	return all
}

func (t *trialTarget) takeVisits() []visit {
	t.mu.Lock()
	defer t.mu.Unlock()
	visits := t.visits
	t.visits = nil
	return visits
}

func (t *trialTarget) note(v visit) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.visits = append(t.visits, v)
}

// peekedConn reads through the reader that has looked at the connection's first byte.
type peekedConn struct {
	net.Conn
	from *bufio.Reader
}

func (c peekedConn) Read(into []byte) (int, error) { return c.from.Read(into) }

func (t *trialTarget) serve(conn net.Conn) {
	const tlsHandshake = 0x16
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(trialTimeout))
	peeked := peekedConn{conn, bufio.NewReader(conn)}
	conn = peeked
	var v visit
	if first, err := peeked.from.Peek(1); err == nil && first[0] == tlsHandshake {
		secured := tls.Server(peeked, t.tls)
		if secured.Handshake() != nil {
			return
		}
		conn, v.protocol = secured, secured.ConnectionState().NegotiatedProtocol
	}
	if v.protocol == "h2" {
		t.note(v)
		return
	}
	var raw bytes.Buffer
	request, err := http.ReadRequest(bufio.NewReader(io.TeeReader(io.LimitReader(conn, 1<<20), &raw)))
	if err == nil {
		_, _ = io.Copy(io.Discard, request.Body)
	}
	v.request = raw.Bytes()
	if len(v.request) > 0 {
		t.note(v)
		_, _ = conn.Write(trialResponse(httpmsg.Parse(v.request).Path()))
	}
}
