package users

import (
	"net/http"
	"slices"
)

// attribute returns the session that made an exchange, or nil if that is uncertain.
func (t *tracker) attribute(e *exchange) *session {
	m := t.match(e)
	if e.status == 0 { // it is observed again when its response comes
		return m.session
	}
	given := t.issuanceOf(e, m)
	switch {
	case e.Source.IsTest() && (!given.logsIn || e.user == "" || !e.asksToLogIn() && m.session.isLoggedIn() || m.mixed):
		return t.attributeSent(e, m, given)
	case given.logsIn:
		return t.logIn(e, m.session, given)
	case m.mixed || given.foreign:
		return nil
	}
	s := m.session
	if s == nil {
		s = t.sessionFor(e, m, given)
	}
	if s == nil {
		s = t.confirmInherited(e, m)
	}
	if s == nil {
		t.giveToGuest(e, given)
		return nil
	}
	if e.status != http.StatusUnauthorized && (e.status != http.StatusForbidden || s.First == e.ID) {
		t.recordRequest(s, e, e.carried, m.unowned, s.First != e.ID)
	}
	if e.page.offersLogout && !t.application(e.origin).AlwaysLogout {
		if s.Guest { // the login was of a kind that belay does not know
			s = t.takeOver(e)
		}
		s.Proven, s.Doubtful = true, false
	}
	s = t.conclude(s, e, m, given)
	if s.First == e.ID && s.Account.Name == "" {
		t.Leads.seek(s, e)
	}
	return s
}

// attributeSent is attribute for a request of belay's own, other than a login. belay mixes and alters credentials on
// purpose, so such a request starts no session and adds nothing to one. But the server may rotate or end one in answer.
func (t *tracker) attributeSent(e *exchange, m match, given issuance) *session {
	s := m.session
	altered := func(c candidate) bool { return t.Owners[c.digest] == owner{} && c.In != InQuery }
	if s == nil || slices.ContainsFunc(m.unowned, altered) {
		return nil
	}
	if s.Logout != 0 || given.logsIn || given.foreign {
		return s
	}
	if e.demandsLogin() || s.Guest {
		given = issuance{}
	}
	return t.conclude(s, e, m, given)
}

// conclude takes in the response to a session's request, and returns the session.
func (t *tracker) conclude(s *session, e *exchange, m match, given issuance) *session {
	if e.asksWhoAmI() && !m.several {
		s = t.takeAnswer(s, e)
	}
	if !m.several || e.served() {
		t.noteOutcome(s, e)
	}
	t.applyResponse(s, e, given)
	return s
}

// sessionFor starts a session for a request that belongs to none, if its credentials or its response call for one.
func (t *tracker) sessionFor(e *exchange, m match, given issuance) *session {
	var fresh, guests []candidate
	for _, c := range m.unowned {
		switch o := t.Owners[c.digest]; {
		case o.Hold == toGuest || o.Session != 0 && t.session(o.Session).Guest:
			guests = append(guests, c)
		case c.In == InQuery && (!e.served() || e.isOneOffLink()):
		case o == owner{}, o.Hold == inherited && c.Prefix != "" && e.served():
			fresh = append(fresh, c)
		}
	}
	isToken := func(c candidate) bool { return c.In != InCookie || e.subjectOf(c.Secret).claims != "" }
	switch {
	case e.status == http.StatusUnauthorized:
		return nil
	case slices.ContainsFunc(fresh, isToken) || len(fresh) > 0 && len(guests) == 0:
		s := t.startSession(e)
		s.Doubtful = !slices.ContainsFunc(fresh, func(c candidate) bool {
			return c.In == InCookie && c.telling || c.In == InHeader && t.headers.isTelling(c.Name)
		})
		for _, c := range fresh {
			t.setOwner(s, e, c, presented)
		}
		return s
	case len(guests) > 0:
		if s := t.holder(guests[0].digest); s != nil {
			return s
		}
		s := t.startSession(e)
		s.Guest = true
		for _, c := range guests {
			t.setOwner(s, e, c, issued)
		}
		return s
	case len(m.unowned) == 0 && slices.ContainsFunc(given.all, func(c candidate) bool { return e.subjectOf(c.Secret).claims != "" }):
		return t.startSession(e)
	}
	return nil
}

// confirmInherited returns the session whose doubtful cookies alone have got a page of someone who is logged in.
// From then on they count as that session's own.
func (t *tracker) confirmInherited(e *exchange, m match) (s *session) {
	if !e.page.offersLogout || t.application(e.origin).AlwaysLogout {
		return nil
	}
	for _, c := range m.unowned {
		o := t.Owners[c.digest]
		if o.Hold != inherited || c.In != InCookie || !t.session(o.Session).isLoggedIn() || s != nil && s.Number != o.Session {
			return nil
		}
		s = t.session(o.Session)
	}
	for _, c := range m.unowned {
		t.setOwner(s, e, c, presented)
	}
	return s
}

// takeOver starts a session with the credentials that a request carried, which were another session's until now.
func (t *tracker) takeOver(e *exchange) *session {
	s := t.startSession(e)
	for _, c := range e.carried {
		if t.holder(c.digest) != nil {
			t.Owners[c.digest] = owner{s.Number, t.Owners[c.digest].Hold}
		}
		t.storeSent(s, e, c)
	}
	return s
}
