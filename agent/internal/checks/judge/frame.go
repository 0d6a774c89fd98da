package judge

// A frame is what nearly every answer has for one viewer: a page's menus, its footer and the name in the corner, or the
// envelope of an API's answers.
type frame struct {
	pages    tally // by address
	envelope tally // by endpoint, since one endpoint's records have much in common
	rotating set   // shared by all viewers; see findRotating
}

// A tally counts the answers that have each key.
type tally struct {
	answers set
	counts  map[hash]int
}

func newFrame(rotating set) *frame {
	return &frame{pages: tally{set{}, map[hash]int{}}, envelope: tally{set{}, map[hash]int{}}, rotating: rotating}
}

// add counts the phrases of an answer at an address, unless one like it has been counted.
func (f *frame) add(at hash, template string, a *answer) {
	switch {
	case a.cut || a.redirected():
	case a.isPage:
		f.pages.add(at, a.phrases, nil)
	case a.format == jsonText:
		f.envelope.add(hashOf(template), a.phrases, a.slots)
	}
}

func (t tally) add(answer hash, phrases []phrase, slots set) {
	if t.answers.has(answer) {
		return
	}
	t.answers.add(answer)
	for key := range keysOf(phrases) {
		t.counts[key]++
	}
	for slot := range slots {
		t.counts[slot]++
	}
}

// has reports whether a key is in three answers in four, and in no fewer than some.
func (t tally) has(key hash, fewest int) bool {
	count := t.counts[key]
	return count >= fewest && 4*count >= 3*len(t.answers)
}

func keysOf(phrases []phrase) set {
	keys := make(set, len(phrases))
	for _, p := range phrases {
		keys.add(p.key())
	}
	return keys
}

const fewestPages, fewestEndpoints = 2, 4

// has reports whether a phrase of an answer is part of the frame.
func (f *frame) has(a *answer, p phrase) bool {
	if a.isPage {
		return p.is(inLandmark) || f.pages.has(p.key(), fewestPages) || f.rotating.has(p.key())
	}
	return a.format == jsonText && !p.is(isName|isPersonal|isSecret) && f.envelope.has(p.key(), fewestEndpoints)
}

// wraps reports whether a slot of JSON is part of the envelope.
func (f *frame) wraps(slot hash) bool {
	return slot == emptyHash || f.envelope.has(slot, fewestEndpoints)
}

// findRotating adds to a set the keys of phrases that come and go between the capture and the baseline on several pages, as a
// tip of the day or an advertisement does. News only comes, and what a dead session loses only goes.
func findRotating(rows []*row, rotating set) {
	came, went := map[hash]int{}, map[hash]int{}
	countLacking := func(counts map[hash]int, in, notIn *answer) {
		lacking := set{}
		for _, p := range in.phrases {
			if !notIn.texts.has(p.text) && !p.is(isName|isPersonal|isSecret) {
				lacking.add(p.key())
			}
		}
		for key := range lacking {
			counts[key]++
		}
	}
	for _, r := range rows {
		if before, now := r.captured, r.baseline.answer; before.isPage && now.isPage && !before.cut && !now.cut {
			countLacking(came, now, before)
			countLacking(went, before, now)
		}
	}
	const several = 3
	for key, count := range came {
		if went[key] > 0 && count+went[key] >= several {
			rotating.add(key)
		}
	}
}
