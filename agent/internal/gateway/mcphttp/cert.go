package mcphttp

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"belay/config"
	"belay/internal/userfile"
)

const (
	keyFile      = "serve-key"
	certFile     = "serve-cert.pem"
	day          = 24 * time.Hour
	certLifetime = 365 * day
)

// certificate returns the certificate that external mode presents on a host, and the file that a client should trust. The
// file is "" if nothing may be written. Unless the settings name a certificate, it makes or renews belay's own.
func certificate(settings config.Serve, secrets *config.SealedSecrets, host string) (tls.Certificate, string, error) {
	if settings.Cert != "" {
		pair, err := configuredCertificate(settings)
		return pair, settings.Cert, err
	}
	// A stored key that cannot be read is replaced.
	kept, err := secrets.Update(keyFile, func(old string, _ error) (string, error) {
		pair, err := tls.X509KeyPair([]byte(old), []byte(old))
		if err == nil && validFor(pair.Leaf, day) && pair.Leaf.VerifyHostname(publicName(host)) == nil {
			return old, nil
		}
		return newCertificate(host)
	})
	if err != nil {
		return tls.Certificate{}, "", fmt.Errorf("cannot make the server's certificate: %w", err)
	}
	pair, err := tls.X509KeyPair([]byte(kept), []byte(kept))
	if err != nil {
		return pair, "", err
	}
	file, err := secrets.Publish(certFile, encodePEM("CERTIFICATE", pair.Leaf.Raw))
	return pair, file, err
}

func configuredCertificate(settings config.Serve) (tls.Certificate, error) {
	cert, certErr := userfile.Read(settings.Cert)
	key, keyErr := userfile.Read(settings.Key)
	pair, err := tls.X509KeyPair(cert, key)
	switch err := cmp.Or(certErr, keyErr, err); {
	case err != nil:
		const hint = "give two PEM files that match, the key without a passphrase"
		return pair, fmt.Errorf("cannot load serve.cert and serve.key: %w; %s", err, hint)
	case !validFor(pair.Leaf, 0):
		const hint = "renew it, or remove serve.cert and serve.key for one that belay makes"
		from, to := pair.Leaf.NotBefore.Format(time.DateOnly), pair.Leaf.NotAfter.Format(time.DateOnly)
		return pair, fmt.Errorf("serve.cert is valid only from %s to %s; %s", from, to, hint)
	}
	return pair, nil
}

func validFor(cert *x509.Certificate, span time.Duration) bool {
	return !time.Now().Before(cert.NotBefore) && time.Now().Add(span).Before(cert.NotAfter)
}

// newCertificate returns a self-signed certificate and its key as PEM. It is no CA, so a client that trusts it trusts
// nothing else through it.
func newCertificate(host string) (string, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "MCP server " + rand.Text()[:8]}, // clients find a trusted certificate by its subject
		NotBefore: time.Now().Add(-day), NotAfter: time.Now().Add(certLifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	for _, name := range namesOf(host) {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	return string(encodePEM("CERTIFICATE", cert)) + string(encodePEM("PRIVATE KEY", private)), cmp.Or(err, keyErr)
}

func encodePEM(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

// namesOf returns the names by which a client may reach a server on host.
func namesOf(host string) []string {
	names := []string{publicName(host), "localhost", "127.0.0.1", "::1"}
	if net.ParseIP(host).IsUnspecified() {
		addresses, _ := net.InterfaceAddrs()
		for _, address := range addresses {
			if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
				names = append(names, network.IP.String())
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// publicName returns host, or the machine's name in place of 0.0.0.0, which no client can connect to.
func publicName(host string) string {
	if !net.ParseIP(host).IsUnspecified() {
		return host
	}
	name, _ := os.Hostname()
	name, _ = idna.ToASCII(strings.ToLower(name))
	return cmp.Or(name, "localhost")
}
