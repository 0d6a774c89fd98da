package judge

import (
	"slices"

	"belay/internal/access"
)

// A trail is where the answers lead that one user is meant to get.
type trail struct {
	gained  set             // links that have appeared on the user's own pages, though nobody shared anything
	offered set             // other links in those answers
	menus   set             // those of them that stand in a menu, or in a public page
	within  map[hash]string // those of them in answers about a shared record, each with the template of such an answer
	areas   set             // the addresses at which the user gets a page of their own
	public  set             // records that anybody can read a part of
	shared  map[hash]int64  // private records that the user is meant to read, each with an exchange that shows it
	content set             // the texts of the answers that are public or shared
}

// newTrail returns a trail that has followed nothing yet, but knows what is public and which links to distrust.
func (j *Judge) newTrail(user *viewer) *trail {
	t := &trail{
		gained: set{}, offered: set{}, menus: set{}, within: map[hash]string{}, areas: set{}, public: set{},
		shared: map[hash]int64{}, content: set{},
	}
	for _, r := range j.rows {
		if r.isOpenToAll() && len(r.records) > 0 && r.anonymous.kept > 0 {
			t.public.add(r.records[len(r.records)-1])
		}
		t.noteGains(r, user)
	}
	for to, first := range user.links {
		if first.absent != 0 && !j.othersChangedBetween(user, first.absent, first.id) {
			t.gained.add(to)
		}
	}
	return t
}

func (t *trail) noteGains(r *row, user *viewer) {
	if r.owner == user && !r.captured.cut {
		for link := range r.baseline.links {
			if user.links[link].id == 0 {
				t.gained.add(link)
			}
		}
	}
	// No record was made that a link with no id could lead to, so after a new login it shows a new right.
	first := user.links[r.key]
	cameBetween := func(login int64) bool { return first.absent < login && login < first.id }
	if first.absent != 0 && !r.namesSomething() && slices.ContainsFunc(user.Logins, cameBetween) {
		t.gained.add(r.key)
	}
}

// othersChangedBetween reports whether the traffic has what could have shared something with a user between two exchanges.
func (j *Judge) othersChangedBetween(user *viewer, from, to int64) bool {
	for _, other := range j.viewers {
		if other != user && other.changedBetween(from, to) {
			return true
		}
	}
	return false
}

// follow takes in an answer that the user is meant to get. A list that has records of their own is no shared record.
func (t *trail) follow(p pair) {
	isSharedRecord := p.cell.Verdict == access.Shared && len(p.records) > 0 && !p.cell.adds &&
		!slices.ContainsFunc(p.records, t.public.has)
	for link := range p.cell.links {
		if t.gained.has(link) {
			continue
		}
		t.offered.add(link)
		if p.cell.menu.has(link) || p.cell.Verdict == access.Public && p.anonymous.links.has(link) {
			t.menus.add(link)
		}
		if isSharedRecord {
			t.within[link] = p.template
		}
	}
	switch {
	case isSharedRecord:
		if record := p.records[len(p.records)-1]; t.shared[record] == 0 {
			t.shared[record] = p.captured.id
		}
		t.addContent(p.cell)
	case p.cell.Verdict == access.Public:
		if p.isOpenToAll() {
			t.addContent(p.anonymous)
		}
	case p.cell.Verdict != access.Shared && p.bare != p.parent: // everything is in the root
		t.areas.add(p.bare)
	}
}

func (t *trail) addContent(c *cell) {
	for _, i := range c.shown {
		t.content.add(i.text)
	}
}
