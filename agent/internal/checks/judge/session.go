package judge

import (
	"cmp"
	"net/http"
	"slices"

	"belay/internal/users"
)

// A sign is an answer that shows whether a session was alive when it was given.
type sign struct {
	id    int64
	alive bool
	weak  bool // a record that has been deleted would give the same
}

type credential struct {
	viewer  *viewer
	kind    string
	session users.SessionID
}

func (c *cell) credential() credential { return credential{c.viewer, c.kind, c.session} }

// A death is what is known of when a session ended.
type death struct {
	lastAlive int64 // 0 if it never worked
	shownBy   int64 // the first answer after that which was refused
	certain   bool  // one refusal may have another cause, such as a page that asks for the password again
}

// deaths holds the sessions that did not work to the end of a test. A dead session is refused everything, and gets the public
// version of every page, so none of its answers proves anything.
type deaths map[credential]death

func findDeaths(rows []*row) deaths {
	all := map[credential][]sign{}
	for _, r := range rows {
		if r.anonymous == nil || !r.anonymous.answered() || r.changesState {
			continue
		}
		for _, c := range append([]*cell{r.baseline}, r.cells...) {
			if s, isSign := r.signIn(c); isSign {
				all[c.credential()] = append(all[c.credential()], s)
			}
		}
	}
	found := deaths{}
	for of, signs := range all {
		slices.SortFunc(signs, func(a, b sign) int { return cmp.Compare(a.id, b.id) })
		if d, died := deathIn(signs); died {
			found[of] = d
		}
	}
	return found
}

// deathIn reads the signs of one session, oldest first.
func deathIn(signs []sign) (d death, died bool) {
	first := len(signs)
	for first > 0 && !signs[first-1].alive {
		first--
	}
	last := signs[first:]
	isStrong := slices.ContainsFunc(last, func(s sign) bool { return !s.weak })
	if !isStrong && (first > 0 || len(last) < 2) {
		return death{}, false
	}
	d = death{shownBy: last[0].id, certain: first == 0 || len(last) > 1}
	if first > 0 {
		d.lastAlive = signs[first-1].id
	}
	return d, true
}

// signIn returns what an answer shows about its session, and reports whether it shows anything.
func (r *row) signIn(c *cell) (sign, bool) {
	switch {
	case !c.answered() || c.lacksToken || c.status >= http.StatusInternalServerError || c == r.anonymous:
		return sign{}, false
	case c == r.baseline && !c.served():
		return sign{id: c.id, weak: c.status == http.StatusNotFound || c.status == http.StatusGone}, !r.showsViewer(c)
	case c == r.baseline && c.hasLogin && r.anonymous.hasLogin && !r.captured.hasLogin && !r.captured.cut && !r.showsViewer(c):
		return sign{id: c.id}, r.captured.served()
	case c == r.baseline && c.isLike(r.anonymous.answer) && (!c.samePage || c.kept < c.lost || c.renamed):
		return sign{id: c.id, weak: c.samePage && !c.renamed}, true
	}
	anonymous := r.anonymous
	isRecognised := r.showsViewer(c) || !anonymous.served() || c.samePage && !anonymous.samePage ||
		anonymous.hasLogin && !c.hasLogin || c == r.baseline && anonymous.lost >= anonymous.kept+plainData
	isVisitors := c.isLike(anonymous.answer) && anonymous.lost < plainData
	return sign{id: c.id, alive: true}, c.served() && isRecognised && !isVisitors
}

// showsViewer reports whether an answer has its viewer's name, and a visitor's has not.
func (r *row) showsViewer(c *cell) bool {
	for name := range c.viewer.names {
		if c.texts.has(name) && !r.anonymous.texts.has(name) {
			return true
		}
	}
	return false
}

// answered reports whether the answer says anything about access.
func (a *answer) answered() bool {
	return a.status != 0 && !a.throttle && (a.status < http.StatusBadGateway || a.status > http.StatusGatewayTimeout)
}

// wasDead reports whether the session that got an answer may have been dead by then.
func (d deaths) wasDead(c *cell) bool {
	end, died := d[c.credential()]
	return died && c.id > end.lastAlive
}

// Ended returns, for each session that has surely stopped working, the first answer that shows it. Call it after Outcomes.
func (j *Judge) Ended() (exchanges []int64) {
	for _, d := range j.deaths {
		if d.certain {
			exchanges = append(exchanges, d.shownBy)
		}
	}
	slices.Sort(exchanges)
	return exchanges
}

// A Standing is what the answer to a row's baseline shows.
type Standing struct {
	SamePage bool // it has most of what the captured answer had
	// LoggedIn and LoggedOut are both false unless the row's request with no login shows whether the session worked.
	LoggedIn, LoggedOut bool
}

// Standings returns the standing of each row. Call it after Outcomes.
func (j *Judge) Standings() []Standing {
	all := make([]Standing, len(j.rows))
	for i, r := range j.rows {
		all[i].SamePage = r.baseline.samePage
		if r.anonymous != nil && r.anonymous.answered() && !r.changesState {
			s, isSign := r.signIn(r.baseline)
			all[i].LoggedIn, all[i].LoggedOut = isSign && s.alive, isSign && !s.alive
		}
	}
	return all
}
