package active

import "slices"

// A sign is a probe whose response shows a fault by itself, such as a tag that became an element.
// It counts if the baseline does not show the same, and a repeat does.
type sign struct {
	first, again ref
	// find returns the text in a response that shows the fault, or "".
	find func(response) string
}

// signs are the ways in which a trial tries for one fault. Once one has shown it, the rest are not sent.
type signs []sign

// addSign adds a probe, which is sent if wanted is nil or returns true, and its repeat.
func (b *builder) addSign(earlier *signs, p Probe, wanted func(*Run) bool, find func(response) string) {
	before := slices.Clone(*earlier)
	s := sign{find: find}
	if wanted == nil && len(before) == 0 {
		s.first = b.add(p, nil)
	} else {
		s.first = b.add(p, func(r *Run) bool {
			_, shown := before.shown(r)
			return !shown && (wanted == nil || wanted(r))
		})
	}
	s.again = b.repeat(s.first, func(r *Run) bool { return s.in(r, s.first) && !s.in(r, baseline) })
	*earlier = append(*earlier, s)
}

func (s sign) in(r *Run, probe ref) bool {
	resp := r.responses[probe]
	return resp.status != 0 && s.find(resp) != ""
}

// shown returns the first sign that was seen twice.
func (all signs) shown(r *Run) (sign, bool) {
	for _, s := range all {
		if s.in(r, s.again) {
			return s, true
		}
	}
	return sign{}, false
}

// proof returns what a finding cites of a sign that was shown.
func (s sign) proof(r *Run) proof {
	return proof{probe: s.first, again: s.again, quote: s.find(r.responses[s.first])}
}
