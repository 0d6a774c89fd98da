package users

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// A tracker sorts a site's exchanges into sessions, oldest first. It leaves out an exchange whose session is uncertain.
type tracker struct {
	sessions []*session
	owners   map[string]owner // by secret
	subjects map[subject]*session
	parsed   map[string]subject     // by secret
	sources  map[string]tokenSource // by secret
	uses     map[tokenUse]bool
}

// An owner is the last session to have had a secret that identifies a user.
type owner struct {
	*session
	// inherited says that the browser had the secret before the session began. It may be the browser's and not the user's.
	inherited bool
}

func (o owner) isCertain() bool { return o.session != nil && !o.inherited && !o.guest && o.logout == 0 }

func newTracker() *tracker {
	return &tracker{
		owners: map[string]owner{}, subjects: map[subject]*session{}, parsed: map[string]subject{},
		sources: map[string]tokenSource{}, uses: map[tokenUse]bool{},
	}
}

func (t *tracker) startSession(e *exchange) *session {
	t.sessions = append(t.sessions, newSession(e))
	return t.sessions[len(t.sessions)-1]
}

func (t *tracker) subjectOf(secret string) subject {
	about, done := t.parsed[secret]
	if !done && strings.HasPrefix(secret, "eyJ") {
		about = subjectOf(secret)
		t.parsed[secret] = about
	}
	return about
}

// observe takes in the next exchange, and returns the session that made it, or nil if that is uncertain.
func (t *tracker) observe(e *exchange) *session {
	identifying := t.identifyingCredentials(e)
	s, unowned, mixed := t.findSession(e, identifying)
	issued := t.issuanceOf(e, s)
	switch {
	case issued.logsIn && !mixed && e.fields.user() != "":
		return t.logIn(e, s, issued)
	case e.Source == httpmsg.FromBelay:
		// belay mixes credentials on purpose, but the server may rotate or end a session in answer.
		if s != nil && len(unowned) == 0 && !issued.logsIn && !issued.foreign {
			t.applyResponse(s, e, issued)
			return s
		}
		return nil
	case issued.logsIn:
		return t.logIn(e, s, issued)
	case mixed || issued.foreign:
		return nil
	case s == nil && e.response.Status() != 401 && slices.ContainsFunc(unowned, t.hasNoOwner):
		s = t.startSession(e)
	case s == nil && len(identifying) == 0 && issued.fresh:
		s = t.startSession(e)
		s.guest = true
	case s == nil:
		return nil
	}
	if status := e.response.Status(); status != 401 && (status != 403 || s.firstExchange == e.ID) {
		t.recordRequest(s, e, e.carried, unowned, s.firstExchange != e.ID)
	}
	t.applyResponse(s, e, issued)
	return s
}

// identifyingCredentials returns what a request shows of who makes it.
func (t *tracker) identifyingCredentials(e *exchange) (all []Credential) {
	for _, c := range e.carried {
		if c.identifies() || t.owners[c.Secret].session != nil {
			all = append(all, c)
		}
	}
	if token := e.fields.first("refreshtoken", "refresh"); usable(token) {
		all = append(all, Credential{Secret: token})
	}
	return all
}

// findSession returns the session that the identifying credentials point to, and those of them that are not certainly
// that session's. Mixed says that they point to more than one user.
func (t *tracker) findSession(e *exchange, identifying []Credential) (s *session, unowned []Credential, mixed bool) {
	for _, c := range identifying {
		o := t.owners[c.Secret]
		if o.session == nil {
			o.session = t.subjects[t.subjectOf(c.Secret)]
		}
		switch {
		case !o.isCertain():
			unowned = append(unowned, c)
		case s != nil && !s.sameUser(o.session):
			return nil, nil, true
		case s == nil || o.firstExchange > s.firstExchange:
			s = o.session
		}
	}
	if s == nil && len(identifying) > 0 {
		if first := t.owners[identifying[0].Secret]; first.session != nil && first.guest {
			s = first.session
		}
	}
	others := slices.DeleteFunc(slices.Clone(unowned), func(c Credential) bool {
		return s != nil && t.owners[c.Secret].session == s
	})
	switch {
	case s == nil || s.guest && len(others) > 0:
		return nil, unowned, false
	case slices.ContainsFunc(others, func(c Credential) bool { return t.conflictsWith(c, s, e) }):
		return nil, nil, true
	}
	return s, others, false
}

// conflictsWith reports whether c, which s was never seen to be issued, takes the place of one of s's own credentials
// or is about another user.
func (t *tracker) conflictsWith(c Credential, s *session, e *exchange) bool {
	own, found := s.current(c.key(), e.Target, e.path)
	return found && !own.validFor.Deleted && !t.owners[own.Secret].inherited || s.contradicts(t.subjectOf(c.Secret))
}

// recordRequest stores the credentials that a request of s carried, and makes s the owner of the unowned ones.
func (t *tracker) recordRequest(s *session, e *exchange, carried, unowned []Credential, inherited bool) {
	for _, c := range unowned {
		t.setOwner(s, c.Secret, inherited || t.owners[c.Secret].session != nil && s.login != e.ID)
	}
	for _, c := range carried {
		if c.identifies() && t.owners[c.Secret].session == nil { // a new JWT about the same subject
			t.setOwner(s, c.Secret, false)
		}
		if from, issued := t.sources[c.Secret]; issued && c.In != InCookie {
			t.uses[tokenUse{tokenSource: from, to: domainFor(c, e.Target), header: c.Name, prefix: c.Prefix}] = true
		}
		s.storeSent(c, e)
	}
}

func (t *tracker) setOwner(s *session, secret string, inherited bool) {
	t.owners[secret] = owner{s, inherited}
	about := t.subjectOf(secret)
	if inherited || about.name == "" || s.contradicts(about) {
		return
	}
	if earlier := t.subjects[about]; earlier != nil && s.account.name == "" && earlier.account.name != "" {
		s.account = earlier.account
		s.login = cmp.Or(s.login, earlier.login)
	}
	s.subjects[about.issuer] = about.name
	t.subjects[about] = s
	s.guest = false
}

func (t *tracker) hasNoOwner(c Credential) bool { return t.owners[c.Secret].session == nil }
