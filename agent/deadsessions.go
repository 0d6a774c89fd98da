package agent

import (
	"context"
	"slices"

	"belay/internal/users"
)

// hasDeadSession reports whether any user has a session that no longer works.
func (c *Chat) hasDeadSession(ctx context.Context) bool {
	roster, err := c.chats.users.Roster(ctx)
	return err == nil && slices.ContainsFunc(roster.Users(), func(u users.User) bool {
		return slices.ContainsFunc(u.Sessions, func(s users.Session) bool { return s.State == users.Dead })
	})
}

// offerLogins has each user log in again who has not been offered that, and reports whether any did.
func (c *Chat) offerLogins(_ context.Context, t *transcript, dead []string, offered map[string]bool) (any bool) {
	for _, name := range dead {
		if !offered[name] {
			offered[name] = true
			t.notify(name + "'s session is dead; log in again in the browser")
		}
	}
	return false
}
