package identity

import (
	"net/url"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// follow applies a response to the session that it answered.
func (t *tracker) follow(s *session, e *event, g grant) {
	byCookie := slices.ContainsFunc(e.carried, func(c Credential) bool { return c.Cookie && t.owners[c.Secret].session != nil })
	if s.login != e.ID && !s.guest && (e.logsOut() || t.clears(s, e, g)) {
		s.logout = e.ID
		return
	}
	for _, set := range g.cookies {
		c := Credential{Name: set.Name, Cookie: true, Secret: set.Value, Exchange: e.ID, inResponse: true}
		if _, has := s.current(c.key(), e.Target, e.path); has && !byCookie && s.first != e.ID && !g.renews {
			continue // what any client without the cookie is given
		}
		s.put(held{c, set, s.ageOf(c, e)})
		if _, owned := t.owners[c.Secret]; !set.Deleted && !owned && t.identifying(c, s, e) {
			t.own(s, c.Secret, false)
		}
		if plain, err := url.PathUnescape(c.Secret); err == nil && !set.Deleted && isCSRF(strings.ToLower(c.Name)) {
			t.hand(s, e, Credential{Name: c.key(), Secret: plain, Exchange: e.ID, inResponse: true}) // scripts copy it into a header
		}
	}
	for _, c := range g.tokens {
		if t.hand(s, e, c); c.identifies() {
			t.own(s, c.Secret, false)
		}
	}
	if code := e.code(); len(code) >= 8 {
		t.owners[code] = owner{session: s}
	}
}

// identifying also knows a session cookie of an odd name: by the login that sets it, and by the one that it replaces.
func (t *tracker) identifying(c Credential, s *session, e *event) bool {
	return c.identifies() || opaque(c) && (s.login == e.ID ||
		slices.ContainsFunc(e.carried, func(old Credential) bool { return old.key() == c.key() && t.owners[old.Secret].session == s }))
}

func (t *tracker) hand(s *session, e *event, c Credential) {
	from := source{domainFor(c, e.Target), c.Name, claimsOf(c.Secret).Get("aud").Raw}
	t.sources[c.Secret], s.tokens[from] = from, held{Credential: c, age: s.ageOf(c, e)}
}

// clears reports whether a response deletes all that proved who asked, and gives nothing in its place.
func (t *tracker) clears(s *session, e *event, g grant) bool {
	if g.fresh || len(g.cookies) == 0 {
		return false
	}
	own := slices.DeleteFunc(t.proofs(e), func(c Credential) bool { return t.owners[c.Secret] != owner{session: s} })
	return len(own) > 0 && !slices.ContainsFunc(own, func(c Credential) bool {
		return !slices.ContainsFunc(g.cookies, func(set httpmsg.JarCookie) bool { return c.Cookie && set.Deleted && set.Name == c.Name })
	})
}
