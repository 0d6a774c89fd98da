// Package userfile handles files outside belay's own store: it reads the paths that people type and the files that they
// save, writes the files that they name, and makes private temporary folders for their editors and programs.
package userfile

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Expand replaces a leading ~ with the home folder. It is for paths that no Unix shell has expanded.
func Expand(path string) (string, error) {
	if first, _, _ := strings.Cut(filepath.ToSlash(path), "/"); first != "~" {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w; give the whole path in place of ~", err)
	}
	return home + filepath.FromSlash(path[1:]), nil
}

// Decode drops a byte-order mark and, if the mark announces UTF-16, converts the rest to UTF-8. Other bytes pass unchanged.
func Decode(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Read returns a whole file, decoded.
func Read(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(Decode(file))
}

// WriteNew creates a file that only its owner can read. It never replaces a file, and removes the new file if write fails.
func WriteNew(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = cmp.Or(write(file), file.Close())
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}

// Certificates returns the certificates in the bytes of a PEM or DER file.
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
