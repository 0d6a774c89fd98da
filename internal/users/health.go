package users

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// liveFor is how long a session counts as live after it was last served.
const liveFor = time.Hour

// health is what the application's answers say about whether a session works. Its fields are exported to be stored.
type health struct {
	Addresses int   // how many different ones it was served
	ServedAt  int64 // Unix milliseconds
	Served    int64 // the exchange in which it was last served

	Refused   int64    // the exchange in which it was asked to log in, unless it has worked since
	RefusedAt []digest // the addresses of such refusals
}

// address is equal for requests that should get the same answer from a session that still works. The headers are part
// of it, since a page that takes a cookie may refuse a token, and a call may fail for want of its CSRF header.
func (e *exchange) address() digest {
	path, d := e.path, digestOf(e.method, e.origin.String(), e.action)
	for _, c := range e.carried {
		switch c.In {
		case InHeader:
			d += digestOf(strings.ToLower(c.Name), c.scheme())
		case InQuery:
			path = strings.Replace(path, c.Secret, "", 1)
		case InCookie:
		}
	}
	return d + digestOf(path, e.parsedFields["query"])
}

// servedKeys returns the keys under which the tracker notes that a session, and that its user, was served an address.
func (s *session) servedKeys(address digest) (ofSession, ofUser digest) {
	ofSession = address + digestOf("#", strconv.Itoa(int(s.Number)))
	if s.Account.Name == "" {
		return ofSession, ofSession
	}
	return ofSession, address + digestOf(strings.ToLower(s.Account.Name), s.Account.Tenant)
}

// noteOutcome updates the health of the one session whose credentials a request carried.
func (t *tracker) noteOutcome(s *session, e *exchange) {
	switch h := &s.Health; {
	case e.served():
		t.noteServed(s, e)
	case !e.demandsLogin() || e.parsedFields.password() != "" || e.ID < h.Served:
	case t.wasServed(s, e) && t.carriesNewest(s, e):
		h.Refused, h.RefusedAt = max(h.Refused, e.ID), remember(h.RefusedAt, e.address())
	case h.Addresses == 0 && e.page.form != loginForm{} && s.mayBeGuest(e):
		s.Guest = true
	}
}

// mayBeGuest reports whether a login form shows that a session which was never served has no login. It does so for a
// session of unknown origin, and right after a login whose failure only the next page tells.
func (s *session) mayBeGuest(e *exchange) bool {
	const soon = 10
	if e.Source.IsTest() || s.Account.Evidence == byAnswer || len(s.Subjects) > 0 {
		return false
	}
	return s.Login == 0 && s.Account.Name == "" || s.Landing == digestOf(e.path) && e.ID-s.Login <= soon
}

func (t *tracker) noteServed(s *session, e *exchange) {
	const mostAddresses = 200_000
	h, address := &s.Health, e.address()
	if h.Refused != 0 {
		if e.ID < h.Refused || !slices.Contains(h.RefusedAt, address) {
			return // a public page proves nothing
		}
		s.revive()
	}
	_, key := s.servedKeys(address)
	if !t.Served[key] || h.Addresses == 0 {
		h.Addresses++
		if len(t.Served) < mostAddresses {
			t.Served[key] = true
		}
	}
	h.Served, h.ServedAt = max(h.Served, e.ID), max(h.ServedAt, e.Time.UnixMilli())
	if start := pathStart(e.route); !slices.Contains(s.Paths, start) {
		s.Paths = remember(s.Paths, strings.Clone(start))
	}
	if h.Addresses > 1 && !slices.ContainsFunc(e.carried, func(c candidate) bool { return c.In == InCookie }) {
		s.Doubtful = false // a key that opens several addresses is no link to one
	}
}

// pathStart returns the first two segments of a path.
func pathStart(path string) string {
	segments := strings.SplitAfterN(path, "/", 4)
	if len(segments) < 4 {
		return path
	}
	return path[:len(path)-len(segments[3])]
}

func (s *session) revive() { s.Health.Refused, s.Health.RefusedAt = 0, nil }

func (t *tracker) wasServed(s *session, e *exchange) bool {
	ofSession, ofUser := s.servedKeys(e.address())
	return t.Served[ofSession] || t.Served[ofUser]
}

// carriesNewest reports whether a request has all that the session would send now. If not, a refusal is the request's fault.
func (t *tracker) carriesNewest(s *session, e *exchange) bool {
	byCookie := slices.ContainsFunc(e.carried, func(c candidate) bool { return c.In == InCookie && t.holder(c.digest) == s })
	for _, c := range s.credentials(e.Target, e.path, t.Uses) {
		o := t.Owners[c.Digest]
		sent := slices.ContainsFunc(e.carried, func(old candidate) bool { return old.replaces(c.Credential) })
		needed := sent || byCookie && c.In == InCookie && o.Hold == issued
		if needed && o.Session == s.Number && o.Hold != inherited && !e.carries(c.Secret) {
			return false
		}
	}
	return true
}

// stateAt returns the state of a roster's copy of a session, given those of its own credentials that are in question.
// It also returns when that changes by itself, or the zero time.
func (s *session) stateAt(now time.Time, own []storedCredential) (state State, why string, until time.Time) {
	switch {
	case s.Logout != 0:
		return Dead, fmt.Sprintf("logged out at #%d", s.Logout), until
	case s.Health.Refused != 0:
		return Dead, fmt.Sprintf("asked to log in at #%d", s.Health.Refused), until
	}
	served := time.UnixMilli(s.Health.ServedAt)
	expiry := lastExpiry(own)
	if served.After(expiry.Add(time.Minute)) { // it has none, or the server does not mind
		expiry = time.Time{}
	}
	until = served.Add(liveFor)
	switch {
	case !expiry.IsZero() && !now.Before(expiry):
		return Dead, "its token has expired", time.Time{}
	case s.Health.Served == 0:
		return Unknown, "never seen to work", expiry
	case now.Before(until):
		return Live, fmt.Sprintf("served at #%d", s.Health.Served), earlier(until, expiry)
	}
	return Unknown, fmt.Sprintf("last served at #%d", s.Health.Served), expiry
}

// lastExpiry returns when the last of some credentials expires, or the zero time if one of them does not say.
func lastExpiry(all []storedCredential) (last time.Time) {
	for _, c := range all {
		seconds := expiryOf(c.Secret)
		if seconds <= 0 {
			return time.Time{}
		}
		if expiry := time.Unix(seconds, 0); expiry.After(last) {
			last = expiry
		}
	}
	return last
}

// earlier takes the zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
