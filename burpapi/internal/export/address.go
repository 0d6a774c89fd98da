package export

import (
	"bytes"
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"belay/internal/httpmsg"
)

var errAmbiguousAddress = errors.New("its URL has an IPv6 address without brackets, and no Host header tells that from the port")

// repairAddress uses the request's own headers to correct what an exporter got wrong in the URL. It returns the new head.
func (r *harRequest) repairAddress(x *httpmsg.Exchange, head []byte) ([]byte, error) {
	host := cmp.Or(headerValue(r.Headers, ":authority"), headerValue(r.Headers, "Host"))
	if r.hostFromURL {
		host = ""
	}
	target, err := repairTarget(x.Target, r.URL, host)
	if err != nil {
		return nil, err
	}
	if r.hostFromURL && target != x.Target {
		head = bytes.Replace(head, []byte("\r\nHost: "+x.Target.Authority()), []byte("\r\nHost: "+target.Authority()), 1)
	}
	x.Target = target
	// Some exporters decode or shorten the URL, but :path is what was sent.
	if path := escape(headerValue(r.Headers, ":path"), " \r\n"); strings.HasPrefix(path, "/") {
		method, rest, _ := bytes.Cut(head, []byte(" "))
		if written, rest, _ := bytes.Cut(rest, []byte(" ")); string(written) != path {
			head = slices.Concat(method, []byte(" "+path+" "), rest)
		}
	}
	return head, nil
}

// repairTarget corrects two faults of a URL: an IPv6 address without its brackets, and a name that was decoded from
// Punycode. In all other cases the URL is trusted, since testers send other Host headers on purpose.
func repairTarget(t httpmsg.Target, url, hostHeader string) (httpmsg.Target, error) {
	if authority := bareIPv6(url); authority != "" {
		return bracketIPv6(t.Scheme(), authority, hostHeader)
	}
	if strings.Contains(hostHeader, "xn--") {
		sent, _, _ := httpmsg.SplitURL("http://" + hostHeader)
		if ascii, err := idna.ToASCII(t.Host); err == nil && ascii == sent.Host {
			t.Host = ascii
		}
	}
	return t, nil
}

// bareIPv6 returns the authority of a URL if it has several colons and no brackets.
func bareIPv6(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	authority = authority[strings.LastIndexByte(authority, '@')+1:]
	if strings.Contains(scheme, "/") || strings.Count(authority, ":") < 2 || strings.Contains(authority, "[") {
		return ""
	}
	return authority
}

// bracketIPv6 reads an authority whose last group may be either the end of the address or the port.
func bracketIPv6(scheme, authority, hostHeader string) (httpmsg.Target, error) {
	colon := strings.LastIndexByte(authority, ':')
	sent, _, _ := httpmsg.SplitURL(scheme + "://" + hostHeader)
	named, _ := netip.ParseAddr(sent.Host)
	var readings []httpmsg.Target
	for _, reading := range []string{"[" + authority + "]", "[" + authority[:colon] + "]" + authority[colon:]} {
		t, _, _ := httpmsg.SplitURL(scheme + "://" + reading)
		address, err := netip.ParseAddr(t.Host)
		if err != nil {
			continue
		}
		if address == named {
			return t, nil
		}
		readings = append(readings, t)
	}
	if len(readings) != 1 {
		return httpmsg.Target{}, errAmbiguousAddress
	}
	return readings[0], nil
}
