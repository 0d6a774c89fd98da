package export

import (
	"bytes"
	"cmp"
	"mime"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/htmlindex"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

// A capturedBody is a body from a HAR, with what the file says of it. Exporters
// unpack bodies and leave the headers, and each has its own idea of the sizes.
type capturedBody struct {
	bytes       []byte
	har         *harBody
	contentType string
	coding      string // empty if it was not compressed
	length      int    // Content-Length, or unknownSize
	recorded    int    // the exporter's own size for the unpacked body, or unknownSize
	note        string // a remark for the tester, which restore may set
}

var compression = lazyregexp.New(`gzip|deflate|compress|zstd|\b(?:br|dcb|dcz)\b`)

func newCapturedBody(body []byte, headers []harPair, har *harBody) capturedBody {
	b := capturedBody{bytes: body, har: har, length: unknownSize, recorded: unknownSize}
	b.contentType = cmp.Or(headerValue(headers, "Content-Type"), string(har.Type))
	if coding := strings.ToLower(headerValue(headers, "Content-Encoding")); compression().MatchString(coding) {
		b.coding = coding
	}
	if findHeader(headers, "Transfer-Encoding") == nil {
		b.length = sizeIn(headerValue(headers, "Content-Length"))
	}
	return b
}

// isPacked reports whether the bytes are still in their coding.
func (b *capturedBody) isPacked() bool {
	return b.coding != "" && (bytes.HasPrefix(b.bytes, []byte("\x1f\x8b")) || len(b.bytes) == b.length)
}

// expectedSize returns the size that the bytes should have. Declared says that the size is the sender's Content-Length,
// and not the exporter's count.
func (b *capturedBody) expectedSize() (size int, declared bool) {
	if b.length != unknownSize && (b.coding == "" || b.isPacked()) {
		return b.length, true
	}
	if b.isPacked() {
		return unknownSize, false
	}
	return b.recorded, false
}

// restore restores the body if a size proves what it was, and reports whether the body is partial.
func (b *capturedBody) restore() (partial bool) {
	b.repairEncoding()
	size, declared := b.expectedSize()
	switch {
	case len(b.bytes) == 0:
		return size > 0 || len(b.har.File) > 0 && size != 0 || b.length > 0 && (size == unknownSize || !b.har.Text.present)
	case len(b.bytes) == size && declared:
		return false
	case len(b.bytes) == size:
		// An exporter may count the text that it has damaged.
		return b.lostBytes() && !httpmsg.IsTextType(b.contentType)
	case size <= 0 && !declared:
		return b.lostBytes() || b.inDeclaredCharset() != nil
	}
	original, found := firstOfSize(size, possibleOriginals(b.bytes, b.contentType))
	if found && (declared || b.isLikelyOriginal(original)) {
		b.bytes = original
		return false
	}
	if len(b.bytes) > size {
		return b.lostBytes() || declared && b.contradictsLength()
	}
	bare := bytes.Count(b.bytes, lf)
	if !declared && size-len(b.bytes) <= bare && !bytes.Contains(b.bytes, crlf) && looksComplete(b.bytes, b.contentType) {
		b.note = "the HAR has LF for some CRLF in a body"
		return false
	}
	return true
}

// repairEncoding repairs the faults that show in the text itself: lone surrogates, gzip that was saved as text, and
// false or cut base64.
func (b *capturedBody) repairEncoding() {
	text := b.har.Text.bytes
	size, declared := b.expectedSize()
	switch {
	case b.har.Text.exact != nil && !b.har.isBase64():
		b.bytes = b.har.Text.exact
	case b.coding != "" && bytes.HasPrefix(b.bytes, []byte("\x1f\u008b")):
		if packed, found := firstOfSize(utf8.RuneCount(b.bytes), possibleOriginals(b.bytes, "")); found {
			b.bytes = packed
		}
	case !b.har.isBase64() || len(text) == 0 || !b.har.notBase64 && len(b.bytes) == size:
	case len(text) == size && (declared || httpmsg.IsTextType(b.contentType) && !utf8.Valid(b.bytes)):
		b.bytes = text
		b.note = falseBase64
	case b.har.notBase64:
		// Base64 that was cut can end on a letter that stands for no whole byte.
		if start, err := appendBase64(nil, text[:len(text)/4*4]); err == nil && len(start) < size && !bytes.ContainsRune(text, ' ') {
			b.bytes = start
		} else {
			b.note = falseBase64
		}
	}
}

const falseBase64 = "the HAR calls a body base64 that is not, so its text is kept"

// lostBytes reports whether a decoder may have put U+FFFD in the place of bytes.
func (b *capturedBody) lostBytes() bool {
	return bytes.Contains(b.bytes, replacement) && utf8.Valid(b.bytes)
}

// inDeclaredCharset returns a body that the file holds as text in the charset of its Content-Type.
// It is nil if that changes nothing, or if the text cannot have come from that charset.
func (b *capturedBody) inDeclaredCharset() []byte {
	_, options, _ := mime.ParseMediaType(b.contentType)
	declared, err := htmlindex.Get(options["charset"])
	if err != nil || b.har.isBase64() || !utf8.Valid(b.bytes) {
		return nil
	}
	original, err := declared.NewEncoder().Bytes(b.bytes)
	if err != nil || bytes.Equal(original, b.bytes) {
		return nil
	}
	return original
}

// isLikelyOriginal guards against exporters whose size counts characters, because a Latin-1 original always fits such a size.
func (b *capturedBody) isLikelyOriginal(original []byte) bool {
	countsCharacters := len(original) == len(utf16.Encode(bytes.Runes(b.bytes)))
	if !countsCharacters || utf8.Valid(original) || !httpmsg.IsTextType(b.contentType) {
		return true
	}
	// DetermineEncoding falls back to these names if neither the header nor the page declares a charset.
	_, name, certain := charset.DetermineEncoding(original, b.contentType)
	return certain || name != "windows-1252" && name != "utf-8"
}

// contradictsLength reports whether a body that is longer than its Content-Length was altered. The length alone is no
// proof: testers send wrong lengths on purpose, and Firefox gives a redirect the body of the page that it led to.
func (b *capturedBody) contradictsLength() bool {
	notASCII := slices.ContainsFunc(b.bytes, func(c byte) bool { return c >= utf8.RuneSelf })
	return b.recorded == b.length || notASCII && b.recorded != len(b.bytes)
}
