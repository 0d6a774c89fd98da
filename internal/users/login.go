package users

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// shortestCode is the least length of a refresh token, or of a code that passes a login on.
const shortestCode = 8

// An issuance is the credentials that a response issues, and what they mean for the session that asked.
type issuance struct {
	cookies []httpmsg.JarCookie
	tokens  []candidate
	all     []candidate // the tokens, and the cookies that are not deleted
	fresh   bool        // one of them identifies a user, and was not in the request
	foreign bool        // one of them belongs to another user than the one who asked
	logsIn  bool        // the response is to a login that succeeded
	renews  bool        // the request asked for new credentials
}

func cookieCandidate(set httpmsg.JarCookie, e *exchange) candidate {
	return newCandidate(Credential{Name: set.Name, In: InCookie, Secret: set.Value, Exchange: e.ID})
}

func (t *tracker) issuanceOf(e *exchange, m match) issuance {
	given := issuance{cookies: e.setCookies(), tokens: e.tokens()}
	if given.cookies == nil && given.tokens == nil && e.user == "" {
		return given
	}
	given.renews = e.redeemed != "" || containsAny(e.action+e.parsedFields["granttype"], "refresh", "renew", "token", "session")
	given.all = slices.Clone(given.tokens)
	for _, set := range given.cookies {
		if !set.Deleted {
			given.all = append(given.all, cookieCandidate(set, e))
		}
	}
	asker, asks := m.session, e.asksToLogIn()
	given.fresh, given.foreign = t.judgeIssued(given.all, e, asker)
	named := e.user != ""
	own := asker != nil && named && asker.Account.is(accountOf(e))
	byKey := slices.ContainsFunc(m.unowned, func(c candidate) bool { return c.In != InCookie })
	if named && !asks && (own || (asker != nil || byKey) && e.managesAccount()) {
		named = false // someone saves an account, and the server may rotate their cookie as with any request
	}
	if given.fresh && (asks || named || given.foreign) || asks && named {
		given.logsIn = !e.loginFailed(given.fresh) && !t.staysOutside(e, given)
		// What looks like another user's failed login may have succeeded, so its credentials are not the asker's.
		given.foreign = given.foreign || given.fresh && !e.refused() && asker != nil && !own
	}
	return given
}

// staysOutside reports whether a login is answered with a visitor's page by an application that redirects after a right one.
func (t *tracker) staysOutside(e *exchange, given issuance) bool {
	return t.application(e.origin).SendsOn && e.status/100 == 2 && e.mediaType == "text/html" && !given.fresh && !e.page.offersLogout
}

// judgeIssued returns the fields fresh and foreign of an issuance.
func (t *tracker) judgeIssued(all []candidate, e *exchange, asker *session) (fresh, foreign bool) {
	for _, c := range all {
		if !c.telling && (!c.mayBeSessionCookie() || !e.asksToLogIn()) {
			continue
		}
		fresh = fresh || !e.carries(c.Secret)
		if holder := t.holder(c.digest); asker != nil {
			foreign = foreign || asker.contradicts(e.subjectOf(c.Secret)) || holder.isLoggedIn() && !asker.sameUser(holder)
		}
	}
	return fresh, foreign
}

// behavesLikeLogin reports whether a visitor sends a password and little else, and gets a new cookie or a token, or is sent on.
// That is a login whatever its address and its fields are called.
func (t *tracker) behavesLikeLogin(e *exchange) bool {
	const mostFields = 5
	f := e.fields()
	if f.password() == "" || len(f) > mostFields || e.refused() || e.managesAccount() || e.isOneOffLink() ||
		containsAny(e.action, "regist", "signup", "join", "install", "setup") {
		return false
	}
	for _, c := range e.carried {
		if s := t.holder(c.digest); c.In != InCookie && c.telling || s.isLoggedIn() && !s.onlyVisited() {
			return false
		}
	}
	setsSession := func(set httpmsg.JarCookie) bool { return !set.Deleted && cookieCandidate(set, e).mayBeSessionCookie() }
	return e.status/100 == 3 || slices.ContainsFunc(e.setCookies(), setsSession) || e.tokensInBody() != nil
}

// redeemedIn returns the token that a request posts, with little else, to get the next one: a refresh token by any name.
func (t *tracker) redeemedIn(e *exchange) string {
	const mostFields = 3
	if token := e.parsedFields.first("refreshtoken", "refresh"); token != "" || len(e.parsedFields) > mostFields || e.user != "" {
		return token
	}
	for _, name := range slices.Sorted(maps.Keys(e.parsedFields)) {
		token := digestOf(e.parsedFields[name])
		_, wasIssued := t.Sources[token]
		s := t.holder(token)
		isOthers := func(c candidate) bool { return c.digest == token || c.telling && t.holder(c.digest) != s }
		if wasIssued && s.isLoggedIn() && !slices.ContainsFunc(e.carried, isOthers) && !t.isSentAsCredential(t.Sources[token]) {
			return e.parsedFields[name]
		}
	}
	return ""
}

func (t *tracker) isSentAsCredential(from tokenSource) bool {
	return slices.ContainsFunc(t.Uses, func(u tokenUse) bool { return u.Source == from })
}

func accountOf(e *exchange) account {
	if !isPlainName(e.user) || looksRandom(e.user) {
		return account{}
	}
	name := strings.Clone(e.user)
	return account{Name: name, Typed: name, Evidence: byLogin, Tenant: strings.Clone(e.tenant())}
}

// logIn starts a session for a successful login. Previous is the session that the request came from, if any.
func (t *tracker) logIn(e *exchange, previous *session, given issuance) *session {
	s := t.startSession(e)
	s.Login, s.Account = e.ID, accountOf(e)
	s.Landing = landingOf(e)
	t.application(e.origin).learnLogin(e)
	s.Health.Served, s.Health.ServedAt = e.ID, e.Time.UnixMilli()
	if previous != nil && !e.Source.IsTest() && previous.onlyVisited() && e.asksToLogIn() {
		previous.Guest = true
	}
	switch passedOn := t.session(t.Owners[digestOf(e.parsedFields.first("code", "ticket"))].Session); {
	case passedOn != nil && s.Account.Name == "":
		s.Account, s.Subjects = passedOn.Account, maps.Clone(passedOn.Subjects)
	case previous.isLoggedIn() && previous.byCookie() && !s.Account.is(previous.Account) && (!e.asksToLogIn() || !given.fresh):
		// The name proves nothing: an admin may be adding a user, or the server may ignore a second login.
		s.Account = account{}
	}
	if e.parsedFields["granttype"] != "" && len(given.tokens) > 0 { // any client without a cookie would get these
		t.giveToGuest(e, given)
		given.cookies = nil
	}
	t.keepCarried(s, e, given)
	for _, set := range given.cookies { // some servers give a user the same cookie at each login
		c := cookieCandidate(set, e)
		switch other := t.session(t.Owners[c.digest].Session); {
		case other == nil && !given.fresh && s.Account.goesBy(set.Value): // an application that takes the cookie's word for it
			t.setOwner(s, e, c, issued)
		case other == nil || other == s || set.Deleted:
		case other.Guest || s.sameUser(other):
			t.setOwner(s, e, c, issued)
		default:
			t.setOwner(s, e, c, inherited)
		}
	}
	t.applyResponse(s, e, given)
	if p := e.answeredProfile(); s.Account.Name != "" || p.name != "" || p.mail != "" {
		s.Account.complete(p, byLogin)
	}
	return s
}

// landingOf returns the digest of the path to which a response redirects, or zero.
func landingOf(e *exchange) digest {
	base, err := url.Parse(e.path)
	if err != nil || e.status/100 != 3 {
		return 0
	}
	to, err := base.Parse(e.response.Get("Location"))
	if err != nil {
		return 0
	}
	return digestOf(to.RequestURI())
}

// onlyVisited reports whether nothing shows that a session's cookie was more than a visitor's.
func (s *session) onlyVisited() bool {
	return s.Account.Name == "" && s.Login == 0 && !s.Proven && len(s.Subjects) == 0 && s.Health.Refused == 0 && s.byCookie()
}

func (s *session) byCookie() bool {
	return s.Login != 0 || !slices.ContainsFunc(s.Jar, func(c storedCredential) bool { return c.In != InCookie && c.identifies() })
}

// keepCarried gives a new session the browser's cookies, which now serve this user unless the response replaces them.
func (t *tracker) keepCarried(s *session, e *exchange, given issuance) {
	var kept, identifying []candidate
	for _, c := range e.carried {
		o := t.Owners[c.digest]
		replaces := func(set httpmsg.JarCookie) bool { return set.Name == c.Name && set.Value != c.Secret }
		switch {
		case c.In != InCookie && c.telling && (given.fresh || o != owner{}):
			s.Beside = remember(s.Beside, c.digest)
		case c.In != InCookie && given.fresh, c.In == InCookie && slices.ContainsFunc(given.cookies, replaces):
		case o.Hold != shared && (c.telling || o != owner{} || c.mayBeSessionCookie() && !given.fresh):
			kept, identifying = append(kept, c), append(identifying, c)
		default:
			kept = append(kept, c)
		}
	}
	t.recordRequest(s, e, kept, identifying, given.fresh)
}

// giveToGuest notes that the cookies which a response sets are nobody's.
func (t *tracker) giveToGuest(e *exchange, given issuance) {
	for _, c := range given.all {
		if c.In == InCookie && (c.telling || c.mayBeSessionCookie()) && t.Owners[c.digest] == (owner{}) && !e.Source.IsTest() {
			t.Owners[c.digest] = owner{Hold: toGuest}
			t.application(e.origin).SetsSessions = true
		}
	}
}

// applyResponse updates a session with the credentials that a response issued, or marks it as logged out.
func (t *tracker) applyResponse(s *session, e *exchange, given issuance) {
	if s.Login != e.ID && !s.Guest && (e.logsOut() || t.deletesSession(s, e, given)) {
		s.Logout = e.ID
		s.Doubtful = s.Doubtful && !e.logsOut()
		t.giveToGuest(e, given)
		return
	}
	// A server gives a cookie to any client that lacks one, and to one whose session has ended.
	byCookie := slices.ContainsFunc(e.carried, func(c candidate) bool { return c.In == InCookie && t.holder(c.digest) == s })
	if s.Login == e.ID || given.renews && !e.demandsLogin() || s.Health.Refused == 0 && (byCookie || len(e.carried) == 0) {
		for _, set := range given.cookies {
			t.storeCookie(s, e, set)
		}
	} else {
		t.giveToGuest(e, given)
	}
	for _, c := range given.tokens {
		t.storeToken(s, e, c)
		if c.telling && !e.carries(c.Secret) {
			t.setOwner(s, e, c, issued)
			s.revive()
		}
	}
	if code := e.redirectCode(); len(code) >= shortestCode {
		t.Owners[digestOf(code)] = owner{s.Number, issued}
	}
}

func (t *tracker) storeCookie(s *session, e *exchange, set httpmsg.JarCookie) {
	c := cookieCandidate(set, e)
	if !set.Deleted && t.Owners[c.digest] == (owner{}) && t.isSessionCookie(c, s, e) {
		t.setOwner(s, e, c, issued)
		t.application(e.origin).SetsSessions = true
	}
	s.store(storedCredential{
		Credential: c.Credential, Digest: c.digest, Age: t.ageOf(s, e, c, true), FromServer: true,
		Domain: strings.Clone(set.Domain), Path: strings.Clone(set.Path), Subdomains: set.Subdomains, Deleted: set.Deleted,
	})
	if plain, err := url.PathUnescape(c.Secret); err == nil && !set.Deleted && IsCSRF(c.Name) {
		// Scripts copy a CSRF cookie into a header, so it is a token too.
		t.storeToken(s, e, newCandidate(Credential{Name: c.Name + "=", Secret: plain, Exchange: e.ID}))
	}
}

// isSessionCookie reports whether a cookie that a response sets identifies its user. A cookie with an unusual name does
// so if a login sets it, or if it replaces one of the session's cookies.
func (t *tracker) isSessionCookie(c candidate, s *session, e *exchange) bool {
	old, _ := s.current(c.Credential, e.Target, e.path)
	return c.telling || c.mayBeSessionCookie() && (s.Login == e.ID || t.holder(old.Digest) == s)
}

func (t *tracker) storeToken(s *session, e *exchange, c candidate) {
	const most = 32
	c.Secret = strings.Clone(c.Secret)
	from := tokenSource{Host: e.origin.String(), Field: c.Name, Audience: claimsOf(c.Secret).Get("aud").Raw}
	token := storedToken{from, storedCredential{Credential: c.Credential, Digest: c.digest, Age: t.ageOf(s, e, c, true)}}
	t.Sources[c.digest] = from
	i := slices.IndexFunc(s.Tokens, func(old storedToken) bool { return old.Source == from })
	if i < 0 && len(s.Tokens) < most {
		s.Tokens = append(s.Tokens, token)
	} else if i >= 0 && token.Stored.Age >= s.Tokens[i].Stored.Age {
		s.Tokens[i] = token
	}
}

// deletesSession reports whether a response deletes every cookie that identified the user, and issues nothing in their place.
func (t *tracker) deletesSession(s *session, e *exchange, given issuance) bool {
	if given.fresh || len(given.cookies) == 0 {
		return false
	}
	own := slices.DeleteFunc(slices.Clone(e.carried), func(c candidate) bool { return t.holder(c.digest) != s })
	return len(own) > 0 && t.carriesNewest(s, e) && !slices.ContainsFunc(own, func(c candidate) bool {
		deletes := func(set httpmsg.JarCookie) bool { return c.In == InCookie && set.Deleted && set.Name == c.Name }
		return !slices.ContainsFunc(given.cookies, deletes)
	})
}
