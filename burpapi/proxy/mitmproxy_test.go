//go:build e2e

package proxy

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"belay/burpapi"
	"belay/internal/demo/mitm"
	"belay/internal/httpmsg"
)

func targetAt(address net.Addr, secure bool) httpmsg.Target {
	return httpmsg.Target{Host: "127.0.0.1", Port: address.(*net.TCPAddr).Port, TLS: secure}
}

// rawTarget answers each request with response, and reports its bytes.
func rawTarget(t *testing.T, config *tls.Config, response string) (httpmsg.Target, chan string) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	if config != nil {
		l = tls.NewListener(l, config)
	}
	got := make(chan string, 16)
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			var raw bytes.Buffer
			if request, err := http.ReadRequest(bufio.NewReader(io.TeeReader(conn, &raw))); err == nil {
				_, _ = io.Copy(io.Discard, request.Body)
				got <- raw.String()
				_, _ = io.WriteString(conn, response)
			}
			_ = conn.Close()
		}
	}()
	return targetAt(l.Addr(), config != nil), got
}

const oddResponse = "HTTP/1.1 302 Moved\r\nlocation: /b\r\nX-oDD: 1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n"

func arrivesExactly(t *testing.T, p *Sender, target, decoy httpmsg.Target, got chan string) {
	host := " HTTP/1.1\r\nHost: " + target.Authority() + "\r\n"
	for _, request := range []string{
		"GET /a/../b//%2e?x=%27&y=<\\n>" + host + "x-LOWER: 1\r\nCookie: a=1\r\nCookie: b=2\r\n\r\n",
		"POST /?" + host + "Content-Length: 5\r\n\r\n\xff\x00\n\r\n",
		"POST /" + host + "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n",
		"GET /é" + host + "\r\n", "OPTIONS *" + host + "\r\n", "GET " + target.URL("/a") + host + "\r\n",
		"GET / HTTP/1.1\r\nHost: " + decoy.Authority() + "\r\n\r\n",
	} {
		if answer, err := p.Send(t.Context(), target, []byte(request)); err != nil || string(answer.Bytes) != oddResponse {
			t.Errorf("%v, %q: %q, %v", target, request, answer, err)
		} else if arrived := <-got; arrived != request {
			t.Errorf("%v got %q, not %q", target, arrived, request)
		}
	}
}

func TestRealMitmproxy(t *testing.T) {
	m := mitm.Start(t)
	p, err := New(m.URL, m.CA)
	if err != nil {
		t.Fatal(err)
	}
	h2 := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusEarlyHints)
		_, _ = fmt.Fprint(w, r.Proto, r.Host, r.RequestURI, r.Header, string(body))
	}))
	h2.EnableHTTP2 = true
	h2.StartTLS()
	defer h2.Close()
	plain, plainGot := rawTarget(t, nil, oddResponse)
	secure, secureGot := rawTarget(t, &tls.Config{Certificates: h2.TLS.Certificates}, oddResponse)
	decoy, decoyGot := rawTarget(t, nil, oddResponse)

	t.Run("exact bytes", func(t *testing.T) {
		for target, got := range map[httpmsg.Target]chan string{plain: plainGot, secure: secureGot} {
			arrivesExactly(t, p, target, decoy, got)
		}
	})
	t.Run("HTTP2", func(t *testing.T) {
		body := strings.Repeat("b", 300_000)
		request := []byte("PUT /a/../b?c HTTP/2\r\nHost: shop.example\r\nX-A: 1\r\nX-A: 2\r\n\r\n" + body)
		answer, err := p.Send(t.Context(), targetAt(h2.Listener.Addr(), true), request)
		m := httpmsg.Parse(answer.Bytes)
		if err != nil || m.Line != "HTTP/2 200 OK" || string(m.Body) != "HTTP/2.0shop.example/a/../b?cmap[X-A:[1 2]]"+body {
			t.Errorf("%.300q, %v", answer, err)
		}
		_, err = p.Send(t.Context(), secure, request)
		if !errors.Is(err, burpapi.ErrUnreachable) || !strings.Contains(err.Error(), "offers no HTTP/2") {
			t.Errorf("to a target without HTTP/2: %v", err)
		}
	})
	t.Run("target down", func(t *testing.T) {
		h2.Close()
		for secure, want := range map[bool]error{false: burpapi.ErrNoResponse, true: burpapi.ErrUnreachable} {
			down := targetAt(h2.Listener.Addr(), secure)
			answer, err := p.Send(t.Context(), down, []byte("GET / HTTP/1.1\r\nHost: "+down.Authority()+"\r\n\r\n"))
			if !errors.Is(err, want) {
				t.Errorf("%v: %q, %v", down, answer, err)
			}
		}
	})
	t.Run("listener down", func(t *testing.T) {
		m.Stop()
		for _, target := range []httpmsg.Target{plain, secure} {
			_, err := p.Send(t.Context(), target, []byte("GET / HTTP/1.1\r\nHost: "+target.Authority()+"\r\n\r\n"))
			if !errors.Is(err, burpapi.ErrUnreachable) {
				t.Errorf("%v: %v", target, err)
			}
		}
	})
	if n := len(plainGot) + len(secureGot) + len(decoyGot); n > 0 {
		t.Errorf("%d requests arrived that should not have", n)
	}
}
