package wire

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

// A route is the one way to a server: direct, or through Burp's listener.
type route struct {
	proxy  *url.URL // nil when direct
	caFile string
	secure bool
	client atomic.Pointer[http.Client] // made at the first request
}

func newRoute(o backend.Options, secure bool) (*route, error) {
	if !o.ViaProxy {
		return &route{}, nil
	}
	proxy, err := listener.Parse(o.Proxy)
	if err != nil {
		return nil, fmt.Errorf("via_proxy needs Burp's listener; %w", err)
	}
	return &route{proxy: proxy, caFile: o.ProxyCA, secure: secure}, nil
}

func newHTTPClient(proxy *url.URL, roots *x509.CertPool) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			// Never the environment's proxy: a tester's usually points at Burp.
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

func (r *route) do(request *http.Request) (*http.Response, error) {
	client := r.client.Load()
	if client == nil {
		roots, err := r.roots(request.Context())
		if err != nil {
			return nil, err
		}
		client = newHTTPClient(r.proxy, roots)
		r.client.Store(client)
	}
	response, err := client.Do(request)
	if listener.Untrusted(err) {
		r.client.Store(nil) // Burp may have a new CA, or the tester mend the file
	}
	return response, err
}

func (r *route) roots(ctx context.Context) (*x509.CertPool, error) {
	if !r.secure {
		return nil, nil
	}
	return listener.Roots(ctx, r.proxy, r.caFile)
}
