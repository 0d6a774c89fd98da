package active

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// traitsOf returns the traits of a probe's response, without the words that the given probes put in,
// and without the regions that vary by themselves.
func (r *Run) traitsOf(probe ref, among []ref) traits {
	if r.traits[probe] == nil {
		r.traits[probe] = traitsOf(r.responses[probe])
	}
	sent := map[string]bool{}
	for _, other := range among {
		for _, word := range r.plan.Probes[other].words {
			sent[strings.ToLower(word)] = true
		}
	}
	own := maps.Clone(r.traits[probe])
	maps.DeleteFunc(own, func(t trait, _ bool) bool { return sent[t.word] || r.varies[t.region] })
	return own
}

// resembles reports whether two responses have the same status and mostly the same traits.
func (r *Run) resembles(a, b ref) bool {
	const enough = 0.8
	if !r.answered(a, b) || r.responses[a].status != r.responses[b].status {
		return false
	}
	first, second := r.traitsOf(a, []ref{a, b}), r.traitsOf(b, []ref{a, b})
	both := 0
	for t := range first {
		if second[t] {
			both++
		}
	}
	return float64(both) >= enough*float64(len(first)+len(second)-both)
}

// difference returns what all of one side's responses have and none of the other's.
func (r *Run) difference(good, bad []ref) difference {
	statusOf := func(p ref) int { return r.responses[p].status }
	status := statusOf(bad[0])
	if slices.ContainsFunc(bad, func(p ref) bool { return statusOf(p) != status }) {
		return difference{}
	}
	if status != statusOf(good[0]) {
		return difference{found: !r.unsteady, byStatus: true}
	}
	both := slices.Concat(good, bad)
	counts := map[trait][2]int{}
	for i, probe := range both {
		for t := range r.traitsOf(probe, both) {
			count := counts[t]
			count[min(1, i/len(good))]++
			counts[t] = count
		}
	}
	var d difference
	for t, count := range counts {
		onGood := count == [2]int{len(good), 0}
		better := !d.found || len(t.word) > len(d.word) || len(t.word) == len(d.word) && t.word < d.word
		if (onGood || count == [2]int{0, len(bad)}) && better {
			d = difference{found: true, word: t.word, onGood: onGood}
		}
	}
	return d
}

// differs reports whether a probe's response differs from those of others in more than what varies by itself.
func (r *Run) differs(probe ref, others ...ref) bool {
	others = slices.DeleteFunc(slices.Clone(others), func(p ref) bool { return !r.answered(p) })
	if !r.answered(probe) || len(others) == 0 {
		return false
	}
	sameStatus := slices.DeleteFunc(others, func(p ref) bool { return r.responses[p].status != r.responses[probe].status })
	return len(sameStatus) == 0 || r.difference(sameStatus, []ref{probe}).found
}

// noteVariation learns from a repeated request which regions vary by themselves, as a clock or a tip of the day does.
// A request that changes state may rightly be answered otherwise the second time, as when its record's name is then taken.
func (r *Run) noteVariation(again ref) {
	earlier := ref(r.plan.Probes[again].First)
	if earlier == baseline && again != r.plan.baselines[min(1, len(r.plan.baselines)-1)] {
		earlier = r.plan.baselines[1]
	}
	if earlier == again || !r.answered(earlier, again) {
		return
	}
	if r.responses[earlier].status != r.responses[again].status {
		failed := max(r.responses[earlier].status, r.responses[again].status) >= http.StatusInternalServerError
		r.unsteady = r.unsteady || !ChangesState(r.plan.Subject.Request) || failed && earlier != baseline
		return
	}
	before, now := r.traitsOf(earlier, nil), r.traitsOf(again, nil)
	for _, pair := range [][2]traits{{before, now}, {now, before}} {
		for t := range pair[0] {
			if !pair[1][t] {
				r.varies[t.region] = true
			}
		}
	}
}

// saysSomethingNew reports whether the baseline's response has words that the captured one lacks, as a refusal would.
func (r *Run) saysSomethingNew() bool {
	const several = 2
	captured, news := traitsOf(readResponse(0, r.plan.Subject.Response)), 0
	for t := range r.traitsOf(baseline, nil) {
		if !captured[t] && withoutDigits(t.word) != "" {
			news++
		}
	}
	return len(r.plan.Subject.Response) > 0 && news >= several
}
