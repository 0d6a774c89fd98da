package judge

import "belay/internal/access"

// decideChange judges a request that changes state. Its answer seldom has content, so it counts as accepted if it is
// answered as the owner's was. The owner's is sent last, and may fail because another has deleted the record.
func (r *row) decideChange(dead deaths) {
	accepted := func(c *cell) bool {
		if c.status != r.captured.status || c.redirect != r.captured.redirect && c.redirect != r.baseline.redirect {
			return false
		}
		content := contentOf(r.captured, r.captured, r.owner)
		return c.redirected() || compare(r.captured, content, c.answer, r.owner, c.viewer, c.viewer.browsing).samePage
	}
	anonymous := r.anonymous
	for _, c := range r.cells {
		switch who := c.viewer.who(); {
		case !c.answered():
			c.decide(access.Unsure, "the request as %s %s", c.viewer.Name, c.outcome())
		case accepted(c) && anonymous != nil && accepted(anonymous) && c.redirected():
			c.decide(access.Unsure, "everyone gets the same redirect, so see whether anything changed")
		case accepted(c) && anonymous != nil && accepted(anonymous):
			c.decide(access.Public, "it is accepted with no login")
		case accepted(c) && r.namesSomething():
			c.decide(access.Exposed, "%s is answered as %s was, so the change was accepted", who, r.owner.Name)
		case accepted(c):
			c.decide(access.Own, "it is accepted from %s, and names no record of %s's", who, r.owner.Name)
		case c != anonymous && dead.wasDead(c):
			c.skipAsDead()
		case c != anonymous && c.lacksToken:
			c.decide(access.Skipped, "%s has no counterpart of the request's CSRF token, so the refusal proves nothing", who)
		case !accepted(r.baseline) && c.status == r.baseline.status:
			c.decide(access.Unsure, "the owner's own request #%d %s too, so the refusal proves nothing", r.baseline.id, c.outcome())
		default:
			c.decide(access.Denied, "%s got %d", who, c.status)
		}
	}
}
