package decode

import (
	"bytes"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// An Unescaper undoes one kind of escape in a text, and can then say
// where each decoded byte came from. It keeps a bit for each byte, not the text,
// so nested encodings can be decoded in place.
type Unescaper struct {
	dropped       []uint64 // a bit for each encoded byte that has no counterpart in the decoded text
	size          int
	raw, produced int // how far SourceOffset has come, in the encoded and the decoded text
}

func (u *Unescaper) reset(size int) {
	words := size/64 + 1
	*u = Unescaper{dropped: slices.Grow(u.dropped[:0], words)[:words], size: size}
	clear(u.dropped)
}

// Unwrap appends text to "to", without its line breaks and indents.
func (u *Unescaper) Unwrap(to, text []byte) []byte {
	u.reset(len(text))
	for i, c := range text {
		if c > ' ' {
			to = append(to, c)
		} else {
			u.dropped[i/64] |= 1 << (i % 64)
		}
	}
	return to
}

// Decode appends text to "to", with the escapes that start with mark undone. "to" may be text[:0].
func (u *Unescaper) Decode(to, text []byte, mark byte) []byte {
	u.reset(len(text))
	var buffer [utf8.UTFMax]byte
	for i := 0; ; {
		next := bytes.IndexByte(text[i:], mark)
		if next < 0 {
			return append(to, text[i:]...)
		}
		plain, n := escapeInLayer(buffer[:0], text[i+next:])
		if n == 0 {
			plain = append(plain, mark)
			n = 1
		}
		to = append(append(to, text[i:i+next]...), plain...)
		i += next
		for j := i + len(plain); j < i+n; j++ {
			u.dropped[j/64] |= 1 << (j % 64)
		}
		i += n
	}
}

// escapeInLayer is Escape, and also knows the escapes of cmd.exe and PowerShell, and doubled quotes.
// Those are undone only in a range that is known to have them, since a value may hold the same bytes for themselves.
func escapeInLayer(to, text []byte) ([]byte, int) {
	if len(text) >= 2 && (text[0] == '^' || text[0] == '`' || text[0] == '"' && text[1] == '"') {
		return append(to, text[1]), 2
	}
	return Escape(to, text)
}

// SourceOffset maps an offset in the decoded text to one in the encoded text. Offsets must not decrease from call to call.
func (u *Unescaper) SourceOffset(offset int) int {
	for u.raw < u.size {
		block := u.dropped[u.raw/64]
		if kept := 64 - bits.OnesCount64(block); u.raw%64 == 0 && u.produced+kept <= offset {
			u.raw += 64
			u.produced += kept
			continue
		}
		if block&(1<<(u.raw%64)) == 0 {
			if u.produced == offset {
				break
			}
			u.produced++
		}
		u.raw++
	}
	return min(u.raw, u.size)
}
