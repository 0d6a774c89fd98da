package export

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"

	"belay/burpapi/internal/export/compose"
	"belay/internal/httpmsg"
)

// splitRebuilt cuts a message that assemble made.
func splitRebuilt(message []byte) (head, body []byte) {
	end := bytes.Index(message, []byte("\r\n\r\n")) + len("\r\n\r\n")
	return message[:end], message[end:]
}

// withHeadAndBody joins a head and a body. If message still consists of them, it returns message and copies nothing.
func withHeadAndBody(message, head, body []byte) []byte {
	if len(head)+len(body) == len(message) && bytes.HasPrefix(message, head) && bytes.HasSuffix(message, body) {
		return message
	}
	return slices.Concat(head, body)
}

// repair restores the request's address and body, or marks it as partial.
func (r *harRequest) repair(x *httpmsg.Exchange) error {
	head, body := splitRebuilt(x.Request)
	head, err := r.repairAddress(x, head)
	if err != nil {
		return err
	}
	b := newCapturedBody(body, r.Headers, &r.Body)
	chunked := strings.Contains(strings.ToLower(headerValue(r.Headers, "Transfer-Encoding")), "chunked")
	b.recorded = sizeOf(r.Size)
	// Some exporters count what was on the wire: the lines around chunks, or the frame that ends a GET.
	plainGet := len(body) == 0 && !chunked && strings.TrimSpace(r.Method) == http.MethodGet
	if plainGet || chunked && mayCountChunkLines(b.recorded, len(body)) && !b.countsDeclaredCharset() {
		b.recorded = unknownSize
	}
	if r.Body.fromParams != nil {
		x.Partial.Request = b.restoreForm()
	} else {
		x.Partial.Request = b.restore()
	}
	switch {
	case len(b.bytes) == 0:
		x.Partial.Request = x.Partial.Request || chunked && b.recorded != 0
	case b.coding != "" && !b.isPacked():
		x.Partial.Request = true // the exporter unpacked it, and its headers no longer fit it
	case b.length == unknownSize && boundaryOf(b.contentType) != "":
		x.Partial.Request = x.Partial.Request || emptyFile().Match(b.bytes)
	}
	if chunked && len(b.bytes) > 0 && !x.Partial.Request && !isChunked(b.bytes) {
		b.bytes = compose.AppendChunked(nil, b.bytes, nil)
	}
	x.Request = withHeadAndBody(x.Request, head, b.bytes)
	addNote(x, b.note)
	return nil
}

// mayCountChunkLines reports whether a size exceeds that of a body by what the lines around its chunks can take.
func mayCountChunkLines(size, body int) bool {
	const least = len("1\r\n" + "\r\n" + "0\r\n\r\n")
	return body > 0 && size-body >= least && size-body <= 2*least+body/8
}

// countsDeclaredCharset reports whether the recorded size is that of the text in its own charset, with or without UTF-16's mark.
func (b *capturedBody) countsDeclaredCharset() bool {
	original := b.inDeclaredCharset()
	return original != nil && (b.recorded == len(original) || b.recorded == len(original)+len("\xff\xfe"))
}

// isChunked reports whether a body is in whole chunks, up to the last.
func isChunked(body []byte) bool {
	_, err := io.Copy(io.Discard, httputil.NewChunkedReader(bytes.NewReader(body)))
	return err == nil
}

// restoreForm is restore for a body that belay made from a list of parameters.
func (b *capturedBody) restoreForm() (partial bool) {
	size, _ := b.expectedSize()
	multipart := strings.HasPrefix(strings.ToLower(b.contentType), "multipart/")
	switch {
	case size <= 0:
		return b.lostBytes() || !multipart && encodedTwice().Match(b.bytes)
	case size == len(b.bytes):
		return false
	case multipart:
		return true
	}
	original, found := firstOfSize(size, slices.Values(otherForms(b.har.fromParams)))
	if found {
		b.bytes = original
	}
	return !found
}

// repair restores the response's headers and body, or marks it as partial.
func (r *harResponse) repair(x *httpmsg.Exchange, method string) {
	if x.Response == nil {
		return
	}
	head, body := splitRebuilt(x.Response)
	if headers, changed := r.separateHeaders(); changed {
		line, _, _ := bytes.Cut(head, crlf)
		head = assemble(string(line), headers, &harBody{})
	}
	status := sizeIn(string(r.Status))
	b := newCapturedBody(body, r.Headers, &r.Body)
	if httpmsg.StatusHasBody(status) && method != http.MethodHead && (method != http.MethodConnect || status/100 != 2) {
		b.recorded = r.unpackedSize(&b)
		b.restoreByteOrderMark()
		x.Partial.Response = b.restore() || len(body) == 0 && b.length != 0 && r.omitsBody()
	}
	x.Response = withHeadAndBody(x.Response, head, b.bytes)
	addNote(x, b.note)
}

// restoreByteOrderMark puts back the mark that a browser drops from a response. It is not used for requests, where
// three missing bytes do not prove that there was a mark.
func (b *capturedBody) restoreByteOrderMark() {
	size, _ := b.expectedSize()
	if len(b.bytes)+len(byteOrderMark) == size && !b.har.isBase64() && looksComplete(b.bytes, b.contentType) {
		b.bytes = slices.Concat(byteOrderMark, b.bytes)
	}
}

// unpackedSize returns the size of the unpacked body. That should be content.size, but mitmproxy and some others put
// the size on the wire there.
func (r *harResponse) unpackedSize(b *capturedBody) int {
	size := sizeOf(r.Body.Size)
	if b.coding == "" || size == unknownSize || size != sizeOf(r.Size) && size != b.length {
		return size
	}
	if saved := int(optional[float64](r.Body.Saved)); saved != 0 {
		return size + saved
	}
	if len(b.bytes) > size {
		return unknownSize
	}
	return size
}

// omitsBody reports whether a response with no text had a body. Playwright and Firefox give the size -1 to a body that
// they leave out.
func (r *harResponse) omitsBody() bool {
	if len(r.Body.Size) == 0 {
		return sizeOf(r.Size) > 0
	}
	return sizeOf(r.Body.Size) == unknownSize && !r.Body.Text.present
}
