package judge

import (
	"slices"

	"belay/internal/access"
	"belay/internal/httpmsg"
)

// Neighbour judges what the owner of the first row got when they asked for another id. Call it after Outcomes.
func (j *Judge) Neighbour(x httpmsg.Exchange) Outcome {
	mine := j.rows[0]
	user := mine.owner
	request := httpmsg.Parse(x.Request)
	theirs := &row{owner: user, marks: j.marksIn(x)}
	theirs.address = readAddress(x.Target, request, j.words)
	c := j.read(theirs, Attempt{Exchange: x, As: user.Name})
	theirs.baseline, theirs.content = c, contentOf(c.answer, c.answer, user)
	// The neighbour is the content that is in question, and the user's own record is what it is held against.
	against := compare(c.answer, theirs.content, mine.baseline.answer, user, user, j.nobody.browsing)
	for _, i := range theirs.content {
		if i.weight > 0 && !mine.baseline.texts.has(i.text) {
			c.keep(i, user.wasShown(i.text) || user.typed.has(i.text) || j.nobody.wasShown(i.text))
		}
	}
	isUser := func(i item) bool { return user.names.has(i.text) }
	switch anonymous := mine.anonymous; {
	case !c.answered():
		c.decide(access.Unsure, "the request %s", c.outcome())
	case !c.served() && !c.redirected() || !against.samePage || len(c.phrases) == 0 || c.hasLogin && !mine.baseline.hasLogin:
		c.decide(access.Denied, "it got %d, and no record of that kind", c.status)
	case anonymous == nil || anonymous.Verdict == access.Unsure || anonymous.Verdict == access.Skipped:
		c.decide(access.Unsure, "it is a record, but nothing shows whether such records are public")
	case anonymous.Verdict == access.Public:
		c.decide(access.Public, "such records are served with no login")
	case slices.ContainsFunc(theirs.content, isUser) || c.kept == 0:
		c.decide(access.Own, "the record names %s, or has nothing that their own lacks", user.Name)
	case user.visits[theirs.key].served || user.linkTo(theirs.address).id != 0 || user.listed(theirs.address, c.answer):
		c.decide(access.Shared, "%s's own browsing leads to it", user.Name)
	case isAdministratorRole(user.Role):
		c.decide(access.Shared, "%s is an administrator, by their role", user.Name)
	case slices.ContainsFunc(mine.content, isUser) || c.hasSensitiveNews() || j.isAnothers(c, user):
		c.decide(access.Exposed, "%s gets a record that is not theirs, and nothing in their browsing shows that they should", user.Name)
		c.Shown, c.Holds = theirs.quotes(c, nil), c.sensitiveNews()
	default:
		c.decide(access.Unsure, "it is a record that needs a login, but nothing shows whose it is; read it")
	}
	return c.Outcome
}

// isAnothers reports whether a cell names another user, or has what one has typed.
func (j *Judge) isAnothers(c *cell, user *viewer) bool {
	for _, other := range j.viewers {
		isTheirs := func(i item) bool { return other.names.has(i.text) || other.typed.has(i.text) }
		if other != user && other != j.nobody && slices.ContainsFunc(c.shown, isTheirs) {
			return true
		}
	}
	return false
}
