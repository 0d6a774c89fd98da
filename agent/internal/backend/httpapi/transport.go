package httpapi

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"belay/agent/internal/backend"
	"belay/internal/listener"
)

const connectTimeout = 10 * time.Second

// A transport is the only way to a server: either directly or through Burp's proxy listener.
type transport struct {
	proxy  *url.URL // nil for a direct connection
	caFile string
	secure bool                        // the server behind the proxy uses TLS, so the proxy's CA is needed
	client atomic.Pointer[http.Client] // made at the first request
}

func newTransport(o backend.Options, secure bool) (*transport, error) {
	if !o.ViaProxy {
		return &transport{}, nil
	}
	proxy, err := listener.Parse(o.Proxy)
	if err != nil {
		return nil, fmt.Errorf("via_proxy needs Burp's listener; %w", err)
	}
	return &transport{proxy: proxy, caFile: o.ProxyCA, secure: secure}, nil
}

func newHTTPClient(proxy *url.URL, roots *x509.CertPool) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			// The proxy variables of the environment are ignored, because a tester's usually point at Burp.
			Proxy:               http.ProxyURL(proxy),
			DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSClientConfig:     &tls.Config{RootCAs: roots},
			TLSHandshakeTimeout: connectTimeout,
			IdleConnTimeout:     time.Minute,
			ForceAttemptHTTP2:   true,
		},
		// The key and the chat go to the configured address and nowhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (t *transport) do(request *http.Request) (*http.Response, error) {
	client := t.client.Load()
	if client == nil {
		roots, err := t.roots(request.Context())
		if err != nil {
			return nil, err
		}
		client = newHTTPClient(t.proxy, roots)
		t.client.Store(client)
	}
	response, err := client.Do(request)
	if listener.Untrusted(err) {
		t.client.Store(nil) // Burp may have a new CA, or the tester may correct the file, so it is read again next time.
	}
	return response, err
}

func (t *transport) roots(ctx context.Context) (*x509.CertPool, error) {
	if !t.secure {
		return nil, nil
	}
	return listener.Roots(ctx, t.proxy, t.caFile)
}
