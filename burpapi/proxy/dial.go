package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strconv"

	"belay/burpapi"
	"belay/burpapi/internal/wire"
	"belay/internal/httpmsg"
	"belay/internal/listener"
)

func (p *Sender) dial(ctx context.Context) (net.Conn, error) {
	dialer := net.Dialer{Timeout: p.timeouts.Connect}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(p.address.Hostname(), cmp.Or(p.address.Port(), "80")))
	if err != nil {
		const fix = "start it in Burp's proxy settings, or correct proxy under [burp]"
		return nil, fmt.Errorf("%w: nothing answers at the listener %s; %s", burpapi.ErrUnreachable, p.address.Host, fix)
	}
	return conn, nil
}

// open returns a connection that is ready for the request.
func (p *Sender) open(ctx context.Context, target httpmsg.Target, tunnel, http2 bool) (net.Conn, error) {
	plain, err := p.dial(ctx)
	if err != nil || !tunnel {
		return plain, err
	}
	ctx, cancel := context.WithTimeout(ctx, p.timeouts.Connect)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = plain.Close() })()
	conn := plain
	err = p.openTunnel(plain, target)
	if err == nil && target.TLS {
		conn, err = p.startTLS(ctx, plain, target, http2)
	}
	if err != nil {
		_ = plain.Close()
	}
	return conn, err
}

func (p *Sender) openTunnel(conn net.Conn, target httpmsg.Target) error {
	authority := net.JoinHostPort(target.Host, strconv.Itoa(target.Port))
	_, _ = fmt.Fprintf(conn, "CONNECT %[1]s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", authority)
	head, err := wire.ReadHead(bufio.NewReader(conn))
	switch status := head.Status(); {
	case err != nil || status == 0:
		return wire.NotSent("what is at %s did not answer as a proxy does; check proxy under [burp], and that the target is up",
			p.address.Host)
	case status/100 != 2:
		return wire.NotSent("the listener at %s opened no tunnel to the target (status %d); check the host and the port",
			p.address.Host, status)
	}
	return nil
}

func (p *Sender) startTLS(ctx context.Context, plain net.Conn, target httpmsg.Target, http2 bool) (_ net.Conn, err error) {
	roots := p.roots.Load()
	if roots == nil {
		roots, err = listener.Roots(ctx, p.address, p.caFile)
		if err != nil {
			return nil, wire.NotSent("%v", err)
		}
		p.roots.Store(roots)
	}
	conn := tls.Client(plain, &tls.Config{ServerName: target.Host, RootCAs: roots, NextProtos: wire.Protocols(http2)})
	switch err := conn.HandshakeContext(ctx); {
	case listener.Untrusted(err):
		p.roots.Store(nil) // Burp may have a new CA, or the tester may correct the file
		return nil, wire.NotSent("the certificate that the listener at %s showed is not trusted; %s",
			p.address.Host, listener.ExportCA)
	case err != nil:
		return nil, wire.NotSent("the TLS handshake through the listener at %s failed; "+
			"check the host, the port and whether it uses TLS", p.address.Host)
	case http2 && conn.ConnectionState().NegotiatedProtocol != "h2":
		return nil, wire.NotSent("the listener at %s offers no HTTP/2 for this target; send the request as HTTP/1.1",
			p.address.Host)
	}
	return conn, nil
}
