package httpmsg

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

func response(headers, body string) Message {
	return Parse([]byte("HTTP/1.1 200 OK\r\n" + headers + "\r\n\r\n" + body))
}

func pack(t testing.TB, format, content string) string {
	t.Helper()
	var out strings.Builder
	var w io.WriteCloser
	var err error
	switch format {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "zlib":
		w = zlib.NewWriter(&out)
	case "flate":
		w, err = flate.NewWriter(&out, flate.DefaultCompression)
	case "br":
		w = brotli.NewWriterLevel(&out, 1)
	case "zstd":
		w, err = zstd.NewWriter(&out)
	}
	if err != nil {
		t.Fatal(err)
	}
	_, err = io.WriteString(w, content)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantContent(t *testing.T, name string, m Message, want string) {
	t.Helper()
	if got, err := m.Content(); err != nil || string(got) != want {
		t.Errorf("%s: got %.60q, %v; want %.60q", name, got, err, want)
	}
}

func TestChunks(t *testing.T) {
	for name, c := range map[string]struct{ body, want string }{
		"whole":                 {"2\r\nab\r\nA;x=y\r\n0123\r\n6789\r\n0\r\nTrailer: a\r\n\r\n", "ab0123\r\n6789"},
		"bare LF":               {"2\nab\n1\nc\n0\n\n", "abc"},
		"empty":                 {"0\r\n\r\n", ""},
		"cut in a chunk":        {"2\r\nab\r\nff\r\ncd", "abcd"},
		"cut in a size":         {"2\r\nab\r\n1", "ab"},
		"cut after a chunk":     {"2\r\nab\r", "ab"},
		"joined":                {"<p>\r\nab", "<p>\r\nab"},
		"joined number":         {"42", "42"},
		"joined list":           {"1\n22\n333\n", "1\n22\n333\n"},
		"joined list from zero": {"0\n1\n2\n", "0\n1\n2\n"},
		"joined number line":    {"42\n", "42\n"},
	} {
		wantContent(t, name, response("Transfer-Encoding: Chunked", c.body), c.want)
	}
}

func TestCompression(t *testing.T) {
	page := strings.Repeat("<p>héllo</p>\n", 50)
	for format, coding := range map[string]string{
		"gzip": "gzip", "zlib": "deflate", "flate": "deflate", "br": "br", "zstd": "ZSTD",
	} {
		t.Run(format, func(t *testing.T) {
			header, packed := "Content-Encoding: "+coding, pack(t, format, page)
			wantContent(t, "packed", response(header, packed), page)
			wantContent(t, "already unpacked", response(header, page), page)
			wantContent(t, "no body", response(header, ""), "")
			chunked := fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(packed), packed)
			wantContent(t, "chunked", response(header+"\r\nTransfer-Encoding: chunked", chunked), page)
			wantContent(t, "twice", response(header+", gzip", pack(t, "gzip", packed)), page)
			if _, err := response(header, packed[:len(packed)/2]).Content(); !errors.Is(err, errUndecodable) {
				t.Errorf("cut: got %v", err)
			}
		})
	}
	wantContent(t, "line end after gzip", response("Content-Encoding: x-gzip", pack(t, "gzip", page)+"\r\n"), page)
	wantContent(t, "unknown coding", response("Content-Encoding: other", "\x00\xff"), "\x00\xff")
	for _, coding := range []string{"gzip", "zstd"} {
		wantContent(t, "unpacked Latin-1 under "+coding, response("Content-Encoding: "+coding, "caf\xe9"), "caf\xe9")
	}
}

func TestContentRefuses(t *testing.T) {
	flipped := []byte(pack(t, "gzip", "some text"))
	flipped[len(flipped)-5] ^= 1
	bomb := strings.Repeat("\x00", MaxSize+1)
	for name, c := range map[string]struct {
		coding, body string
		want         error
	}{
		"wrong checksum":   {"gzip", string(flipped), errUndecodable},
		"too many codings": {strings.Repeat("gzip,", maxCodings+1), "a", errTooDeep},
		"gzip bomb":        {"gzip", pack(t, "gzip", bomb), ErrTooLarge},
		"zstd bomb":        {"zstd", pack(t, "zstd", bomb), ErrTooLarge},
	} {
		if _, err := response("Content-Encoding: "+c.coding, c.body).Content(); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
