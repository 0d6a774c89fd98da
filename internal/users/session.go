package users

import (
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// A sessionNumber is a session's place among the tracker's, from 1.
type sessionNumber int32

// A session is one chain of credentials, each issued to a holder of the one before. Its fields are exported to be stored.
type session struct {
	Number   sessionNumber
	Account  account
	Subjects map[string]string // the claims of the session's subject, by issuer
	Guest    bool              // it is known to be a visitor's, who has not logged in
	Doubtful bool              // nothing but a random value under a plain name says that it is anybody's
	Proven   bool              // the application has offered it a way to log out

	First, Login, Logout int64  // ids of exchanges, or zero
	Renewed              int64  // when it last got a new secret, in Unix milliseconds
	Landing              digest // the path to which its login redirected
	Health               health

	Origins []origin // where it has been; it began at the first
	Paths   []string // the starts of the paths that it was served
	Jar     []storedCredential
	Tokens  []storedToken
	Beside  []digest // the headers that came with its login or its requests, and are not known to be its own
}

// A storedCredential is a credential with the domain and path that it is valid for. Only a cookie's domain has no port.
type storedCredential struct {
	Credential
	Digest       digest
	Domain, Path string
	Subdomains   bool
	Deleted      bool
	FromServer   bool
	Age          int64 // higher is newer
	owner        owner // set only in a roster's copy
}

// A storedToken is the newest token from one source.
type storedToken struct {
	Source tokenSource
	Stored storedCredential
}

// A tokenSource is a field in which a server hands out tokens.
type tokenSource struct{ Host, Field, Audience string }

// A tokenUse records that some client sent the tokens of a source to a host, and in which header or parameter.
type tokenUse struct {
	Source           tokenSource
	To, Name, Prefix string
	In               Carrier
}

// remember adds an item to a short list, and drops the oldest but the first from one that is full.
func remember[T comparable](list []T, item T) []T {
	const most = 32
	if slices.Contains(list, item) {
		return list
	}
	if len(list) == most {
		list = slices.Concat(list[:1], list[2:]) // a roster may share the old array
	}
	return append(list, item)
}

func (s *session) store(stored storedCredential) {
	const most = 200 // a browser evicts the oldest too
	// The texts are parts of a whole head, which would stay in memory with them.
	stored.Name, stored.Prefix = strings.Clone(stored.Name), strings.Clone(stored.Prefix)
	stored.Secret = strings.Clone(stored.Secret)
	i := slices.IndexFunc(s.Jar, func(old storedCredential) bool {
		return old.replaces(stored.Credential) && old.Domain == stored.Domain && old.Path == stored.Path &&
			old.Subdomains == stored.Subdomains
	})
	switch {
	case i < 0 && len(s.Jar) < most:
		s.Jar = append(s.Jar, stored)
	case i < 0: // the first half stays, since a session begins with its own credentials
		s.Jar = append(slices.Delete(s.Jar, most/2, most/2+1), stored)
	case stored.Age >= s.Jar[i].Age:
		s.Jar[i] = stored
	}
}

func domainFor(c Credential, to httpmsg.Target) string {
	if c.In == InCookie {
		return strings.ToLower(to.Host)
	}
	return originOf(to).String()
}

func (c storedCredential) goesTo(to httpmsg.Target, path string) bool {
	validFor := httpmsg.JarCookie{Domain: c.Domain, Path: c.Path, Subdomains: c.Subdomains}
	return validFor.GoesTo(domainFor(c.Credential, to), path)
}

// current returns the newest value in the place of c that would go to a destination. It may be a deletion.
func (s *session) current(c Credential, to httpmsg.Target, path string) (newest storedCredential, found bool) {
	for _, stored := range s.Jar {
		if stored.replaces(c) && stored.Age >= newest.Age && stored.goesTo(to, path) {
			newest, found = stored, true
		}
	}
	return newest, found
}

// wasSet reports whether a cookie came in a Set-Cookie header, and not from a script.
func (s *session) wasSet(c candidate) bool {
	return slices.ContainsFunc(s.Jar, func(stored storedCredential) bool { return stored.Digest == c.digest && stored.FromServer })
}

// contradicts reports whether a subject is someone else.
func (s *session) contradicts(about subject) bool {
	return differ(s.Subjects[about.issuer], about.claims)
}

// compareSubjects reports whether some issuer knows two sets of subjects as one user, and whether some knows them as two.
func compareSubjects(some, others map[string]string) (agree, disagree bool) {
	for issuer, claims := range some {
		if known := others[issuer]; known != "" {
			different := differ(known, claims)
			agree, disagree = agree || !different, disagree || different
		}
	}
	return agree, disagree
}

// sameUser reports whether there is evidence that two sessions are one user's, and none against it.
func (s *session) sameUser(other *session) bool {
	if s == other {
		return true
	}
	agree, disagree := compareSubjects(s.Subjects, other.Subjects)
	bothNamed := s.Account.Name != "" && other.Account.Name != ""
	return !disagree && (s.Account.is(other.Account) || agree && !bothNamed)
}

// isUsers reports whether a session is enough to show that there is a user.
func (s *session) isUsers() bool {
	switch {
	case s.Guest:
		return false
	case s.Account.Name != "":
		return s.Login != 0 || s.Health.Addresses > 0
	}
	return s.Health.Addresses > 0 && !s.Doubtful
}

// offeredTo reports whether the session's credentials may go to an origin. Cookies know no ports, but applications do.
func (s *session) offeredTo(to origin) bool {
	return slices.Contains(s.Origins, to) || !slices.ContainsFunc(s.Origins, func(o origin) bool { return o.Host == to.Host })
}

// credentials returns the newest value of each credential that the session has for a destination.
func (s *session) credentials(to httpmsg.Target, path string, uses []tokenUse) (all []storedCredential) {
	add := func(c storedCredential) {
		i := slices.IndexFunc(all, func(old storedCredential) bool { return old.replaces(c.Credential) })
		if i < 0 {
			all = append(all, c)
		} else if c.Age > all[i].Age {
			all[i] = c
		}
	}
	at := originOf(to)
	for _, c := range s.Jar {
		if c.goesTo(to, path) && s.offeredTo(at) {
			add(c)
		}
	}
	for _, c := range s.tokensInUse(uses) {
		if c.Domain == at.String() {
			add(c)
		}
	}
	return slices.DeleteFunc(all, func(c storedCredential) bool { return c.Deleted })
}

// tokensInUse returns the session's tokens, once for each way in which any client has sent a token of the same source.
// If the session has nothing else, an access token that nobody was seen to use counts as a bearer token.
func (s *session) tokensInUse(uses []tokenUse) (all []storedCredential) {
	for _, token := range s.Tokens {
		c := token.Stored
		for _, u := range uses {
			if u.Source == token.Source {
				c.Name, c.In, c.Prefix, c.Domain = u.Name, u.In, u.Prefix, u.To
				all = append(all, c)
			}
		}
	}
	if slices.ContainsFunc(all, s.owns) || slices.ContainsFunc(s.Jar, s.owns) {
		return all
	}
	for _, token := range s.Tokens {
		if c := token.Stored; slices.Contains([]string{"accesstoken", "access", "token", "jwt"}, token.Source.Field) {
			c.Name, c.Prefix, c.Domain = "Authorization", "Bearer ", token.Source.Host
			all = append(all, c)
		}
	}
	return all
}

// owns reports whether a credential of a roster's copy is one that identifies this session.
func (s *session) owns(c storedCredential) bool {
	return c.owner.Session == s.Number && c.owner.Hold != inherited && !c.Deleted
}
