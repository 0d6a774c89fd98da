// Package decode finds and undoes the encodings that can keep a secret from the redactor's rules: URL, HTML and
// string escapes, base64 and hex. Unescape gives the plain form of one value. An Unescaper decodes a longer text
// and maps offsets back to it. FindBase64 and FindHex locate encoded text.
package decode

import (
	"bytes"
	"encoding/hex"
	"html"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"belay/privacy/internal/word"
)

// MaxDepth is how many encodings may be nested in each other.
const MaxDepth = 8

// Escape appends what the escape at the start of text stands for. It also returns the escape's
// length, which is 0 if text starts with none. What is appended is never longer than the escape.
func Escape(to, text []byte) ([]byte, int) {
	if len(text) < 2 {
		return to, 0
	}
	switch text[0] {
	case '%':
		if text[1] == 'u' {
			return codeUnit(to, text)
		}
		return hexByte(to, text, 1)
	case '&':
		return entity(to, text)
	case '\\':
		// The last two are how a regular expression writes a host.
		if i := strings.IndexByte(`"'\/nrt.-`, text[1]); i >= 0 {
			return append(to, "\"'\\/\n\r\t.-"[i]), 2
		}
		switch text[1] {
		case 'u':
			return codeUnit(to, text)
		case 'x':
			return hexByte(to, text, 2)
		}
	}
	return to, 0
}

// StartsEscape reports whether text starts with an escape.
func StartsEscape(text []byte) bool {
	var buffer [utf8.UTFMax]byte
	_, n := Escape(buffer[:0], text)
	return n > 0
}

func hexByte(to, text []byte, at int) ([]byte, int) {
	var b [1]byte
	if len(text) < at+2 || !word.Hex(text[at]) || !word.Hex(text[at+1]) {
		return to, 0
	}
	_, _ = hex.Decode(b[:], text[at:at+2])
	return append(to, b[0]), at + 2
}

// codeUnit reads \u00e9, or two of them that make one character.
func codeUnit(to, text []byte) ([]byte, int) {
	const size = len(`\u0000`)
	first := unitOf(text)
	if first < 0 {
		return to, 0
	}
	if pair := utf16.DecodeRune(first, unitOf(text[size:])); pair != utf8.RuneError {
		return utf8.AppendRune(to, pair), 2 * size
	}
	return utf8.AppendRune(to, first), size
}

func unitOf(text []byte) rune {
	var b [2]byte
	if len(text) < 6 || text[1] != 'u' {
		return -1
	}
	if _, err := hex.Decode(b[:], text[2:6]); err != nil {
		return -1
	}
	return rune(b[0])<<8 | rune(b[1])
}

func entity(to, text []byte) ([]byte, int) {
	const longest = len("&#x000000;")
	n := word.Skip(text[:min(len(text), longest)], 2, word.Alnum) + 1
	switch {
	case word.At(text, n-1) != ';':
		return to, 0
	case string(text[:n]) == "&amp;":
		return append(to, '&'), n
	}
	if plain := html.UnescapeString(string(text[:n])); len(plain) <= min(utf8.UTFMax, n-1) {
		return append(to, plain...), n
	}
	return to, 0
}

// UnescapeOnce returns a value with each escape undone once, and whether it had any.
func UnescapeOnce(v []byte) ([]byte, bool) {
	if bytes.IndexByte(v, '%') < 0 && bytes.IndexByte(v, '\\') < 0 && bytes.IndexByte(v, '&') < 0 {
		return v, false
	}
	plain := make([]byte, 0, len(v))
	for i := 0; i < len(v); {
		var n int
		plain, n = Escape(plain, v[i:])
		if n == 0 {
			plain = append(plain, v[i])
			n = 1
		}
		i += n
	}
	return plain, len(plain) < len(v)
}

// Unescape returns a value with no escape left in it, so that all its spellings compare equal.
func Unescape(v []byte) []byte {
	for depth, more := 0, true; more && depth < MaxDepth; depth++ {
		v, more = UnescapeOnce(v)
	}
	return v
}
