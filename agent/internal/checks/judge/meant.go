package judge

import (
	"slices"

	"belay/internal/access"
)

// A pair is a cell with its row.
type pair struct {
	*row
	cell *cell
}

// An entitlement works out which of the things that one user gets they are meant to get. Their own browsing is the
// evidence. What belay fetched as them counts only where that browsing leads to it, since a flaw shows its own links.
type entitlement struct {
	user  *viewer
	pairs []pair
	*trail
}

// decideWhatIsMeant turns each exposed cell of a user into a shared or an own one, if the evidence allows.
func (j *Judge) decideWhatIsMeant(user *viewer) {
	e := entitlement{user: user, trail: j.newTrail(user)}
	for _, r := range j.rows {
		if i := slices.IndexFunc(r.cells, func(c *cell) bool { return c.viewer == user }); i >= 0 {
			e.pairs = append(e.pairs, pair{r, r.cells[i]})
		}
	}
	for _, p := range e.pairs {
		if p.cell.Verdict == access.Public || p.cell.Verdict == access.Own {
			e.follow(p)
		}
	}
	for progress := true; progress; {
		progress = false
		for _, p := range e.pairs {
			if p.cell.Verdict == access.Exposed && p.cell.served() && !p.changesState && !e.wasKeptOut(p) && e.explain(p) {
				e.follow(p)
				progress = true
			}
		}
	}
	j.excuseAdministrator(user, e.pairs)
	exposed := e.exposedRecords()
	e.doubtBlanks(exposed)
	e.exposeParts(exposed)
}

// wasKeptOut reports whether the user's own browsing shows that they are not meant to get a cell, and then says so in it.
func (e *entitlement) wasKeptOut(p pair) bool {
	last, visited := e.user.visits[p.key]
	if !visited && p.isVariant() {
		last = e.user.visits[p.bare]
	}
	switch {
	case visited && !last.served:
		p.cell.decide(access.Exposed, "%s gets %s, though their own browser was refused it at #%d",
			e.user.Name, p.whatIsShown(p.cell), last.id)
	case e.wasWithheld(p, last):
		p.cell.decide(access.Exposed, "%s gets %s, which their own visit #%d did not show", e.user.Name, p.whatIsShown(p.cell), last.id)
	default:
		return false
	}
	return true
}

// explain gives a cell another verdict if the user is meant to get it, and reports whether it did.
func (e *entitlement) explain(p pair) bool {
	name, last, plain := e.user.Name, e.user.visits[p.key], e.user.visits[p.bare]
	switch link := e.user.linkTo(p.address); {
	case last.served:
		p.allow("%s's own browser was served it at #%d", name, last.id)
	case link.id != 0 && (link.absent == 0 || !p.isIn(e.gained)):
		p.allow("#%d gave %s a link to it", link.id, name)
	case e.isAboutUser(p):
		p.cell.decide(access.Own, "it is about %s, and has nothing of %s's", name, p.owner.Name)
	case plain.served && p.cell.tellingNews() == 0 && 5*p.cell.newsWeight() < p.cell.kept:
		p.allow("it shows what %s's own browser was served at #%d", name, plain.id)
	case e.knowsIdentifiers(p) && e.user.listed(p.address, p.baseline.answer) && !p.cell.hasSensitiveNews():
		p.allow("%s's own browsing lists this record", name)
	case e.sharedParent(p) != 0:
		p.allow("it is a part of what %s is meant to read at #%d", name, e.sharedParent(p))
	case e.within[p.key] != "" && e.within[p.key] != p.template: // "next" leads to whatever a flaw has opened
		p.allow("a record that is shared with %s links to it", name)
	case e.hasSeenItAll(p):
		p.allow("%s is meant to get the same content at other addresses", name)
	case e.isNobodys(p):
		p.allow("%s's own pages lead to it", name)
	case !p.namesSomething() && p.isBlank():
		p.cell.decide(access.Own, "%s gets the same answer, which holds nothing of %s's", name, p.owner.Name)
	default:
		return false
	}
	return true
}

// allow calls a cell shared, or own if it is a page that each user has: a form, an empty list, or one that differs a little.
func (p pair) allow(format string, args ...any) {
	const shortText = 60
	c := p.cell
	text := 0
	for _, i := range p.content {
		if !i.is(isLabel | inScript) {
			text += int(i.length)
		}
	}
	hasTelling := slices.ContainsFunc(c.shown, isTelling)
	isEachUsers := c.adds || !hasTelling && (c.renamed || c.replaced > 0 || p.hasForm() || text < shortText)
	if isEachUsers && !p.namesSomething() {
		c.decide(access.Own, format, args...)
	} else {
		c.decide(access.Shared, format, args...)
	}
}

// isAboutUser reports whether a record that its owner opened is the user's own, as their profile is for an administrator.
func (e *entitlement) isAboutUser(p pair) bool {
	shows := func(who, notWho *viewer) (named, wrote bool) {
		for _, i := range p.content {
			if p.cell.texts.has(i.text) {
				named = named || who.names.has(i.text)
				wrote = wrote || who.typed.has(i.text) && !notWho.typed.has(i.text)
			}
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

// knowsIdentifiers reports whether the user has been shown each name in the address. A number may be seen anywhere.
func (e *entitlement) knowsIdentifiers(p pair) bool {
	isUnknown := func(word string) bool { return !e.user.wasShown(hashOf(word)) && !e.content.has(hashOf(word)) }
	return !slices.ContainsFunc(p.words, isUnknown)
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
