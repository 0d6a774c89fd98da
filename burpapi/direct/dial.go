package direct

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"strconv"

	"belay/burpapi/internal/wire"
	"belay/internal/httpmsg"
	"belay/internal/listener"
)

// open returns a connection that is ready for the request. Its errors quote none of the network's, which may name
// addresses and hosts that no redactor knows.
func (s *Sender) open(ctx context.Context, target httpmsg.Target, http2 bool) (net.Conn, error) {
	if http2 && !target.TLS {
		return nil, wire.NotSent("HTTP/2 goes only over TLS; send the request as HTTP/1.1")
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeouts.Connect)
	defer cancel()
	plain, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(target.Host, strconv.Itoa(target.Port)))
	_, unresolved := errors.AsType[*net.DNSError](err)
	switch {
	case unresolved:
		return nil, wire.NotSent("the target's name was not found; check it, and this machine's DNS or VPN")
	case err != nil:
		return nil, wire.NotSent("nothing answers at the target; check the host and the port, and that this machine can reach them")
	case !target.TLS:
		return plain, nil
	}
	conn, err := s.startTLS(ctx, plain, target, http2)
	if err != nil {
		_ = plain.Close()
	}
	return conn, err
}

func (s *Sender) startTLS(ctx context.Context, plain net.Conn, target httpmsg.Target, http2 bool) (net.Conn, error) {
	conn := tls.Client(plain, &tls.Config{
		ServerName: target.Host, RootCAs: s.roots, NextProtos: wire.Protocols(http2),
		InsecureSkipVerify: s.Route().SkipsCertificate(target),
	})
	err := conn.HandshakeContext(ctx)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case listener.Untrusted(err):
		return nil, wire.NotSent("the target's certificate %s; if that is expected, the tester can list the host as "+
			"unverified_hosts under [burp] in the engagement's own config.toml, and start belay again", certificateFault(err))
	case notTLS:
		return nil, wire.NotSent("the target does not speak TLS on this port; send the request over plain HTTP")
	case err != nil:
		return nil, wire.NotSent("the TLS handshake failed; check the port. " +
			"A target that needs a client certificate, or TLS before 1.2, can be reached only through Burp")
	case http2 && conn.ConnectionState().NegotiatedProtocol != "h2":
		s.onlyHTTP1.Store(target, true)
		return nil, wire.NotSent("the target offers no HTTP/2; ask again, and the card will have the request as HTTP/1.1")
	}
	return conn, nil
}

func certificateFault(err error) string {
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "is for another name"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "has expired, or is not valid yet"
	}
	return "is not trusted by this system"
}
