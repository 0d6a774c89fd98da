package active

import (
	"html"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// traits are what responses are compared by: their words, and where they redirect to.
type traits map[string]bool

var (
	standInOrMarker = regexp.MustCompile(privacy.MarkerPattern + `|(?i)` + markerStart + `[a-z]{5}`)
	jsonEscape      = regexp.MustCompile(`\\u00[0-9a-fA-F]{2}|\\[nrt]`)
)

// maxWithNumbers is the size of the largest body whose numbers count. In a page they are clocks and counters.
const maxWithNumbers = 2 << 10

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// traitsOf undoes the escapes in which a response may repeat a probe, and leaves out what looks like a nonce.
func traitsOf(resp response) traits {
	all := traits{}
	add := func(text string, withNumbers bool) {
		text = standInOrMarker.ReplaceAllString(text, "")
		text = jsonEscape.ReplaceAllString(html.UnescapeString(html.UnescapeString(text)), " ")
		for _, word := range wordsOf(httpmsg.Unescape(httpmsg.Unescape(text, false), false)) {
			if isPlainWord(word) || withNumbers && strings.Trim(word, "0123456789") == "" {
				all[strings.ToLower(word)] = true
			}
		}
	}
	add(resp.text, len(resp.text) <= maxWithNumbers && resp.jsonValues != nil)
	location, _, _ := strings.Cut(resp.Get("Location"), "?")
	add(location, false)
	if resp.text == "" {
		all[noBody] = true
	}
	return all
}

// noBody is the trait of an empty response. No word is like it.
const noBody = "(empty)"

// isPlainWord reports whether a word has no digit, and changes its case no more often than a name in code does.
func isPlainWord(word string) bool {
	const mostCapitals = 3
	capitals, afterCapital := 0, true
	for _, r := range word {
		if unicode.IsDigit(r) {
			return false
		}
		if unicode.IsUpper(r) && !afterCapital {
			capitals++
		}
		afterCapital = unicode.IsUpper(r)
	}
	return capitals <= mostCapitals
}

// traitsOf returns the traits of a probe's response, without the words that the given probes put in.
func (r *Run) traitsOf(probe ref, among []ref) traits {
	if r.traits[probe] == nil {
		r.traits[probe] = traitsOf(r.responses[probe])
	}
	own := maps.Clone(r.traits[probe])
	for _, other := range among {
		for _, word := range r.plan.Probes[other].words {
			delete(own, strings.ToLower(word))
		}
	}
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
	for trait := range first {
		if second[trait] {
			both++
		} else if r.varies[trait] {
			delete(first, trait)
		}
	}
	maps.DeleteFunc(second, func(trait string, _ bool) bool { return r.varies[trait] && !first[trait] })
	return float64(both) >= enough*float64(len(first)+len(second)-both)
}

// difference returns what all of one side's responses have and none of the other's. What varies by itself is not that.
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
	counts := map[string][2]int{}
	for i, probe := range both {
		for trait := range r.traitsOf(probe, both) {
			count := counts[trait]
			count[min(1, i/len(good))]++
			counts[trait] = count
		}
	}
	var d difference
	for trait, count := range counts {
		onGood := count == [2]int{len(good), 0}
		longer := len(trait) > len(d.word) || len(trait) == len(d.word) && trait < d.word
		if (onGood || count == [2]int{0, len(bad)}) && !r.varies[trait] && longer {
			d = difference{found: true, word: trait, onGood: onGood}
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

// noteVariation learns from a repeated request what varies by itself. A request that changes state may rightly be answered
// otherwise the second time, as when it makes a record whose name is then taken.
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
		for trait := range pair[0] {
			if !pair[1][trait] {
				r.varies[trait] = true
			}
		}
	}
}
