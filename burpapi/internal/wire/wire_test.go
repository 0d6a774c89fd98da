package wire

import (
	"strings"
	"testing"
)

func TestNormalize(t *testing.T) {
	const plainGet = "GET /a?b=1 HTTP/1.1\r\nHost: other.example\r\n\r\n"
	const wrong = "POST /a\\n HTTP/1.1\nContent-Length : 9\r\n\r\nb\n"
	for given, want := range map[string]string{
		wrong: wrong,
		"\r\n" + strings.TrimSpace(plainGet) + "\r\n":     plainGet,
		"PUT / HTTP/2.0\nHost:a\nContent-Length:  9\n\nb": "PUT / HTTP/2\r\nHost: a\r\nContent-Length: 9\r\n\r\nb",
		"GET / HTTP/2\r\n\r\n":                            "",
		"GET / HTTP/2\r\nHost: a\r\nno colon\r\n\r\n":     "",
		"GET / HTTP/2\r\nHost: a\r\n:path: /b\r\n\r\n":    "",
		"\r\n": "",
	} {
		got, err := Normalize([]byte(given))
		again, _ := Normalize(got)
		if string(got) != want || string(again) != want || (err != nil) != (want == "") {
			t.Errorf("%q was normalized as %q, then %q: %v", given, got, again, err)
		}
	}
}
