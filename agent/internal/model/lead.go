package model

import (
	"slices"

	"belay/agent/internal/backend/fit"
	"belay/privacy"
)

// earlierWords returns what the tester wrote in messages that a request no longer has, in about budget bytes.
// If that is too little, long ones are cut, and those in the middle go: the first tend to set the rules, and the last the task.
// It also returns how many are cut or gone.
func earlierWords(all []*words, r *privacy.Redactor, budget int) (block privacy.Clean, lost int) {
	if len(all) == 0 {
		return privacy.Clean{}, 0
	}
	const perMessage = 20 // bytes of its tags
	var first, last []privacy.Clean
	size, sizeIfCut := 0, 0
	for len(first)+len(last) < len(all) {
		side, next := &first, all[len(first)]
		if len(first) > len(last) {
			side, next = &last, all[len(all)-1-len(last)]
		}
		text := next.redacted(r)
		sizeIfCut += perMessage + min(len(text.String()), fit.Shortest)
		if sizeIfCut > budget && len(first) > 0 {
			break
		}
		size += perMessage + len(text.String())
		*side = append(*side, text)
	}
	slices.Reverse(last)
	kept := slices.Concat(first, last)
	uncut, texts := slices.Clone(kept), make([]*privacy.Clean, len(kept))
	for i := range kept {
		texts[i] = &kept[i]
	}
	fit.Shorten(texts, size-budget)

	gone := len(all) - len(kept)
	lost = gone
	parts := []privacy.Clean{privacy.Fixed("The start of this chat is left out. What the tester wrote there still holds:\n")}
	for i, text := range kept {
		parts = append(parts, privacy.Format("<tester>%s</tester>\n", text))
		if i == len(first)-1 && gone > 0 {
			parts = append(parts, privacy.Format("[%s more are left out]\n", privacy.Number(gone)))
		}
		if text.String() != uncut[i].String() {
			lost++
		}
	}
	return privacy.Join(parts...), lost
}
