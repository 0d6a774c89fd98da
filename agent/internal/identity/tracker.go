package identity

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// A tracker sorts a site's exchanges into sessions, oldest first. What it cannot place for sure, it leaves out.
type tracker struct {
	sessions []*session
	owners   map[string]owner // by secret
	subjects map[subject]*session
	parsed   map[string]subject // by secret
	sources  map[string]source  // by secret
	uses     map[use]bool
}

// An owner is the last session to have a secret that identifies.
type owner struct {
	*session
	// inherited is a secret that the browser had before. It may be the browser's rather than the user's.
	inherited bool
}

func (o owner) sure() bool { return o.session != nil && !o.inherited && !o.guest && o.logout == 0 }

func newTracker() *tracker {
	return &tracker{
		owners: map[string]owner{}, subjects: map[subject]*session{}, parsed: map[string]subject{}, sources: map[string]source{}, uses: map[use]bool{},
	}
}

func (t *tracker) start(e *event) *session {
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

// see returns the session that made an exchange, or nil if that is not sure.
func (t *tracker) see(e *event) *session {
	proofs := t.proofs(e)
	s, strangers, mixed := t.match(e, proofs)
	grant := t.grantOf(e, s)
	switch {
	case e.Source == httpmsg.FromBelay:
		// belay mixes credentials on purpose, but the server may rotate or end a session in answer.
		if s != nil && len(strangers) == 0 && !grant.logsIn && !grant.foreign {
			t.follow(s, e, grant)
		}
		return nil
	case grant.logsIn:
		return t.logIn(e, s, grant)
	case mixed || grant.foreign:
		return nil
	case s == nil && e.response.Status() != 401 && slices.ContainsFunc(strangers, func(c Credential) bool { return t.owners[c.Secret].session == nil }):
		s = t.start(e)
	case s == nil && len(proofs) == 0 && grant.fresh:
		s = t.start(e)
		s.guest = true
	case s == nil:
		return nil
	}
	if status := e.response.Status(); status != 401 && (status != 403 || s.first == e.ID) {
		t.adopt(s, e, e.carried, strangers, s.first != e.ID)
	}
	t.follow(s, e, grant)
	return s
}

// proofs returns what a request shows of who makes it.
func (t *tracker) proofs(e *event) (all []Credential) {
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

// match returns the session that the proofs point to, and those that are not surely its own.
func (t *tracker) match(e *event, proofs []Credential) (s *session, strangers []Credential, mixed bool) {
	for _, c := range proofs {
		o := t.owners[c.Secret]
		if o.session == nil {
			o.session = t.subjects[t.subjectOf(c.Secret)]
		}
		switch {
		case !o.sure():
			strangers = append(strangers, c)
		case s != nil && !s.sameUser(o.session):
			return nil, nil, true
		case s == nil || o.first > s.first:
			s = o.session
		}
	}
	if s == nil && len(proofs) > 0 {
		if first := t.owners[proofs[0].Secret]; first.session != nil && first.guest {
			s = first.session
		}
	}
	others := slices.DeleteFunc(slices.Clone(strangers), func(c Credential) bool { return s != nil && t.owners[c.Secret].session == s })
	switch {
	case s == nil || s.guest && len(others) > 0:
		return nil, strangers, false
	case slices.ContainsFunc(others, func(c Credential) bool { return t.displaces(c, s, e) }):
		return nil, nil, true
	}
	return s, others, false
}

// displaces reports whether c, which nobody was seen to give to s, stands where one of its own belongs.
func (t *tracker) displaces(c Credential, s *session, e *event) bool {
	own, found := s.current(c.key(), e.Target, e.path)
	return found && !own.place.Deleted && !t.owners[own.Secret].inherited || s.contradicts(t.subjectOf(c.Secret))
}

// adopt notes what a request of s carried, and makes s the owner of the strangers.
func (t *tracker) adopt(s *session, e *event, carried, strangers []Credential, inherited bool) {
	for _, c := range strangers {
		t.own(s, c.Secret, inherited || t.owners[c.Secret].session != nil && s.login != e.ID)
	}
	for _, c := range carried {
		if c.identifies() && t.owners[c.Secret].session == nil { // a new JWT about the same subject
			t.own(s, c.Secret, false)
		}
		if from, issued := t.sources[c.Secret]; issued && !c.Cookie {
			t.uses[use{from, domainFor(c, e.Target), c.Name, c.Prefix}] = true
		}
		s.keep(c, e)
	}
}

func (t *tracker) own(s *session, secret string, inherited bool) {
	t.owners[secret] = owner{s, inherited}
	about := t.subjectOf(secret)
	if inherited || about.name == "" || s.contradicts(about) {
		return
	}
	if earlier := t.subjects[about]; earlier != nil && s.account.name == "" && earlier.account.name != "" {
		s.account, s.login = earlier.account, cmp.Or(s.login, earlier.login)
	}
	s.subjects[about.issuer], t.subjects[about], s.guest = about.name, s, false
}
