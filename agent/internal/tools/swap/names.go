package swap

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"belay/agent/internal/tools"
	"belay/agent/internal/tools/visible"
	"belay/internal/access"
	"belay/internal/httpmsg"
	"belay/internal/users"
)

// Who is whom a model or the tester has named.
type Who struct {
	User string // the real name, or access.Nobody; empty if Exchange belongs to no known user
	// Exchange is the one that was named, if any.
	Exchange httpmsg.Exchange
}

// Resolve reads a user's name as the redactor shows it, "none", or the id of an exchange (12, #12 or @12). It compares only
// redacted names, so that no guess at a hidden one is confirmed, and it knows no user whose exchanges the scope all hides.
func (s *Swapper) Resolve(ctx context.Context, written string, traffic *visible.Traffic) (Who, error) {
	written = strings.TrimSpace(written)
	if strings.EqualFold(written, access.Nobody) {
		return Who{User: access.Nobody}, nil
	}
	if id, err := strconv.ParseInt(strings.TrimLeft(written, "#@"), 10, 64); err == nil {
		x, _, err := traffic.Exchange(ctx, tools.ExchangeID(id))
		if err != nil {
			return Who{}, s.withHint(ctx, err, s.roster.Users(), traffic)
		}
		return Who{User: s.roster.NameOfMaker(id), Exchange: x}, nil
	}
	isWritten := func(name string) bool { return strings.EqualFold(s.Shown(name), written) }
	matching := slices.DeleteFunc(s.roster.Users(), func(u users.User) bool {
		return !isWritten(u.Name) && !slices.ContainsFunc(u.Aliases, isWritten)
	})
	seen, err := s.visibleAmong(ctx, matching, traffic)
	if err != nil {
		return Who{}, err
	}
	if named := slices.DeleteFunc(slices.Clone(seen), func(u seenUser) bool { return !isWritten(u.name) }); len(named) > 0 {
		seen = named // a name comes before another user's alias
	}
	switch len(seen) {
	case 1:
		return Who{User: seen[0].name}, nil
	case 0:
		return Who{}, s.withHint(ctx, errors.New("no user has that name"), s.roster.Users(), traffic)
	}
	return Who{}, s.withHint(ctx, errors.New("that name fits several users"), matching, traffic)
}

// A seenUser is a user with one of their exchanges that tools may see.
type seenUser struct {
	name     string
	exchange int64
}

// visibleAmong reads all traffic only if the scope hides how some user's session began.
func (s *Swapper) visibleAmong(ctx context.Context, all []users.User, traffic *visible.Traffic) (seen []seenUser, err error) {
	unsure := map[string]bool{}
	for _, u := range all {
		id := int64(u.Best().ID)
		if _, err := traffic.Summary(ctx, tools.ExchangeID(id)); err == nil && s.roster.NameOfMaker(id) == u.Name {
			seen = append(seen, seenUser{u.Name, id})
		} else {
			unsure[u.Name] = true
		}
	}
	if len(unsure) == 0 {
		return seen, nil
	}
	err = traffic.EachID(ctx, func(id int64) {
		if name := s.roster.NameOfMaker(id); unsure[name] {
			seen = append(seen, seenUser{name, id})
			delete(unsure, name)
		}
	})
	return seen, err
}

// withHint ends an error with the users that could be named.
func (s *Swapper) withHint(ctx context.Context, why error, among []users.User, traffic *visible.Traffic) error {
	const most = 12
	seen, err := s.visibleAmong(ctx, among, traffic)
	if err != nil {
		return err
	}
	hint, joint := "give the id of an exchange that the user made", ", or one of: "
	for _, u := range seen[:min(len(seen), most)] {
		hint += fmt.Sprintf("%s%s (#%d)", joint, s.Shown(u.name), u.exchange)
		joint = ", "
	}
	return fmt.Errorf("%w; %s", why, hint)
}

// Shown returns the name of a user or of a field as a model may see it, on one line.
func (s *Swapper) Shown(name string) string {
	if _, known := s.names[name]; !known {
		s.names[name] = strings.Join(strings.Fields(string(s.redactor.Text(name).Searchable())), " ")
	}
	return s.names[name]
}
