package scope

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"belay/internal/httpmsg"
)

// An Entry is a single rule in belay's own notation, parsed so that a card can describe it to the tester.
type Entry struct{ prefix }

// ParseEntry reads a rule as FromPrefixes does. Its error does not quote it.
func ParseEntry(text string) (Entry, error) {
	p, err := parsePrefix(text)
	if err != nil {
		return Entry{}, fmt.Errorf("the rule %w; %s", err, examples)
	}
	return Entry{p}, nil
}

// String returns the rule as it was read.
func (e Entry) String() string { return e.text }

// IsOneHost reports whether the entry names a single host, rather than subdomains or a range of addresses.
func (e Entry) IsOneHost() bool { return !e.wildcard && e.addresses == nil }

// Misses returns the first of the origins that is on the entry's host, if the entry, as an include, covers none of them.
func (e Entry) Misses(origins []httpmsg.Target) (meant httpmsg.Target, missed bool) {
	included := Scope{include: []rule{e.asInclude()}}
	i := slices.IndexFunc(origins, func(t httpmsg.Target) bool { return strings.EqualFold(t.Host, e.host) })
	if i < 0 || e.wildcard || slices.ContainsFunc(origins, included.Reaches) {
		return httpmsg.Target{}, false
	}
	return origins[i], true
}

// Included says in words what the entry covers as an include.
func (e Entry) Included() string {
	hosts := e.host + " but not its subdomains"
	if e.wildcard {
		hosts = "every subdomain of " + e.host
	}
	var ports string
	switch {
	case e.port != 0:
		ports = cmp.Or(strings.ToUpper(e.scheme), "HTTP and HTTPS") + " on " + e.ports()
	case e.scheme == "http":
		ports = "HTTP on port 80"
	case e.scheme == "https":
		ports = "HTTPS on port 443"
	default:
		ports = "HTTP on port 80 and HTTPS on 443"
	}
	return e.describe(hosts, ports, e.openEnded)
}

// Excluded says in words what the entry covers as an exclude.
func (e Entry) Excluded() string {
	hosts := e.host
	if e.wildcard {
		hosts += " and its subdomains"
	}
	return e.describe(hosts, "HTTP and HTTPS on "+e.ports(), true)
}

func (e Entry) ports() string {
	if e.port > 0 {
		return fmt.Sprint("port ", e.port)
	}
	return "any port"
}

func (e Entry) describe(hosts, ports string, openEnded bool) string {
	if e.addresses != nil {
		hosts = "every address in " + e.host
	}
	path, query, _ := strings.Cut(e.path, "?")
	paths := path + " and all below it"
	switch {
	case path == "" || path == "/":
		paths = "every path"
	case openEnded:
		paths = "every path that starts with " + path
	}
	if query != "" {
		paths += ", but only where the query holds " + query
	}
	return hosts + "; " + ports + "; " + paths
}

// Risk says why the entry, as an include, may be more than the tester means, or returns "".
func (e Entry) Risk() string {
	suffix, _ := publicsuffix.PublicSuffix(e.host)
	network, err := netip.ParsePrefix(e.host)
	manyAddresses := err == nil && network.Addr().BitLen()-network.Bits() > 8 ||
		err != nil && e.addresses != nil && strings.Contains(e.host[:strings.LastIndexByte(e.host, '.')], "-")
	first, _, _ := strings.Cut(e.host, "/")
	switch {
	case e.wildcard && suffix == e.host:
		return "very wide: the sites under " + e.host + " belong to many owners"
	case manyAddresses:
		return "very wide: the range spans several networks of 256 addresses"
	case slices.ContainsFunc(hostSpellings(first), isLocal):
		return "this is your own machine or its link, not a remote site"
	case e.port == anyPort:
		return "wide: every service on the host, whatever its port"
	}
	return ""
}

func isLocal(name string) bool {
	addr, err := netip.ParseAddr(name)
	return err == nil && (addr.IsLoopback() || addr.IsLinkLocalUnicast())
}

// Shadows reports whether the excludes of s cover everything that the entry would include.
func (s Scope) Shadows(e Entry) bool {
	if e.wildcard || e.addresses != nil || e.port == anyPort || e.openEnded {
		return false
	}
	// An exclude for one exact path, such as ^/$, does not cover what is below that path, so a path below is tried too.
	paths := []string{e.path, strings.TrimSuffix(e.path, "/") + "/-"}
	plain := httpmsg.Target{Host: e.host, Port: cmp.Or(e.port, 80)}
	secure := httpmsg.Target{Host: e.host, Port: cmp.Or(e.port, 443), TLS: true}
	for _, t := range []httpmsg.Target{plain, secure} {
		allowed := func(path string) bool { return Scope{exclude: s.exclude}.Check(t, path) != Out }
		if cmp.Or(e.scheme, t.Scheme()) == t.Scheme() && slices.ContainsFunc(paths, allowed) {
			return false
		}
	}
	return true
}
