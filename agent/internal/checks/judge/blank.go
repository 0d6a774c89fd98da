package judge

import (
	"slices"

	"belay/internal/access"
)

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
		isOwners := func(word string) bool { return p.owner.typed.has(hashOf(word)) }
		isSecretName := !e.knowsIdentifiers(p) && slices.ContainsFunc(p.words, isOwners)
		if !isSecretName && (p.inQuery || !slices.ContainsFunc(p.records, exposed.has)) {
			p.cell.decide(access.Unsure, "%s gets the same answer, but it is too empty to say whose it is", e.user.Name)
		}
	}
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
