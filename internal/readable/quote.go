package readable

import (
	"bytes"
	"slices"
	"strings"

	"belay/privacy"
)

// FindQuote returns the stretch of a redacted message that a reader has quoted, or "". A view drops the indentation of JSON and
// breaks the lines of a script, so white space need not agree. It does not look in the tripwire's suspects.
func FindQuote(message privacy.Clean, quote string) string {
	text := message.Searchable()
	if bytes.Contains(text, []byte(quote)) {
		return quote
	}
	isBlank := func(c byte) bool { return strings.IndexByte(blanks, c) >= 0 }
	wanted := slices.DeleteFunc([]byte(quote), isBlank)
	at := bytes.Index(slices.DeleteFunc(slices.Clone(text), isBlank), wanted)
	start, passed := 0, 0
	for i := 0; at >= 0 && i < len(text); i++ {
		if isBlank(text[i]) {
			continue
		}
		if passed == at {
			start = i
		}
		passed++
		if passed == at+len(wanted) {
			return string(text[start : i+1])
		}
	}
	return ""
}
