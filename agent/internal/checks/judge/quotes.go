package judge

import (
	"slices"
	"strings"
)

// quotes returns the texts of the owner's that a cell has: the telling data, then the rest of the data, and then the wording
// that is new to its viewer. Small numbers are left out, as they stand everywhere.
func (r *row) quotes(c *cell) (texts []string) {
	const most = 40
	wording := slices.DeleteFunc(slices.Clone(r.content), func(i item) bool {
		isNew := !c.viewer.wasShown(i.text) && !i.is(isLabel|inScript)
		return i.weight != 0 || !c.texts.has(i.text) || !isNew && len(c.shown) > 0
	})
	items := slices.Concat(c.news, c.shown, wording)
	quoted := map[string]bool{"": true}
	for _, weight := range []int{tellingData, plainData, 0} {
		for _, i := range items {
			if i.weight != weight || len(texts) == most {
				continue
			}
			if text := r.baseline.quote(i.phrase); !quoted[text] {
				quoted[text] = true
				texts = append(texts, text)
			}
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
