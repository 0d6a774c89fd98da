package history

import (
	"context"
	"slices"
	"strings"

	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/internal/users"
	"belay/privacy"
)

func (f Family) listUsers(ctx context.Context, page show.Page, _ tools.Invocation) (tools.Output, error) {
	roster, err := f.Users.Roster(ctx)
	if err != nil {
		return tools.Output{}, err
	}
	exchanges, sessions := map[string]int{}, map[users.SessionID]bool{}
	err = f.Traffic.EachID(ctx, func(id int64) {
		if maker, found := roster.MakerOf(id); found {
			exchanges[maker.User]++
			sessions[maker.Session] = true
		}
	})
	var visible []users.User
	for _, u := range roster.Users() {
		u.Exchanges = exchanges[u.Name]
		u.Sessions = slices.DeleteFunc(slices.Clone(u.Sessions), func(s users.Session) bool { return !sessions[s.ID] })
		if u.Exchanges > 0 {
			visible = append(visible, u)
		}
	}
	return show.PageOf(visible, page, userRow), err
}

// userRow redacts each part by itself, so that a name reads the same here as in a filter.
func userRow(_ context.Context, r *privacy.Redactor, u users.User) (privacy.Clean, error) {
	parts := []privacy.Clean{r.Text(u.Name)}
	if u.Role != "" {
		parts = append(parts, privacy.Format(" (%s)", r.Text(u.Role)))
	}
	best := u.Best()
	parts = append(parts, privacy.Format(": %s exchanges; session %s, %s", privacy.Number(u.Exchanges),
		r.Text(string(best.State)), r.Text(best.Why)))
	for _, kind := range u.Kinds() { // after a header's name and a colon, the redactor would take the scheme for a secret
		parts = append(parts, privacy.Fixed("; "), r.Text(strings.Replace(kind, ": ", " scheme ", 1)))
	}
	return privacy.Join(parts...), nil
}
