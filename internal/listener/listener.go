// Package listener finds Burp's proxy listener and the CA that it signs with,
// for the two clients that go through it: a backend's, and the sender.
package listener

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"belay/internal/userfile"
)

// ExportCA is the next step when the listener's CA is missing or is another.
const ExportCA = "export the CA certificate from Burp's proxy settings, and name the file as ca under [burp]"

// Parse reads a listener's address, with or without its scheme.
func Parse(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return nil, errors.New(`under [burp], set one such as proxy = "http://127.0.0.1:8080"`)
	}
	return u, nil
}

// Untrusted reports whether err is about a certificate that did not verify.
func Untrusted(err error) bool {
	_, ok := errors.AsType[*tls.CertificateVerificationError](err)
	return ok
}

// Roots adds the listener's CA to a copy of the system's, which Burp's TLS
// pass-through still needs. With no caFile, the listener is asked for it.
func Roots(ctx context.Context, at *url.URL, caFile string) (*x509.CertPool, error) {
	data, err := certificate(ctx, at, caFile)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	certificates, err := userfile.Certificates(data)
	for _, one := range certificates {
		roots.AddCert(one)
	}
	switch {
	case err == nil:
		return roots, nil
	case caFile != "":
		return nil, fmt.Errorf("%s is not a PEM or DER certificate for the proxy at %s; %s", caFile, at.Host, ExportCA)
	}
	return nil, fmt.Errorf("the proxy at %s gives no certificate at /cert; %s", at.Host, ExportCA)
}

func certificate(ctx context.Context, at *url.URL, caFile string) ([]byte, error) {
	if caFile != "" {
		data, err := userfile.Read(caFile)
		if err != nil {
			return nil, fmt.Errorf("cannot read the certificate of the proxy at %s: %w; %s", at.Host, err, ExportCA)
		}
		return data, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, at.ResolveReference(&url.URL{Path: "/cert"}).String(), nil)
	if err != nil {
		return nil, err
	}
	client := http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       10 * time.Second,
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	data, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // a cut one does not parse
	return data, nil
}
