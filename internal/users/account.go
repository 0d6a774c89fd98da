package users

import (
	"cmp"
	"slices"
	"strings"
)

// evidence says where a session's name comes from. Higher is better.
type evidence int8

const (
	byIssuer evidence = iota + 1 // its secret stood in a response to that user
	byLabel                      // a name that other accounts may have too
	byToken                      // a JWT, or HTTP Basic
	byLogin
	byAnswer // to "who am I"
)

// An account is who a session is known to be. Its fields are exported to be stored.
type account struct {
	Name     string // empty if nothing shows it
	Evidence evidence
	Tenant   string
	Typed    string // the name that was given at the login
	Aliases  []string
	Role     string
}

func (a account) goesBy(name string) bool {
	same := func(other string) bool { return strings.EqualFold(name, other) }
	return name != "" && (same(a.Name) || slices.ContainsFunc(a.Aliases, same))
}

// is reports whether two accounts have a name in common, and are not of different tenants.
func (a account) is(other account) bool {
	return (a.goesBy(other.Name) || other.goesBy(a.Name)) && (a.Tenant == other.Tenant || a.Tenant == "" || other.Tenant == "")
}

// fits reports whether nothing in a profile speaks against its being this account's.
func (a account) fits(p profile) bool {
	switch {
	case a.Name == "" || a.goesBy(p.name) || a.goesBy(p.mail):
		return true
	case isMail(a.Name):
		return p.mail == ""
	}
	_, withoutDomain, _ := strings.Cut(a.Name, `\`)
	return p.name == "" || strings.EqualFold(withoutDomain, p.name)
}

// complete adds a profile that is known to be this account's. An account name takes the place of a mail address.
func (a *account) complete(p profile, by evidence) {
	a.Role = cmp.Or(strings.Clone(p.role), a.Role)
	name := cmp.Or(p.name, p.mail)
	switch {
	case name == "" && a.Name == "" && p.label != "":
		a.Name, a.Evidence = strings.Clone(p.label), byLabel
	case name == "":
	case a.Name == "" || a.Evidence == byLabel:
		a.Name, a.Evidence = strings.Clone(name), by
	case p.name != "" && (isMail(a.Name) || by == byAnswer):
		former := a.Name
		a.Name, a.Evidence = strings.Clone(p.name), max(by, a.Evidence)
		a.addAlias(former)
	}
	a.addAlias(p.mail)
}

func (a *account) addAlias(name string) {
	if name != "" && !a.goesBy(name) {
		a.Aliases = remember(slices.Clone(a.Aliases), strings.Clone(name)) // other sessions may share the list
	}
}

// takeAnswer names a session from the answer to "who am I". It returns the session that made the exchange, which is a
// new one if the answer shows that a guest has logged in, or that the credentials have changed hands.
func (t *tracker) takeAnswer(s *session, e *exchange) *session {
	p := e.answeredProfile()
	if p.isEmpty() || s.Guest && p.name == "" && p.mail == "" {
		return s
	}
	var about subject
	if p.id != "" && !strings.Contains(e.route, "session") {
		about = subject{issuer: e.origin.String() + e.route, claims: strings.Clone(p.id)}
	}
	justLoggedIn := s.Login != 0 && s.Health.Addresses <= 1 && s.Account.Evidence == byLogin
	confirmed := about.claims != "" && s.Subjects[about.issuer] == about.claims
	otherUser := s.contradicts(about) || !confirmed && !justLoggedIn && !s.Account.fits(p)
	switch {
	case !s.Guest && !otherUser:
	case !s.Guest && s.Account.Evidence < byLogin && s.Login == 0 && !s.contradicts(about):
		s.Account = account{}
	case e.Source.IsTest():
		return s
	default:
		s = t.takeOver(e)
	}
	s.Account.complete(p, byAnswer)
	s.Doubtful = false
	if about.claims != "" {
		s.setSubject(about)
	}
	return s
}

func (s *session) setSubject(about subject) {
	if s.Subjects == nil {
		s.Subjects = map[string]string{}
	}
	s.Subjects[about.issuer] = about.claims
}

// takeClaims names a session from one of its own credentials.
func (t *tracker) takeClaims(s *session, e *exchange, c Credential) {
	about := e.subjectOf(c.Secret)
	if s.contradicts(about) {
		return
	}
	if about.claims != "" {
		key := digestOf(about.issuer, about.claims)
		if earlier := t.session(t.Subjects[key]); earlier != nil && s.Account.Name == "" {
			s.Account = earlier.Account
		}
		s.setSubject(about)
		t.Subjects[key] = s.Number
		s.Guest, s.Doubtful = false, false
	}
	if _, key := c.basicLogin(); key != "" && s.Account.Name == "" {
		if holder := t.holder(digestOf(key)); holder != nil {
			s.Account = holder.Account
		}
	}
	if p := c.profile(); !s.Guest && s.Account.fits(p) {
		p.label = "" // in a token, that may be the token's own name
		s.Account.complete(p, byToken)
	}
}
