package call

import (
	"context"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/access"
)

// nameUsers says whose credentials each request of a card carries, and warns of one that mixes those of several users.
// It goes by the bytes that are sent, whatever the call's arguments say. The names are real ones, for the tester alone.
func (r *Runner) nameUsers(ctx context.Context, card *events.Card) {
	if len(card.Requests) == 0 {
		return
	}
	requests := make([]string, len(card.Requests))
	for i, request := range card.Requests {
		requests[i] = request.Bytes
	}
	all, err := r.Users.HoldersOf(ctx, requests)
	if err != nil {
		card.Warnings = append(card.Warnings, "belay cannot tell whose login is sent: "+err.Error())
	}
	for i, holders := range all {
		user := strings.Join(holders.Users, " and ")
		if holders.NoLogin {
			user = access.Nobody
		}
		card.Requests[i].User = user
		if mixed := "one request mixes the credentials of " + user; len(holders.Users) > 1 && !slices.Contains(card.Warnings, mixed) {
			card.Warnings = append(card.Warnings, mixed)
		}
	}
}
