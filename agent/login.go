package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools/requests"
)

// ErrNotLoggedIn says that a login was denied, was not possible or has failed. The result that was emitted last says which.
var ErrNotLoggedIn = errors.New("the user is not logged in; log in as that user in the browser")

// LogIn logs a user in again with their captured login. Each request has a card of its own: one for a fresh copy of the login's
// form, if it needs that, and one for the login. It needs no model, and returns nil only if the user has a new session.
func (c *Chat) LogIn(ctx context.Context, user string, emit func(events.Event)) error {
	c.busy.Lock()
	defer c.busy.Unlock()
	if err := c.catchUp(ctx); err != nil {
		return err
	}
	return c.logIn(ctx, c.forCommand(emit), user)
}

// logIn is LogIn for a caller that holds the chat.
func (c *Chat) logIn(ctx context.Context, t *transcript, user string) error {
	arguments, err := c.loginArguments(ctx, user)
	if err != nil {
		return err
	}
	const steps = 2
	for range steps {
		result, offers := t.performStep(ctx, requests.UserLogin, user, gate.Call{Arguments: arguments})
		if result.Outcome != events.OK {
			break
		}
		if !slices.Contains(offers, requests.UserLogin) {
			return nil
		}
	}
	return cmp.Or(ctx.Err(), ErrNotLoggedIn)
}

// loginArguments names a user by an exchange of theirs, since the tool knows a hidden name only by its stand-in.
func (c *Chat) loginArguments(ctx context.Context, user string) (string, error) {
	roster, err := c.chats.users.Roster(ctx)
	if err != nil {
		return "", err
	}
	known, _ := roster.User(user)
	for _, session := range known.Sessions {
		id := cmp.Or(session.Login, int64(session.ID))
		if maker, _ := roster.MakerOf(id); maker.User == known.Name {
			user = fmt.Sprint("#", id)
			if session.Login != 0 {
				break
			}
		}
	}
	arguments, err := json.Marshal(map[string]string{"user": user})
	return string(arguments), err
}
