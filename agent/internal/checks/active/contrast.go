package active

import (
	"net/http"
	"slices"
)

// A contrast is two probes that look alike to a filter, and that only a flawed application tells apart: one is answered as
// a good request is, and the other is not. They are sent as good, bad, bad, good, so that neither a clock nor servers that
// take turns can make the difference.
type contrast struct {
	good, bad [2]ref
	// like holds the groups of probes of which the good one must resemble one: the baselines, and perhaps a neutral probe.
	like [][]ref
	// alsoBad must be on the bad one's side of the difference. That rules out an answer to one twin's own words.
	alsoBad []ref
}

// twins describe a contrast that is still to be added.
type twins struct {
	good, bad    Probe
	orLike       []ref // besides the baselines
	alsoBad      []ref
	wanted       func(*Run) bool // nil if they are always sent
	unlessProved contrasts
}

// contrasts are the ways in which a trial tries for one fault.
type contrasts []*contrast

func (b *builder) addContrast(t twins) *contrast {
	b.secondBaseline()
	c := &contrast{like: [][]ref{slices.Clone(b.baselines)}, alsoBad: t.alsoBad}
	if t.orLike != nil {
		c.like = append(c.like, t.orLike)
	}
	wanted := t.wanted
	if earlier := slices.Clone(t.unlessProved); len(earlier) > 0 {
		wanted = func(r *Run) bool {
			return (t.wanted == nil || t.wanted(r)) && !slices.ContainsFunc(earlier, func(c *contrast) bool { return c.after(r, 2).found })
		}
	}
	c.good[0] = b.add(t.good, wanted)
	c.bad[0] = b.add(t.bad, func(r *Run) bool { return c.anchor(r, 1) != nil })
	c.bad[1] = b.repeat(c.bad[0], func(r *Run) bool { return c.after(r, 1).found })
	c.good[1] = b.repeat(c.good[0], func(r *Run) bool { return r.answered(c.bad[1]) })
	b.contrasts = append(b.contrasts, c)
	return c
}

// A difference is what tells the two sides of a contrast apart.
type difference struct {
	found    bool
	byStatus bool
	word     string // unless byStatus, one that only one side has
	onGood   bool   // the word is on the good side
}

// anchor returns the group that the first rounds of good probes resemble, or nil. A server's error is no good answer.
func (c *contrast) anchor(r *Run, rounds int) []ref {
	if r.responses[c.good[0]].status >= http.StatusInternalServerError {
		return nil
	}
	for _, group := range c.like {
		answered := slices.DeleteFunc(slices.Clone(group), func(p ref) bool { return !r.answered(p) })
		resembles := func(good ref) bool {
			return slices.ContainsFunc(answered, func(p ref) bool { return r.resembles(good, p) })
		}
		if !slices.ContainsFunc(c.good[:rounds], func(good ref) bool { return !resembles(good) }) {
			return slices.DeleteFunc(answered, func(p ref) bool { return r.responses[p].status != r.responses[c.good[0]].status })
		}
	}
	return nil
}

// after returns the difference that has held for one round of the twins, or for both.
func (c *contrast) after(r *Run, rounds int) difference {
	anchor := c.anchor(r, rounds)
	bad := slices.Concat(c.bad[:rounds], c.alsoBad)
	if anchor == nil || !r.answered(bad...) {
		return difference{}
	}
	return r.difference(slices.Concat(c.good[:rounds], anchor), bad)
}

// steadyBaselines is how many more baselines must agree before a difference in words alone counts.
// A banner that a page shows half of the time then passes for a flaw less than once in a thousand tries.
const steadyBaselines = 6

// addSteadiness ends a plan with those baselines. They belong to no trial, as they serve all.
func (b *builder) addSteadiness() {
	if len(b.contrasts) == 0 {
		return
	}
	b.trial = &trial{}
	all := b.contrasts
	for range steadyBaselines {
		b.baselines = append(b.baselines, b.repeat(baseline, func(r *Run) bool {
			return slices.ContainsFunc(all, func(c *contrast) bool {
				d := c.after(r, 2)
				return d.found && !d.byStatus
			})
		}))
	}
}

// holds reports whether a contrast has passed every test.
func (c *contrast) holds(r *Run) bool {
	d := c.after(r, 2)
	return d.found && (d.byStatus || r.answered(r.plan.baselines...))
}

// holding returns the first contrast that holds, or nil.
func (all contrasts) holding(r *Run) *contrast {
	for _, c := range all {
		if c.holds(r) {
			return c
		}
	}
	return nil
}

// proof returns what a finding cites of a contrast that holds.
func (c *contrast) proof(r *Run) proof {
	p := proof{probe: c.good[0], again: c.good[1], control: c.bad[0]}
	switch d := c.after(r, 2); {
	case d.byStatus:
		p.quote, p.controlQuote = r.responses[p.probe].Line, r.responses[p.control].Line
	case d.onGood:
		p.quote, p.controlQuote = r.responses[p.probe].quoteOf(d.word), r.responses[p.control].Line
	default:
		p.quote, p.controlQuote = r.responses[p.probe].Line, r.responses[p.control].quoteOf(d.word)
	}
	return p
}
