package users

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/internal/store"
	"belay/internal/store/filter"
)

// A group is the sessions of one user.
type group struct {
	User
	first     int64 // the exchange in which the user first appeared
	nameGiven bool  // by the tester
	sessions  []*session
	merges    []merge // that the tester made into this group
	mergedTo  *group

	cookiePaths []string // see cookiePathsOf

	tenant   string
	logins   map[origin]account // the last at each application
	subjects map[string]string
}

// A merge is a decision that put other sessions into a group, with the name that they had.
type merge struct {
	decision int64
	name     string
}

// A grouping says which user each session and each exchange belongs to.
type grouping struct {
	sessions []*session
	makers   []sessionNumber
	groups   []*group
	found    []*group         // by session number: where the traffic puts it
	given    []*group         // by session number: where the tester put it, if anywhere
	assigned map[int64]*group // single exchanges that the tester gave to a user, or to none

	byName    map[string][]*group // by lower case
	bySubject map[subject]*group  // by the issuer and the id alone
}

func newGrouping(sessions []*session, makers []sessionNumber, decisions []store.UserDecision) *grouping {
	g := &grouping{
		sessions: sessions, makers: makers, found: make([]*group, len(sessions)+1), given: make([]*group, len(sessions)+1),
		assigned: map[int64]*group{}, byName: map[string][]*group{}, bySubject: map[subject]*group{},
	}
	g.groupByEvidence()
	g.makeNamesUnique()
	for _, d := range decisions {
		g.apply(d)
	}
	g.groups = slices.DeleteFunc(g.groups, func(u *group) bool { return u.mergedTo != nil })
	for _, s := range sessions {
		if u := g.ofSession(s.Number); u != nil {
			u.sessions = append(u.sessions, s)
		}
	}
	for id := range makers {
		if u := g.ofExchange(int64(id)); u != nil {
			u.first = min(u.first, int64(id))
			u.Exchanges++
		}
	}
	g.groups = slices.DeleteFunc(g.groups, func(u *group) bool { return u.Exchanges == 0 })
	g.makeNamesUnique()
	return g
}

// groupByEvidence places the sessions with the surest names first, so that the others can join them.
func (g *grouping) groupByEvidence() {
	accountNames := g.accountNamesByMail()
	rank := func(s *session) int {
		switch {
		case !s.isUsers():
			return 3
		case s.Account.Evidence < byToken:
			return 2
		case s.Account.Typed == "":
			return 1
		}
		return 0
	}
	for turn := range 4 {
		for _, s := range g.sessions {
			if rank(s) == turn && !s.Guest {
				g.place(s, cmp.Or(accountNames[strings.ToLower(s.Account.Name)], s.Account.Name))
			}
		}
	}
}

// accountNamesByMail returns the account name for each mail address that only one account was seen to have.
func (g *grouping) accountNamesByMail() map[string]string {
	names := map[string]string{}
	for _, s := range g.sessions {
		for _, alias := range s.Account.Aliases {
			key := strings.ToLower(alias)
			switch known, seen := names[key]; {
			case !isMail(alias) || isMail(s.Account.Name):
			case !seen:
				names[key] = s.Account.Name
			case !strings.EqualFold(known, s.Account.Name):
				names[key] = ""
			}
		}
	}
	return names
}

func (g *grouping) place(s *session, name string) {
	u, ambiguous := g.groupFor(s, name)
	if u == nil && !s.isUsers() {
		return
	}
	if u == nil {
		u = g.add(s.First)
		u.tenant = s.Account.Tenant
		if name != "" && !ambiguous {
			u.Name, u.Named = name, true
			g.byName[strings.ToLower(name)] = append(g.byName[strings.ToLower(name)], u)
		}
	}
	g.found[s.Number] = u
	u.first = min(u.first, s.First)
	u.Role = cmp.Or(s.Account.Role, u.Role)
	u.addAliases(s.Account.Aliases...)
	if s.Account.Evidence >= byToken {
		u.addAliases(s.Account.Name)
	}
	if s.Account.Typed != "" {
		u.logins[s.Origins[0]] = s.Account
	}
	maps.Copy(u.subjects, s.Subjects)
	for issuer, claims := range s.Subjects {
		g.bySubject[idOnly(issuer, claims)] = u
	}
}

func idOnly(issuer, claims string) subject {
	id, _, _ := strings.Cut(claims, "\x00")
	return subject{issuer, id}
}

// groupFor returns the user whom a session joins, or nil. Ambiguous says that its name fits several.
func (g *grouping) groupFor(s *session, name string) (_ *group, ambiguous bool) {
	for _, issuer := range slices.Sorted(maps.Keys(s.Subjects)) {
		u := g.bySubject[idOnly(issuer, s.Subjects[issuer])]
		if u == nil {
			continue
		}
		sameName := s.Account.Evidence < byToken || strings.EqualFold(u.Name, name) || isMail(name) || s.Account.Evidence == byAnswer
		if _, disagree := compareSubjects(s.Subjects, u.subjects); !disagree && sameName && u.sharesTenant(s) {
			return u, false
		}
	}
	fitting := slices.DeleteFunc(slices.Clone(g.byName[strings.ToLower(name)]), func(u *group) bool { return !u.admits(s) })
	if len(fitting) > 1 {
		fitting = slices.DeleteFunc(fitting, func(u *group) bool { return u.tenant != s.Account.Tenant })
		ambiguous = len(fitting) != 1
	}
	if len(fitting) == 1 {
		return fitting[0], false
	}
	return nil, ambiguous
}

func (u *group) sharesTenant(s *session) bool {
	if login, found := u.logins[s.Origins[0]]; found && s.Account.Typed != "" {
		return login.Tenant == s.Account.Tenant
	}
	return u.tenant == s.Account.Tenant || u.tenant == "" || s.Account.Tenant == ""
}

// admits reports whether nothing speaks against a session of the same name being this user's.
func (u *group) admits(s *session) bool {
	_, disagree := compareSubjects(s.Subjects, u.subjects)
	typed := u.logins[s.Origins[0]].Typed
	otherMail := isMail(typed) && isMail(s.Account.Typed) && !strings.EqualFold(typed, s.Account.Typed)
	return !disagree && !otherMail && u.sharesTenant(s)
}

func (g *grouping) add(first int64) *group {
	u := &group{first: first, logins: map[origin]account{}, subjects: map[string]string{}}
	g.groups = append(g.groups, u)
	return u
}

func (u *group) addAliases(names ...string) {
	for _, name := range names {
		if name != "" && !(account{Name: u.Name, Aliases: u.Aliases}).goesBy(name) {
			u.Aliases = remember(u.Aliases, name)
		}
	}
}

// makeNamesUnique sorts the users, makes up the names that are missing, and numbers those that are taken.
// The tester's names are given out first.
func (g *grouping) makeNamesUnique() {
	slices.SortStableFunc(g.groups, func(a, b *group) int { return cmp.Compare(a.first, b.first) })
	taken := map[string]bool{filter.NoUser: true}
	for _, given := range []bool{true, false} {
		for _, u := range g.groups {
			if u.nameGiven != given {
				continue
			}
			wanted := cmp.Or(u.Name, fmt.Sprintf("user-%d", u.first))
			u.Name = wanted
			for n := 2; taken[strings.ToLower(u.Name)]; n++ {
				u.Name = numbered(wanted, n)
			}
			taken[strings.ToLower(u.Name)] = true
		}
	}
}

// numbered keeps a mail address recognisable to the redactor.
func numbered(name string, n int) string {
	if isMail(name) {
		return fmt.Sprintf("%s/%d", name, n)
	}
	return fmt.Sprintf("%s-%d", name, n)
}

func (u *group) final() *group {
	for u != nil && u.mergedTo != nil {
		u = u.mergedTo
	}
	return u
}

// home returns the group that a session is in, before any merge.
func (g *grouping) home(number sessionNumber) *group { return cmp.Or(g.given[number], g.found[number]) }

func (g *grouping) ofSession(number sessionNumber) *group { return g.home(number).final() }

func (g *grouping) sessionOf(exchange int64) sessionNumber {
	if exchange < 0 || exchange >= int64(len(g.makers)) {
		return 0
	}
	return g.makers[exchange]
}

func (g *grouping) ofExchange(id int64) *group {
	if u, found := g.assigned[id]; found {
		return u.final()
	}
	return g.ofSession(g.sessionOf(id))
}

// ofAnchors returns the user who made the first of some exchanges that still has a user.
func (g *grouping) ofAnchors(ids []int64) *group {
	for _, id := range ids {
		if u := g.ofExchange(id); u != nil {
			return u
		}
	}
	return nil
}

// anchorsOf returns a few exchanges by which a decision finds a user again. They leave out what was merged into the user,
// which may be split off again, and lie far apart, so that some outlast a forgetting.
func (g *grouping) anchorsOf(u *group) (ids []int64) {
	const most = 16
	var own, lent []int64
	for id, number := range g.makers {
		switch _, single := g.assigned[int64(id)]; {
		case g.ofExchange(int64(id)) != u:
		case !single && g.home(number) == u:
			own = append(own, int64(id))
		default:
			lent = append(lent, int64(id))
		}
	}
	if own == nil {
		own = lent
	}
	for i := range most {
		ids = append(ids, own[i*(len(own)-1)/(most-1)])
	}
	return slices.Compact(ids)
}

// The kinds of decision. They are stored.
const (
	decideName   = "name"   // Subject is called Text
	decideRole   = "role"   // Subject has the role Text
	decideMerge  = "merge"  // Other is Subject
	decideSplit  = "split"  // the session of the one exchange in Subject is a user of its own, called Text
	decideAssign = "assign" // the one exchange in Subject is Other's, or else that of a new user called Text, or else nobody's
)

// apply passes over a decision whose users no longer exist.
func (g *grouping) apply(d store.UserDecision) {
	u, other := g.ofAnchors(d.Subject), g.ofAnchors(d.Other)
	switch {
	case d.Kind == decideSplit && g.sessionOf(d.Subject[0]) != 0:
		number := g.sessionOf(d.Subject[0])
		g.given[number] = g.addGiven(g.sessions[number-1].First, d.Text)
		delete(g.assigned, d.Subject[0])
	case d.Kind == decideAssign && (other != nil || len(d.Other) == 0):
		g.assign(d, other)
	case u == nil:
	case d.Kind == decideName:
		former, named := u.Name, u.Named && !u.nameGiven
		u.Name, u.Named, u.nameGiven = d.Text, true, true
		u.Aliases = slices.DeleteFunc(u.Aliases, func(alias string) bool { return strings.EqualFold(alias, d.Text) })
		if named {
			u.addAliases(former)
		}
	case d.Kind == decideRole:
		u.Role, u.RoleGiven = d.Text, d.Text != ""
	case d.Kind == decideMerge && other != nil && other != u:
		u.absorb(other, d.ID)
	}
}

func (g *grouping) addGiven(first int64, name string) *group {
	u := g.add(first)
	u.Name, u.Named, u.nameGiven = name, name != "", name != ""
	return u
}

func (u *group) absorb(other *group, decision int64) {
	other.mergedTo = u
	u.merges = append(append(u.merges, other.merges...), merge{decision, other.Name})
	if u.Role == "" || other.RoleGiven && !u.RoleGiven {
		u.Role, u.RoleGiven = other.Role, other.RoleGiven
	}
	if other.Named {
		u.addAliases(other.Name)
	}
	u.addAliases(other.Aliases...)
}

// assign gives a user an exchange. Its whole session goes with it, unless that has a name.
func (g *grouping) assign(d store.UserDecision, to *group) {
	id := d.Subject[0]
	if to == nil && d.Text != "" {
		to = g.addGiven(id, d.Text)
	}
	number := g.sessionOf(id)
	if from := g.ofSession(number); number == 0 || to == nil || from != nil && from.Named {
		g.assigned[id] = to
		return
	}
	delete(g.assigned, id)
	g.given[number] = to
}
