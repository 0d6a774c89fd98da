package users

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// An issuance is the credentials that a response issues, and what they mean for the session that asked.
type issuance struct {
	cookies []httpmsg.JarCookie
	tokens  []Credential
	fresh   bool // one of them identifies a user, and was not in the request
	foreign bool // one of them belongs to another user than the one who asked
	logsIn  bool // the response is to a login that succeeded
	renews  bool // the request asked for new credentials
}

func (t *tracker) issuanceOf(e *exchange, asker *session) issuance {
	issued := issuance{cookies: e.setCookies(), tokens: e.tokens()}
	issued.renews = containsAny(e.action+e.fields["granttype"], "refresh", "renew", "token")
	all := slices.Clone(issued.tokens)
	for _, set := range issued.cookies {
		if !set.Deleted {
			all = append(all, Credential{Name: set.Name, In: InCookie, Secret: set.Value})
		}
	}
	for _, c := range all {
		if !c.identifies() && (!looksLikeSessionID(c) || !e.asksToLogIn()) {
			continue
		}
		o := t.owners[c.Secret]
		if !slices.ContainsFunc(e.carried, func(old Credential) bool { return old.Secret == c.Secret }) {
			issued.fresh = true
		}
		if asker != nil && (asker.contradicts(t.subjectOf(c.Secret)) || o.isCertain() && !asker.sameUser(o.session)) {
			issued.foreign = true
		}
	}
	asks := e.asksToLogIn()
	named := e.fields.user() != ""
	if issued.fresh && (asks || named || issued.foreign) || asks && named {
		issued.logsIn = !e.loginFailed()
		// What looks like another user's failed login may have succeeded, so its credentials are not the asker's.
		if issued.fresh && !e.refused() && asker != nil && !asker.guest && (!named || asker.account != accountOf(e)) {
			issued.foreign = true
		}
	}
	return issued
}

// looksLikeSessionID reports whether a cookie could be a session's, whatever its name.
func looksLikeSessionID(c Credential) bool {
	return len(c.Secret) >= 16 && !IsCSRF(c.Name) && !strings.ContainsAny(c.Secret[:1], "/%")
}

// logIn starts a session for a successful login. Previous is the session that the request came from, if any.
func (t *tracker) logIn(e *exchange, previous *session, issued issuance) *session {
	s := t.startSession(e)
	s.login = e.ID
	s.account = accountOf(e)
	switch codeOwner := t.owners[e.fields.first("code", "ticket")]; {
	case codeOwner.session != nil && s.account.name == "":
		s.account = codeOwner.account
		s.subjects = maps.Clone(codeOwner.subjects)
	case previous != nil && !previous.guest && s.account != previous.account && (!e.asksToLogIn() || !issued.fresh):
		// The name proves nothing: an admin may be adding a user, or the server may ignore a second login.
		s.account = account{}
	}
	// The browser's cookies now serve this user, unless the response replaces them.
	kept := slices.DeleteFunc(slices.Clone(e.carried), func(c Credential) bool {
		replaces := func(set httpmsg.JarCookie) bool {
			return c.In == InCookie && set.Name == c.Name && set.Value != c.Secret
		}
		return issued.fresh && c.In != InCookie || slices.ContainsFunc(issued.cookies, replaces)
	})
	identifying := slices.DeleteFunc(slices.Clone(kept), func(c Credential) bool {
		return !c.identifies() && t.owners[c.Secret].session == nil
	})
	t.recordRequest(s, e, kept, identifying, issued.fresh)
	for _, set := range issued.cookies { // some servers give a user the same cookie at each login
		if o := t.owners[set.Value]; o.session != nil && o.session != s {
			t.setOwner(s, set.Value, !s.sameUser(o.session))
		}
	}
	t.applyResponse(s, e, issued)
	if s.account.name != "" && e.fields.user() != "" {
		s.nameExchange = e.ID
	}
	return s
}

func accountOf(e *exchange) account {
	if e.fields.user() == "" {
		return account{}
	}
	return account{name: strings.ToLower(e.fields.user()), host: strings.ToLower(e.Target.Authority()), tenant: e.fields.tenant()}
}

// applyResponse updates a session with the credentials that a response issued, or marks it as logged out.
func (t *tracker) applyResponse(s *session, e *exchange, issued issuance) {
	byCookie := slices.ContainsFunc(e.carried, func(c Credential) bool { return c.In == InCookie && t.owners[c.Secret].session != nil })
	if s.login != e.ID && !s.guest && (e.logsOut() || t.deletesSession(s, e, issued)) {
		s.logout = e.ID
		return
	}
	for _, set := range issued.cookies {
		c := Credential{Name: set.Name, In: InCookie, Secret: set.Value, Exchange: e.ID, inResponse: true}
		if _, has := s.current(c.key(), e.Target, e.path); has && !byCookie && s.firstExchange != e.ID && !issued.renews {
			continue // the server gives this value to any client that lacks the cookie
		}
		s.store(storedCredential{Credential: c, validFor: set, age: s.ageOf(c, e)})
		if _, owned := t.owners[c.Secret]; !set.Deleted && !owned && t.isSessionCookie(c, s, e) {
			t.setOwner(s, c.Secret, false)
		}
		if plain, err := url.PathUnescape(c.Secret); err == nil && !set.Deleted && IsCSRF(c.Name) {
			// Scripts copy a CSRF cookie into a header, so it is a token too.
			t.storeToken(s, e, Credential{Name: c.key(), Secret: plain, Exchange: e.ID, inResponse: true})
		}
	}
	for _, c := range issued.tokens {
		t.storeToken(s, e, c)
		if c.identifies() {
			t.setOwner(s, c.Secret, false)
		}
	}
	if code := e.redirectCode(); len(code) >= 8 {
		t.owners[code] = owner{session: s}
	}
}

// isSessionCookie reports whether a cookie that a response sets identifies its user. A cookie with an unusual name does
// so if a login sets it, or if it replaces one of the session's cookies.
func (t *tracker) isSessionCookie(c Credential, s *session, e *exchange) bool {
	replaced := func(old Credential) bool { return old.key() == c.key() && t.owners[old.Secret].session == s }
	return c.identifies() || looksLikeSessionID(c) && (s.login == e.ID || slices.ContainsFunc(e.carried, replaced))
}

func (t *tracker) storeToken(s *session, e *exchange, c Credential) {
	from := tokenSource{host: domainFor(c, e.Target), field: c.Name, audience: claimsOf(c.Secret).Get("aud").Raw}
	t.sources[c.Secret] = from
	s.tokens[from] = storedCredential{Credential: c, age: s.ageOf(c, e)}
}

// deletesSession reports whether a response deletes every cookie that identified the user, and issues nothing in their place.
func (t *tracker) deletesSession(s *session, e *exchange, issued issuance) bool {
	if issued.fresh || len(issued.cookies) == 0 {
		return false
	}
	own := slices.DeleteFunc(t.identifyingCredentials(e), func(c Credential) bool { return t.owners[c.Secret] != owner{session: s} })
	return len(own) > 0 && !slices.ContainsFunc(own, func(c Credential) bool {
		deletes := func(set httpmsg.JarCookie) bool { return c.In == InCookie && set.Deleted && set.Name == c.Name }
		return !slices.ContainsFunc(issued.cookies, deletes)
	})
}
