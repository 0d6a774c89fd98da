package users

import (
	"maps"
	"slices"
	"strings"
	"time"

	"belay/internal/httpmsg"
)

// An account is a user name together with where it was given, since each host and tenant may have an admin of its own.
type account struct{ name, host, tenant string }

// A session is one chain of credentials, each issued to a holder of the one before.
type session struct {
	account  account           // zero if no login showed the user's name
	subjects map[string]string // the subject of the session's JWTs, by issuer
	guest    bool              // the session's cookie was given to a visitor who had none
	renewed  time.Time         // when the session last got a new secret

	// These are ids of exchanges, or zero.
	login, logout int64
	firstExchange int64 // began the session
	nameExchange  int64 // shows the user's name

	jar    map[string][]storedCredential    // by Credential.key
	tokens map[tokenSource]storedCredential // the newest token from each source
	ages   map[string]int64                 // by secret; see ageOf
}

// A storedCredential is a credential with the domain and path that it is valid for. A header's domain includes the port.
type storedCredential struct {
	Credential
	validFor httpmsg.JarCookie
	age      int64 // higher is newer
}

// A tokenSource is a field in which a server hands out tokens.
type tokenSource struct{ host, field, audience string }

func newSession(e *exchange) *session {
	return &session{
		firstExchange: e.ID, subjects: map[string]string{}, jar: map[string][]storedCredential{},
		tokens: map[tokenSource]storedCredential{}, ages: map[string]int64{},
	}
}

// ageOf returns a number that is higher for newer secrets. It goes by the first sight of a secret, so that a late or
// repeated request does not bring an old one back.
func (s *session) ageOf(c Credential, e *exchange) int64 {
	age, seen := s.ages[c.Secret]
	if !seen || c.inResponse {
		age = 2 * e.ID
		if c.inResponse { // a response is newer than its request
			age++
		}
		s.ages[c.Secret] = age
		if !seen && e.Time.After(s.renewed) {
			s.renewed = e.Time
		}
	}
	return age
}

func (s *session) store(stored storedCredential) {
	const most = 200 // credentials of one name; a browser evicts the oldest too
	list := s.jar[stored.key()]
	i := slices.IndexFunc(list, func(old storedCredential) bool {
		a, b := old.validFor, stored.validFor
		return a.Domain == b.Domain && a.Path == b.Path && a.Subdomains == b.Subdomains
	})
	if i < 0 {
		s.jar[stored.key()] = append(list[max(0, len(list)-most):], stored)
	} else if stored.age >= list[i].age {
		list[i] = stored
	}
}

// storeSent stores a credential that a request carried, unless it is the current one already.
func (s *session) storeSent(c Credential, e *exchange) {
	if now, found := s.current(c.key(), e.Target, e.path); !found || now.Secret != c.Secret {
		validFor := httpmsg.JarCookie{Domain: domainFor(c, e.Target), Path: "/"}
		s.store(storedCredential{Credential: c, validFor: validFor, age: s.ageOf(c, e)})
	}
}

func domainFor(c Credential, to httpmsg.Target) string {
	if c.In == InCookie {
		return strings.ToLower(to.Host)
	}
	return strings.ToLower(to.Authority())
}

// current returns the newest value under a key that would go to a destination. It may be a deletion.
func (s *session) current(key string, to httpmsg.Target, path string) (newest storedCredential, found bool) {
	for _, stored := range s.jar[key] {
		if stored.validFor.GoesTo(domainFor(stored.Credential, to), path) && stored.age >= newest.age {
			newest, found = stored, true
		}
	}
	return newest, found
}

// contradicts reports whether a JWT is about someone else.
func (s *session) contradicts(about subject) bool {
	known := s.subjects[about.issuer]
	return about.name != "" && known != "" && known != about.name
}

// sameUser reports whether there is evidence that two sessions are one user's, and none against it.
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

// A tokenUse records that some client sent the tokens of a source to a host, and in which header.
type tokenUse struct {
	tokenSource
	to, header, prefix string
}

// credentials returns the newest value of each credential that the session has for a destination.
func (s *session) credentials(to httpmsg.Target, path string, uses map[tokenUse]bool) (all []Credential) {
	newest := map[string]storedCredential{}
	authority := strings.ToLower(to.Authority())
	for key := range s.jar {
		if stored, found := s.current(key, to, path); found {
			newest[key] = stored
		}
	}
	for u := range uses {
		stored, found := s.tokens[u.tokenSource]
		stored.Name, stored.Prefix = u.header, u.prefix
		if found && u.to == authority && stored.age > newest[stored.key()].age {
			newest[stored.key()] = stored
		}
	}
	// If there is nothing else, a token that nobody was seen to use is sent as a bearer token.
	for from, stored := range s.tokens {
		if len(newest) == 0 && from.host == authority &&
			slices.Contains([]string{"accesstoken", "access", "token", "jwt"}, from.field) {
			stored.Name, stored.Prefix = "Authorization", "Bearer "
			newest[stored.key()] = stored
		}
	}
	for _, key := range slices.Sorted(maps.Keys(newest)) {
		if stored := newest[key]; !stored.validFor.Deleted {
			all = append(all, stored.Credential)
		}
	}
	return all
}
