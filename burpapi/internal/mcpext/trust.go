package mcpext

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"

	"belay/internal/userfile"
)

// trustOnly trusts the certificates in a file, and no others. An extension's self-signed
// certificate names no host, so the usual check cannot pass it. The server must show the very
// certificate that is in the file, and the handshake proves that the server holds its key.
func trustOnly(file string) (*tls.Config, error) {
	if file == "" {
		return nil, nil
	}
	trusted, err := readCertificates(file)
	if err != nil {
		return nil, fmt.Errorf("burp.cert: %w; name a PEM or DER file, as keytool -exportcert writes", err)
	}
	return &tls.Config{
		InsecureSkipVerify: true, // Go's way to put VerifyConnection in place of its own check
		VerifyConnection: func(state tls.ConnectionState) error {
			if slices.ContainsFunc(trusted, state.PeerCertificates[0].Equal) {
				return nil
			}
			return &tls.CertificateVerificationError{
				UnverifiedCertificates: state.PeerCertificates,
				Err:                    errors.New("not the one in burp.cert"),
			}
		},
	}, nil
}

func readCertificates(file string) ([]*x509.Certificate, error) {
	data, err := userfile.Read(file)
	if err != nil {
		return nil, err
	}
	return userfile.Certificates(data)
}
