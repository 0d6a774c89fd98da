package users

import (
	"context"
	"slices"

	"belay/internal/httpmsg"
)

// Holders says whose credentials a request carries.
type Holders struct {
	Users []string // in the order of their credentials; more than one is unusual
	// NoLogin says that nothing in the request's cookies, headers or query could be a login.
	NoLogin bool
}

// HoldersOf returns the holders of each of some requests, which need not have been sent.
func (d *Directory) HoldersOf(ctx context.Context, requests []string) ([]Holders, error) {
	roster, err := d.Roster(ctx)
	if err != nil {
		return nil, err
	}
	if err := d.lock.Lock(ctx); err != nil {
		return nil, err
	}
	defer d.lock.Unlock()
	all := make([]Holders, len(requests))
	for i, request := range requests {
		all[i] = d.tracker.holdersOf(httpmsg.Parse([]byte(request)), roster.grouping)
	}
	return all, nil
}

func (t *tracker) holdersOf(request httpmsg.Message, g *grouping) Holders {
	holders := Holders{NoLogin: true}
	for _, c := range t.headers.credentialsOf(0, request) {
		if IsCSRF(c.Name) || c.In == InCookie && IsPerBrowserCookie(c.Name) {
			continue
		}
		holders.NoLogin = false
		s := t.holder(digestOf(c.Secret))
		if s == nil || int(s.Number) > len(g.sessions) { // a session may be newer than the roster
			continue
		}
		if u := g.ofSession(s.Number); u != nil && !slices.Contains(holders.Users, u.Name) {
			holders.Users = append(holders.Users, u.Name)
		}
	}
	return holders
}
