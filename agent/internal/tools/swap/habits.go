package swap

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belay/agent/internal/tools/prepare"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

// A habit is what a user's client has lately sent in one header of the application's own, such as the id of their tenant.
type habit struct {
	values   []found // distinct, the newest first
	requests int
}

// isSteady reports whether the header says who is asking, and not which request this is.
func (h habit) isSteady() bool {
	const mostValues, fewestUses = 2, 3
	return len(h.values) > 0 && len(h.values) <= mostValues && h.requests >= fewestUses*len(h.values)
}

func (h habit) has(f found) bool {
	return slices.ContainsFunc(h.values, func(own found) bool { return own.value == f.value })
}

type userAt struct {
	user string
	to   httpmsg.Target
}

// isApplicationsHeader is false for what HTTP clients send by themselves, and for what describes one request.
func isApplicationsHeader(name string) bool {
	starts := []string{
		"accept", "authorization", "cache-", "connection", "content-", "cookie", "dnt", "host", "hx-", "if-", "origin", "pragma",
		"priority", "range", "referer", "sec-", "transfer-", "turbo-", "upgrade", "user-agent", "x-http-method", "x-method",
		"x-requested-with",
	}
	name = strings.ToLower(name)
	return name != "te" && !slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(name, start) })
}

// habitsOf returns a user's habits by the header's name in lower case.
func (s *Swapper) habitsOf(ctx context.Context, of userAt) (map[string]habit, error) {
	const enough, mostRead = 30, 300
	if known, found := s.habits[of]; found {
		return known, nil
	}
	habits, read, counted := map[string]habit{}, 0, 0
	for id := range s.roster.NewestOf(of.user) {
		x, err := s.store.Exchanges.Get(ctx, id)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		if x.Source.IsTest() { // a test sends thousands
			continue
		}
		read++
		if x.Target == of.to && addHabits(habits, x) {
			counted++
		}
		if counted == enough || read == mostRead {
			break
		}
	}
	s.habits[of] = habits
	return habits, nil
}

// addHabits counts the application's own headers in a request, and reports whether it has any.
func addHabits(habits map[string]habit, x httpmsg.Exchange) (hasAny bool) {
	for _, header := range httpmsg.Parse(x.Request).Headers {
		if !isApplicationsHeader(header.Name) {
			continue
		}
		name, sent := strings.ToLower(header.Name), found{value: header.Value, exchange: x.ID}
		h := habits[name]
		if !h.has(sent) {
			h.values = append(h.values, sent)
		}
		h.requests++
		habits[name], hasAny = h, true
	}
	return hasAny
}

// setHabits gives a request the user's own value of each header that is no secret, but is steadily one thing for them and
// another for the maker of x. With the maker's tenant beside it, their token would be refused everywhere.
func (s *Swapper) setHabits(ctx context.Context, x httpmsg.Exchange, user string, wanted *prepare.Request) error {
	own, err := s.tiesOf(ctx, x)
	maker := s.roster.NameOfMaker(x.ID)
	if err != nil || maker == "" || maker == user {
		return err
	}
	for _, header := range httpmsg.Parse(x.Request).Headers {
		at, name := place{inHeader, header.Name}, strings.ToLower(header.Name)
		if !isApplicationsHeader(name) || own.hasTokenAt(at) || slices.ContainsFunc(own.credentials, at.equals) {
			continue
		}
		makers, err := s.habitsOf(ctx, userAt{maker, x.Target})
		if err != nil {
			return err
		}
		if !makers[name].isSteady() {
			continue
		}
		theirs, err := s.habitsOf(ctx, userAt{user, x.Target})
		if err != nil {
			return err
		}
		if !theirs[name].isSteady() || slices.ContainsFunc(theirs[name].values, makers[name].has) {
			continue
		}
		newest := theirs[name].values[0]
		value, err := s.standInFor(ctx, at.holding(newest.value), newest.exchange)
		if err != nil {
			return err
		}
		at.set(&wanted.Masked, value.masked)
		at.set(&wanted.Draft, value.shown)
	}
	return nil
}
