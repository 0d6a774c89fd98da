package users

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/internal/store"
)

// State says whether a session's credentials still work.
type State string

// The states.
const (
	Live    State = "live"
	Dead    State = "dead"
	Unknown State = "unknown"
)

// rank is higher for a better state.
func (s State) rank() int { return slices.Index([]State{Dead, Unknown, Live}, s) }

// A SessionID is the id of the exchange that began a session.
type SessionID int64

// A Maker is who made an exchange.
type Maker struct {
	User    string
	Session SessionID // zero if the tester gave the user this exchange alone
}

// A User is one account, with all its sessions. Its names and its role come from traffic, and are not redacted.
type User struct {
	Name, Role string
	RoleGiven  bool     // by the tester
	Named      bool     // false for a made-up name such as user-57
	Aliases    []string // other account names, and mail addresses
	Exchanges  int
	State      State // that of Best
	Sessions   []Session
}

// A Session is one login or one token, with the credentials that replaced its first.
type Session struct {
	ID    SessionID
	Kinds []string // such as "cookie sid", "Authorization: Bearer" or "query key"
	State State
	Why   string // such as "logged out at #40"
	// These are exchanges, or 0.
	Login, Logout int64
	Worked        int64 // the last in which it was served
}

// Best returns the newest of the user's login sessions in the best state, or of their tokens if they have no login.
func (u User) Best() Session {
	best := Session{State: Unknown, Why: "no credentials were seen"}
	hasLogin := slices.ContainsFunc(u.Sessions, func(s Session) bool { return s.Login != 0 && s.Kinds != nil })
	for _, s := range u.Sessions {
		if s.Kinds != nil && (s.Login != 0 || !hasLogin) && (best.ID == 0 || s.State.rank() >= best.State.rank()) {
			best = s
		}
	}
	return best
}

// Kinds returns the kinds of credential in all of the user's sessions.
func (u User) Kinds() (all []string) {
	for _, s := range u.Sessions {
		for _, kind := range s.Kinds {
			if !slices.Contains(all, kind) {
				all = append(all, kind)
			}
		}
	}
	return all
}

// A Roster is the users at one moment. It never changes, and its callers must not change the lists in a User.
type Roster struct {
	grouping  *grouping
	uses      []tokenUse
	now       time.Time
	until     time.Time // when some session's state changes by itself; zero for never
	decisions [2]int64  // as in store.UserStatus
	chosen    sync.Map  // the best session for each question so far, as a list of one
}

func newRoster(t *tracker, decisions []store.UserDecision, now time.Time) *Roster {
	sessions := make([]*session, len(t.Sessions))
	for i, s := range t.Sessions {
		sessions[i] = t.copyOf(s)
	}
	markEnded(sessions, t.Makers, decisions)
	r := &Roster{grouping: newGrouping(sessions, slices.Clone(t.Makers), decisions), uses: slices.Clone(t.Uses), now: now}
	for _, u := range r.grouping.groups {
		for _, s := range u.sessions {
			shown, until := r.describe(s, r.ownCredentials(s))
			u.Sessions = append(u.Sessions, shown)
			r.until = earlier(r.until, until)
		}
		u.State, u.cookiePaths = u.Best().State, cookiePathsOf(u.sessions)
	}
	return r
}

// copyOf returns a session that later traffic does not change, and in which each credential knows its owner.
// The lists that it shares only grow.
func (t *tracker) copyOf(original *session) *session {
	s := *original
	s.Subjects, s.Jar, s.Tokens = maps.Clone(s.Subjects), slices.Clone(s.Jar), slices.Clone(s.Tokens)
	for i := range s.Jar {
		s.Jar[i].owner = t.Owners[s.Jar[i].Digest]
	}
	for i := range s.Tokens {
		s.Tokens[i].Stored.owner = t.Owners[s.Tokens[i].Stored.Digest]
	}
	return &s
}

// ownCredentials returns all that identifies a session, for any destination.
func (r *Roster) ownCredentials(s *session) []storedCredential {
	return slices.DeleteFunc(slices.Concat(s.Jar, s.tokensInUse(r.uses)), func(c storedCredential) bool { return !s.owns(c) })
}

// describe returns a session as callers see it, with the state of some of its own credentials, and when that changes.
func (r *Roster) describe(s *session, own []storedCredential) (shown Session, until time.Time) {
	shown = Session{ID: SessionID(s.First), Login: s.Login, Logout: s.Logout, Worked: s.Health.Served}
	shown.State, shown.Why, until = s.stateAt(r.now, own)
	for _, c := range own {
		shown.Kinds = append(shown.Kinds, c.kind())
	}
	slices.Sort(shown.Kinds)
	shown.Kinds = slices.Compact(shown.Kinds)
	return shown, until
}

// Users returns the users in the order of their first appearance.
func (r *Roster) Users() []User {
	all := make([]User, len(r.grouping.groups))
	for i, u := range r.grouping.groups {
		all[i] = u.User
	}
	return all
}

func (r *Roster) group(name string) *group {
	for _, u := range r.grouping.groups {
		if strings.EqualFold(u.Name, name) {
			return u
		}
	}
	return nil
}

// User returns the user with a name, in any letter case.
func (r *Roster) User(name string) (User, bool) {
	if u := r.group(name); u != nil {
		return u.User, true
	}
	return User{}, false
}

// MakerOf returns who made an exchange. It reports false for a visitor with no login, and where that is uncertain.
func (r *Roster) MakerOf(exchange int64) (Maker, bool) {
	g := r.grouping
	u := g.ofExchange(exchange)
	if u == nil {
		return Maker{}, false
	}
	maker := Maker{User: u.Name}
	if number := g.sessionOf(exchange); g.ofSession(number) == u {
		maker.Session = SessionID(g.sessions[number-1].First)
	}
	return maker, true
}

// SessionOf returns the session that made an exchange.
func (r *Roster) SessionOf(exchange int64) (Session, bool) {
	maker, _ := r.MakerOf(exchange)
	u, _ := r.User(maker.User)
	at := slices.IndexFunc(u.Sessions, func(s Session) bool { return s.ID == maker.Session })
	if at < 0 {
		return Session{}, false
	}
	return u.Sessions[at], true
}

// NameOfMaker returns the name of the user who made an exchange, or "".
func (r *Roster) NameOfMaker(exchange int64) string {
	maker, _ := r.MakerOf(exchange)
	return maker.User
}

// NewestOf returns the ids of a user's exchanges, the newest first.
func (r *Roster) NewestOf(user string) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for id := int64(len(r.grouping.makers)) - 1; id > 0; id-- {
			if r.NameOfMaker(id) == user && !yield(id) {
				return
			}
		}
	}
}
