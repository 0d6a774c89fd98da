package direct

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"belay/burpapi"
	"belay/internal/httpmsg"
	"belay/internal/porttest"
)

const (
	get      = "GET /a?b=1 HTTP/1.1\r\nHost: shop.example\r\n\r\n"
	post     = "POST /a?b=1 HTTP/1.1\r\nHost: shop.example\r\nContent-Length: 0\r\n\r\n"
	getHTTP2 = "GET /a?b=1 HTTP/2\r\nHost: shop.example\r\ncookie: a=1\r\nConnection: keep-alive\r\ncookie: b=2\r\n\r\n"
)

func targetAt(t *testing.T, url string) httpmsg.Target {
	t.Helper()
	target, _, err := httpmsg.SplitURL(url)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

// scripted returns a target that reads the request, plays its part and hangs up. A second connection fails the test.
func scripted(t *testing.T, request string, play func(net.Conn)) httpmsg.Target {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
	t.Cleanup(func() { _ = l.Close(); <-done })
	go func() {
		defer close(done)
		conn, err := l.Accept()
		if err != nil {
			return
		}
		got := make([]byte, len(request))
		if _, err := io.ReadFull(conn, got); err != nil || string(got) != request {
			t.Errorf("the target got %q (%v), not %q", got, err, request)
		}
		play(conn)
		_ = conn.Close()
		if again, err := l.Accept(); err == nil {
			t.Error("the sender came back for a second try")
			_ = again.Close()
		}
	}()
	return targetAt(t, "http://"+l.Addr().String())
}

func stayingSilent(conn net.Conn) { _, _ = bufio.NewReader(conn).WriteTo(io.Discard) }

// overTLS returns a target that describes each request in a gzipped answer, and counts them.
func overTLS(t *testing.T, http2 bool) (httpmsg.Target, *x509.CertPool, *atomic.Int32) {
	requests := new(atomic.Int32)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		w.Header().Set("Content-Encoding", "gzip")
		w.(http.Flusher).Flush()
		packed := gzip.NewWriter(w)
		_, _ = fmt.Fprint(packed, r.Proto, " ", r.Host, r.URL, " ", r.Header)
		_ = packed.Close()
	}))
	server.EnableHTTP2 = http2
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	return targetAt(t, server.URL), roots, requests
}

func normalizeAndSend(ctx context.Context, s *Sender, target httpmsg.Target, request string) (body string, err error) {
	final, err := s.Normalize(ctx, target, []byte(request))
	if err != nil {
		return "", err
	}
	response, err := s.Send(ctx, target, final)
	return string(httpmsg.Parse(response.Bytes).Readable()), err
}

func TestTheApprovedBytesLeaveOnceAndNoRedirectOrProxyIsUsed(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://"+porttest.Free(t))
	const redirect = "HTTP/1.1 302 Found\r\nLocation: /b\r\ncontent-length:  0\r\n\r\n"
	for _, request := range []string{get, "GET /a b HTTP/1.1\nhost:other.example\nContent-Length: 1\n\nxyz"} {
		target := scripted(t, request, func(conn net.Conn) {
			_, _ = io.WriteString(conn, redirect)
			if more, _ := io.ReadAll(conn); len(more) > 0 {
				t.Errorf("%q was followed by %q", request, more)
			}
		})
		got, err := New(nil).Send(t.Context(), target, []byte(request))
		if string(got.Bytes) != redirect || got.Loss != "" || err != nil {
			t.Errorf("%q gave %q, %v", request, got, err)
		}
	}
}

func TestACertificateIsVerifiedUnlessItsHostIsNamed(t *testing.T) {
	t.Parallel()
	target, roots, requests := overTLS(t, true)
	byName := httpmsg.Target{Host: "localhost", Port: target.Port, TLS: true}
	for _, c := range []struct {
		target     httpmsg.Target
		roots      *x509.CertPool
		unverified []string
		fault      string
	}{
		{target: target, fault: "is not trusted"},
		{target: target, unverified: []string{"localhost", "127.0.0.10"}, fault: "is not trusted"},
		{target: byName, roots: roots, fault: "is for another name"},
		{target: target, roots: roots},
		{target: byName, unverified: []string{"localhost"}},
	} {
		s := New(c.unverified)
		s.roots = c.roots
		_, err := normalizeAndSend(t.Context(), s, c.target, get)
		arrived := requests.Swap(0) == 1
		said := fmt.Sprint(err)
		refused := strings.HasPrefix(said, "not sent") && strings.Contains(said, c.fault) && strings.Contains(said, "unverified_hosts")
		if arrived != (c.fault == "") || arrived != (err == nil) || arrived == refused {
			t.Errorf("%s, with %q unverified: arrived: %t, %v", c.target, c.unverified, arrived, err)
		}
	}
}

func TestARequestLeavesInTheProtocolOfItsLine(t *testing.T) {
	t.Parallel()
	target, roots, _ := overTLS(t, true)
	s := New(nil)
	s.roots = roots
	for request, want := range map[string]string{
		get:      "HTTP/1.1 shop.example/a?b=1 map[]",
		getHTTP2: "HTTP/2.0 shop.example/a?b=1 map[Cookie:[a=1; b=2]]",
	} {
		if got, err := normalizeAndSend(t.Context(), s, target, request); got != want || err != nil {
			t.Errorf("%q arrived as %q, %v", request, got, err)
		}
	}
}

func TestHTTP2BecomesHTTP1OnlyBeforeACard(t *testing.T) {
	t.Parallel()
	const asHTTP1 = "GET /a?b=1 HTTP/1.1\r\nHost: shop.example\r\ncookie: a=1; b=2\r\nConnection: keep-alive\r\n\r\n"
	target, roots, requests := overTLS(t, false)
	s := New(nil)
	s.roots = roots
	if _, err := normalizeAndSend(t.Context(), s, target, getHTTP2); !strings.Contains(fmt.Sprint(err), "offers no HTTP/2") {
		t.Errorf("the first try gave %v", err)
	}
	for _, to := range []httpmsg.Target{target, {Host: "shop.example", Port: 80}} {
		final, err := s.Normalize(t.Context(), to, []byte(getHTTP2))
		again, _ := s.Normalize(t.Context(), to, final)
		if string(final) != asHTTP1 || !bytes.Equal(final, again) || err != nil {
			t.Errorf("for %s the card has %q, then %q: %v", to, final, again, err)
		}
	}
	if _, err := s.Send(t.Context(), target, []byte(getHTTP2)); err == nil || requests.Load() != 0 {
		t.Errorf("an approved HTTP/2 request left in another form (%v)", err)
	}
}

func TestAnEventStreamIsCutShort(t *testing.T) {
	t.Parallel()
	const start = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream; charset=utf-8\r\n\r\ndata: 1\n\n"
	s := New(nil)
	s.timeouts.Events, s.timeouts.Silence, s.timeouts.Stream = 20*time.Millisecond, time.Hour, time.Hour
	got, err := s.Send(t.Context(), scripted(t, get, func(conn net.Conn) {
		_, _ = io.WriteString(conn, start)
		stayingSilent(conn)
	}), []byte(get))
	if string(got.Bytes) != start || got.Loss == "" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFailuresSayWhetherTheRequestLeft(t *testing.T) {
	t.Parallel()
	hangUp := func(net.Conn) {}
	plain := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(plain.Close)
	for _, c := range []struct {
		target  httpmsg.Target
		request string
		want    error
		words   string
	}{
		{targetAt(t, "http://"+porttest.Free(t)), get, burpapi.ErrUnreachable, "not sent: nothing answers"},
		{targetAt(t, "https://"+plain.Listener.Addr().String()), get, burpapi.ErrUnreachable, "does not speak TLS"},
		{targetAt(t, plain.URL), getHTTP2, burpapi.ErrUnreachable, "only over TLS"},
		{scripted(t, get, hangUp), get, burpapi.ErrNoResponse, "hung up"},
		{scripted(t, get, stayingSilent), get, burpapi.ErrNoResponse, "silent"},
		{scripted(t, post, hangUp), post, burpapi.ErrOutcomeUnknown, "hung up"},
		{scripted(t, post, stayingSilent), post, burpapi.ErrOutcomeUnknown, "silent"},
	} {
		s := New(nil)
		if c.words == "silent" {
			s.timeouts.Answer = 500 * time.Millisecond
		}
		got, err := s.Send(t.Context(), c.target, []byte(c.request))
		said := fmt.Sprint(err)
		if got.Bytes != nil || !errors.Is(err, c.want) || !strings.Contains(said, c.words) || strings.Contains(said, c.target.Host) {
			t.Errorf("wanted %q, got %q, %v", c.words, got, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	target := scripted(t, get, func(conn net.Conn) { cancel(); stayingSilent(conn) })
	if _, err := New(nil).Send(ctx, target, []byte(get)); !errors.Is(err, burpapi.ErrOutcomeUnknown) {
		t.Errorf("cancelled after it left: %v", err)
	}
	if _, err := New(nil).Send(ctx, target, []byte(get)); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled before it left: %v", err)
	}
}

func TestATargetNeedsABareHost(t *testing.T) {
	t.Parallel()
	for _, host := range []string{"", "shop.example/a", "a b", "a@shop.example"} {
		if _, err := New(nil).Normalize(t.Context(), httpmsg.Target{Host: host, Port: 81}, []byte(get)); err == nil {
			t.Errorf("%q was taken for a host", host)
		}
	}
}
