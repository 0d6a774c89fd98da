package swap

import (
	"cmp"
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
// redacted names, so that no guess at a hidden one is confirmed, and it knows no user whose login the scope hides.
func (s *Swapper) Resolve(ctx context.Context, written string, traffic *visible.Traffic) (Who, error) {
	written = strings.TrimSpace(written)
	if strings.EqualFold(written, access.Nobody) {
		return Who{User: access.Nobody}, nil
	}
	named := slices.DeleteFunc(s.roster.Users(), func(u users.User) bool { return !isVisible(ctx, u, traffic) })
	id, err := strconv.ParseInt(strings.TrimLeft(written, "#@"), 10, 64)
	if err == nil {
		return s.makerOf(ctx, id, named, traffic)
	}
	isWritten := func(name string) bool { return strings.EqualFold(s.Shown(name), written) }
	matching := slices.DeleteFunc(slices.Clone(named), func(u users.User) bool { return !isWritten(u.Name) })
	if len(matching) == 0 {
		matching = slices.DeleteFunc(slices.Clone(named), func(u users.User) bool { return !slices.ContainsFunc(u.Aliases, isWritten) })
	}
	switch len(matching) {
	case 1:
		return Who{User: matching[0].Name}, nil
	case 0:
		return Who{}, errors.Join(ctx.Err(), fmt.Errorf("no user has that name; %s", s.hintAt(named)))
	}
	return Who{}, fmt.Errorf("that name fits several users; %s", s.hintAt(matching))
}

func (s *Swapper) makerOf(ctx context.Context, id int64, named []users.User, traffic *visible.Traffic) (Who, error) {
	x, _, err := traffic.Exchange(ctx, tools.ExchangeID(id))
	if err != nil {
		return Who{}, fmt.Errorf("%w; %s", err, s.hintAt(named))
	}
	maker, known := s.roster.MakerOf(id)
	if known && !slices.ContainsFunc(named, func(u users.User) bool { return u.Name == maker.User }) {
		s.names[maker.User] = fmt.Sprintf("the user of #%d", id)
	}
	return Who{User: maker.User, Exchange: x}, nil
}

// isVisible reports whether tools may see how any session of a user began.
func isVisible(ctx context.Context, u users.User, traffic *visible.Traffic) bool {
	return !traffic.ScopeOnly() || slices.ContainsFunc(u.Sessions, func(session users.Session) bool {
		_, err := traffic.Summary(ctx, tools.ExchangeID(cmp.Or(session.Login, int64(session.ID))))
		return err == nil
	})
}

func (s *Swapper) hintAt(named []users.User) string {
	const most, hint = 12, "give the id of an exchange that the user made"
	var list []string
	for _, u := range named[max(0, len(named)-most):] {
		if len(u.Sessions) > 0 {
			list = append(list, fmt.Sprintf("%s (#%d)", s.Shown(u.Name), u.Sessions[len(u.Sessions)-1].ID))
		}
	}
	if list == nil {
		return hint
	}
	return hint + ", or one of: " + strings.Join(list, ", ")
}

// Shown returns the name of a user or of a field as a model may see it, on one line.
func (s *Swapper) Shown(name string) string {
	if _, known := s.names[name]; !known {
		s.names[name] = strings.Join(strings.Fields(string(s.redactor.Text(name).Searchable())), " ")
	}
	return s.names[name]
}
