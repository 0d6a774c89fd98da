package httpmsg

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// maxCodings is how many content and transfer codings one message may stack.
const maxCodings = 8

// These errors say why a body cannot be read.
var (
	ErrTooLarge    = errors.New("decompresses past the 64 MiB limit")
	errUndecodable = errors.New("damaged, cut or in an unknown coding")
	errTooDeep     = errors.New("packed past the limit of 8 encodings")
)

// Content returns the body unchunked and decompressed. HAR exporters and
// proxies unpack bodies but leave the headers that say they are packed, so a
// coding is undone only when the bytes are still in it.
func (m Message) Content() ([]byte, error) {
	codings := append(m.headerTokens("Content-Encoding"), m.headerTokens("Transfer-Encoding")...)
	if len(codings) > maxCodings {
		return nil, errTooDeep
	}
	body := m.Body
	for _, coding := range slices.Backward(codings) {
		var err error
		body, err = undoCoding(coding, body)
		if err != nil {
			return nil, err
		}
	}
	return body, nil
}

func (m Message) headerTokens(header string) []string {
	list := strings.ToLower(strings.Join(m.Values(header), ","))
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

func undoCoding(coding string, body []byte) ([]byte, error) {
	switch {
	case coding == "chunked":
		return unchunk(body), nil
	case isPlainText(body):
		return body, nil
	}
	return Decompress(coding, body, MaxSize)
}

// Decompress undoes one content coding, or returns ErrTooLarge past limit bytes.
// Data that lacks the coding's signature is returned as it is.
func Decompress(coding string, body []byte, limit int) ([]byte, error) {
	r, err := decompressor(coding, body)
	if err != nil {
		return nil, fmt.Errorf("%s data is %w", coding, errUndecodable)
	}
	if r == nil {
		return body, nil
	}
	defer func() { _ = r.Close() }()
	out, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	switch {
	case len(out) > limit:
		return nil, ErrTooLarge
	case err != nil:
		return nil, fmt.Errorf("%s data is %w", coding, errUndecodable)
	}
	return out, nil
}

// decompressor returns nil when there is nothing to undo.
func decompressor(coding string, body []byte) (io.ReadCloser, error) {
	in := bytes.NewReader(body)
	switch coding {
	case "gzip", "x-gzip":
		if !bytes.HasPrefix(body, []byte("\x1f\x8b")) {
			return nil, nil
		}
		r, err := gzip.NewReader(in)
		if err == nil {
			r.Multistream(false) // a line end after the stream does not count as damage
		}
		return r, err
	case "deflate":
		// Servers send this coding both with and without the zlib wrapper.
		if r, err := zlib.NewReader(in); err == nil {
			return r, nil
		}
		return flate.NewReader(bytes.NewReader(body)), nil
	case "br":
		return io.NopCloser(brotli.NewReader(in)), nil
	case "zstd":
		if errors.Is(new(zstd.Header).Decode(body), zstd.ErrMagicMismatch) {
			return nil, nil
		}
		r, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxSize))
		if err != nil {
			return nil, err
		}
		return r.IOReadCloser(), nil
	}
	return nil, nil
}

// unchunk joins the chunks of body, the last of which may be cut. A body that
// does not read as chunks has been joined already and is returned as it is.
func unchunk(body []byte) []byte {
	var out []byte
	for rest := body; len(rest) > 0; {
		line, data, _ := bytes.Cut(rest, []byte("\n"))
		digits, _, _ := bytes.Cut(bytes.TrimSpace(line), []byte(";"))
		size, err := strconv.ParseUint(string(digits), 16, 31)
		if err != nil || len(data) == 0 && out == nil || size == 0 && !startsTrailers(data) {
			return body
		}
		if size == 0 || int(size) >= len(data) {
			return append(out, data[:min(int(size), len(data))]...)
		}
		out = append(out, data[:size]...)
		var extra []byte
		extra, rest, _ = bytes.Cut(data[size:], []byte("\n"))
		if len(bytes.TrimSpace(extra)) > 0 {
			return body
		}
	}
	return out
}

// startsTrailers reports whether data can follow the last chunk.
func startsTrailers(data []byte) bool {
	line, _, _ := bytes.Cut(data, []byte("\n"))
	return len(bytes.TrimSpace(line)) == 0 || bytes.Contains(line, []byte(":"))
}
