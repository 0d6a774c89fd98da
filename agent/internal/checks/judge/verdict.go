package judge

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/access"
)

// decideByContent gives each cell of a row its verdict. A cell that it calls exposed may yet turn out to be meant.
func (r *row) decideByContent(dead deaths) {
	if r.changesState {
		r.decideChange(dead)
		return
	}
	if r.rejectBaseline(dead) {
		return
	}
	if r.anonymous != nil {
		r.decideAnonymous()
	}
	for _, c := range r.cells {
		if c != r.anonymous {
			r.decideUser(c, dead)
		}
	}
}

// rejectBaseline reports whether the owner's own answer is unfit to compare with. It then says so in every cell.
func (r *row) rejectBaseline(dead deaths) bool {
	b, owner := r.baseline, r.owner.Name
	var outcome cell
	switch {
	case !b.answered():
		outcome.decide(access.Unsure, "the baseline #%d %s, so there is nothing to compare with", b.id, b.outcome())
	case b.lacksToken && (!b.served() || !b.samePage):
		outcome.skipForToken(owner)
	case dead.wasDead(b):
		outcome.decide(access.Skipped, "%s's session is dead, as #%d shows", owner, dead[b.credential()].shownBy)
		outcome.Retry = owner
	case !b.served():
		outcome.decide(access.Skipped, "%s no longer gets it: the baseline #%d %s", owner, b.id, b.outcome())
	case !b.samePage && b.kept <= b.lost && (r.format() != plainText && r.format() != binary || b.format != r.captured.format):
		outcome.decide(access.Unsure, "the baseline #%d no longer shows what #%d did", b.id, r.captured.id)
	default:
		return false
	}
	for _, c := range r.cells {
		c.Outcome = outcome.Outcome
	}
	return true
}

// outcome says what came back, after a subject.
func (a *answer) outcome() string {
	if a.status == 0 {
		return "got no response"
	}
	return fmt.Sprint("got ", a.status)
}

// gets reports whether a cell has the owner's content.
func (r *row) gets(c *cell) bool {
	switch {
	case !c.served(): // a refusal may share a page's wording, so it must have something that its viewer did not know
		return c.tellingNews() > c.replaced && c.kept >= c.lost || c.samePage && c.newsWeight() > c.lost || c.whole && c.newWording > 1
	case c.hasLogin && !r.baseline.hasLogin && c.kept <= c.lost:
		return false
	case r.namesSomething():
		return c.getsRecord()
	}
	return c.getsPage(r.format())
}

func (r *row) decideAnonymous() {
	c := r.anonymous
	// The owner may see much beside what is public, such as drafts in a list.
	getsPart := c.served() && c.samePage && c.kept >= plainData && 2*c.kept >= c.lost
	switch {
	case !c.answered():
		c.decide(access.Unsure, "the request with no login %s", c.outcome())
	case !getsPart && !r.gets(c):
		r.deny(c)
	case !c.served():
		c.decide(access.Exposed, "a request with no login %s, but the answer still holds %s", c.outcome(), r.whatIsShown(c))
	case r.isAllFrame(c):
		r.beUnsureOfCut(c)
	case c.keepsSecret:
		c.decide(access.Public, "it is served with no login, but the request holds a secret that may admit it")
	default:
		c.decide(access.Public, "it is served with no login")
		c.Leak = r.leakIn(c)
		if c.Leak != nil {
			c.Reason += ", with " + strings.Join(c.Leak.Kinds, ", ")
		}
	}
}

func (r *row) decideUser(c *cell, dead deaths) {
	anonymous, name := r.anonymous, c.viewer.Name
	isPublic := anonymous != nil && anonymous.Verdict == access.Public
	switch gets := r.gets(c); {
	case !c.answered():
		c.decide(access.Unsure, "the request as %s %s", name, c.outcome())
	case dead.wasDead(c):
		c.skipAsDead()
	case isPublic && (gets || c.served() && c.samePage) && !c.getsMuchMoreThan(anonymous):
		c.decide(access.Public, "%s gets it, and so does a request with no login", name)
	case gets && r.isAllFrame(c):
		r.beUnsureOfCut(c)
	case gets && (anonymous == nil || anonymous.Verdict == access.Unsure):
		c.decide(access.Unsure, "%s gets it, but nothing shows whether it is public", name)
	case gets && c.keepsOwners:
		c.decide(access.Unsure, "%s gets it, but the address holds a secret of %s's that may admit them", name, r.owner.Name)
	case gets:
		c.decide(access.Exposed, "%s gets %s, and nothing in %s's browsing shows that they should", name, r.whatIsShown(c), name)
	case c.served() && r.isOwnPage(c):
		c.decide(access.Own, "%s gets the same kind of answer, without %s's content", name, r.owner.Name)
	case c.lacksToken && c.kind == r.baseline.kind && !r.baseline.lacksToken:
		c.skipForToken(name)
	case c.kind != r.baseline.kind && (c.status == 401 || anonymous != nil && c.isLike(anonymous.answer)):
		c.decide(access.Skipped, "%s has no credential of this kind, and the one that was sent counted as no login", name)
	case !c.served() && c.viewer.served[servedAs{r.key, c.kind}] != 0:
		c.decide(access.Unsure, "%s got %d, though their own request #%d was served; compare the two for what is still %s's",
			name, c.status, c.viewer.served[servedAs{r.key, c.kind}], r.owner.Name)
	case r.isAllFrame(c) && c.served():
		r.beUnsureOfCut(c)
	default:
		r.deny(c)
	}
}

func (c *cell) skipAsDead() {
	c.decide(access.Skipped, "%s's session is dead, so the answer proves nothing", c.viewer.Name)
	c.Retry = c.viewer.Name
}

func (c *cell) skipForToken(user string) {
	c.decide(access.Skipped, "%s has no counterpart of the request's CSRF token; open the page that gives it as %[1]s", user)
	c.Retry = user
}

// getsMuchMoreThan reports whether most of the owner's data in a cell is telling, and is not in a visitor's answer.
func (c *cell) getsMuchMoreThan(anonymous *cell) bool {
	beyond := weightOf(c.news, func(i item) bool { return i.weight == tellingData && !anonymous.texts.has(i.text) })
	return beyond > anonymous.kept
}

// isOwnPage reports whether an answer without the owner's content is the viewer's own version of it, and not a refusal.
func (r *row) isOwnPage(c *cell) bool {
	if r.anonymous != nil && c.isLike(r.anonymous.answer) || c.hasLogin && !r.baseline.hasLogin {
		return false
	}
	isLinked := c.viewer.linkTo(r.address).id != 0 && c.format == r.format()
	if !r.namesSomething() && (c.samePage || c.viewer.visits[r.key].served || isLinked) {
		return true
	}
	if r.format() == plainText || r.format() == binary { // any line stands in the place of any other
		return false
	}
	hasOtherData := c.replaced >= 2*plainData && 2*c.replaced >= c.lost && (!r.namesSomething() || c.kept > 0 || c.newWording > 0)
	return c.samePage && (c.renamed || c.adds || c.replaced > 0) || hasOtherData
}

func (r *row) deny(c *cell) {
	switch {
	case !c.served():
		c.decide(access.Denied, "%s got %d", c.viewer.who(), c.status)
	case c.kept > 0:
		c.decide(access.Denied, "%s got %d, with little of %s's content", c.viewer.who(), c.status, r.owner.Name)
	default:
		c.decide(access.Denied, "%s got %d, with none of %s's content", c.viewer.who(), c.status, r.owner.Name)
	}
}

// isAllFrame reports whether an answer was cut before there was anything to compare.
func (r *row) isAllFrame(c *cell) bool {
	return (c.cut || r.baseline.cut) && c.tellingNews() == 0 && r.baseline.isPage
}

func (r *row) beUnsureOfCut(c *cell) {
	c.decide(access.Unsure, "the answers were cut before any of %s's data; send through the proxy, or directly", r.owner.Name)
}

// whatIsShown names what a cell has of the owner's.
func (r *row) whatIsShown(c *cell) string {
	owner := r.owner.Name
	switch sensitive := c.sensitiveNews(); {
	case sensitive != "":
		return owner + "'s answer, with " + sensitive
	case c.tellingNews() > 0:
		return "what " + owner + " wrote"
	case r.baseline.isPage:
		return owner + "'s page"
	}
	return owner + "'s answer"
}

// sensitiveNews names the most sensitive of what a cell shows its viewer for the first time, or returns "".
func (c *cell) sensitiveNews() string {
	switch {
	case slices.ContainsFunc(c.news, holdsSecret):
		return "a secret"
	case weightOf(c.news, func(i item) bool { return i.is(isPersonal) }) > 0:
		return "personal data"
	}
	return ""
}
