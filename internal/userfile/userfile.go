// Package userfile reads the paths that people type and the files that they save, and writes the files that they name.
package userfile

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Expand puts the home folder in place of a leading ~, for text that no Unix shell has read.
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

// Decode drops a byte-order mark, and turns the UTF-16 that one announces into UTF-8. Other bytes pass as they are.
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

// WriteNew makes a file that only its owner can read. It replaces none, and leaves none if write fails.
func WriteNew(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = cmp.Or(write(file), file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
