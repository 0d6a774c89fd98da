// Package archive unpacks gzip and zip as streams, writes no file, and stops at an archive that grows beyond reason.
//
// Start with Gunzip or OpenZip.
package archive

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// An archive may unpack to the allowance, and to maxRatio times its size on top. Traffic packs to a tenth or a thirtieth,
// and nothing packs to less than a thousandth.
const (
	allowance = 256 << 20
	maxRatio  = 200
)

// The errors of an archive's content.
var (
	ErrBomb = errors.New("the archive unpacks to over 200 times its size, past the first 256 MiB; " +
		"if you trust it, unpack it and import what it holds")
	ErrDamaged = errors.New("the archive is cut or damaged; pack or download it again")

	errEncrypted = errors.New("the zip has a password; unpack it and import what it holds")
	errMethod    = errors.New("the zip uses a compression other than deflate; unpack it and import what it holds")
)

// IsGzip reports whether a file starts as gzip does.
func IsGzip(start []byte) bool { return bytes.HasPrefix(start, []byte("\x1f\x8b")) }

// IsZip reports whether a file starts as a zip does, even an empty one.
func IsZip(start []byte) bool {
	return bytes.HasPrefix(start, []byte("PK\x03\x04")) || bytes.HasPrefix(start, []byte("PK\x05\x06"))
}

// A budget counts the bytes that went into unpacking and those that came out.
type budget struct{ packed, unpacked int64 }

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(b []byte) (int, error) { return f(b) }

// guard counts what r unpacks, and gives this package's errors for its faults.
func (b *budget) guard(r io.Reader) io.Reader {
	return readerFunc(func(into []byte) (int, error) {
		if b.unpacked > allowance+maxRatio*b.packed {
			return 0, ErrBomb
		}
		n, err := r.Read(into)
		b.unpacked += int64(n)
		return n, ownError(err)
	})
}

func ownError(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	damage := []error{io.ErrUnexpectedEOF, gzip.ErrHeader, gzip.ErrChecksum, zip.ErrFormat, zip.ErrChecksum}
	if corrupt || slices.Contains(damage, err) {
		return ErrDamaged
	}
	return err
}

// Gunzip returns the content of a gzip stream.
func Gunzip(packed io.Reader) io.Reader {
	b := &budget{}
	content, err := gzip.NewReader(readerFunc(func(into []byte) (int, error) {
		n, err := packed.Read(into)
		b.packed += int64(n)
		return n, err
	}))
	if err != nil {
		return readerFunc(func([]byte) (int, error) { return 0, ownError(err) })
	}
	return b.guard(content)
}

// A Zip is an open archive. A file that is read twice counts twice towards its limit.
type Zip struct {
	names  []string
	files  map[string]*zip.File
	opened map[string]bool
	folder string // of the file that Open opened last
	budget budget
}

// OpenZip reads the list of an archive's files.
func OpenZip(packed io.ReaderAt, size int64) (*Zip, error) {
	archive, _ := zip.NewReader(packed, size) // with an archive, the error is about names, which are never used as paths
	if archive == nil {
		return nil, ErrDamaged
	}
	z := &Zip{files: map[string]*zip.File{}, opened: map[string]bool{}, budget: budget{packed: size}}
	for _, file := range archive.File {
		name := strings.ReplaceAll(file.Name, `\`, "/")
		// macOS adds a hidden file for each that it packs.
		if !strings.HasSuffix(name, "/") && !strings.HasPrefix(path.Base(name), ".") && z.files[name] == nil {
			z.names = append(z.names, name)
			z.files[name] = file
		}
	}
	return z, nil
}

// Unread returns the names of the files that have not been opened, in the archive's order.
func (z *Zip) Unread() []string {
	return slices.DeleteFunc(slices.Clone(z.names), func(name string) bool { return z.opened[name] })
}

// Open returns the content of a file.
func (z *Zip) Open(name string) (io.Reader, error) {
	z.folder = path.Dir(name)
	return z.open(name)
}

// ReadBeside returns up to limit bytes of a file, whose name is relative to the one that Open opened last.
func (z *Zip) ReadBeside(name string, limit int64) ([]byte, error) {
	file, err := z.open(path.Join(z.folder, name))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(file, limit))
}

func (z *Zip) open(name string) (io.Reader, error) {
	const encrypted = 1
	file := z.files[name]
	switch {
	case file == nil:
		return nil, fs.ErrNotExist
	case file.Flags&encrypted != 0:
		return nil, errEncrypted
	}
	z.opened[name] = true
	content, err := file.Open() // it holds only memory, so it needs no closing
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, errMethod
	}
	if err != nil {
		return nil, ErrDamaged
	}
	return z.budget.guard(content), nil
}
