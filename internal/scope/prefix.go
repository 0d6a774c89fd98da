package scope

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"belay/internal/httpmsg"
)

const (
	anyPort  = -1
	examples = "write it like https://shop.example/app, *.shop.example or 10.0.0.0/24"
)

// prefix is the start of a URL, taken apart.
type prefix struct {
	text       string // as written
	scheme     string // "" when none is written
	host       string
	addresses  func(string) bool // set if host is a range of addresses
	wildcard   bool              // written as *.host
	subdomains bool              // Burp's flag: the host and all below it
	port       int               // 0 if no port, or the scheme's default port, is written
	path       string
	openEnded  bool // the path ended in *, so a match need not end at a slash
}

// FromPrefixes reads belay's own rules: URL prefixes with or without a scheme,
// "*.host", and address ranges. Errors name an entry by its position.
func FromPrefixes(include, exclude []string) (Scope, error) {
	in, err := parsePrefixes(including, include)
	if err != nil {
		return Scope{}, err
	}
	out, err := parsePrefixes(excluding, exclude)
	if err != nil {
		return Scope{}, err
	}
	var s Scope
	for _, p := range in {
		s.include = append(s.include, p.asInclude())
	}
	for _, p := range out {
		s.exclude = append(s.exclude, p.asExclude(in))
	}
	return s, nil
}

func parsePrefixes(s side, entries []string) ([]prefix, error) {
	prefixes := make([]prefix, len(entries))
	for i, entry := range entries {
		p, err := parsePrefix(entry)
		if err != nil {
			return nil, fmt.Errorf("%s entry %d %w; %s", s, i+1, err, examples)
		}
		prefixes[i] = p
	}
	return prefixes, nil
}

func parsePrefix(text string) (prefix, error) {
	p := prefix{text: strings.TrimSpace(text)}
	text, _, _ = strings.Cut(p.text, "#")
	if scheme, rest, found := strings.Cut(text, "://"); found && !strings.ContainsAny(scheme, "/?") {
		switch strings.ToLower(scheme) {
		case "http", "ws":
			p.scheme = "http"
		case "https", "wss":
			p.scheme = "https"
		case "*":
		default:
			return p, errors.New("has a scheme other than http or https")
		}
		text = rest
	}
	if strings.Contains(text, "/") {
		p.addresses = addressRange(text)
		if p.addresses != nil {
			p.host = text
			return p, nil
		}
		if network, _, found := strings.Cut(text, ":"); found && strings.Contains(network, "/") && addressRange(network) != nil {
			return p, errors.New("has a port after a network")
		}
	}
	if i := strings.IndexAny(text, "/?"); i >= 0 {
		text, p.path = text[:i], text[i:]
	}
	p.path, p.openEnded = strings.CutSuffix(p.path, "*")
	if strings.Contains(p.path, "*") {
		return p, errors.New("has a * inside its path")
	}
	err := p.setAuthority(text)
	if p.scheme == "https" && p.port == 443 || p.scheme == "http" && p.port == 80 {
		p.port = 0
	}
	return p, err
}

func (p *prefix) setAuthority(authority string) error {
	if host, port, err := net.SplitHostPort(authority); err == nil {
		n, err := strconv.ParseUint(port, 10, 16)
		switch {
		case port == "*":
			p.port = anyPort
		case err != nil || n == 0:
			return errors.New("has a port that is not between 1 and 65535")
		default:
			p.port = int(n)
		}
		authority = host
	}
	authority, p.wildcard = strings.CutPrefix(authority, "*.")
	host, ok := canonicalHost(authority)
	if !ok {
		return errors.New("has a missing or malformed host")
	}
	p.host = host
	if strings.Contains(host, "-") {
		p.addresses = addressRange(host)
	}
	return nil
}

// asRule returns the prefix as it is read.
func (p prefix) asRule() Rule {
	r := Rule{Text: p.text}
	if p.addresses != nil {
		return r
	}
	r.Host, r.AfterHost = p.host, p.path
	if p.scheme != "" {
		r.BeforeHost = p.scheme + "://"
	}
	if p.wildcard {
		r.BeforeHost += "*."
	}
	if p.port == anyPort {
		r.AfterHost = ":*" + p.path
	} else if p.port != 0 {
		r.AfterHost = fmt.Sprint(":", p.port, p.path)
	}
	if p.openEnded {
		r.AfterHost += "*"
	}
	if p.subdomains {
		r.AfterHost += " and its subdomains"
	}
	return r
}

// asInclude reads the prefix narrowly: with no port written, it covers only the default ports.
func (p prefix) asInclude() rule {
	r := rule{Rule: p.asRule(), scheme: p.scheme, host: p.hostMatcher(!p.wildcard, p.host), port: p.portMatcher()}
	if p.port == 0 {
		r.port = func(t httpmsg.Target) bool { return t.TLS && t.Port == 443 || !t.TLS && t.Port == 80 }
	}
	loc := newLocation(p.path)
	starts := []string{loc.path, unescape(loc.path)}
	switch {
	case loc.query != "":
		r.path = func(path string) bool { return slices.Contains(starts, path) }
		r.query = func(query string) bool { return startsWith(lower(query), lower(loc.query), p.openEnded, "&=") }
	case loc.path != "/":
		r.path = func(path string) bool {
			return slices.ContainsFunc(starts, func(start string) bool { return startsWith(path, start, p.openEnded, "/;") })
		}
	}
	return r
}

// startsWith reports whether s starts with start and, unless openEnded, whether start ends at one of the separators.
func startsWith(s, start string, openEnded bool, separators string) bool {
	rest, ok := strings.CutPrefix(s, start)
	return ok && (openEnded || rest == "" || strings.ContainsAny(start[len(start)-1:]+rest[:1], separators))
}

// asExclude reads the prefix widely, so that it covers both schemes. The exception is a whole site whose other scheme
// is included by name.
func (p prefix) asExclude(includes []prefix) rule {
	r := rule{Rule: p.asRule(), host: p.hostMatcher(true, hostSpellings(p.host)...), port: p.portMatcher()}
	loc := newLocation(p.path)
	if loc.query != "" {
		r.query = hasParameters(loc.query)
	}
	if loc.path != "/" {
		starts, _ := loc.readings()
		r.path = func(path string) bool {
			return slices.ContainsFunc(starts, func(start string) bool {
				return strings.HasPrefix(path, start) || path == strings.TrimSuffix(start, "/")
			})
		}
	}
	otherScheme := func(in prefix) bool {
		return in.host == p.host && !in.wildcard && in.scheme != "" && in.scheme != p.scheme
	}
	if r.path == nil && r.query == nil && p.addresses == nil && slices.ContainsFunc(includes, otherScheme) {
		r.scheme = p.scheme
	}
	return r
}

// hasParameters matches a query that holds each of the wanted parameters, in any order.
func hasParameters(wanted string) func(string) bool {
	split := func(query string) []string {
		query = strings.ReplaceAll(unescape(unescape(lower(query))), "+", " ")
		return strings.FieldsFunc(query, func(r rune) bool { return r == '&' || r == ';' })
	}
	starts := split(wanted)
	return func(query string) bool {
		given := split(query)
		for _, start := range starts {
			if !slices.ContainsFunc(given, func(pair string) bool { return strings.HasPrefix(pair, start) }) {
				return false
			}
		}
		return true
	}
}

func (p prefix) hostMatcher(itself bool, names ...string) func(string) bool {
	if p.addresses != nil {
		return p.addresses
	}
	below := p.wildcard || p.subdomains
	suffix := "." + p.host
	return func(host string) bool {
		return itself && slices.Contains(names, host) || below && strings.HasSuffix(host, suffix)
	}
}

func (p prefix) portMatcher() func(httpmsg.Target) bool {
	if p.port == 0 || p.port == anyPort {
		return nil
	}
	return func(t httpmsg.Target) bool { return t.Port == p.port }
}
