package users

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/httpmsg"
)

// State says whether a session's credentials still work.
type State string

// The states.
const (
	Live    State = "live"
	Dead    State = "dead"
	Unknown State = "unknown"
)

// A SessionID is the id of the exchange that began a session.
type SessionID int64

// A Maker is who made an exchange.
type Maker struct {
	User    string
	Session SessionID
}

// A User is one account, with all its sessions.
type User struct {
	Name, Role string
	RoleGiven  bool     // by the tester
	Named      bool     // false for a made-up name such as user-57
	Aliases    []string // other account names, and mail addresses
	Exchanges  int
	State      State
	Sessions   []Session
}

// A Session is one login or one token, with the credentials that replaced its first.
type Session struct {
	ID    SessionID
	Kinds []string // such as "cookie sid", "Authorization: Bearer" or "query key"
	State State
	Why   string // such as "logged out at #40"
	Login int64  // the exchange of its login, or 0
}

// Access is what a request needs to be a user's.
type Access struct {
	Session     Session
	Credentials []Credential
	SameKind    bool // the credentials are of the kind that was asked for
}

// A Roster is the users at one moment. It never changes.
type Roster struct {
	tracker  *tracker
	users    []User
	sessions [][]*session // of each user
	userOf   map[*session]int
	makers   map[int64]*session
}

func newRoster(t *tracker, makers map[int64]*session) *Roster {
	r := &Roster{tracker: t, makers: makers, userOf: map[*session]int{}}
	for _, s := range t.sessions {
		if s.guest {
			continue
		}
		i := slices.IndexFunc(r.sessions, func(own []*session) bool {
			return own[0].sameUser(s) || s.account.name != "" && own[0].account.name == s.account.name
		})
		if i < 0 {
			i = len(r.users)
			name := cmp.Or(s.account.name, fmt.Sprintf("user-%d", s.firstExchange))
			r.users = append(r.users, User{Name: name, Named: s.account.name != "", State: Dead})
			r.sessions = append(r.sessions, nil)
		}
		r.userOf[s] = i
		r.sessions[i] = append(r.sessions[i], s)
		r.users[i].Sessions = append(r.users[i].Sessions, r.describe(s))
		if s.logout == 0 {
			r.users[i].State = Unknown
		}
	}
	for _, s := range makers {
		if i, found := r.userOf[s]; found {
			r.users[i].Exchanges++
		}
	}
	return r
}

func (r *Roster) describe(s *session) Session {
	shown := Session{ID: SessionID(s.firstExchange), State: Unknown, Login: s.login}
	if s.logout != 0 {
		shown.State, shown.Why = Dead, fmt.Sprintf("logged out at #%d", s.logout)
	}
	for _, list := range s.jar {
		if c := list[0]; r.tracker.owners[c.Secret].session != nil {
			shown.Kinds = append(shown.Kinds, c.kind())
		}
	}
	slices.Sort(shown.Kinds)
	return shown
}

// Users returns the users in the order of their first appearance.
func (r *Roster) Users() []User { return slices.Clone(r.users) }

func (r *Roster) indexOf(name string) int {
	return slices.IndexFunc(r.users, func(u User) bool { return strings.EqualFold(u.Name, name) })
}

// User returns the user with a name, in any letter case.
func (r *Roster) User(name string) (User, bool) {
	if i := r.indexOf(name); i >= 0 {
		return r.users[i], true
	}
	return User{}, false
}

// MakerOf returns who made an exchange. It reports false for a visitor with no login, and where that is uncertain.
func (r *Roster) MakerOf(exchange int64) (Maker, bool) {
	s := r.makers[exchange]
	if i, found := r.userOf[s]; found {
		return Maker{r.users[i].Name, SessionID(s.firstExchange)}, true
	}
	return Maker{}, false
}

// Credentials returns a user's newest credentials for a destination, of the kind that the request like carries.
// They are all of one session, because a CSRF token fits only its own.
func (r *Roster) Credentials(user string, to httpmsg.Target, like []byte) (Access, error) {
	i := r.indexOf(user)
	if i < 0 {
		return Access{}, errors.New("no user has that name; list the users to see their names")
	}
	request := httpmsg.Parse(like)
	wanted := Carried(request)
	own := slices.Clone(r.sessions[i])
	slices.SortStableFunc(own, func(a, b *session) int {
		return cmp.Or(cmp.Compare(min(b.logout, 1), min(a.logout, 1)), a.renewed.Compare(b.renewed))
	})
	var other Access
	for _, s := range slices.Backward(own) {
		all := slices.DeleteFunc(s.credentials(to, request.Path(), r.tracker.uses), func(c Credential) bool {
			o := r.tracker.owners[c.Secret]
			return o.session != nil && !s.sameUser(o.session)
		})
		same := slices.DeleteFunc(slices.Clone(all), func(c Credential) bool {
			return !slices.ContainsFunc(wanted, func(w Credential) bool {
				return w.In == c.In && (c.In == InCookie || strings.EqualFold(w.kind(), c.kind()))
			})
		})
		identifies := func(c Credential) bool { return r.tracker.owners[c.Secret].session != nil }
		if slices.ContainsFunc(same, identifies) {
			return Access{Session: r.describe(s), Credentials: same, SameKind: true}, nil
		}
		if other.Credentials == nil && slices.ContainsFunc(all, identifies) {
			other = Access{Session: r.describe(s), Credentials: all}
		}
	}
	if other.Credentials == nil {
		return other, errors.New("that user has no credentials for this destination; log in there as that user")
	}
	return other, nil
}
