// Package identity tells apart the users in an engagement's traffic, and finds each one's newest credentials. Mixing
// two users up is the worst outcome, so an exchange whose user is uncertain is tied to no other exchange.
//
// Start with Find and Others. Both replay a site's exchanges through a tracker, which sorts them into sessions.
package identity

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/privacy"
)

// Query asks for an identity's credentials.
type Query struct {
	// Name is what a model wrote: the id of an exchange (12, #12 or @12), or a user name as Redactor shows it.
	Name   string
	Target httpmsg.Target
	Path   string
	// Request, if set, is the request to be sent. Among a user's sessions, one with the same kind of credential is preferred.
	Request  []byte
	Redactor *privacy.Redactor
	// Hidden, if set, reports whether an exchange is one that the model may not name or be told about.
	Hidden func(store.Summary) bool
}

// Identity is a user's newest credentials for one destination.
type Identity struct {
	Label       string // such as "bob, logged in at #17"; safe to show to a model
	Credentials []Credential
	LoggedOut   bool // the user has logged out, so the credentials are probably dead
}

// Find returns the credentials of the user that q names. It reads the destination's site once. Its errors are written
// for a model, and hold nothing that is hidden from it.
func Find(ctx context.Context, st *store.Store, q Query) (Identity, error) {
	f := finder{Query: q, store: st, tracker: newTracker()}
	id, err := strconv.ParseInt(strings.TrimLeft(strings.TrimSpace(q.Name), "#@"), 10, 64)
	byID := err == nil
	maker, err := f.trackSite(ctx, id)
	if err != nil {
		return Identity{}, err
	}
	if err := f.readNames(ctx); err != nil {
		return Identity{}, err
	}
	var found Identity
	if byID {
		found, err = f.byExchange(ctx, id, maker)
	} else {
		found, err = f.byName()
	}
	if err != nil {
		return found, fmt.Errorf("%w; %s", err, f.hintAtUsers())
	}
	return found, nil
}

// A finder answers one Query from the sessions that its tracker has found.
type finder struct {
	Query
	*tracker
	store *store.Store
	names map[account]string // user names, redacted as the model may see them
}

// trackSite passes the exchanges of the destination's site to the tracker, and returns the session that made the
// exchange with the given id.
func (f *finder) trackSite(ctx context.Context, id int64) (maker *session, err error) {
	site := httpmsg.Site(f.Target.Host)
	wanted := func(s store.Summary) bool {
		static := s.Method == http.MethodGet && containsAny(s.Type, "image/", "font/", "/css", "javascript")
		return (!static || s.ID == id) && httpmsg.InDomain(strings.TrimSuffix(s.Target.Host, "."), site)
	}
	for x, err := range f.store.Exchanges.Each(ctx, store.Query{}, wanted) {
		if err != nil {
			return nil, err
		}
		if s := f.observe(parseExchange(x)); x.ID == id {
			maker = s
		}
	}
	return maker, nil
}

func (f *finder) hides(x httpmsg.Exchange) bool {
	return f.Hidden != nil && f.Hidden(store.Summarize(x))
}

func (f *finder) byExchange(ctx context.Context, id int64, maker *session) (Identity, error) {
	x, err := f.store.Exchanges.Get(ctx, id)
	switch {
	case err != nil:
		return Identity{}, err
	case f.hides(x):
		return Identity{}, fmt.Errorf("#%d is out of scope", id)
	case maker != nil:
		return f.newestIdentity(maker, fmt.Sprintf("the user of #%d", id))
	}
	own := parseExchange(x).carried
	switch {
	case len(own) == 0:
		return Identity{}, fmt.Errorf("#%d carries no whole credentials", id)
	case !strings.EqualFold(x.Target.Host, f.Target.Host):
		return Identity{}, fmt.Errorf("#%d went to another host, and nothing ties it to a user of this one", id)
	}
	return Identity{Label: fmt.Sprintf("exactly the credentials of #%d", id), Credentials: own}, nil
}

// newestIdentity picks one of a user's sessions, a live one if there is any, and returns its credentials. Two sessions
// are never blended, because a CSRF token fits only its own.
func (f *finder) newestIdentity(of *session, nameless string) (Identity, error) {
	name := cmp.Or(f.names[of.account], nameless)
	own := slices.DeleteFunc(slices.Clone(f.sessions), func(s *session) bool { return !of.sameUser(s) })
	fits := map[*session]int{}
	wanted := slices.DeleteFunc(credentialsOf(0, httpmsg.Parse(f.Request)), func(c Credential) bool { return !c.identifies() })
	for _, s := range own {
		if slices.ContainsFunc(s.credentials(f.Target, f.Path, f.uses), func(c Credential) bool {
			return slices.ContainsFunc(wanted, func(w Credential) bool { return w.key() == c.key() })
		}) {
			fits[s] = 1
		}
	}
	slices.SortStableFunc(own, func(a, b *session) int {
		return cmp.Or(fits[a]-fits[b], cmp.Compare(min(b.logout, 1), min(a.logout, 1)), a.renewed.Compare(b.renewed))
	})
	err := fmt.Errorf("%s has no credentials for this destination", name)
	for _, s := range slices.Backward(own) {
		all := slices.DeleteFunc(s.credentials(f.Target, f.Path, f.uses), func(c Credential) bool {
			o := f.owners[c.Secret]
			taken := o.session != nil && !of.sameUser(o.session)
			if taken {
				err = fmt.Errorf("the session of %s may be someone else's since #%d", name, o.firstExchange)
			}
			return taken
		})
		if slices.ContainsFunc(all, func(c Credential) bool { return f.owners[c.Secret].session != nil }) {
			return Identity{Label: name + s.loginSummary(), Credentials: all, LoggedOut: s.logout != 0}, nil
		}
	}
	return Identity{}, err
}

func (s *session) loginSummary() (text string) {
	if s.login != 0 {
		text = fmt.Sprintf(", logged in at #%d", s.login)
	}
	if s.logout != 0 {
		text += fmt.Sprintf(", logged out at #%d", s.logout)
	}
	return text
}

// A User is someone seen in the traffic.
type User struct {
	Name     string // empty if no login shows the name
	Exchange int64  // an exchange that Find attributes to this user
}

// Others returns the name of the user who made an exchange. It also returns the users who are known to be someone else
// and have live credentials for the query's destination, newest first.
func Others(ctx context.Context, st *store.Store, q Query, id int64) (name string, others []User, err error) {
	f := finder{Query: q, store: st, tracker: newTracker()}
	maker, err := f.trackSite(ctx, id)
	if err != nil || maker == nil {
		return "", nil, err
	}
	if err := f.readNames(ctx); err != nil {
		return "", nil, err
	}
	const most = 8 // each user costs a pass over the sessions
	var tried []*session
	for _, s := range slices.Backward(f.sessions) {
		if len(tried) == most || !maker.differsFrom(s) || slices.ContainsFunc(tried, s.sameUser) {
			continue
		}
		tried = append(tried, s)
		theirs := cmp.Or(s.nameExchange, s.firstExchange)
		if who, err := f.byExchange(ctx, theirs, s); err == nil && !who.LoggedOut {
			others = append(others, User{f.names[s.account], theirs})
		}
	}
	return f.names[maker.account], others, ctx.Err()
}

// differsFrom reports whether two sessions are known to be of different users. A session with no name may be anybody's.
func (s *session) differsFrom(other *session) bool {
	for issuer, name := range other.subjects {
		if known := s.subjects[issuer]; known != "" && name != "" {
			return known != name
		}
	}
	return s.account.name != "" && other.account.name != "" && s.account.name != other.account.name
}
