package users

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// Access is what a request needs to be a user's.
type Access struct {
	Session     Session
	Credentials []Credential
	SameKind    bool // the credentials are of the kind that was asked for
}

// How well a session's credential stands in for one of a request's. Higher is better.
const (
	fitsNot = iota
	fitsAsCookie
	fitsAsNamedCookie
	fitsAsToken // "Bearer" for "token", or the reverse
	fitsExactly
)

// An offer is what one session has for a request.
type offer struct {
	session  *session
	all, own []storedCredential
	fit      int
	dead     bool
	nearness int // how much of the path the session was seen to be served; it matters only where the kind does not decide
}

// Credentials returns a user's newest credentials for a destination, of the kind that the request like carries, or
// else of another kind. They are of one session, because a CSRF token fits only its own; but see keysBeside.
// An error names neither a secret nor the user.
func (r *Roster) Credentials(user string, to httpmsg.Target, like []byte) (Access, error) {
	u := r.group(user)
	if u == nil {
		return Access{}, errors.New("no user has that name; list the users to see their names")
	}
	request := httpmsg.Parse(like)
	wanted, path := Carried(request), request.Path()
	best, takenAt := r.bestOffer(u, to, path, wanted)
	switch {
	case best.session != nil:
		granted := r.accessFrom(best, wanted)
		granted.Credentials = append(granted.Credentials, r.keysBeside(u, to, path, wanted, granted.Credentials)...)
		return granted, nil
	case takenAt != 0:
		return Access{}, fmt.Errorf("that user's session may be someone else's since #%d; log in again as that user", takenAt)
	}
	return Access{}, errors.New("that user has no credentials for this destination; log in there as that user")
}

// HasCredentials reports whether a user has any credentials for a destination, dead or alive.
func (r *Roster) HasCredentials(user string, to httpmsg.Target, path string) bool {
	u := r.group(user)
	return u != nil && slices.ContainsFunc(u.sessions, func(s *session) bool {
		o, _ := r.offerOf(s, u, to, path)
		return len(o.own) > 0
	})
}

// keysBeside returns the user's newest value of each header that a request has and the chosen session lacks. A key that a
// browser sends beside its cookies is known only with the session of those cookies, and outlives it.
func (r *Roster) keysBeside(u *group, to httpmsg.Target, path string, wanted, have []Credential) (keys []Credential) {
	for _, w := range wanted {
		if w.In != InHeader || !w.identifies() || slices.ContainsFunc(have, w.replaces) {
			continue
		}
		var newest storedCredential
		for _, s := range u.sessions {
			o, _ := r.offerOf(s, u, to, path)
			for _, c := range o.all {
				if c.replaces(w) && c.scheme() == w.scheme() && c.Age > newest.Age {
					newest = c
				}
			}
		}
		if newest.Secret != "" {
			keys = append(keys, newest.Credential)
		}
	}
	return keys
}

// offerOf leaves out the credentials that have gone on to another user's session, and returns where that began.
func (r *Roster) offerOf(s *session, u *group, to httpmsg.Target, path string) (o offer, takenAt int64) {
	o.session = s
	for _, c := range s.credentials(to, path, r.uses) {
		if number := c.owner.Session; number != 0 && r.grouping.ofSession(number) != u {
			if holder := r.grouping.sessions[number-1]; !holder.Guest {
				takenAt = holder.First
				continue
			}
		}
		o.all = append(o.all, c)
		if s.owns(c) {
			o.own = append(o.own, c)
		}
	}
	return o, takenAt
}

// weigh finds how well an offer fits a request, and narrows its own credentials to those that do.
func (o *offer) weigh(wanted []Credential, path string) {
	var fitting []storedCredential
	for _, c := range o.own {
		if fit := fitOf(c.Credential, wanted); fit != fitsNot {
			o.fit, fitting = max(o.fit, fit), append(fitting, c)
		}
	}
	if fitting != nil {
		o.own = fitting
	}
	if o.fit == fitsNot || o.own[0].In == InQuery { // one parameter may take a feed's key, and elsewhere the API's
		for _, start := range o.session.Paths {
			o.nearness = max(o.nearness, sharedSegments(start, strings.ToLower(path)))
		}
	}
}

func fitOf(c Credential, wanted []Credential) (fit int) {
	isToken := func(c Credential) bool { return c.scheme() == "bearer" || c.scheme() == "token" }
	for _, w := range wanted {
		switch {
		case c.In == InCookie && c.replaces(w):
			fit = max(fit, fitsAsNamedCookie)
		case c.In == InCookie && w.In == InCookie && (w.identifies() || w.mayBeSessionCookie()):
			fit = max(fit, fitsAsCookie)
		case !c.replaces(w):
		case c.scheme() == w.scheme():
			fit = fitsExactly
		case isToken(c) && isToken(w):
			fit = max(fit, fitsAsToken)
		}
	}
	return fit
}

func sharedSegments(path, other string) (n int) {
	other, _, _ = strings.Cut(other, "?")
	some, others := strings.Split(path, "/"), strings.Split(other, "/")
	for n < min(len(some), len(others)) && some[n] == others[n] {
		n++
	}
	return n
}

func (o offer) compare(other offer) int {
	alive := func(o offer) int {
		if o.dead {
			return 0
		}
		return 1
	}
	// A token under the other scheme is still the better for being alive.
	tier := func(o offer) int { return min(o.fit, fitsAsToken) }
	return cmp.Or(tier(o)-tier(other), alive(o)-alive(other), o.fit-other.fit, o.nearness-other.nearness,
		cmp.Compare(o.session.Renewed, other.session.Renewed))
}

// accessFrom picks what to send: the cookies if the request has any, and of the rest what takes the place of the request's.
// For a request of another kind, it picks the session's own credentials of one carrier.
func (r *Roster) accessFrom(o offer, wanted []Credential) Access {
	access := Access{SameKind: o.fit != fitsNot}
	access.Session, _ = r.describe(o.session, o.own)
	carrier := slices.MinFunc(o.own, func(a, b storedCredential) int { return cmp.Compare(a.In, b.In) }).In
	ownsCookie := slices.ContainsFunc(o.all, func(c storedCredential) bool { return c.In == InCookie && o.session.owns(c) })
	withCookies := carrier == InCookie ||
		ownsCookie && slices.ContainsFunc(wanted, func(w Credential) bool { return w.In == InCookie })
	for _, c := range o.all {
		asked := slices.ContainsFunc(wanted, c.replaces)
		switch {
		case c.In == InCookie && !withCookies && (!asked || c.owner != owner{}):
		case c.In != InCookie && !asked && (access.SameKind || c.In != carrier || !o.session.owns(c)):
		case c.In != InCookie && asked && access.SameKind && c.Prefix != "" && fitOf(c.Credential, wanted) == fitsNot:
		default:
			access.Credentials = append(access.Credentials, c.Credential)
		}
	}
	slices.SortFunc(access.Credentials, func(a, b Credential) int {
		return cmp.Or(cmp.Compare(b.In, a.In), strings.Compare(a.Name, b.Name))
	})
	return access
}
