package httpmsg

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"mime"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// errBinary says that a body is not text.
var errBinary = errors.New("binary")

// Text returns the body as UTF-8. In a multipart body, each binary part
// becomes its type and size.
func (m Message) Text() ([]byte, error) {
	text, _, err := m.text()
	return text, err
}

// BodyCoding returns the headers that say how to read the body. Equal bodies with an equal result have the same Content and Text.
func (m Message) BodyCoding() string {
	return strings.Join([]string{
		m.Get("Content-Type"), strings.Join(m.Values("Content-Encoding"), ","), strings.Join(m.Values("Transfer-Encoding"), ","),
	}, "\n")
}

// text is Text, and also reports whether the content was plain UTF-8 that needed no decoding.
func (m Message) text() (text []byte, plain bool, err error) {
	content, err := m.Content()
	if err != nil {
		return nil, false, err
	}
	if isPlainText(content) {
		return content, true, nil
	}
	contentType := m.Get("Content-Type")
	if _, params, _ := mime.ParseMediaType(contentType); params["boundary"] != "" {
		return multipartText(content, params["boundary"]), false, nil
	}
	text, err = decodeText(content, contentType)
	return text, false, err
}

// PlainBody returns the body of a raw message, and reports whether Text would return that body unchanged, whatever the
// headers say. That is true of most bodies, so a search need not parse their messages.
func PlainBody(raw []byte) (body []byte, plain bool) {
	body = raw[headEnd(raw):]
	start := bytes.TrimSpace(body)
	mayBeChunked := len(start) > 0 && strings.IndexByte("0123456789abcdefABCDEF", start[0]) >= 0
	return body, !mayBeChunked && isPlainText(body)
}

// Readable returns the body as UTF-8 or, when it cannot be read, a line that
// gives its type, its size and the reason.
func (m Message) Readable() []byte {
	text, _ := m.ReadableWithControls()
	return text
}

// ReadableWithControls is like Readable, and also reports whether the text holds control bytes. A body with too many of
// them counts as binary.
func (m Message) ReadableWithControls() (text []byte, hasControls bool) {
	text, plain, err := m.text()
	if err != nil {
		return m.withheld(err), false
	}
	return text, !plain && countControls(text) > 0
}

// WithheldIfBinary takes a changed copy of Readable's result. It returns that copy, unless Readable would now alter or
// withhold it; in that case it returns the line that withholds the body.
func (m Message) WithheldIfBinary(edited []byte) (text []byte, withheld bool) {
	again := Message{Headers: []Header{{Name: "Content-Type", Value: m.Get("Content-Type")}}, Body: edited}
	if bytes.Equal(again.Readable(), edited) {
		return edited, false
	}
	return m.withheld(errBinary), true
}

func (m Message) withheld(why error) []byte {
	return fmt.Appendf(nil, "[body withheld: %s, %d bytes, %v]", cmp.Or(m.MediaType(), "no type"), len(m.Body), why)
}

func multipartText(content []byte, boundary string) []byte {
	delimiter := []byte("--" + boundary)
	parts := bytes.Split(content, delimiter)
	for i, raw := range parts {
		if isPlainText(raw) {
			continue
		}
		part := Parse(bytes.TrimSuffix(raw, []byte("\r\n")))
		if !isPlainText(part.Head) {
			part = Message{Body: raw}
		}
		text, err := decodeText(part.Body, part.Get("Content-Type"))
		if err != nil {
			text = part.withheld(err)
		}
		parts[i] = append(append(part.Head, text...), "\r\n"...)
	}
	return bytes.Join(parts, delimiter)
}

// decodeText reads content that is not clean UTF-8. It is text only if it was
// declared as text and holds few control bytes once decoded.
func decodeText(content []byte, contentType string) ([]byte, error) {
	if !IsTextType(contentType) {
		return nil, errBinary
	}
	if !utf8.Valid(content) || tooManyControls(content) {
		encoding, name, _ := charset.DetermineEncoding(content, contentType)
		// Binary data need not be decoded: only UTF-16 can lower the count of controls, and no other charset turns one
		// byte into more than three.
		if !strings.HasPrefix(name, "utf-16") && name != "replacement" && countControls(content) > 1+3*len(content)/32 {
			return nil, errBinary
		}
		decoded, err := encoding.NewDecoder().Bytes(content)
		if err != nil {
			return nil, errUndecodable
		}
		content = bytes.TrimPrefix(decoded, []byte("\ufeff"))
	}
	if tooManyControls(content) {
		return nil, errBinary
	}
	return content, nil
}

// IsTextType reports whether a Content-Type declares text.
func IsTextType(contentType string) bool {
	contentType = strings.ToLower(contentType)
	for _, word := range []string{"text/", "json", "xml", "script", "urlencoded", "yaml", "graphql", "charset="} {
		if strings.Contains(contentType, word) {
			return true
		}
	}
	return false
}

// isPlainText reports whether b is UTF-8 with no control bytes but white space and ESC.
func isPlainText(b []byte) bool {
	return utf8.Valid(b) && countControls(b) == 0
}

// tooManyControls tells binary data from text. It allows for a reflected NUL; in compressed data, one byte in nine is a
// control.
func tooManyControls(b []byte) bool { return countControls(b) > 1+len(b)/32 }

func countControls(b []byte) int {
	const textual = 1<<'\t' | 1<<'\n' | 1<<'\f' | 1<<'\r' | 1<<0x1b
	n := 0
	for ; len(b) > 0; b = b[min(8, len(b)):] {
		for len(b) >= 32 && hasNoneBelowSpace((*[32]byte)(b)) {
			b = b[32:]
		}
		if len(b) >= 8 && isLineText(binary.LittleEndian.Uint64(b)) {
			continue
		}
		for _, c := range b[:min(8, len(b))] {
			if c < ' ' && textual&(uint32(1)<<c) == 0 {
				n++
			}
		}
	}
	return n
}

// These constants test the eight bytes of a uint64 at once.
const ones, tops = 0x0101010101010101, 0x8080808080808080

func hasNoneBelowSpace(block *[32]byte) bool {
	below := func(at int) uint64 {
		v := binary.LittleEndian.Uint64(block[at:])
		return (v - ' '*ones) &^ v
	}
	return (below(0)|below(8)|below(16)|below(24))&tops == 0
}

// isLineText reports whether eight bytes hold no control but tabs and line feeds.
func isLineText(v uint64) bool {
	// Adding sets the top bit of each byte that is at least as large.
	low := v &^ tops
	atLeast := func(c uint64) uint64 { return low + ones*(0x80-c) }
	return (v|atLeast(' ')|atLeast('\t')&^atLeast('\n'+1))&tops == tops
}
