package proxy

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"belay/burpapi"
	"belay/burpapi/internal/wire"
	"belay/internal/httpmsg"
	"belay/internal/porttest"
)

const (
	plainGet = "GET /a?b=1 HTTP/1.1\r\nHost: other.example\r\n\r\n"
	plainOK  = "HTTP/1.1 200 OK\r\ncontent-length:  2\r\n\r\nok"
)

func plainShop() httpmsg.Target { return httpmsg.Target{Host: "shop.example", Port: 81} }

// scripted returns a sender whose listener plays one connection, and then holds it open.
func scripted(t *testing.T, play func(conn net.Conn, head func() string)) *Sender {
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
		r := bufio.NewReader(conn)
		play(conn, func() string {
			m, _ := wire.ReadHead(r)
			return string(m.Head)
		})
		_, _ = io.Copy(io.Discard, conn)
		_ = conn.Close()
		if again, err := l.Accept(); err == nil {
			t.Error("the sender came back for a second try")
			_ = again.Close()
		}
	}()
	p, err := New(l.Addr().String(), "")
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func answering(t *testing.T, response string, hangUp bool) *Sender {
	return scripted(t, func(conn net.Conn, head func() string) {
		head()
		_, _ = io.WriteString(conn, response)
		if hangUp {
			_ = conn.Close()
		}
	})
}

func TestSenderNamesTheTargetAndAddsNothing(t *testing.T) {
	const odd = "GET /a b HTTP/1.1\nhost:shop.example:81\n\n"
	for request, want := range map[string][]string{
		plainGet: {"GET http://shop.example:81/a?b=1 HTTP/1.1\r\nHost: other.example\r\n\r\n"},
		odd:      {"CONNECT shop.example:81 HTTP/1.1\r\nHost: shop.example:81\r\n\r\n", odd},
	} {
		p := scripted(t, func(conn net.Conn, head func() string) {
			for i, expected := range want {
				if got := head(); got != expected {
					t.Errorf("the listener got %q, not %q", got, expected)
				}
				_, _ = io.WriteString(conn, []string{plainOK, "HTTP/1.0 200 Connection established\r\n\r\n"}[len(want)-1-i])
			}
		})
		if got, err := p.Send(t.Context(), plainShop(), []byte(request)); string(got.Bytes) != plainOK || err != nil {
			t.Errorf("%q gave %q, %v", request, got, err)
		}
	}
}

func TestSenderKeepsAResponseAsItCame(t *testing.T) {
	const chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, Chunked\r\n\r\n"
	for _, c := range []struct {
		method, before, response, after string
		hangUp, short                   bool
	}{
		{before: "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n", response: plainOK, after: plainOK},
		{response: chunked + "5;x=y\r\n0\r\n\r\n\r\n0\r\nTrailer: 1\r\n\r\n", after: "more"},
		{response: chunked + "not a size\r\nrest", hangUp: true},
		{response: "HTTP/1.0 200 OK\n\nuntil it closes", hangUp: true},
		{response: "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nshort", hangUp: true, short: true},
		{response: "HTTP/1.1 302 Found\r\nLocation: /b\r\nContent-Length: 0\r\n\r\n"},
		{response: "HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n"},
		{response: "HTTP/1.1 101 Switching Protocols\r\n\r\n", after: "\x81\x00"},
		{response: "HTTP/1.1 502 Bad Gateway\r\nServer: nginx\r\nContent-Length: 0\r\n\r\n"},
		{response: "SSH-2.0-x\r\n", hangUp: true, short: true},
		{method: "HEAD", response: "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n"},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		request := plainGet
		if c.method != "" {
			request = strings.Replace(request, "GET", c.method, 1)
		}
		got, err := answering(t, c.before+c.response+c.after, c.hangUp).Send(ctx, plainShop(), []byte(request))
		if string(got.Bytes) != c.response || err != nil || (got.Loss != "") != c.short || ctx.Err() != nil {
			t.Errorf("%q came as %q, %v, %v", c.response, got, err, ctx.Err())
		}
		cancel()
	}
}

func TestSenderKeepsTheStartOfAStreamThatNeverEnds(t *testing.T) {
	const head = "HTTP/1.1 200 OK\r\n\r\n"
	for piece, shorten := range map[string]func(*wire.Timeouts){
		"":                         func(p *wire.Timeouts) { p.Silence = time.Millisecond },
		"data: 1\n\n":              func(p *wire.Timeouts) { p.Stream = 20 * time.Millisecond },
		strings.Repeat("x", 1<<20): func(*wire.Timeouts) {},
	} {
		p := scripted(t, func(conn net.Conn, read func() string) {
			read()
			for _, err := io.WriteString(conn, head); err == nil && piece != ""; {
				_, err = io.WriteString(conn, piece)
			}
		})
		shorten(&p.timeouts)
		response, err := p.Send(t.Context(), plainShop(), []byte(plainGet))
		got := response.Bytes
		if err != nil || response.Loss == "" || string(got[:len(head)]) != head || (len(got) == httpmsg.MaxSize) != (len(piece) > 100) {
			t.Errorf("pieces of %d bytes gave %d, %v", len(piece), len(got), err)
		}
	}
}

func TestSenderFailuresSayWhetherTheRequestLeft(t *testing.T) {
	silent := answering(t, "", false)
	silent.timeouts.Answer = 20 * time.Millisecond
	down, _ := New(porttest.Free(t), "")
	for _, c := range []struct {
		p     *Sender
		tls   bool
		want  error
		words string
	}{
		{down, false, burpapi.ErrUnreachable, "nothing answers at the listener"},
		{down, true, burpapi.ErrUnreachable, "nothing answers at the listener"},
		{answering(t, "HTTP/1.1 502 Bad Gateway\r\n\r\n", true), true, burpapi.ErrUnreachable, "no tunnel"},
		{answering(t, "", true), true, burpapi.ErrUnreachable, "did not answer as a proxy"},
		{answering(t, "", true), false, burpapi.ErrOutcomeUnknown, "hung up"},
		{silent, false, burpapi.ErrOutcomeUnknown, "Intercept"},
		{answering(t, "HTTP/1.1 200 OK\r\n\r\n<html><head><title>Burp Suite Community Edition</title>/a?b=1", true),
			false, burpapi.ErrNoResponse, "error page"},
		{answering(t, "HTTP/1.1 502 Bad Gateway\r\nServer: mitmproxy 12\r\n\r\n", true), false, burpapi.ErrNoResponse, "error page"},
	} {
		got, err := c.p.Send(t.Context(), httpmsg.Target{Host: "shop.example", Port: 81, TLS: c.tls}, []byte(plainGet))
		if got.Bytes != nil || !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.words) ||
			strings.Contains(err.Error(), "b=1") {
			t.Errorf("wanted %q, got %q, %v", c.words, got, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	p := scripted(t, func(_ net.Conn, head func() string) { head(); cancel() })
	if _, err := p.Send(ctx, plainShop(), []byte(plainGet)); !errors.Is(err, burpapi.ErrOutcomeUnknown) {
		t.Errorf("cancelled after it left: %v", err)
	}
	_, err := p.Send(ctx, plainShop(), []byte(plainGet))
	if !errors.Is(err, context.Canceled) || errors.Is(err, burpapi.ErrOutcomeUnknown) {
		t.Errorf("cancelled before it left: %v", err)
	}
}

func TestSenderRefusesWhatCouldGoElsewhere(t *testing.T) {
	const host, inner = " HTTP/1.1\r\nHost: shop.example:81\r\n", "GET http://other.example/ HTTP/1.1\r\n\r\n"
	for request, passes := range map[string]bool{
		"GET http://SHOP.example:81/a" + host + "\r\n":                           true,
		"OPTIONS *" + host + "\r\n":                                              true,
		"GET /?to=http://other.example/" + host + "\r\n":                         true,
		"POST /" + host + "Content-Length: 38\r\n\r\n" + inner:                   true,
		"POST /" + host + "Content-Length: 0\r\n\r\nGET /b" + host + "\r\n":      true,
		"POST /" + host + "Content-Length: 1\r\n\r\nx" + inner:                   false,
		"POST /" + host + "Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n" + inner:  false,
		"GET /" + host + "\r\nCONNECT other.example:81 HTTP/1.1\r\n\r\n":         false,
		"GET http://other.example/" + host + "\r\n":                              false,
		"GET http://shop.example/" + host + "\r\n":                               false,
		"GET https://shop.example:81/" + host + "\r\n":                           false,
		"GET http://shop.example:81@other.example/" + host + "\r\n":              false,
		"GET @other.example/" + host + "\r\n":                                    false,
		"CONNECT other.example:81" + host + "\r\n":                               false,
		"GET /a b HTTP/1.1\r\nHost: shop.example:81\r\nHost: other.test\r\n\r\n": false,
		"GET / HTTP/2\r\nHost: shop.example:81\r\n\r\n":                          false,
	} {
		if err := checkRouting(plainShop(), []byte(request)); (err == nil) != passes {
			t.Errorf("%q: %v", request, err)
		}
		if !passes {
			p := scripted(t, func(net.Conn, func() string) { t.Errorf("%q reached the listener", request) })
			_, _ = p.Send(t.Context(), plainShop(), []byte(request))
		}
	}
}
