package export

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
)

const (
	readSize = 64 << 10
	space    = " \t\r\n"
)

// A lookaheadReader is a buffered reader that, unlike bufio's, can look ahead any distance.
type lookaheadReader struct {
	from   io.Reader
	memory []byte
	unread []byte // a part of memory
	offset int64  // the offset of unread in the file
	err    error
}

// peek returns all that is buffered: at least n bytes, unless the file ends
// first. The bytes are valid until the next call.
func (s *lookaheadReader) peek(n int) []byte {
	for len(s.unread) < n && s.err == nil {
		if len(s.unread) == cap(s.unread) {
			// Half stays free, so that each byte is moved a bounded number of times.
			if need := max(2*len(s.unread), readSize); need > len(s.memory) {
				s.memory = make([]byte, need)
			}
			s.unread = s.memory[:copy(s.memory, s.unread)]
		}
		var got int
		got, s.err = s.from.Read(s.unread[len(s.unread):cap(s.unread)])
		s.unread = s.unread[:len(s.unread)+got]
	}
	return s.unread
}

func (s *lookaheadReader) skip(n int) {
	s.unread = s.unread[n:]
	s.offset += int64(n)
}

// discard skips n bytes without holding them all, and reports whether the file had so many.
func (s *lookaheadReader) discard(n int) bool {
	for n > 0 && len(s.peek(1)) > 0 {
		piece := min(n, len(s.unread))
		s.skip(piece)
		n -= piece
	}
	return n == 0
}

// failure returns the error, other than the end of the file, that stopped reading.
func (s *lookaheadReader) failure() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

func (s *lookaheadReader) has(prefix string) bool { return s.hasAt(0, prefix) }

func (s *lookaheadReader) hasAt(offset int, text string) bool {
	end := offset + len(text)
	b := s.peek(end)
	return len(b) >= end && string(b[offset:end]) == text
}

// skipPrefix skips prefix if it comes next.
func (s *lookaheadReader) skipPrefix(prefix string) bool {
	ok := s.has(prefix)
	if ok {
		s.skip(len(prefix))
	}
	return ok
}

// skipAny skips the bytes in set and returns the next one, if there is one.
func (s *lookaheadReader) skipAny(set string) (next byte, ok bool) {
	for len(s.peek(1)) > 0 {
		if strings.IndexByte(set, s.unread[0]) < 0 {
			return s.unread[0], true
		}
		s.skip(1)
	}
	return 0, false
}

// copyUntil moves all that comes before mark to out. It reports whether mark was found.
func (s *lookaheadReader) copyUntil(mark string, out *cappedBuffer) bool {
	for {
		b := s.peek(len(mark))
		if len(b) < len(mark) {
			return false
		}
		n := bytes.Index(b, []byte(mark))
		found := n >= 0
		if !found {
			n = len(b) - len(mark) + 1
		}
		out.add(b[:n])
		s.skip(n)
		if found {
			return true
		}
	}
}

// A cappedBuffer collects bytes up to a limit. Past the limit it drops them, and only records that it is over. The zero
// value discards everything.
type cappedBuffer struct {
	data  []byte
	limit int
	over  bool
	to    *spool // if set, the bytes go there and not into data
}

func (k *cappedBuffer) reset(limit int) { *k = cappedBuffer{data: k.data[:0], limit: limit} }

func (k *cappedBuffer) overflow() {
	k.data = nil
	k.over = true
}

func (k *cappedBuffer) add(b []byte) {
	switch size := len(k.data) + len(b); {
	case k.to != nil:
		k.to.add(b)
	case k.over:
	case size > k.limit:
		k.overflow()
	case size > cap(k.data):
		// append grows a large slice by a quarter, which leaves much garbage.
		k.data = append(slices.Grow(k.data, min(2*size, k.limit)-len(k.data)), b...)
	default:
		k.data = append(k.data, b...)
	}
}
