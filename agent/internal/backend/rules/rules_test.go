package rules

import (
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

func TestLogins(t *testing.T) {
	for headers, want := range map[string]string{
		"Accept: */*":                      "",
		"Cookie: \r\nX-Sid: a":             "X-Sid",
		"X-Auth-Token: a\r\nAccept: */*":   "X-Auth-Token",
		"cookie: a=1\r\nCookie: b=2":       "cookie",
		"Authorization: a\r\nX-API-Key: b": "Authorization X-API-Key",
	} {
		request := httpmsg.Parse([]byte("GET / HTTP/1.1\r\n" + headers + "\r\n\r\n"))
		if got := strings.Join(loginHeaders(request), " "); got != want {
			t.Errorf("%q: got %q, want %q", headers, got, want)
		}
	}
}
