package httpmsg

import (
	"net/http"
	"slices"
	"strings"
)

// ProvenTarget returns where an exchange went, if its own messages prove the scheme.
// It is for an exchange whose source recorded no target.
func ProvenTarget(request, response Message) (Target, bool) {
	host, port, err := splitAuthority(request.Get("Host"))
	if err != nil {
		return Target{}, false
	}
	tls, proven := provenTLS(request, response, host, port)
	return newTarget(host, port, tls), proven
}

// provenTLS reports whether the messages prove that TLS was or was not used. It tries the strongest evidence first.
// Port is 0 if the Host header names none.
func provenTLS(request, response Message, host string, port int) (tls, proven bool) {
	fetchSite := request.Get("Sec-Fetch-Site")
	switch {
	case needsTLS(request.Version()) || needsTLS(response.Line):
		return true, true
	case !TrustedWithoutTLS(host) && (fetchSite != "" || hasSecureOnlyCookie(request)):
		return true, true // browsers send neither over plain HTTP
	case request.Get("Proxy-Connection") != "":
		return false, true // with TLS, only the CONNECT request has this header
	case port == 0 && redirectsToTLS(request, response, host):
		return false, true
	}
	from, found := pageOnSameHost(request, host, port)
	// One port speaks one protocol. A browser names a page in a plain HTTP request only if that page came over plain
	// HTTP too, and a browser that went from plain HTTP to TLS would have sent Sec-Fetch-Site.
	plainBrowsing := fetchSite == "" && strings.HasPrefix(request.Get("User-Agent"), "Mozilla/")
	return from.TLS, found && (port != 0 || from.TLS || fetchSite == "same-origin" || plainBrowsing)
}

// needsTLS reports whether a version, or a status line, is of a protocol that Burp speaks only over TLS.
func needsTLS(version string) bool {
	return strings.HasPrefix(version, "HTTP/2") || strings.HasPrefix(version, "HTTP/3")
}

// TrustedWithoutTLS reports whether browsers treat plain HTTP to a host as secure.
func TrustedWithoutTLS(host string) bool { return IsLoopback(host) || InDomain(host, "localhost") }

func hasSecureOnlyCookie(request Message) bool {
	return slices.ContainsFunc(CookiePairs(request.Values("Cookie")...), func(pair string) bool {
		return strings.HasPrefix(pair, "__Secure-") || strings.HasPrefix(pair, "__Host-")
	})
}

// redirectsToTLS reports whether the response redirects a GET to the same address under https. A redirect that sets a
// cookie does not count, because that happens over TLS too.
func redirectsToTLS(request, response Message, host string) bool {
	to, path, err := SplitURL(response.Get("Location"))
	sameAddress := err == nil && to == newTarget(host, 0, true) && path == request.Path()
	return sameAddress && request.Method() == http.MethodGet && response.Status()/100 == 3 && response.Get("Set-Cookie") == ""
}

// pageOnSameHost returns the target of the page that made a request, if the Host header can mean that target.
func pageOnSameHost(request Message, host string, port int) (Target, bool) {
	for _, name := range []string{"Origin", "Referer"} {
		from, _, err := SplitURL(request.Get(name))
		if err == nil && from == newTarget(host, port, from.TLS) {
			return from, true
		}
	}
	return Target{}, false
}
