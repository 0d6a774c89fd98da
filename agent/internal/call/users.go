package call

import (
	"context"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/access"
	"belay/internal/httpmsg"
	"belay/privacy"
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
		if holders.NoLogin && !hasTokenElsewhere(card.Requests[i], card.Secrets) {
			user = access.Nobody
		}
		card.Requests[i].User = user
		if mixed := "one request mixes the credentials of " + user; len(holders.Users) > 1 && !slices.Contains(card.Warnings, mixed) {
			card.Warnings = append(card.Warnings, mixed)
		}
	}
}

// hasTokenElsewhere reports whether a request has a secret that could be a login in its address or its body.
func hasTokenElsewhere(r events.Request, secrets []events.Secret) bool {
	request := httpmsg.Parse([]byte(r.Masked))
	text := request.Path() + " " + string(request.Body)
	logins := []string{privacy.Cookie.Noun(), privacy.JWT.Noun(), privacy.Credential.Noun()}
	return slices.ContainsFunc(secrets, func(s events.Secret) bool {
		return slices.Contains(logins, s.Kind) && strings.Contains(text, s.Marker)
	})
}
