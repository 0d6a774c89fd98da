package users

import "slices"

// A match is what a request's credentials say about its session.
type match struct {
	session *session    // nil if they point to none
	unowned []candidate // those that could identify a user, and are not certainly the session's
	mixed   bool        // they point to more than one user
	several bool        // they point to more than one session of the user
}

// identifying returns what a request shows of who makes it. A cookie with a plain name that is not known to be a
// user's counts only if there is nothing else.
func (t *tracker) identifying(e *exchange) (all []candidate) {
	var lastResort []candidate
	for _, c := range e.carried {
		switch o := t.Owners[c.digest]; {
		case o.Hold == shared:
		case c.telling || o.Session != 0 && !t.session(o.Session).Guest:
			all = append(all, c)
		case c.mayBeSessionCookie():
			lastResort = append(lastResort, c)
		}
	}
	if len(e.redeemed) >= shortestCode && usable(e.redeemed) {
		all = append(all, newCandidate(Credential{Secret: e.redeemed}))
	}
	if !slices.ContainsFunc(all, func(c candidate) bool { return c.In != InQuery }) {
		return append(all, lastResort...)
	}
	return all
}

// certainHolder returns the session that a credential surely stands for, if any.
func (t *tracker) certainHolder(c candidate, e *exchange) *session {
	s := t.holder(c.digest)
	if e.Source.IsTest() { // a test also sends what a user has logged out of, and forges tokens
		return s
	}
	if t.Owners[c.digest] == (owner{}) {
		if about := e.subjectOf(c.Secret); about.claims != "" {
			s = t.session(t.Subjects[digestOf(about.issuer, about.claims)])
		}
	}
	if !s.isLoggedIn() {
		return nil
	}
	return s
}

func (t *tracker) match(e *exchange) (m match) {
	var certain []candidate
	identifying := t.withoutGateways(e, t.identifying(e))
	for _, c := range identifying {
		holder := t.certainHolder(c, e)
		switch {
		case holder == nil || holder.Guest && len(identifying) > 1:
			m.unowned = append(m.unowned, c)
			continue
		case m.session == nil:
			m.session = holder
		case !m.session.sameUser(holder):
			return match{mixed: true}
		case m.session != holder:
			m.several = true
			// The session of a cookie comes first, since it is the one that a response may rotate.
			byCookie := slices.ContainsFunc(certain, func(c candidate) bool { return c.In == InCookie })
			if c.In == InCookie && !byCookie || (c.In == InCookie) == byCookie && holder.First > m.session.First {
				m.session = holder
			}
		}
		certain = append(certain, c)
	}
	if m.session == nil {
		return m
	}
	m.unowned = slices.DeleteFunc(m.unowned, func(c candidate) bool { return t.Owners[c.digest].Session == m.session.Number })
	if !slices.ContainsFunc(m.unowned, func(c candidate) bool { return t.conflictsWith(c, m.session, e) }) {
		return m
	}
	// Another session has come with the same values beside it. If nobody issued those, they are the browser's or the client's.
	wasIssued := func(c candidate) bool { return t.Owners[c.digest].Hold != presented || c.Prefix != "" }
	if e.Source.IsTest() || !e.served() || slices.ContainsFunc(certain, wasIssued) {
		return match{mixed: true}
	}
	for _, c := range certain {
		t.Owners[c.digest] = owner{Hold: shared}
	}
	return match{unowned: m.unowned}
}

// withoutGateways leaves out a header that another user's session has always had beside it, such as the password of a
// staging server or the key of an app. What was taken for that header's own session is a visitor's.
func (t *tracker) withoutGateways(e *exchange, identifying []candidate) []candidate {
	if len(identifying) < 2 {
		return identifying
	}
	return slices.DeleteFunc(slices.Clone(identifying), func(c candidate) bool {
		gateway := t.holder(c.digest)
		if c.In != InHeader || gateway == nil || t.Owners[c.digest].Hold == issued || e.subjectOf(c.Secret).claims != "" {
			return false
		}
		beside := slices.ContainsFunc(identifying, func(other candidate) bool {
			s := t.holder(other.digest)
			return s != nil && !s.sameUser(gateway) && slices.Contains(s.Beside, c.digest)
		})
		if beside && !e.Source.IsTest() {
			t.Owners[c.digest] = owner{Hold: shared}
			gateway.Guest = !slices.ContainsFunc(gateway.Jar, func(c storedCredential) bool { return t.holder(c.Digest) == gateway })
		}
		return beside
	})
}

// conflictsWith reports whether c, which s was never seen to be issued, takes the place of one of s's own credentials
// or is about another user.
func (t *tracker) conflictsWith(c candidate, s *session, e *exchange) bool {
	own, found := s.current(c.Credential, e.Target, e.path)
	return found && !own.Deleted && t.holder(own.Digest) == s || s.contradicts(e.subjectOf(c.Secret))
}
