package identity

import (
	"maps"
	"slices"
	"strings"
	"time"

	"belay/internal/httpmsg"
)

// An account is a user name where it was given. Each host and tenant may have an admin of its own.
type account struct{ name, host, tenant string }

// A session is one chain of credentials, each issued to a holder of the one before.
type session struct {
	account       account // zero if no login showed it
	subjects      map[string]string
	login, logout int64
	first, named  int64 // the exchange that began it, and the one that shows the name
	guest         bool  // its cookie was given to a visitor who had none
	renewed       time.Time

	jar    map[string][]held // by key
	tokens map[source]held
	ages   map[string]int64 // by secret
}

// A held credential is one with the place that it is good for. A header's domain has the port too.
type held struct {
	Credential
	place httpmsg.JarCookie
	age   int64 // higher is newer
}

// A source is a field in which a server hands out tokens.
type source struct{ host, field, audience string }

func newSession(e *event) *session {
	return &session{first: e.ID, subjects: map[string]string{}, jar: map[string][]held{}, tokens: map[source]held{}, ages: map[string]int64{}}
}

// ageOf dates a secret by its first sight, so that a late or repeated request brings no old one back.
func (s *session) ageOf(c Credential, e *event) int64 {
	age, seen := s.ages[c.Secret]
	if !seen || c.inResponse {
		if age = 2 * e.ID; c.inResponse {
			age++
		}
		if s.ages[c.Secret] = age; !seen && e.Time.After(s.renewed) {
			s.renewed = e.Time
		}
	}
	return age
}

func (s *session) put(h held) {
	const most = 200 // of one name; a browser evicts the oldest too
	list := s.jar[h.key()]
	i := slices.IndexFunc(list, func(old held) bool {
		return old.place.Domain == h.place.Domain && old.place.Path == h.place.Path && old.place.Subdomains == h.place.Subdomains
	})
	if i < 0 {
		s.jar[h.key()] = append(list[max(0, len(list)-most):], h)
	} else if h.age >= list[i].age {
		list[i] = h
	}
}

// keep notes a credential that a request carried.
func (s *session) keep(c Credential, e *event) {
	if now, found := s.current(c.key(), e.Target, e.path); !found || now.Secret != c.Secret {
		s.put(held{c, httpmsg.JarCookie{Domain: domainFor(c, e.Target), Path: "/"}, s.ageOf(c, e)})
	}
}

func domainFor(c Credential, to httpmsg.Target) string {
	if c.Cookie {
		return strings.ToLower(to.Host)
	}
	return strings.ToLower(to.Authority())
}

// current returns the newest value under a key that would go to a destination. It may be a deletion.
func (s *session) current(key string, to httpmsg.Target, path string) (newest held, found bool) {
	for _, h := range s.jar[key] {
		if h.place.GoesTo(domainFor(h.Credential, to), path) && h.age >= newest.age {
			newest, found = h, true
		}
	}
	return newest, found
}

// contradicts reports whether a JWT is about someone else.
func (s *session) contradicts(about subject) bool {
	known := s.subjects[about.issuer]
	return about.name != "" && known != "" && known != about.name
}

// sameUser is true only on evidence, and never against any.
func (s *session) sameUser(other *session) bool {
	same := s == other || s.account.name != "" && s.account == other.account
	for issuer, name := range other.subjects {
		if s.contradicts(subject{issuer, name}) {
			return false
		}
		same = same || s.subjects[issuer] == name && (s.account.name == "" || other.account.name == "")
	}
	return same
}

// A use is a header in which some client sent the tokens of a source to a host.
type use struct {
	source
	to, header, prefix string
}

// credentials returns the newest of each that the session has for a destination.
func (s *session) credentials(to httpmsg.Target, path string, uses map[use]bool) (all []Credential) {
	newest, authority := map[string]held{}, strings.ToLower(to.Authority())
	for key := range s.jar {
		if h, found := s.current(key, to, path); found {
			newest[key] = h
		}
	}
	for u := range uses {
		h, found := s.tokens[u.source]
		if h.Name, h.Prefix = u.header, u.prefix; found && u.to == authority && h.age > newest[h.key()].age {
			newest[h.key()] = h
		}
	}
	for from, h := range s.tokens { // a token that nobody was seen to use
		if len(newest) == 0 && from.host == authority && slices.Contains([]string{"accesstoken", "access", "token", "jwt"}, from.field) {
			h.Name, h.Prefix = "Authorization", "Bearer "
			newest[h.key()] = h
		}
	}
	for _, key := range slices.Sorted(maps.Keys(newest)) {
		if h := newest[key]; !h.place.Deleted {
			all = append(all, h.Credential)
		}
	}
	return all
}
