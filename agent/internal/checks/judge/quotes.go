package judge

import (
	"maps"
	"slices"
	"strings"
)

// quotes returns the texts of the owner's that a cell has: the telling data, then the rest of the data, and then the wording
// that is new to its viewer. Small numbers are left out, as they stand everywhere.
// What is in public goes last, such as an author's profile inside a private record.
func (r *row) quotes(c *cell, public set) (texts []string) {
	const most = 40
	wording := slices.DeleteFunc(slices.Clone(r.content), func(i item) bool {
		isNew := !c.viewer.wasShown(i.text) && !i.is(isLabel|inScript)
		return i.weight != 0 || !c.texts.has(i.text) || !isNew && len(c.shown) > 0
	})
	items := slices.Concat(c.news, c.shown, wording)
	rank := func(i item) int {
		rank := slices.Index([]int{tellingData, plainData, 0}, i.weight)
		if rank >= 0 && public.has(i.text) {
			rank += 3
		}
		return rank
	}
	items = slices.DeleteFunc(items, func(i item) bool { return rank(i) < 0 })
	slices.SortStableFunc(items, func(a, b item) int { return rank(a) - rank(b) })
	quoted := map[string]bool{"": true}
	for _, i := range items {
		if len(texts) == most {
			break
		}
		if text := r.baseline.quote(i.phrase); !quoted[text] {
			quoted[text] = true
			texts = append(texts, text)
		}
	}
	return texts
}

// quote returns the text that a phrase is part of, on one line and not too long.
func (a *answer) quote(p phrase) string {
	const longest = 200
	if p.piece < 0 {
		return ""
	}
	text := strings.Join(strings.Fields(a.pieces[p.piece]), " ")
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}

// publicTexts returns the phrases that were served to a request with no login.
func publicTexts(rows []*row) set {
	public := set{}
	for _, r := range rows {
		if r.isOpenToAll() {
			maps.Copy(public, r.anonymous.texts)
		}
	}
	return public
}
