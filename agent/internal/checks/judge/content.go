package judge

// The weights of the owner's data. The wording of a page has none.
const (
	slightData  = 1  // a small number or a short word, which two users may well have in common
	plainData   = 4  // a value that stands where data does
	tellingData = 16 // what the owner typed, personal data, or a secret
)

// An item is a phrase of the owner's answer that is not part of the frame.
type item struct {
	phrase
	weight    int  // 0 unless it is data
	bothTyped bool // its viewer has typed it too, so it may be a constant of the protocol
	steady    bool // the captured answer had it too, or has nothing to say
}

// isCounter reports whether an item is a number that changes by itself, such as the time that the page took.
func (i item) isCounter() bool { return !i.steady && i.is(hasDigit) && i.weight < tellingData }

func isTelling(i item) bool   { return i.weight == tellingData }
func holdsSecret(i item) bool { return i.is(isSecret) }
func hasDigits(i item) bool   { return i.is(hasDigit) }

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
	at := make(map[hash]int, len(own.texts))
	content = make([]item, 0, len(own.texts))
	for _, p := range own.phrases {
		steady := !captured.served() || captured.cut || captured.texts.has(p.text)
		if p.is(isEcho) || !steady && p.is(isRandom) || owner.frame.has(own, p) {
			continue
		}
		next := item{phrase: p, weight: weigh(p, owner), steady: steady}
		if next.isCounter() {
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
	case p.is(isPersonal) || (p.is(isSecret) || owner.typed.has(p.text)) && !p.is(isLabel):
		return tellingData
	case p.is(isLabel|inScript) || !p.is(isValue|hasDigit):
		return 0
	case p.length < shortestPlain:
		return slightData
	}
	return plainData
}
