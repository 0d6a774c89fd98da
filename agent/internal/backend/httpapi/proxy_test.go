package httpapi_test

import (
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"belay/agent/internal/backend"
	bt "belay/agent/internal/backend/backendtest"
	"belay/config"
	"belay/internal/httpmsg"
	"belay/internal/porttest"
)

// says answers a chat from belay with text.
func says(t *testing.T, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.UserAgent() != httpmsg.ModelAgent {
			t.Errorf("the User-Agent is %q", r.UserAgent())
		}
		if r.TLS == nil && !r.Close {
			t.Error("a plain connection is kept for another request")
		}
		bt.Streams(`data: {"choices":[{"delta":{"content":"`+text+`"},"finish_reason":"stop"}]}`+"\n\n")(w, r)
	}
}

func listenTLS(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func writeFile(t *testing.T, data []byte) string {
	name := filepath.Join(t.TempDir(), "ca")
	if err := os.WriteFile(name, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func asPEM(der []byte) []byte { return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}) }

// A fakeProxy answers every chat itself, over TLS of its own where it is asked to connect.
type fakeProxy struct {
	url  string
	ca   []byte
	cert atomic.Pointer[[]byte] // what /cert gives
}

func newFakeProxy(t *testing.T) *fakeProxy {
	inside := listenTLS(t, says(t, "proxied"))
	l := &fakeProxy{ca: inside.Certificate().Raw}
	l.cert.Store(&l.ca)
	l.url = bt.Listen(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.RequestURI == "/cert" && r.Header.Get("Authorization") == "":
			_, _ = w.Write(*l.cert.Load())
		case r.Method == http.MethodConnect:
			tunnel(w, inside.Listener.Addr().String())
		default:
			says(t, "proxied")(w, r)
		}
	})
	return l
}

func tunnel(w http.ResponseWriter, address string) {
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = near.Close() }()
	far, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer func() { _ = far.Close() }()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(far, near) }()
	_, _ = io.Copy(near, far)
}

func viaProxy(t *testing.T, target, proxy, ca string) backend.Backend {
	o := bt.Options(config.Backend{BaseURL: target, ViaProxy: true})
	o.Proxy, o.ProxyCA = proxy, ca
	return chatKind.With(t, o)
}

// unreachedServers returns a plain and a TLS server that no request may reach.
func unreachedServers(t *testing.T) (plain, secure string) {
	handler := func(http.ResponseWriter, *http.Request) { t.Error("a request went round the proxy") }
	return bt.Listen(t, handler), listenTLS(t, handler).URL
}

func TestViaProxy(t *testing.T) {
	l := newFakeProxy(t)
	plain, secure := unreachedServers(t)
	for _, b := range []backend.Backend{
		viaProxy(t, plain, strings.TrimPrefix(l.url, "http://"), ""), viaProxy(t, secure, l.url, ""),
		viaProxy(t, secure, l.url, writeFile(t, l.ca)), viaProxy(t, secure, l.url, writeFile(t, asPEM(l.ca))),
	} {
		bt.Expect(t, b, bt.Outcome{Text: "proxied"})
	}
	// Every test server has the same certificate, so this one shows whether the trust spread.
	direct := bt.Options(config.Backend{BaseURL: secure})
	direct.Proxy, direct.ProxyCA = l.url, writeFile(t, l.ca)
	expectFailure(t, chatKind.With(t, direct), "those that this machine trusts", backend.Other)

	if !viaProxy(t, plain, l.url, "").Info().Local || viaProxy(t, plain, "burp.example:1", "").Info().Local {
		t.Error("a chat is local only if its proxy is too")
	}
}

func TestAProxyThatFailsIsNamedAndNotBypassed(t *testing.T) {
	l, dead := newFakeProxy(t), porttest.FreeURL(t)
	plain, secure := unreachedServers(t)
	for _, b := range []backend.Backend{
		viaProxy(t, plain, dead, ""), viaProxy(t, secure, dead, ""),
		viaProxy(t, secure, dead, writeFile(t, l.ca)),
	} {
		expectFailure(t, b, "nothing answers at the proxy "+strings.TrimPrefix(dead, "http://"), backend.Transient)
	}
	expectFailure(t, viaProxy(t, secure, l.url, filepath.Join(t.TempDir(), "none")),
		"cannot read the certificate of the proxy", backend.Other)
	expectFailure(t, viaProxy(t, secure, l.url, writeFile(t, []byte("junk"))), "not a PEM or DER certificate", backend.Other)
	expectFailure(t, viaProxy(t, plain, bt.Listen(t, bt.Streams("<html>Failed to connect")), ""),
		"a web page; look at Burp's event log", backend.Other)
	expectFailure(t, viaProxy(t, secure, bt.Listen(t, bt.Answers(http.StatusBadGateway, "", "")), writeFile(t, l.ca)),
		"Bad Gateway; look at Burp's", backend.Transient)

	b := viaProxy(t, secure, l.url, "")
	l.cert.Store(new([]byte("<html>")))
	expectFailure(t, b, "gives no certificate at /cert; export", backend.Other)
	// A changed name makes it another CA's certificate.
	l.cert.Store(new([]byte(strings.ReplaceAll(string(l.ca), "Acme", "Else"))))
	expectFailure(t, b, "unknown authority; export the CA certificate", backend.Other)
	l.cert.Store(&l.ca)
	bt.Expect(t, b, bt.Outcome{Text: "proxied"})
}
