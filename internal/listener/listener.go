// Package listener finds Burp's proxy listener and the CA that it signs with. Two HTTP clients go through that
// listener: a backend with via_proxy, and the sender with send = "proxy".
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

// ExportCA tells the tester what to do when the listener's CA is missing or is the wrong one.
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

// Roots returns the system's root certificates plus the listener's CA. The system's are still needed for Burp's TLS
// pass-through. If caFile is empty, Roots asks the listener for its CA.
func Roots(ctx context.Context, proxy *url.URL, caFile string) (*x509.CertPool, error) {
	data, err := loadCA(ctx, proxy, caFile)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	certificates, err := userfile.Certificates(data)
	for _, certificate := range certificates {
		roots.AddCert(certificate)
	}
	switch {
	case err == nil:
		return roots, nil
	case caFile != "":
		return nil, fmt.Errorf("%s is not a PEM or DER certificate for the proxy at %s; %s", caFile, proxy.Host, ExportCA)
	}
	return nil, fmt.Errorf("the proxy at %s gives no certificate at /cert; %s", proxy.Host, ExportCA)
}

func loadCA(ctx context.Context, proxy *url.URL, caFile string) ([]byte, error) {
	if caFile != "" {
		data, err := userfile.Read(caFile)
		if err != nil {
			return nil, fmt.Errorf("cannot read the certificate of the proxy at %s: %w; %s", proxy.Host, err, ExportCA)
		}
		return data, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, proxy.ResolveReference(&url.URL{Path: "/cert"}).String(), nil)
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
	data, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // a cut certificate fails to parse later
	return data, nil
}
