package export

import (
	"bytes"
	"encoding/json"
	"iter"
	"mime"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"belay/internal/httpmsg"
)

// unknownSize stands for a size that a file does not give.
const unknownSize = -1

var (
	replacement   = []byte("\ufffd")
	byteOrderMark = []byte("\ufeff")
	crlf, lf      = []byte("\r\n"), []byte("\n")
)

func sizeIn(text string) int {
	size, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(size >= 0 && size < 1<<31) {
		return unknownSize
	}
	return int(size)
}

// firstOfSize returns the first of the bodies that has the size which the file recorded.
func firstOfSize(size int, bodies iter.Seq[[]byte]) (body []byte, found bool) {
	for body := range bodies {
		if len(body) == size {
			return body, true
		}
	}
	return nil, false
}

// possibleOriginals yields what a body may have been before an exporter or an editor treated it as text. A cut body
// could reach the right size by chance, so a longer original is only tried if the body looks complete.
func possibleOriginals(body []byte, contentType string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if !utf8.Valid(body) {
			return
		}
		// A multipart body that still has CRLF lacks a file, and not its line ends.
		complete := looksComplete(body, contentType) && (boundaryOf(contentType) == "" || !bytes.Contains(body, crlf))
		for _, ways := range []func([]byte, string) [][]byte{otherCharsets, otherLineEnds, otherLayouts} {
			for _, original := range ways(body, contentType) {
				if (complete || len(original) < len(body)) && !yield(original) {
					return
				}
			}
		}
	}
}

func otherCharsets(body []byte, contentType string) (bodies [][]byte) {
	declared, name, certain := charset.DetermineEncoding(body, contentType)
	onlyUTF8 := certain && name == "utf-8" || !certain && strings.Contains(contentType, "json")
	// Many exporters make one character of each byte, whatever the charset.
	for _, e := range []encoding.Encoding{declared, charmap.ISO8859_1, charmap.Windows1252} {
		original, err := e.NewEncoder().Bytes(body)
		if err != nil || onlyUTF8 && !utf8.Valid(original) {
			continue
		}
		// The encoders for HTML write what they lack as an entity.
		if back, err := e.NewDecoder().Bytes(original); err == nil && bytes.Equal(back, body) {
			bodies = append(bodies, original)
		}
	}
	// A decoder drops the byte-order mark of UTF-16.
	if mark, err := declared.NewEncoder().Bytes(byteOrderMark); err == nil && strings.HasPrefix(name, "utf-16") && len(bodies) > 0 {
		bodies = append(bodies, slices.Concat(mark, bodies[0]))
	}
	return bodies
}

// otherLineEnds returns the body with LF alone, with CRLF alone, and with CRLF only where its format asks for that.
func otherLineEnds(body []byte, contentType string) [][]byte {
	bare := bytes.ReplaceAll(body, crlf, lf)
	bodies := [][]byte{bare, bytes.ReplaceAll(bare, lf, crlf)}
	if boundary := boundaryOf(contentType); boundary != "" {
		bodies = append(bodies, withCRLFFraming(bare, "--"+boundary))
	}
	return bodies
}

func boundaryOf(contentType string) string {
	_, options, _ := mime.ParseMediaType(contentType)
	return options["boundary"]
}

// withCRLFFraming puts CRLF around the delimiters and in the heads of a multipart body that has only LF.
func withCRLFFraming(body []byte, delimiter string) []byte {
	parts := bytes.Split(slices.Concat(lf, body), []byte("\n"+delimiter))
	for i, part := range parts {
		end := len(part)
		if at := bytes.Index(part, []byte("\n\n")); at >= 0 {
			end = at + len("\n\n")
		}
		parts[i] = append(bytes.ReplaceAll(part[:end], lf, crlf), part[end:]...)
	}
	return bytes.TrimPrefix(bytes.Join(parts, []byte("\r\n"+delimiter)), crlf)
}

// otherLayouts undoes indented JSON, base64 with no label, and the headers that Firefox puts before an upload.
func otherLayouts(body []byte, contentType string) (bodies [][]byte) {
	var compact bytes.Buffer
	if strings.Contains(contentType, "json") && bytes.Contains(body, lf) && json.Compact(&compact, body) == nil {
		bodies = append(bodies, compact.Bytes())
	}
	if decoded, err := appendBase64(nil, body); err == nil && len(body)%4 == 0 && !bytes.ContainsAny(body, space) {
		bodies = append(bodies, decoded)
	}
	if bytes.HasPrefix(body, []byte("Content-Type: ")) {
		bodies = append(bodies, httpmsg.Parse(body).Body)
	}
	return bodies
}

// looksComplete reports whether a body ends as its type does.
func looksComplete(body []byte, contentType string) bool {
	text := bytes.TrimRight(body, space)
	switch boundary := boundaryOf(contentType); {
	case len(text) == 0:
		return false
	case boundary != "":
		return bytes.HasSuffix(text, []byte("--"+boundary+"--"))
	case strings.Contains(contentType, "json"):
		return json.Valid(text)
	case strings.Contains(contentType, "html"):
		return bytes.EqualFold(text[max(0, len(text)-len("</html>")):], []byte("</html>"))
	case strings.Contains(contentType, "xml"):
		return text[len(text)-1] == '>'
	case strings.Contains(contentType, "script") || strings.Contains(contentType, "css"):
		return bytes.ContainsAny(text[len(text)-1:], ";})/")
	}
	return false
}
