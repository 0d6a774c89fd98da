package config

import (
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// NormalizeURL returns an http or https URL without a trailing slash. A URL with no scheme gets http if its host is
// loopback or private, and https otherwise. Errors do not quote the URL.
func NormalizeURL(s string) (string, error) {
	const next = "; write it like http://127.0.0.1:9876 or https://llm.example/v1"
	s = strings.TrimSpace(s)
	if before, _, found := strings.Cut(s, "://"); !found || strings.ContainsAny(before, "/?") {
		s = "//" + s
	}
	u, err := url.Parse(s)
	switch {
	case err != nil || u.Hostname() == "" || strings.HasSuffix(u.Host, ":"):
		return "", errors.New("the URL is malformed or has no host" + next)
	case u.User != nil:
		return "", errors.New("the URL holds a user name or password; remove it")
	case !validPort(u.Port()):
		return "", errors.New("the URL's port is not between 1 and 65535" + next)
	case u.Scheme == "" && isLoopbackOrPrivate(u.Hostname()):
		u.Scheme = "http"
	case u.Scheme == "":
		u.Scheme = "https"
	case u.Scheme != "http" && u.Scheme != "https":
		return "", errors.New("the URL's scheme is not http or https" + next)
	}
	u.Host = strings.ToLower(u.Host)
	u.Fragment = ""
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), strings.TrimRight(u.RawPath, "/")
	return u.String(), nil
}

// NormalizeBurpURL is NormalizeURL for what may also be BurpOff, or the belay:// address of one Burp with belay's own extension.
func NormalizeBurpURL(s string) (string, error) {
	lower := strings.ToLower(strings.TrimSpace(s))
	place, isOwn := strings.CutPrefix(lower, "belay://")
	host, port, _ := strings.Cut(strings.TrimRight(place, "/"), ":")
	switch {
	case lower == BurpOff:
		return BurpOff, nil
	case !isOwn:
		return NormalizeURL(s)
	case strings.Contains(place, "@"):
		return "", errors.New("this line holds the extension's token; remove it here, run belay link, and paste it there")
	case host != "127.0.0.1" && host != "localhost" || port == "" || !validPort(port):
		return "", errors.New("write it like belay://127.0.0.1:40123, with the port that the extension's settings show")
	}
	return "belay://127.0.0.1:" + port, nil
}

func validPort(port string) bool {
	n, err := strconv.ParseUint(port, 10, 16)
	return port == "" || err == nil && n > 0
}

func isLoopbackOrPrivate(host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.IsLoopback() || addr.IsPrivate() || addr.IsUnspecified()
	}
	return strings.HasSuffix("."+strings.ToLower(host), ".localhost")
}
