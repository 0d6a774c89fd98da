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

// offerLogins puts the login of each user on a card, unless it has been offered before. It reports whether any worked.
func (t *transcript) offerLogins(ctx context.Context, dead []string, offered map[string]bool) (worked bool) {
	for _, name := range dead {
		if offered[name] || ctx.Err() != nil {
			continue
		}
		offered[name] = true
		t.notify(name + "'s session is dead, so belay offers to log in again first")
		worked = t.chat.logIn(ctx, t, name) == nil || worked
	}
	return worked
}
