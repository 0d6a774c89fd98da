package rawjson

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// unescaped gives the byte that a letter after a backslash stands for.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// Cut decodes the string that src starts with, in the memory of buffer, and returns what follows it.
// Bytes that are not escaped are kept, whatever they are. Half a surrogate pair becomes U+FFFD.
//
// Burp's history is JSON in JSON, thick with escapes, and the libraries take several times as long over it.
func Cut(buffer, src []byte) (text, rest []byte, ok bool) {
	if len(src) == 0 || src[0] != '"' {
		return nil, nil, false
	}
	text = slices.Grow(buffer[:0], len(src))[:len(src)] // no string is longer than its spelling
	for i, n := 1, 0; i < len(src); {
		if i+8 <= len(src) {
			eight := binary.LittleEndian.Uint64(src[i:])
			binary.LittleEndian.PutUint64(text[n:], eight)
			plain := plainBytes(eight)
			i, n = i+plain, n+plain
			if plain == 8 {
				continue
			}
		}
		switch c := src[i]; {
		case c == '"':
			return text[:n], src[i+1:], true
		case c != '\\':
			text[n], i, n = c, i+1, n+1
		case i+1 < len(src) && unescaped[src[i+1]] != 0:
			text[n], i, n = unescaped[src[i+1]], i+2, n+1
		default:
			r, size := escapedRune(src[i:])
			if size == 0 {
				return nil, nil, false
			}
			i, n = i+size, n+utf8.EncodeRune(text[n:], r)
		}
	}
	return nil, nil, false
}

// plainBytes counts those of eight bytes that come before the first quote or backslash.
func plainBytes(eight uint64) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	quotes, backslashes := eight^ones*'"', eight^ones*'\\'
	return bits.TrailingZeros64(((quotes-ones)&^quotes|(backslashes-ones)&^backslashes)&tops) / 8
}

const unitSize = len(`\u0000`)

func escapedRune(src []byte) (r rune, size int) {
	r, ok := codeUnit(src)
	if !ok {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		low, _ := codeUnit(src[unitSize:])
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 2 * unitSize
		}
	}
	return r, unitSize
}

func codeUnit(src []byte) (rune, bool) {
	if len(src) < unitSize || string(src[:2]) != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(src[2:unitSize]), 16, 16)
	return rune(unit), err == nil
}
