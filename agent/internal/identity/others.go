package identity

import (
	"cmp"
	"context"
	"slices"

	"belay/internal/store"
)

// A User is someone seen in the traffic.
type User struct {
	Name     string // empty if no login shows it
	Exchange int64  // one that Find takes for them
}

// Others returns the name of the user who made an exchange, and those who are known to be
// someone else and have live credentials for the query's destination, newest first.
func Others(ctx context.Context, st *store.Store, q Query, id int64) (name string, others []User, err error) {
	f := finder{Query: q, store: st, tracker: newTracker()}
	made, err := f.read(ctx, id)
	if err != nil || made == nil {
		return "", nil, err
	}
	if err := f.readNames(ctx); err != nil {
		return "", nil, err
	}
	const most = 8 // each costs a pass over the sessions
	var tried []*session
	for _, s := range slices.Backward(f.sessions) {
		if len(tried) == most || !made.differsFrom(s) || slices.ContainsFunc(tried, s.sameUser) {
			continue
		}
		tried = append(tried, s)
		theirs := cmp.Or(s.named, s.first)
		if who, err := f.byExchange(ctx, theirs, s); err == nil && !who.LoggedOut {
			others = append(others, User{f.names[s.account], theirs})
		}
	}
	return f.names[made.account], others, ctx.Err()
}

// differsFrom is true only on evidence: a session with no name may be anybody's.
func (s *session) differsFrom(other *session) bool {
	for issuer, name := range other.subjects {
		if known := s.subjects[issuer]; known != "" && name != "" {
			return known != name
		}
	}
	return s.account.name != "" && other.account.name != "" && s.account.name != other.account.name
}
