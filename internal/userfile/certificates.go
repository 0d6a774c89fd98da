package userfile

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
)

// Certificates returns those in the bytes of a PEM or DER file.
func Certificates(data []byte) ([]*x509.Certificate, error) {
	var der []byte
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			der = append(der, block.Bytes...)
		}
	}
	if der == nil {
		der = data
	}
	certificates, err := x509.ParseCertificates(der)
	if err != nil || len(certificates) == 0 {
		return nil, errors.New("the file holds no certificate")
	}
	return certificates, nil
}
