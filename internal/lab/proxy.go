package lab

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
)

// Proxy starts a forward proxy on loopback, and returns its URL. It is the way to the site for a client that cannot resolve
// the host, such as belay. It passes bytes on as they are, refuses every other host, records nothing, and stops with the test.
func (s *Site) Proxy() string {
	s.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(s.t, err)
	p := proxy{origin: s.URL, address: s.Address}
	ctx := s.t.Context()
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { p.serve(ctx, client) })
		}
	})
	s.t.Cleanup(func() {
		must(s.t, listener.Close())
		running.Wait()
	})
	return "http://" + listener.Addr().String()
}

// A proxy connects clients that ask for origin to the server at address.
type proxy struct{ origin, address string }

// serve reads a client's first line. All that follows on the connection goes to the site.
func (p proxy) serve(ctx context.Context, client net.Conn) {
	defer func() { _ = client.Close() }()
	defer context.AfterFunc(ctx, func() { _ = client.Close() })()
	from := bufio.NewReader(client)
	line, _ := from.ReadString('\n')
	method, rest, _ := strings.Cut(line, " ")
	switch {
	case method == http.MethodConnect && strings.HasPrefix("http://"+rest, p.origin+" "):
		skipHeaders(from)
		_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
		p.relay(client, from)
	case strings.HasPrefix(rest, p.origin+"/"):
		p.relay(client, io.MultiReader(strings.NewReader(method+" "+strings.TrimPrefix(rest, p.origin)), from))
	default:
		skipHeaders(from)
		_, _ = io.WriteString(client, "HTTP/1.1 403 Outside the lab\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
	}
}

// relay copies in both directions until either side hangs up.
func (p proxy) relay(client io.Writer, requests io.Reader) {
	server, err := net.Dial("tcp", p.address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, requests)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}

func skipHeaders(from *bufio.Reader) {
	for {
		if line, err := from.ReadString('\n'); err != nil || strings.TrimSpace(line) == "" {
			return
		}
	}
}
