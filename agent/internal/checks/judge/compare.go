package judge

import (
	"cmp"
	"slices"
)

// The weights of the owner's data. The wording of a page has none.
const (
	slightData  = 1  // a small number or a short word, which two users may well have in common
	plainData   = 4  // a value that stands where data does
	tellingData = 16 // what the owner typed, personal data, or a secret
)

// An item is a phrase of the owner's answer that is not part of the frame.
type item struct {
	phrase
	weight int // 0 unless it is data
}

// A comparison says how much of the owner's content another answer has.
type comparison struct {
	kept, lost int    // the weights of the data that it has and lacks
	shown      []item // the data that it has, the weightiest first
	news       []item // the part of shown that its viewer has not been shown before
	replaced   int    // the weight of the data in whose place it has other data
	renamed    bool   // it has its viewer's name where the owner's stood, and the owner's nowhere
	adds       bool   // it has data that its viewer typed, and that the owner's answer lacks
	// samePage says that, data apart, one of the two answers has most of what the other has.
	samePage bool
}

// getsContent reports whether the answer gives its viewer the owner's content.
func (c comparison) getsContent() bool {
	switch {
	case c.kept+c.lost < plainData:
		return c.samePage && c.replaced == 0
	case c.tellingNews() > c.replaced:
		return true
	}
	return c.samePage && c.kept >= c.lost && c.kept > 2*c.replaced
}

// tellingNews returns the weight of the most telling data among the news.
func (c comparison) tellingNews() int {
	return weightOf(c.news, func(i item) bool { return i.weight == tellingData })
}

func weightOf(items []item, counts func(item) bool) (sum int) {
	for _, i := range items {
		if counts(i) {
			sum += i.weight
		}
	}
	return sum
}

// contentOf returns what is the owner's in their answer, each text once. Captured tells tokens and counters from data.
func contentOf(own, captured *answer, owner *viewer) (content []item) {
	at := map[hash]int{}
	for _, p := range own.phrases {
		changes := p.is(hasDigit) && captured.served() && !captured.cut && !captured.texts.has(p.text)
		if p.is(isEcho) || changes && p.is(isRandom) || owner.frames(own, p) {
			continue
		}
		next := item{phrase: p, weight: weigh(p, owner)}
		if changes {
			next.weight = min(next.weight, slightData)
		}
		if i, repeated := at[p.text]; !repeated {
			at[p.text] = len(content)
			content = append(content, next)
		} else if next.weight > content[i].weight {
			content[i] = next
		}
	}
	return content
}

func weigh(p phrase, owner *viewer) int {
	const shortestPlain = 3
	switch {
	case p.is(isName) && !p.is(isPersonal):
		return plainData
	case p.is(isPersonal|isSecret) || owner.typed.has(p.text) && !p.is(isLabel):
		return tellingData
	case p.is(isLabel) || !p.is(isValue|hasDigit):
		return 0
	case p.length < shortestPlain:
		return slightData
	}
	return plainData
}

// compare looks for the owner's content in what a viewer got. Everyone is what a viewer with no login has been shown.
func compare(own *answer, content []item, got *answer, owner, other *viewer, everyone *browsing) (c comparison) {
	// Whatever the other answer has that the owner's lacks may stand in the place of the owner's data.
	filled, namedIn, present := set{}, set{}, set{}
	for _, p := range got.phrases {
		if p.is(isEcho) || other.frames(got, p) || owner.frames(got, p) {
			continue
		}
		present.add(p.text)
		if other.names.has(p.text) {
			namedIn.add(p.slot)
		}
		if !own.texts.has(p.text) {
			filled.add(p.slot)
			c.adds = c.adds || other.typed.has(p.text)
		}
	}
	common, ownerNamed := 0, false
	for _, i := range content {
		isOwner := owner.names.has(i.text)
		if !got.texts.has(i.text) {
			c.lost += i.weight
			c.renamed = c.renamed || isOwner && namedIn.has(i.slot)
			if filled.has(i.slot) {
				c.replaced += i.weight
			}
			continue
		}
		ownerNamed = ownerNamed || isOwner
		if present.has(i.text) {
			common++
		}
		if i.weight > 0 {
			c.keep(i, other.wasShown(i.text) || everyone.wasShown(i.text) || i.is(isName))
		}
	}
	c.renamed = c.renamed && !ownerNamed
	c.samePage = own.format == got.format && isSamePage(own, got, common, len(content), len(present))
	slices.SortStableFunc(c.shown, func(a, b item) int { return cmp.Or(b.weight-a.weight, int(b.length)-int(a.length)) })
	return c
}

func (c *comparison) keep(i item, known bool) {
	c.kept += i.weight
	c.shown = append(c.shown, i)
	if !known {
		c.news = append(c.news, i)
	}
}

// isSamePage compares JSON by its names, and anything else by the phrases that are in common outside the frame.
// A viewer with fewer rights gets fewer buttons, so the smaller of the two is the measure.
func isSamePage(own, got *answer, common, ownCount, gotCount int) bool {
	if own.format == jsonText {
		common, ownCount, gotCount = -1, len(own.slots)-1, len(got.slots)-1 // each has the document's own slot
		for slot := range got.slots {
			if own.slots.has(slot) {
				common++
			}
		}
		return 3*common >= 2*min(ownCount, gotCount) && (gotCount == 0 || ownCount > 0)
	}
	if ownCount == 0 {
		return gotCount == 0
	}
	return 2*common >= min(ownCount, gotCount) && common >= min(2, ownCount)
}
