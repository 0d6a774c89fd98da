package judge

import (
	"slices"

	"belay/internal/access"
)

// An entitlement works out which of the things that one user gets they are meant to get. Their own browsing is the
// evidence. What belay fetched as them counts only where that browsing leads to it, since a flaw shows its own links.
type entitlement struct {
	user  *viewer
	pairs []pair

	gained  set             // links that have appeared on the user's own pages, though nobody shared anything
	offered set             // other links in the answers that the user is meant to get
	menus   set             // those of them that stand in a menu, or in a public page
	within  map[hash]string // those of them in answers about a shared record, each with the template of such an answer
	areas   set             // the addresses at which the user gets a page of their own
	public  set             // records that anybody can read a part of
	shared  map[hash]int64  // private records that the user is meant to read, each with an exchange that shows it
	content set             // the texts of the answers that are public or shared
}

// A pair is a cell with its row.
type pair struct {
	*row
	cell *cell
}

// decideWhatIsMeant turns each exposed cell of a user into a shared or an own one, if the evidence allows.
func (j *Judge) decideWhatIsMeant(user *viewer) {
	e := entitlement{
		user: user, gained: set{}, offered: set{}, menus: set{}, within: map[hash]string{}, areas: set{}, public: set{}, shared: map[hash]int64{}, content: set{},
	}
	for _, r := range j.rows {
		e.add(r)
	}
	for to, first := range user.links {
		if first.absent != 0 && !j.othersChangedBetween(user, first.absent, first.id) {
			e.gained.add(to)
		}
	}
	for _, p := range e.pairs {
		if p.cell.Verdict == access.Public || p.cell.Verdict == access.Own {
			e.learnFrom(p)
		}
	}
	for progress := true; progress; {
		progress = false
		for _, p := range e.pairs {
			if p.cell.Verdict == access.Exposed && p.cell.served() && !p.changesState && e.explain(p) {
				e.learnFrom(p)
				progress = true
			}
		}
	}
	j.excuseAdministrator(user, e.pairs)
	exposed := e.exposedRecords()
	e.doubtBlanks(exposed)
	e.exposeParts(exposed)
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

func (e *entitlement) add(r *row) {
	if r.anonymous != nil && r.anonymous.Verdict == access.Public && len(r.records) > 0 && r.anonymous.kept > 0 {
		e.public.add(r.records[len(r.records)-1])
	}
	if r.owner == e.user && !r.captured.cut {
		for link := range r.baseline.links {
			if e.user.links[link].id == 0 {
				e.gained.add(link)
			}
		}
	}
	// No record was made that a link with no id could lead to, so after a new login it shows a new right.
	if first := e.user.links[r.key]; first.absent != 0 && !r.namesSomething() &&
		slices.ContainsFunc(e.user.Logins, func(login int64) bool { return first.absent < login && login < first.id }) {
		e.gained.add(r.key)
	}
	if i := slices.IndexFunc(r.cells, func(c *cell) bool { return c.viewer == e.user }); i >= 0 {
		e.pairs = append(e.pairs, pair{r, r.cells[i]})
	}
}

// learnFrom takes in an answer that the user is meant to get.
func (e *entitlement) learnFrom(p pair) {
	isSharedRecord := p.cell.Verdict == access.Shared && len(p.records) > 0 && !p.cell.adds &&
		!slices.ContainsFunc(p.records, e.public.has)
	for link := range p.cell.links {
		if !e.gained.has(link) {
			e.offered.add(link)
			if p.cell.menu.has(link) || p.cell.Verdict == access.Public && p.anonymous.links.has(link) {
				e.menus.add(link)
			}
			if isSharedRecord {
				e.within[link] = p.template
			}
		}
	}
	switch {
	case isSharedRecord:
		if record := p.records[len(p.records)-1]; e.shared[record] == 0 {
			e.shared[record] = p.captured.id
		}
		for _, i := range p.cell.shown {
			e.content.add(i.text)
		}
	case p.cell.Verdict == access.Public:
		for _, i := range p.anonymous.shown {
			e.content.add(i.text)
		}
	case p.cell.Verdict == access.Own && p.bare != p.parent: // everything is in the root
		e.areas.add(p.bare)
	}
}

// explain gives a cell another verdict if the user is meant to get it, and reports whether it did.
func (e *entitlement) explain(p pair) bool {
	name := e.user.Name
	last, visited := e.user.visits[p.key]
	switch link := e.user.linkTo(p.address); {
	case visited && !last.served:
		p.cell.decide(access.Exposed, "%s gets %s, though their own browser was refused it at #%d", name, p.whatIsShown(p.cell), last.id)
		return false
	case visited && e.wasWithheld(p, last):
		p.cell.decide(access.Exposed, "%s gets %s, which their own visit #%d did not show", name, p.whatIsShown(p.cell), last.id)
		return false
	case !visited && p.isVariant() && e.user.visits[p.bare].served && e.wasWithheld(p, e.user.visits[p.bare]):
		p.cell.decide(access.Exposed, "%s gets %s, which their own visit #%d did not show", name, p.whatIsShown(p.cell), e.user.visits[p.bare].id)
		return false
	case visited:
		e.allow(p, "%s's own browser was served it at #%d", name, last.id)
	case link.id != 0 && (link.absent == 0 || !p.isIn(e.gained)):
		e.allow(p, "#%d gave %s a link to it", link.id, name)
	case e.isAboutUser(p):
		p.cell.decide(access.Own, "it is about %s, and has nothing of %s's", name, p.owner.Name)
	case e.user.visits[p.bare].served && p.cell.tellingNews() == 0 && 5*p.cell.newsWeight() < p.cell.kept:
		e.allow(p, "it shows what %s's own browser was served at #%d", name, e.user.visits[p.bare].id)
	case e.knowsIdentifiers(p) && e.user.listed(p.address, p.baseline.answer) && !p.cell.hasSensitiveNews():
		e.allow(p, "%s's own browsing lists this record", name)
	case e.sharedParent(p) != 0:
		e.allow(p, "it is a part of what %s is meant to read at #%d", name, e.sharedParent(p))
	case e.within[p.key] != "" && e.within[p.key] != p.template: // "next" leads to whatever a flaw has opened
		e.allow(p, "a record that is shared with %s links to it", name)
	case e.hasSeenItAll(p):
		e.allow(p, "%s is meant to get the same content at other addresses", name)
	case e.isNobodys(p):
		e.allow(p, "%s's own pages lead to it", name)
	case !p.namesSomething() && p.isBlank():
		p.cell.decide(access.Own, "%s gets the same answer, which holds nothing of %s's", name, p.owner.Name)
	default:
		return false
	}
	return true
}

// allow calls a cell own if it is a page that each user has, and otherwise shared.
func (e *entitlement) allow(p pair, format string, args ...any) {
	c := p.cell
	holdsData := c.tellingNews() > 0 || weightOf(c.shown, func(i item) bool { return i.weight == tellingData }) > 0
	if !p.namesSomething() && (!holdsData || c.adds) {
		c.decide(access.Own, format, args...)
	} else {
		c.decide(access.Shared, format, args...)
	}
}

// isAboutUser reports whether a record that its owner opened is the user's own, as their profile is for an administrator.
func (e *entitlement) isAboutUser(p pair) bool {
	shows := func(who, notWho *viewer) (named, wrote bool) {
		for _, i := range p.cell.shown {
			named = named || who.names.has(i.text)
			wrote = wrote || who.typed.has(i.text) && !notWho.typed.has(i.text)
		}
		return named, wrote
	}
	userNamed, userWrote := shows(e.user, p.owner)
	ownerNamed, ownerWrote := shows(p.owner, e.user)
	mayReadOthers := isAdministratorRole(p.owner.Role) && !p.isAdminArea
	return p.namesSomething() && userNamed && (userWrote || mayReadOthers) && !ownerNamed && !ownerWrote
}

// wasWithheld reports whether the user now gets the owner's answer at an address where they got another while browsing,
// though the owner's content was there by then.
func (e *entitlement) wasWithheld(p pair, last visit) bool {
	older := weightOf(p.cell.news, func(i item) bool {
		first := p.owner.seen[i.text]
		return i.weight >= plainData && first != 0 && first < last.id && p.captured.texts.has(i.text) && !e.content.has(i.text)
	})
	return last.whole && !p.cell.adds && older >= tellingData && 2*older > p.cell.kept
}

func (c *cell) hasSensitiveNews() bool {
	return slices.ContainsFunc(c.news, func(i item) bool { return i.is(isPersonal | isSecret) })
}

// exposedRecords returns the records of which the user gets some content that is not meant for them.
func (e *entitlement) exposedRecords() set {
	exposed := set{}
	for _, p := range e.pairs {
		if p.cell.Verdict == access.Exposed && len(p.records) > 0 && !p.isBlank() {
			exposed.add(p.records[0])
		}
	}
	return exposed
}

// doubtBlanks withdraws the exposure of an empty answer, unless it is a part of a record that is exposed elsewhere, or its
// address has a name that the owner chose and the user was never shown.
func (e *entitlement) doubtBlanks(exposed set) {
	for _, p := range e.pairs {
		if p.cell.Verdict != access.Exposed || p.changesState || !p.cell.served() || !p.isBlank() {
			continue
		}
		isSecretName := !e.knowsIdentifiers(p) && slices.ContainsFunc(p.words, func(w string) bool { return p.owner.typed.has(hashOf(w)) })
		if !isSecretName && (p.inQuery || !slices.ContainsFunc(p.records, exposed.has)) {
			p.cell.decide(access.Unsure, "%s gets the same answer, but it is too empty to say whose it is", e.user.Name)
		}
	}
}

// knowsIdentifiers reports whether the user has been shown each name in the address. A number may be seen anywhere.
func (e *entitlement) knowsIdentifiers(p pair) bool {
	return !slices.ContainsFunc(p.words, func(word string) bool { return !e.user.wasShown(hashOf(word)) && !e.content.has(hashOf(word)) })
}

// sharedParent returns an exchange about a shared record that the address is a part of, or 0. A page must be linked too,
// since those who may read a project are not offered its settings.
func (e *entitlement) sharedParent(p pair) int64 {
	if p.baseline.isPage && !p.isIn(e.offered) || e.gained.has(p.key) || slices.ContainsFunc(p.cell.news, holdsSecret) {
		return 0
	}
	for _, record := range p.records {
		if id := e.shared[record]; id != 0 {
			return id
		}
	}
	return 0
}

func holdsSecret(i item) bool { return i.is(isSecret) }

// hasSeenItAll reports whether the user is meant to get, elsewhere, all the text that is news in a cell, and most of its numbers.
func (e *entitlement) hasSeenItAll(p pair) bool {
	c := p.cell
	isNew := func(i item) bool { return i.weight >= plainData && !e.content.has(i.text) }
	isNewText := func(i item) bool { return isNew(i) && (i.weight == tellingData || !i.is(hasDigit)) }
	return !p.baseline.isPage && e.knowsIdentifiers(p) && c.kept >= tellingData &&
		4*weightOf(c.news, isNew) <= c.newsWeight() && !slices.ContainsFunc(c.news, isNewText)
}

// isNobodys reports whether a cell has nothing that is private to the owner, at an address where the user's pages lead.
func (e *entitlement) isNobodys(p pair) bool {
	private := weightOf(p.cell.news, func(i item) bool { return i.weight == tellingData && !e.content.has(i.text) })
	isBareExposed := func(other pair) bool { return other.key == p.bare && other.cell.Verdict == access.Exposed }
	if private > 0 || e.gained.has(p.key) || p.isVariant() && slices.ContainsFunc(e.pairs, isBareExposed) {
		return false
	}
	if p.namesSomething() {
		return p.isIn(e.offered) && slices.ContainsFunc(p.records, e.public.has)
	}
	inOwnArea := e.areas.has(p.parent)
	if !p.baseline.isPage {
		return p.isIn(e.menus) || inOwnArea && weightOf(p.cell.news, hasDigits) < tellingData
	}
	// A list of recent changes leads to whatever a flaw has opened. A menu or a form is the application's own.
	return p.isIn(e.menus) || p.isIn(e.offered) && (inOwnArea || p.hasForm())
}

func hasDigits(i item) bool { return i.is(hasDigit) }

// isBlank reports whether the owner's answer has nothing to tell it by, as an empty list has not.
func (p pair) isBlank() bool {
	if p.baseline.isPage {
		return len(p.content) == 0 || p.isEmptyForm()
	}
	if slices.ContainsFunc(p.cell.shown, func(i item) bool { return i.is(isName) }) {
		return false
	}
	if !p.namesSomething() && !p.isAdminArea { // an index, or a list of the terms that the API uses
		isData := func(i item) bool { return i.weight == tellingData || i.weight == plainData && !i.is(isTerm) }
		return !slices.ContainsFunc(p.cell.news, isData)
	}
	return p.cell.newsWeight() == 0 && p.cell.kept < tellingData
}

func (p pair) hasForm() bool {
	const fewestFields = 3 // any page may have a box to search with
	fields := 0
	for _, i := range p.content {
		if i.is(isField) {
			fields++
		}
	}
	return fields >= fewestFields
}

// isEmptyForm reports whether a page is a short form with nothing filled in, such as the one to change one's password.
func (p pair) isEmptyForm() bool {
	const mostText = 12
	c, isForm := p.cell, p.baseline.hasLogin || p.hasForm()
	hasData := slices.ContainsFunc(c.news, func(i item) bool { return i.weight == tellingData || i.is(hasDigit) })
	return isForm && !p.namesSomething() && !p.isAdminArea && !hasData && len(c.news)+c.newWording <= mostText
}

// exposeParts calls a page exposed if it is one of an exposed record's, and the user gets it in a reader's plainer form.
func (e *entitlement) exposeParts(exposed set) {
	for _, p := range e.pairs {
		c := p.cell
		isPlainer := c.Verdict == access.Denied && c.served() && c.isPage && c.samePage && c.replaced == 0 && c.kept > 0
		if isPlainer && p.anonymous != nil && p.anonymous.Verdict == access.Denied && slices.ContainsFunc(p.records, exposed.has) {
			c.decide(access.Exposed, "%s gets a page of a record of %s's that is exposed elsewhere too", e.user.Name, p.owner.Name)
		}
	}
}
