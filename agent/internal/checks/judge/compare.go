package judge

import "slices"

// A comparison says how much of the owner's content another answer has.
type comparison struct {
	kept, lost int    // the weights of the data that it has and lacks
	shown      []item // the data that it has
	news       []item // the part of shown that its viewer has not been shown before
	replaced   int    // the weight of the data in whose place it has other data
	reworded   int    // how many other steady phrases, too slight to weigh, have another in their place
	newWording int    // how many phrases it has that are no data, and are new to its viewer
	wording    int    // the letters of other text that it has, less those that it lacks; labels do not count
	renamed    bool   // it has another name where the owner's stood, and the owner's nowhere
	adds       bool   // it has data that its viewer typed, and that the owner's answer lacks

	// A page's script describes its viewer as often as its record, so what is lost there is counted apart.
	lostInScript, tellingInScript int
	// samePage says that one of the two answers has most of what the other has, and whole that this one lacks next to nothing.
	samePage, whole bool
}

// getsRecord reports whether an answer has the owner's content, at an address that names a record. Some of a record's
// page is about its viewer, so that may differ.
func (c comparison) getsRecord() bool {
	switch {
	case c.renamed && len(c.news) == 0 && c.newWording < 2, c.lostInScript > 0 && c.kept < plainData && c.newWording == 0:
		return false
	case c.kept+c.lost < plainData:
		return c.samePage && c.replaced == 0 && c.wording >= 0
	case c.tellingNews() > c.replaced && (c.samePage || c.ownersTelling() > c.replaced):
		return true
	}
	return c.samePage && c.kept >= c.lost && c.kept > 2*c.replaced
}

// getsPage is getsRecord for an address that names none. There, any steady difference suggests that each user has their own.
// A page may greet its viewer anywhere, but JSON that has the viewer's name in the owner's place is about the viewer.
func (c comparison) getsPage(f format) bool {
	differs := c.replaced + c.tellingInScript + plainData*c.reworded
	if c.renamed {
		differs += plainData
	}
	telling := c.ownersTelling()
	switch {
	case c.renamed && f == jsonText && telling <= 2*tellingData:
		return false
	case 3*c.lost > c.kept && c.lost >= tellingData: // a list that is filtered for its viewer
		return false
	case differs == 0:
		return c.getsRecord()
	}
	news := weightOf(c.news, func(i item) bool { return i.weight >= plainData && !i.bothTyped }) + c.newWording
	return telling > 2*differs || c.samePage && c.kept >= c.lost && news > 4*differs+tellingData
}

// newsWeight returns the weight of the news that is more than slight.
func (c comparison) newsWeight() int {
	return weightOf(c.news, func(i item) bool { return i.weight >= plainData })
}

// tellingNews returns the weight of the most telling data among the news.
func (c comparison) tellingNews() int {
	return weightOf(c.news, isTelling)
}

// ownersTelling is tellingNews without what the viewer has typed too.
func (c comparison) ownersTelling() int {
	return weightOf(c.news, func(i item) bool { return isTelling(i) && !i.bothTyped })
}

func (c *cell) hasSensitiveNews() bool {
	return slices.ContainsFunc(c.news, func(i item) bool { return i.is(isPersonal | isSecret) })
}

// An outline is what an answer has outside its frame.
type outline struct {
	texts   set  // without the tokens and counters that only it has
	filled  set  // the slots of the texts that the owner's answer lacks
	namedIn set  // the slots of its viewer's name
	adds    bool // see comparison
}

func outlineOf(got, own *answer, content []item, viewer, owner *viewer) outline {
	o := outline{texts: make(set, len(got.texts)), filled: set{}, namedIn: set{}}
	counters := set{} // their slots
	for _, i := range content {
		if i.isCounter() {
			counters.add(i.slot)
		}
	}
	for _, p := range got.phrases {
		if p.is(isEcho) || viewer.frame.has(got, p) || owner.frame.has(got, p) {
			continue
		}
		isShared := own.texts.has(p.text)
		if isShared || !p.is(isRandom) && (!p.is(hasDigit) || !counters.has(p.slot)) {
			o.texts.add(p.text)
		}
		if viewer.names.has(p.text) {
			o.namedIn.add(p.slot)
		}
		if !isShared {
			o.filled.add(p.slot)
			o.adds = o.adds || viewer.typed.has(p.text)
		}
	}
	return o
}

// compare looks for the owner's content in what a viewer got. Everyone is what a viewer with no login has been shown.
func compare(own *answer, content []item, got *answer, owner, other *viewer, everyone *browsing) comparison {
	has := outlineOf(got, own, content, other, owner)
	c := comparison{adds: has.adds}
	common, counted, ownerNamed := 0, len(content), false
	for _, i := range content {
		switch isOwner := owner.names.has(i.text); {
		case got.texts.has(i.text):
			ownerNamed = ownerNamed || isOwner
			i.bothTyped = other.typed.has(i.text) && owner.typed.has(i.text)
			isViewers := other.typed.has(i.text) && !i.bothTyped
			c.keep(i, isViewers || other.wasShown(i.text) || everyone.wasShown(i.text) || i.is(isName))
		case isOwner && has.namedIn.has(i.slot): // a greeting, or all the difference; renamed tells
			c.renamed = true
		default:
			c.renamed = c.renamed || isOwner && has.filled.has(i.slot)
			c.lose(i, has.filled.has(i.slot))
		}
		if has.texts.has(i.text) {
			common++
		} else if i.is(isRandom) || i.isCounter() || got.texts.has(i.text) { // the viewer's frame has the last kind
			counted--
		}
	}
	c.renamed = c.renamed && !ownerNamed
	switch {
	case own.format != got.format:
	case own.format == jsonText:
		c.samePage = hasSameNames(own, got, owner.frame)
	default:
		c.samePage = isSamePage(own, got, common, counted, len(has.texts))
	}
	c.whole = c.samePage && 5*common >= 4*counted
	return c
}

func (c *comparison) lose(i item, isReplaced bool) {
	if i.is(inScript) {
		if i.steady && !i.is(isRandom) {
			c.lostInScript++
			c.tellingInScript += i.weight
		}
		return
	}
	c.lost += i.weight
	if i.weight == 0 && i.steady && !i.is(isLabel) {
		c.wording -= int(i.length)
	}
	switch {
	case !isReplaced || !i.steady && i.weight < tellingData:
	case i.weight >= plainData:
		c.replaced += i.weight
	case !i.is(isLabel):
		c.reworded++
	}
}

func (c *comparison) keep(i item, known bool) {
	if i.weight == 0 {
		if !i.is(isLabel) {
			c.wording += int(i.length)
			if !known {
				c.newWording++
			}
		}
		return
	}
	c.kept += i.weight
	c.shown = append(c.shown, i)
	if !known {
		c.news = append(c.news, i)
	}
}

// hasSameNames compares two JSON answers by their names, outside the envelope.
func hasSameNames(own, got *answer, f *frame) bool {
	count := func(some, within set) (n int) {
		for slot := range some {
			if within.has(slot) && !f.wraps(slot) {
				n++
			}
		}
		return n
	}
	ownCount, gotCount := count(own.slots, own.slots), count(got.slots, got.slots)
	return 3*count(got.slots, own.slots) >= 2*min(ownCount, gotCount) && (gotCount == 0 || ownCount > 0)
}

// isSamePage compares files by their type, and anything else by the phrases outside the frame.
// A viewer with fewer rights gets fewer buttons, so the smaller of the two is the measure.
func isSamePage(own, got *answer, common, ownCount, gotCount int) bool {
	if own.format == binary {
		return len(own.phrases) > 0 && len(got.phrases) > 0 && own.phrases[0].slot == got.phrases[0].slot
	}
	if ownCount == 0 {
		return gotCount == 0
	}
	return 2*common >= min(ownCount, gotCount) && common >= min(2, ownCount)
}
