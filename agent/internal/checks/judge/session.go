package judge

import (
	"cmp"
	"slices"

	"belay/internal/users"
)

// A sign is an answer that shows whether a session was alive when it was given.
type sign struct {
	id    int64
	alive bool
}

type credential struct {
	viewer  *viewer
	kind    string
	session users.SessionID
}

// sessions holds the signs of each user's credentials, oldest first. A dead session is refused everything, so its
// refusals must not pass for access control that works.
type sessions map[credential][]sign

func followSessions(rows []*row) sessions {
	s := sessions{}
	for _, r := range rows {
		anonymous := r.anonymous
		if anonymous == nil || !anonymous.answered() || r.changesState {
			continue
		}
		for _, c := range append([]*cell{r.baseline}, r.cells...) {
			of := credential{c.viewer, c.kind, c.session}
			switch {
			case !c.answered() || c.lacksToken && !c.served():
			case c == r.baseline && r.lostItsLogin():
				s[of] = append(s[of], sign{c.id, false})
			case c.served() && r.isRecognised(c):
				s[of] = append(s[of], sign{c.id, true})
			}
		}
	}
	for _, signs := range s {
		slices.SortFunc(signs, func(a, b sign) int { return cmp.Compare(a.id, b.id) })
	}
	return s
}

// isRecognised reports whether a served answer shows that its request counted as a login. Two copies of a public page may
// differ by chance, so that is not enough.
func (r *row) isRecognised(c *cell) bool {
	anonymous := r.anonymous
	for name := range c.viewer.names {
		if c.texts.has(name) && !anonymous.texts.has(name) {
			return true
		}
	}
	return !anonymous.served() || c.samePage && !anonymous.samePage || anonymous.hasLogin && !c.hasLogin
}

// answered reports whether the answer says anything about access.
func (a *answer) answered() bool {
	return a.status != 0 && !a.throttle && (a.status < 502 || a.status > 504)
}

// lostItsLogin reports whether the owner no longer gets the captured content, but only what a visitor gets.
func (r *row) lostItsLogin() bool {
	b := r.baseline
	if r.anonymous == nil || b.served() && b.samePage {
		return false
	}
	// A server may word the refusal of a dead token differently from that of none.
	return b.status == 401 || b.isLike(r.anonymous.answer) || !b.served() && b.status == r.anonymous.status && b.status != 404
}

// wasDead reports whether the session that got an answer was dead by then. The next sign tells, or else the last.
func (s sessions) wasDead(c *cell) bool {
	signs := s[credential{c.viewer, c.kind, c.session}]
	if len(signs) == 0 {
		return false
	}
	next, _ := slices.BinarySearchFunc(signs, c.id, func(s sign, id int64) int { return cmp.Compare(s.id, id) })
	// A page may have gone, or may ask for the password again, while the session lives on.
	return !signs[len(signs)-1].alive && !slices.ContainsFunc(signs[next:], func(s sign) bool { return s.alive }) ||
		next < len(signs)-1 && !signs[next].alive && !signs[next+1].alive
}

// Ended returns, for each session that has stopped working, the first answer that shows it. Call it after Outcomes.
// One refusal may have another cause, so it takes two, unless the session never worked at all.
func (j *Judge) Ended() (exchanges []int64) {
	for _, signs := range j.sessions {
		first := len(signs)
		for first > 0 && !signs[first-1].alive {
			first--
		}
		if first == 0 || len(signs)-first > 1 {
			exchanges = append(exchanges, signs[first].id)
		}
	}
	slices.Sort(exchanges)
	return exchanges
}
