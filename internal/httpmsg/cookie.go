package httpmsg

import (
	"net/http"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"
)

// Site returns a host's registered domain, which is as far as its cookies can reach. An IP address is its own site.
func Site(host string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return site
	}
	return host
}

// InDomain reports whether host is domain or below it.
func InDomain(host, domain string) bool {
	rest, found := strings.CutSuffix(strings.ToLower(host), strings.ToLower(domain))
	return found && (rest == "" || strings.HasSuffix(rest, "."))
}

// CookiePairs returns each name=value of the given Cookie headers, as written.
func CookiePairs(headers ...string) (pairs []string) {
	for _, header := range headers {
		for pair := range strings.SplitSeq(header, ";") {
			pair = strings.TrimSpace(pair)
			if pair != "" {
				pairs = append(pairs, pair)
			}
		}
	}
	return pairs
}

// A JarCookie is a Set-Cookie header as a browser would keep it.
type JarCookie struct {
	Name, Value  string // as written
	Domain, Path string
	Subdomains   bool // the header has a Domain attribute
	Secure       bool
	Deleted      bool
}

// ReadSetCookie reads a Set-Cookie value that host sent at the given time, in answer to a request for path. It reports
// false for a cookie that a browser would refuse. Unlike net/http, it accepts any characters in the value.
func ReadSetCookie(header, host, path string, at time.Time) (JarCookie, bool) {
	pair, attributes, _ := strings.Cut(header, ";")
	name, value, named := strings.Cut(pair, "=")
	read, err := http.ParseSetCookie("n=v;" + attributes)
	if !named || err != nil {
		return JarCookie{}, false
	}
	c := JarCookie{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value), Domain: strings.ToLower(host), Path: read.Path}
	c.Secure = read.Secure
	if read.Domain != "" {
		c.Domain = strings.ToLower(strings.TrimPrefix(read.Domain, "."))
		c.Subdomains = true
	}
	if !strings.HasPrefix(c.Path, "/") {
		path, _, _ = strings.Cut(path, "?")
		c.Path = "/" + strings.TrimPrefix(path[:max(0, strings.LastIndexByte(path, '/'))], "/")
	}
	c.Deleted = c.Value == "" || read.MaxAge < 0 || read.MaxAge == 0 && !read.Expires.IsZero() && read.Expires.Before(at)
	return c, InDomain(host, c.Domain) && Site(host) == Site(c.Domain)
}

// GoesTo reports whether a browser would send the cookie with a request.
func (c JarCookie) GoesTo(host, path string) bool {
	rest, below := strings.CutPrefix(path, strings.TrimSuffix(c.Path, "/"))
	return below && (rest == "" || rest[0] == '/' || rest[0] == '?') &&
		(strings.EqualFold(host, c.Domain) || c.Subdomains && InDomain(host, c.Domain))
}

// SameSite reports whether two hosts have one Site.
func SameSite(a, b string) bool { return Site(a) == Site(b) }
