package httpmsg

import (
	"strings"
	"testing"
)

func TestSplitURL(t *testing.T) {
	for address, want := range map[string]string{
		"http://a.test":                 "http://a.test:80 /",
		" HTTPS://A.Test/B?c=%zz#d\n":   "https://a.test:443 /B?c=%zz",
		"wss://a.test:8443?b":           "https://a.test:8443 /?b",
		"ws://[2001:DB8::1]:81/a b":     "http://[2001:db8::1]:81 /a b",
		"https://a.test:b@c.test/@d":    "https://c.test:443 /@d",
		"https://a.test#@other.test/":   "https://a.test:443 /",
		"http://a.test/?u=http://b/../": "http://a.test:80 /?u=http://b/../",
	} {
		target, path, err := SplitURL(address)
		if got := target.String() + " " + path; err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", address, got, err, want)
		}
	}
}

func TestSplitURLRefusesWithoutQuoting(t *testing.T) {
	for address, cause := range map[string]string{
		"private.test/a": "start with", "ftp://private.test": "start with", "http:///private": "host",
		"http://[::1/private": "host", "http://private .test": "host", "http://private.test:x": "host",
		"http://private.test:0": "port", "http://private.test:65536": "port",
	} {
		_, _, err := SplitURL(address)
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "private") {
			t.Errorf("%q: got %v, want an error about %q", address, err, cause)
		}
	}
}

func TestGuessTarget(t *testing.T) {
	for _, c := range []struct {
		request, want string
		guessed       bool
	}{
		{"GET http://a.test:81/ HTTP/1.1\nHost: b.test", "http://a.test:81", false},
		{"GET / HTTP/1.1\nhost: A.test", "https://a.test:443", true},
		{"GET / HTTP/1.1\nHost: a.test:3000", "http://a.test:3000", true},
		{"GET / HTTP/2\nHost: a.test:3000", "https://a.test:3000", true},
		{"GET / HTTP/1.1\nHost: [::1]:8443", "https://[::1]:8443", true},
		{"GET / HTTP/1.1\nHost: a.test\nOrigin: http://a.test", "http://a.test:80", true},
		{"GET / HTTP/1.1\nHost: a.test\nOrigin: http://b.test\nReferer: http://a.test:81/", "https://a.test:443", true},
		{"GET / HTTP/1.1\nHost: a.test:81\nReferer: https://a.test:81/b", "https://a.test:81", true},
	} {
		target, guessed, err := GuessTarget(Parse([]byte(c.request)))
		if err != nil || target.String() != c.want || guessed != c.guessed {
			t.Errorf("%q: got %v, %t, %v", c.request, target, guessed, err)
		}
	}
	if target, _, err := GuessTarget(Parse([]byte("GET / HTTP/1.1\n\n"))); err == nil {
		t.Errorf("with no Host header, got %v", target)
	}
}

func TestExchangeURL(t *testing.T) {
	for _, c := range []struct {
		target        Target
		request, want string
	}{
		{Target{"a.test", 443, true}, "GET /b?c HTTP/2\r\nHost: other.test\r\n\r\n", "https://a.test/b?c"},
		{Target{"a.test", 443, false}, "GET http://other.test/b HTTP/1.1\n\n", "http://a.test:443/b"},
		{Target{"::1", 80, false}, "GET / HTTP/1.1", "http://[::1]/"},
		{Target{"::80", 8080, false}, "OPTIONS * HTTP/1.1", "http://[::80]:8080"},
	} {
		if got := c.target.URL(Parse([]byte(c.request)).Path()); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestProvenTarget(t *testing.T) {
	for _, c := range []struct{ request, response, want string }{
		{"GET / HTTP/1.1\nHost: a.test", "", ""},
		{"GET / HTTP/2\nHost: a.test", "", "https://a.test:443"},
		{"GET / HTTP/1.1\nHost: a.test\nSec-Fetch-Site: none", "", "https://a.test:443"},
		{"GET / HTTP/1.1\nHost: localhost\nSec-Fetch-Site: none", "", ""},
		{"GET / HTTP/1.1\nHost: a.test:81\nCookie: __Host-a=1", "", "https://a.test:81"},
		{"GET / HTTP/1.1\nHost: a.test\nProxy-Connection: close", "", "http://a.test:80"},
		{"GET /b HTTP/1.1\nHost: a.test", "HTTP/1.1 301 Moved\nLocation: https://a.test/b", "http://a.test:80"},
		{"GET / HTTP/1.1\nHost: a.test:81\nReferer: http://a.test:81/", "", "http://a.test:81"},
	} {
		target, proven := ProvenTarget(Parse([]byte(c.request)), Parse([]byte(c.response)))
		if proven != (c.want != "") || proven && target.String() != c.want {
			t.Errorf("%q: got %v, %t", c.request, target, proven)
		}
	}
}
