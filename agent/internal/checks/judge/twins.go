package judge

import "belay/internal/access"

// doubtTwins withdraws the exposures between two users who seem to be one account. That is so if one of them has no
// name, nothing tells them apart, and they get the same even at an address that names no record.
func doubtTwins(rows []*row) {
	type couple struct{ a, b *viewer }
	alike, apart := map[couple]bool{}, map[couple]bool{}
	for _, r := range rows {
		for _, c := range r.cells {
			both := []couple{{r.owner, c.viewer}, {c.viewer, r.owner}}
			switch {
			case c.Verdict == access.Denied || c.Verdict == access.Own && c.lost >= plainData && !r.gets(c):
				apart[both[0]], apart[both[1]] = true, true
			case (c.Verdict == access.Exposed || c.Verdict == access.Shared) && !r.namesSomething():
				alike[both[0]], alike[both[1]] = true, true
			}
		}
	}
	for _, r := range rows {
		for _, c := range r.cells {
			both := couple{r.owner, c.viewer}
			if c.Verdict == access.Exposed && c != r.anonymous && (r.owner.Unnamed || c.viewer.Unnamed) && alike[both] && !apart[both] {
				c.decide(access.Unsure, "%s and %s get the same everywhere, and may be one account; /users can merge or name them",
					r.owner.Name, c.viewer.Name)
			}
		}
	}
}
