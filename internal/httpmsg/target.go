package httpmsg

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// Target is where a request goes, whatever its Host header says.
type Target struct {
	Host string // a name or an address, without brackets
	Port int
	TLS  bool
}

// newTarget takes a port of 0 for the scheme's default.
func newTarget(host string, port int, tls bool) Target {
	return Target{Host: host, Port: cmp.Or(port, defaultPort(tls)), TLS: tls}
}

// Scheme returns "http" or "https".
func (t Target) Scheme() string {
	if t.TLS {
		return "https"
	}
	return "http"
}

// String returns the scheme, host and port; the port is always written.
func (t Target) String() string {
	return t.Scheme() + "://" + net.JoinHostPort(t.Host, strconv.Itoa(t.Port))
}

// Authority returns the target as a Host header, without a default port.
func (t Target) Authority() string {
	both := net.JoinHostPort(t.Host, strconv.Itoa(t.Port))
	return strings.TrimSuffix(both, ":"+strconv.Itoa(defaultPort(t.TLS)))
}

// URL returns the address of path on the target.
func (t Target) URL(path string) string {
	return t.Scheme() + "://" + t.Authority() + path
}

// OtherScheme returns the target that the same Host header means under the other scheme.
func (t Target) OtherScheme() Target {
	if t.Port == defaultPort(t.TLS) {
		t.Port = defaultPort(!t.TLS)
	}
	t.TLS = !t.TLS
	return t
}

func defaultPort(tls bool) int {
	if tls {
		return 443
	}
	return 80
}

// SplitURL returns the target of an http, https, ws or wss URL, and its path
// and query as written. Errors do not quote the URL, which may hold a secret.
func SplitURL(address string) (Target, string, error) {
	address, _, _ = strings.Cut(strings.TrimSpace(address), "#")
	scheme, rest, _ := strings.Cut(address, "://")
	var tls bool
	switch strings.ToLower(scheme) {
	case "https", "wss":
		tls = true
	case "http", "ws":
	default:
		return Target{}, "", errors.New("the URL does not start with http:// or https://")
	}
	if i := strings.IndexAny(rest, "/?"); i >= 0 {
		rest = rest[:i]
	}
	host, port, err := splitAuthority(rest)
	if err != nil {
		return Target{}, "", err
	}
	return newTarget(host, port, tls), pathOf(address), nil
}

// splitAuthority returns port 0 when none is written.
func splitAuthority(authority string) (host string, port int, err error) {
	u, err := url.Parse("//" + authority)
	if err != nil || u.Hostname() == "" {
		return "", 0, errors.New("the host is missing or malformed")
	}
	if u.Port() != "" {
		port, err = strconv.Atoi(u.Port())
		if err != nil || port < 1 || port > 65535 {
			return "", 0, errors.New("the port is not between 1 and 65535")
		}
	}
	return strings.ToLower(u.Hostname()), port, nil
}

// GuessTarget works out where a request went from the request alone. The target is certain only if the request line has
// an absolute URL; anything else is a guess.
func GuessTarget(request Message) (t Target, guessed bool, err error) {
	if t, _, err := SplitURL(request.RequestTarget()); err == nil {
		return t, false, nil
	}
	host, port, err := splitAuthority(request.Get("Host"))
	if err != nil {
		return Target{}, true, errors.New("the request has no usable Host header")
	}
	return newTarget(host, port, guessTLS(request, host, port)), true, nil
}

func guessTLS(request Message, host string, port int) bool {
	if port == 443 || needsTLS(request.Version()) {
		return true
	}
	if from, found := pageOnSameHost(request, host, port); found {
		return from.TLS
	}
	// With no evidence, TLS is the guess that cannot put a secret on the wire
	// in clear. An explicit port is nearly always a plain development server.
	return port == 0 || port%1000 == 443
}

// IsLoopback reports whether a host is surely this machine. It is false for
// a notation such as 127.1, which a resolver may take for a name.
func IsLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.Unmap().IsLoopback() || strings.EqualFold(host, "localhost")
}
