package scope

import (
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

var (
	// plainURL matches a URL whose host all parsers agree on.
	plainURL      = lazyregexp.New(`^(?i:https?|wss?)://[\w.:\[\]-]+([/?][^#]*)?$`)
	authorityForm = lazyregexp.New(`^[\w.:\[\]-]+:\d+$`)
	namesAHost    = lazyregexp.New(`^[^/?]*[:@]`)
	innerRequest  = lazyregexp.New(`(?i)[a-z][ \t]+(\S+)[ \t]+HTTP/\d`)
)

// CheckRequest returns the verdict on a raw request to t, counting everything that it asks the server for: its request
// line in any form, and further request lines that bad framing could smuggle in its body.
func (s Scope) CheckRequest(t httpmsg.Target, request []byte) Verdict {
	m := httpmsg.Parse(request)
	verdict := s.checkRequestTarget(t, m.RequestTarget())
	if s.headersAreExcluded(t, m) {
		return Out
	}
	if !m.Framed() {
		for _, found := range innerRequest().FindAllSubmatch(m.Body, -1) {
			if s.checkRequestTarget(t, string(found[1])) == Out {
				return Out
			}
		}
	}
	return verdict
}

func (s Scope) checkRequestTarget(t httpmsg.Target, asked string) Verdict {
	switch {
	case strings.HasPrefix(asked, "/"):
		return s.Check(t, asked)
	case asked == "*":
		return s.Check(t, "/")
	case authorityForm().MatchString(asked):
		asked = t.Scheme() + "://" + asked
	case !namesAHost().MatchString(asked):
		// A server may supply the slash, or take the first word for a host.
		return max(s.Check(t, "/"+asked), s.Check(t, "//"+asked))
	}
	named, path, err := httpmsg.SplitURL(asked)
	if err != nil || !plainURL().MatchString(asked) {
		return s.Check(httpmsg.Target{}, "/")
	}
	if strings.EqualFold(named.Host, t.Host) && named.Authority() == named.Host {
		named = t // the URL names the same host and no port, so it adds nothing
	}
	return max(s.Check(t, path), s.Check(named, path))
}

// headersAreExcluded looks at the headers by which servers route. Testers forge those on purpose, so what they name
// need not be included, but it must not be excluded.
func (s Scope) headersAreExcluded(t httpmsg.Target, m httpmsg.Message) bool {
	excludes := Scope{exclude: s.exclude}
	for _, h := range m.Headers {
		named, path := t, m.Path()
		switch strings.ToLower(h.Name) {
		case "host":
			other, _, err := httpmsg.SplitURL("http://" + h.Value)
			// The server's localhost is not the machine that an exclude means by that name.
			if host, valid := canonicalHost(other.Host); err != nil || !valid || slices.ContainsFunc(hostSpellings(host), isLocal) {
				continue
			}
			named.Host = other.Host
		case "x-original-url", "x-rewrite-url":
			path = h.Value
		default:
			continue
		}
		if excludes.Check(named, path) == Out {
			return true
		}
	}
	return false
}
