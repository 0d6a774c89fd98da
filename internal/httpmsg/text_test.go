package httpmsg

import (
	"strings"
	"testing"
)

func TestReadable(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\r"
	for name, c := range map[string]struct{ contentType, body, want string }{
		"UTF-8, whatever is declared": {"image/png; charset=latin1", "café\x1b", "café\x1b"},
		"Latin-1":                     {"text/plain; charset=ISO-8859-1", "caf\xe9", "café"},
		"no charset":                  {"application/json", "\"caf\xe9\"", `"café"`},
		"Shift JIS":                   {"text/html; charset=Shift_JIS", "\x93\xfa\x96\x7b", "日本"},
		"charset in a meta tag":       {"text/html", "<meta charset=windows-1251>\xe4\xe0", "<meta charset=windows-1251>да"},
		"UTF-16 with a mark":          {"application/json", "\xff\xfe{\x00}\x00", "{}"},
		"big-endian UTF-16":           {"text/xml", "\xfe\xff\x00a\x00b", "ab"},
		"declared UTF-16":             {"text/plain; charset=utf-16le", "a\x00b\x00c\x00", "abc"},
		"a reflected NUL":             {"text/html", "a\x00b", "a\x00b"},
		"binary":                      {"Image/PNG", png, "[body withheld: image/png, 12 bytes, binary]"},
		"binary declared as text":     {"text/plain", png, "[body withheld: text/plain, 12 bytes, binary]"},
		"no type":                     {"", png, "[body withheld: no type, 12 bytes, binary]"},
		"type that is not UTF-8":      {"a/\xff", png, "[body withheld: a/\ufffd, 12 bytes, binary]"},
		"damaged": {
			"text/html\r\nContent-Encoding: gzip", "\x1f\x8b\x08",
			"[body withheld: text/html, 3 bytes, gzip data is damaged, cut or in an unknown coding]",
		},
	} {
		if got := response("Content-Type: "+c.contentType, c.body).Readable(); string(got) != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestMultipartKeepsItsTextParts(t *testing.T) {
	form := func(latin, file string) string {
		return strings.Join([]string{
			"--b", `Content-Disposition: form-data; name="a"`, "", "one",
			"--b", "Content-Type: text/plain; charset=latin1", "", latin,
			"--b", "Content-Type: image/png", "", file,
			"--b--", "",
		}, "\r\n")
	}
	got := response(`Content-Type: multipart/form-data; boundary="b"`, form("caf\xe9", "\x89PNG\x00")).Readable()
	if want := form("café", "[body withheld: image/png, 5 bytes, binary]"); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
