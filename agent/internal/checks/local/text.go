package local

import (
	"bytes"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"belay/internal/lazyregexp"
)

const digits = "0123456789"

func consistsOf(s, set string) bool { return strings.Trim(s, set) == "" }

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

func startsWithAny(s string, starts ...string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(s, start) })
}

func endsInAny(s string, ends ...string) bool {
	return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(s, end) })
}

// normalizeName gives api_key, apiKey and API-KEY the same spelling.
func normalizeName(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("_-.[]", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// displayName makes a name from traffic short and plain enough for a sentence.
func displayName(name string) string { return url.QueryEscape(name[:min(len(name), 60)]) }

// maxOffsets bounds the work that a body full of near misses can cause.
const maxOffsets = 20

// offsetsOf yields the offsets of the first few occurrences of literal in text.
func offsetsOf(text []byte, literal string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from, n := 0, 0; n < maxOffsets; n++ {
			i := bytes.Index(text[from:], []byte(literal))
			if i < 0 || !yield(from+i) {
				return
			}
			from += i + len(literal)
		}
	}
}

// A signature is a pattern that is only tried close to a literal, because regexp is slow.
type signature struct {
	name, literal string
	pattern       func() *regexp.Regexp
}

func newSignature(name, literal, pattern string) signature {
	return signature{name: name, literal: literal, pattern: lazyregexp.New(pattern)}
}

// find returns the first match, with an end of 0 for none.
func (s signature) find(text []byte) (start, end int) {
	const margin = 200
	for at := range offsetsOf(text, s.literal) {
		from := max(0, at-margin)
		if m := s.pattern().FindIndex(text[from:min(len(text), at+len(s.literal)+margin)]); m != nil {
			return from + m[0], from + m[1]
		}
	}
	return 0, 0
}

// firstSignatureIn returns the name and the match of the first signature in text.
func firstSignatureIn(signatures []signature, text []byte) (name, match string) {
	for _, s := range signatures {
		if start, end := s.find(text); end > 0 {
			return s.name, string(text[start:end])
		}
	}
	return "", ""
}

// nameBefore returns the text that names a value, given all that precedes the value. With it, a quote shows what the
// value is.
func nameBefore(before []byte) string {
	const longest = 64
	before = before[max(0, len(before)-longest):]
	return string(bytes.TrimLeft(before[bytes.LastIndexAny(before, "\n?&;,{")+1:], " \t"))
}

// startOf returns the start of a body, without a byte-order mark or blank lines.
func startOf(body []byte, size int) []byte {
	body = bytes.TrimLeft(body, "\ufeff \t\r\n")
	return body[:min(len(body), size)]
}
