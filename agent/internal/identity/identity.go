// Package identity tells apart the users in an engagement's traffic, and finds
// each one's newest credentials. Mixing two users up is the worst outcome, so
// an exchange that cannot be placed for sure stands for itself alone.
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
	// Request, if set, is the one to be sent. Of a user's sessions, one with its kind of credential is preferred.
	Request  []byte
	Redactor *privacy.Redactor
	// Hidden, if set, is true of the exchanges that the model may not name or hear of.
	Hidden func(store.Summary) bool
}

// Identity is a user's newest credentials for one destination.
type Identity struct {
	Label       string // such as "bob, logged in at #17"; it holds nothing hidden
	Credentials []Credential
	LoggedOut   bool // so the credentials are likely dead
}

// Find reads the destination's site once. Its errors are for a model, and hold nothing hidden.
func Find(ctx context.Context, st *store.Store, q Query) (Identity, error) {
	f := finder{Query: q, store: st, tracker: newTracker()}
	id, err := strconv.ParseInt(strings.TrimLeft(strings.TrimSpace(q.Name), "#@"), 10, 64)
	byID := err == nil
	made, err := f.read(ctx, id)
	if err != nil {
		return Identity{}, err
	}
	if err := f.readNames(ctx); err != nil {
		return Identity{}, err
	}
	var found Identity
	if byID {
		found, err = f.byExchange(ctx, id, made)
	} else {
		found, err = f.byName()
	}
	if err != nil {
		return found, fmt.Errorf("%w; %s", err, f.choices())
	}
	return found, nil
}

type finder struct {
	Query
	*tracker
	store *store.Store
	names map[account]string // as the model may see them
}

// read returns the session that made the exchange with the given id.
func (f *finder) read(ctx context.Context, id int64) (made *session, err error) {
	site := httpmsg.Site(f.Target.Host)
	wanted := func(s store.Summary) bool {
		static := s.Method == http.MethodGet && holds(s.Type, "image/", "font/", "/css", "javascript")
		return (!static || s.ID == id) && httpmsg.InDomain(strings.TrimSuffix(s.Target.Host, "."), site)
	}
	for x, err := range f.store.Exchanges.Each(ctx, store.Query{}, wanted) {
		if err != nil {
			return nil, err
		}
		if s := f.see(read(x)); x.ID == id {
			made = s
		}
	}
	return made, nil
}

func (f *finder) hides(x httpmsg.Exchange) bool {
	return f.Hidden != nil && f.Hidden(store.Summarize(x))
}

func (f *finder) byExchange(ctx context.Context, id int64, made *session) (Identity, error) {
	x, err := f.store.Exchanges.Get(ctx, id)
	switch {
	case err != nil:
		return Identity{}, err
	case f.hides(x):
		return Identity{}, fmt.Errorf("#%d is out of scope", id)
	case made != nil:
		return f.newest(made, fmt.Sprintf("the user of #%d", id))
	}
	own := read(x).carried
	switch {
	case len(own) == 0:
		return Identity{}, fmt.Errorf("#%d carries no whole credentials", id)
	case !strings.EqualFold(x.Target.Host, f.Target.Host):
		return Identity{}, fmt.Errorf("#%d went to another host, and nothing ties it to a user of this one", id)
	}
	return Identity{Label: fmt.Sprintf("exactly the credentials of #%d", id), Credentials: own}, nil
}

// newest picks one of a user's sessions: a live one if there is any. Two are never blended, as a CSRF token fits only its own.
func (f *finder) newest(of *session, nameless string) (Identity, error) {
	name := cmp.Or(f.names[of.account], nameless)
	own := slices.DeleteFunc(slices.Clone(f.sessions), func(s *session) bool { return !of.sameUser(s) })
	fits := map[*session]int{}
	wanted := slices.DeleteFunc(carried(0, httpmsg.Parse(f.Request)), func(c Credential) bool { return !c.identifies() })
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
				err = fmt.Errorf("the session of %s may be someone else's since #%d", name, o.first)
			}
			return taken
		})
		if slices.ContainsFunc(all, func(c Credential) bool { return f.owners[c.Secret].session != nil }) {
			return Identity{Label: name + s.history(), Credentials: all, LoggedOut: s.logout != 0}, nil
		}
	}
	return Identity{}, err
}

func (s *session) history() (text string) {
	if s.login != 0 {
		text = fmt.Sprintf(", logged in at #%d", s.login)
	}
	if s.logout != 0 {
		text += fmt.Sprintf(", logged out at #%d", s.logout)
	}
	return text
}
