package accesstest

import (
	"cmp"
	"slices"
	"strings"

	"belay/internal/access"
	"belay/internal/httpmsg"
	"belay/internal/users"
)

// maxUsers bounds the users of one test, since its size grows with their square.
const maxUsers = 12

const notSent = "not sent yet; /access goes on with it"

// chooseUsers returns the users who take part, and how many more there are. Those with a name come first, and then the busiest.
// Someone with no name whose session is dead can never be played again.
func chooseUsers(roster *users.Roster, reads []read) (chosen []string, more int) {
	owns := map[string]bool{}
	for _, r := range reads {
		owns[r.owner] = true
	}
	reach := newReach(roster)
	targets := slices.CompactFunc(slices.SortedFunc(slices.Values(reads), func(a, b read) int {
		return cmp.Or(strings.Compare(a.Target.Host, b.Target.Host), a.Target.Port-b.Target.Port)
	}), func(a, b read) bool { return a.Target == b.Target })
	all := slices.DeleteFunc(slices.Clone(roster.Users()), func(u users.User) bool { return !u.Named && u.State == users.Dead })
	rank := func(u users.User) int {
		if u.Named {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(all, func(a, b users.User) int { return cmp.Or(rank(a)-rank(b), b.Exchanges-a.Exchanges) })
	for _, u := range all {
		switch {
		case len(chosen) == maxUsers && owns[u.Name]:
			more++
		case len(chosen) == maxUsers:
		case owns[u.Name] || slices.ContainsFunc(targets, func(r read) bool { return reach.has(u.Name, r) }):
			chosen = append(chosen, u.Name)
		}
	}
	return chosen, more
}

// reach remembers which users have credentials for which application. Cookies may be for one folder of a host.
type reach struct {
	roster *users.Roster
	known  map[reachKey]bool
}

type reachKey struct {
	user, folder string
	target       httpmsg.Target
}

func newReach(roster *users.Roster) reach { return reach{roster: roster, known: map[reachKey]bool{}} }

func (c reach) has(user string, r read) bool {
	path, _, _ := strings.Cut(r.Path, "?")
	folder, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	key := reachKey{user: user, folder: folder, target: r.Target}
	has, known := c.known[key]
	if !known {
		has = c.roster.HasCredentials(user, r.Target, path)
		c.known[key] = has
	}
	return has
}

// cellsOf returns a pending cell for each read and each user of its application but the owner, and one for no login.
func cellsOf(roster *users.Roster, reads []read, names []string) (cells []access.Cell) {
	reach := newReach(roster)
	for _, r := range reads {
		if !slices.Contains(names, r.owner) {
			continue
		}
		for _, as := range append(slices.Clip(names), access.Nobody) {
			if as != r.owner && (as == access.Nobody || reach.has(as, r)) {
				cells = append(cells, access.Cell{
					Exchange: r.ID, Method: r.Method, Target: r.Target, Path: r.Path, Owner: r.owner, As: as,
					Verdict: access.Skipped, Reason: notSent, Pending: true,
				})
			}
		}
	}
	return cells
}

// rowsIn returns the runs of cells that belong to one exchange. They share the memory of cells.
func rowsIn(cells []access.Cell) (rows []access.Row) {
	for start, end := 0, 0; start < len(cells); start = end {
		for end < len(cells) && cells[end].Exchange == cells[start].Exchange {
			end++
		}
		rows = append(rows, cells[start:end])
	}
	return rows
}

// interleave orders reads of one rank so that each owner's are spread evenly. Every user's own requests then show, all
// through the test, that their session is alive. What changes state comes last.
func interleave(reads []read) {
	type group struct {
		owner string
		rank  int
	}
	sizes, taken, place := map[group]int{}, map[group]int{}, map[int64]float64{}
	for _, r := range reads {
		sizes[group{r.owner, r.rank}]++
	}
	for _, r := range reads {
		g := group{r.owner, r.rank}
		place[r.ID] = float64(r.rank) + float64(taken[g])/float64(sizes[g])
		if r.changesState {
			place[r.ID] += maxPerEndpoint
		}
		taken[g]++
	}
	slices.SortStableFunc(reads, func(a, b read) int { return cmp.Compare(place[a.ID], place[b.ID]) })
}
