package burpapi

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strconv"

	"belay/internal/httpmsg"
	"belay/internal/listener"
)

// notSent is ErrUnreachable in other words, since the fault may be the target's.
type notSent string

func (e notSent) Error() string      { return "not sent: " + string(e) }
func (notSent) Is(target error) bool { return target == ErrUnreachable }

func (p *Proxy) dial(ctx context.Context) (net.Conn, error) {
	dialer := net.Dialer{Timeout: p.patience.connect}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(p.at.Hostname(), cmp.Or(p.at.Port(), "80")))
	if err != nil {
		return nil, fmt.Errorf("%w: nothing answers at the listener %s; start it in Burp's proxy settings, or correct proxy under [burp]", ErrUnreachable, p.at.Host)
	}
	return conn, nil
}

// open returns a connection that is ready for the request.
func (p *Proxy) open(ctx context.Context, target httpmsg.Target, tunnel, http2 bool) (net.Conn, error) {
	plain, err := p.dial(ctx)
	if err != nil || !tunnel {
		return plain, err
	}
	ctx, cancel := context.WithTimeout(ctx, p.patience.connect)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = plain.Close() })()
	conn := plain
	if err = p.connect(plain, target); err == nil && target.TLS {
		conn, err = p.secure(ctx, plain, target, http2)
	}
	if err != nil {
		_ = plain.Close()
	}
	return conn, err
}

func (p *Proxy) connect(conn net.Conn, target httpmsg.Target) error {
	_, _ = fmt.Fprintf(conn, "CONNECT %[1]s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", net.JoinHostPort(target.Host, strconv.Itoa(target.Port)))
	answer := responseReader{from: bufio.NewReader(conn)}
	head, err := answer.head()
	switch status := head.Status(); {
	case err != nil || status == 0:
		return notSent(fmt.Sprintf("what is at %s did not answer as a proxy does; check proxy under [burp], and that the target is up", p.at.Host))
	case status/100 != 2:
		return notSent(fmt.Sprintf("the listener at %s opened no tunnel to the target (status %d); check the host and the port", p.at.Host, status))
	}
	return nil
}

func (p *Proxy) secure(ctx context.Context, plain net.Conn, target httpmsg.Target, http2 bool) (_ net.Conn, err error) {
	roots := p.roots.Load()
	if roots == nil {
		if roots, err = listener.Roots(ctx, p.at, p.caFile); err != nil {
			return nil, notSent(err.Error())
		}
		p.roots.Store(roots)
	}
	protocols := []string{"http/1.1"}
	if http2 {
		protocols = []string{"h2", "http/1.1"}
	}
	conn := tls.Client(plain, &tls.Config{ServerName: target.Host, RootCAs: roots, NextProtos: protocols})
	switch err := conn.HandshakeContext(ctx); {
	case listener.Untrusted(err):
		p.roots.Store(nil) // Burp may have a new CA, or the tester mend the file
		return nil, notSent(fmt.Sprintf("the certificate that the listener at %s showed is not trusted; %s", p.at.Host, listener.ExportCA))
	case err != nil:
		return nil, notSent(fmt.Sprintf("the TLS handshake through the listener at %s failed; check the host, the port and whether it uses TLS", p.at.Host))
	case http2 && conn.ConnectionState().NegotiatedProtocol != "h2":
		return nil, notSent(fmt.Sprintf("the listener at %s offers no HTTP/2 for this target; send the request as HTTP/1.1", p.at.Host))
	}
	return conn, nil
}
