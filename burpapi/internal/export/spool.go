package export

import (
	"bytes"
	"fmt"
	"os"
)

// A spool holds bytes that are needed only once what follows them has been read, and that may not fit in memory.
// Chrome writes a WebSocket's messages before its handshake, and a zip has its list of files at its end.
type spool struct {
	folder string // where the file is made; if empty, the bytes stay in memory
	memory []byte
	file   *os.File
	err    error
}

func (s *spool) add(b []byte) {
	if s.folder == "" {
		s.memory = append(s.memory, b...)
		return
	}
	if s.file == nil && s.err == nil {
		s.file, s.err = os.CreateTemp(s.folder, "import-*.tmp")
		if s.err == nil {
			// Removed at once, the file does not survive even a crash. Windows refuses that, so close removes it again.
			_ = os.Remove(s.file.Name())
		}
	}
	if s.err == nil {
		_, s.err = s.file.Write(b)
	}
}

// Write implements io.Writer.
func (s *spool) Write(b []byte) (int, error) {
	s.add(b)
	if s.err != nil {
		return 0, SpoolError{s.err}
	}
	return len(b), nil
}

// ReadAt implements io.ReaderAt.
func (s *spool) ReadAt(b []byte, offset int64) (int, error) {
	if s.file == nil {
		return bytes.NewReader(s.memory).ReadAt(b, offset)
	}
	return s.file.ReadAt(b, offset)
}

func (s *spool) isEmpty() bool { return s.file == nil && len(s.memory) == 0 }

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed any more
		_ = os.Remove(s.file.Name())
	}
}

// A SpoolError is a fault of the disk that holds the spool, and not of the file that is being read.
type SpoolError struct{ Err error }

func (e SpoolError) Error() string {
	return fmt.Sprintf("cannot set a part of the file aside: %v; free some disk space and import the file again", e.Err)
}

func (e SpoolError) Unwrap() error { return e.Err }
