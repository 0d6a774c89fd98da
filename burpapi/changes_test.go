package burpapi_test

import (
	"strings"
	"testing"

	"belay/burpapi"
)

func TestChangesNameEachPartThatBurpChanged(t *testing.T) {
	const approved = "POST /a HTTP/1.1\r\nHost: shop.example\r\nCookie: sid=1\r\nX-A: 1\r\n\r\nbody"
	for _, c := range []struct{ old, replacement, want string }{
		{"", "", ""},
		{"sid=1", "sid=2", "Cookie"},
		{"Cookie: sid=1\r\n", "", "Cookie"},
		{"X-A: 1\r\n", "X-A: 1\r\nx-a: 1\r\nX-New: 2\r\n", "X-A, X-New"},
		{"/a", "/b", "first line"},
		{"body", "BODY", "body"},
		{"X-A", "x-a", "order or spelling of the headers"},
	} {
		changes := burpapi.ChangesTo([]byte(approved), []byte(strings.Replace(approved, c.old, c.replacement, 1)))
		if changes.String() != c.want || changes.Any() != (c.want != "") {
			t.Errorf("%q for %q: %q, want %q", c.replacement, c.old, changes, c.want)
		}
	}
	inHTTP2 := strings.Replace(approved, "HTTP/1.1", "HTTP/2", 1)
	if changes := burpapi.ChangesTo([]byte(inHTTP2), []byte(strings.Replace(inHTTP2, "X-A", "x-a", 1))); changes.Any() {
		t.Errorf("HTTP/2 has no letter case in its names, but: %s", changes)
	}
}
