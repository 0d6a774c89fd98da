package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/internal/access"
)

// excuseAdministrator calls a user's exposed cells shared if the user administers their owner.
func (j *Judge) excuseAdministrator(user *viewer, pairs []pair) {
	evidence := map[*viewer]string{}
	for _, p := range pairs {
		if p.cell.Verdict != access.Exposed || !p.cell.served() && !p.changesState {
			continue
		}
		why, known := evidence[p.owner]
		if !known {
			why = j.whyAdministers(user, p.owner, pairs)
			evidence[p.owner] = why
		}
		if why != "" {
			p.cell.decide(access.Shared, "%s is an administrator, %s", user.Name, why)
		}
	}
}

// namesAdminArea reports whether a segment of a path is such as admin, administration or wp-admin.
func namesAdminArea(segment string) bool {
	segment = strings.ToLower(segment)
	return strings.HasPrefix(segment, "admin") || strings.Contains(segment, "-admin") || strings.Contains(segment, "_admin")
}

// getsOnlyRefusals reports whether a user's pages in an administration area are all public, or as short as a refusal with 200.
func (j *Judge) getsOnlyRefusals(user *viewer) bool {
	const longestRefusal = 4 // phrases
	tested, anyReal := false, false
	for _, r := range j.rows {
		if r.owner == user && r.isAdminArea && r.anonymous != nil {
			tested = true
			anyReal = anyReal || r.anonymous.Verdict != access.Public && len(r.content) > longestRefusal
		}
	}
	return tested && !anyReal
}

func isAdministratorRole(role string) bool {
	role = strings.ToLower(role)
	return strings.Contains(role, "admin") || strings.Contains(role, "superuser") || role == "root"
}

// whyAdministers returns the evidence that a user is above an owner, or "". Pairs are the user's cells.
func (j *Judge) whyAdministers(user, owner *viewer, pairs []pair) string {
	switch {
	case isAdministratorRole(user.Role):
		return "by their role"
	case user.RoleGiven || isAdministratorRole(owner.Role) || j.reservedFor(owner, user) != nil:
		return ""
	}
	const instead = "; give them another role if that is wrong"
	reserved := j.reservedFor(user, owner)
	switch {
	case reserved != nil && reserved.isAdminArea:
		return fmt.Sprintf("by their browsing at #%d", reserved.captured.id) + instead
	case len(user.adminPages) > 1 && len(owner.adminPages) == 0 && !j.getsOnlyRefusals(user):
		return fmt.Sprintf("by their browsing at #%d", slices.Min(slices.Collect(maps.Values(user.adminPages)))) + instead
	case reserved != nil && readsAllOf(owner, pairs):
		return fmt.Sprintf("as they alone may use #%d, and are refused nothing", reserved.captured.id) + instead
	}
	return ""
}

// reservedFor returns a row of a user's that names no record, and that another user is refused. It prefers one in an
// administration area.
func (j *Judge) reservedFor(user, other *viewer) (found *row) {
	for _, r := range j.rows {
		if r.owner != user || r.namesSomething() || found != nil && found.isAdminArea {
			continue
		}
		last, visited := other.visits[r.key]
		refused := func(c *cell) bool { return c.viewer == other && c.Verdict == access.Denied }
		if visited && !last.served || slices.ContainsFunc(r.cells, refused) {
			found = r
		}
	}
	return found
}

// readsAllOf reports whether a user's cells have several records of an owner's, and no refusal.
func readsAllOf(owner *viewer, pairs []pair) bool {
	const several = 3
	read := 0
	for _, p := range pairs {
		switch {
		case p.owner != owner:
		case p.cell.Verdict == access.Denied && (!p.cell.served() || !p.cell.samePage): // an empty list is no refusal
			return false
		case p.cell.Verdict == access.Exposed:
			read++
		}
	}
	return read >= several
}
