package privacy

import (
	"bytes"
	"hash/maphash"
	"iter"
	"slices"
	"strings"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/shape"
)

// maxRemembered bounds an author's memory, in bytes of text. It is many times any model's context.
const maxRemembered = 32 << 20

// A passage is a text that an author has been shown or has written.
type passage struct {
	text    string
	guesses fingerprints // the known values in it that are only a model's guesses
	traffic bool         // the text did not come from a model
	quoted  string       // what a model wrote, which the traffic may quote
	key     uint64
	sketch  sketch // of text; made on first use
}

// mayHold reports false only if the passage does not hold some folded or normalized words, in any encoding.
func (p *passage) mayHold(folded string) bool {
	if p.sketch == nil {
		p.sketch = sketchOf(p.text)
	}
	return p.sketch.mayHold(folded)
}

// A memory holds an author's passages, oldest first.
type memory struct {
	passages []passage
	size     int
	seed     maphash.Seed
	held     map[uint64]bool // the keys of the passages, since a text is shown again whenever it is redacted again

	// The set words is made on first use. It covers the first wordsUpTo passages.
	words     map[string]bool
	wordsUpTo int
}

func (m *memory) add(p passage) {
	if m.held == nil {
		m.seed = maphash.MakeSeed()
		m.held = map[uint64]bool{}
	}
	type identity struct {
		text    string
		traffic bool
	}
	p.key = maphash.Comparable(m.seed, identity{p.text, p.traffic})
	if p.text == "" || m.held[p.key] {
		return
	}
	m.held[p.key] = true
	m.passages = append(m.passages, p)
	m.size += len(p.text)
	if m.size > maxRemembered {
		m.dropOlderHalf()
	}
}

func (m *memory) dropOlderHalf() {
	dropped := 0
	for ; m.size > maxRemembered/2; dropped++ {
		m.size -= len(m.passages[dropped].text)
		delete(m.held, m.passages[dropped].key)
	}
	m.passages = slices.Clone(m.passages[dropped:])
	m.words = nil
}

// addShown remembers a text that the author was shown, without its stand-ins. It leaves out what
// was made only from the author's own replies, since those are remembered already.
func (m *memory) addShown(text Clean) {
	segments, policies := segmentsOf(text)
	texts := make([]strings.Builder, len(policies))
	for _, s := range segments {
		if s.Hidden == nil {
			texts[s.Origin].WriteString(s.Text + "\n")
		}
	}
	for i, policy := range policies {
		switch policy.handling {
		case hideInPlace:
			m.add(passage{text: texts[i].String(), traffic: true})
		case keepRecordedGuesses:
			quoted, guesses := policy.allWritten(), parseProvenance(policy.provenance).guesses
			m.add(passage{text: texts[i].String(), guesses: guesses, traffic: quoted != "", quoted: quoted})
		}
	}
}

// candidates yields the passages that may hold some folded or normalized words, newest first.
func (m *memory) candidates(folded string) iter.Seq[*passage] {
	return func(yield func(*passage) bool) {
		for i := len(m.passages) - 1; i >= 0; i-- {
			if p := &m.passages[i]; p.mayHold(folded) && !yield(p) {
				return
			}
		}
	}
}

// neverShown returns those of some known values that stand in no passage, other than as guesses. The author
// was shown the others before they were hidden. The values are normalized, and keyed by their fingerprints.
func (m *memory) neverShown(values map[string]string, r *Redactor) fingerprints {
	unseen, searched := fingerprints{}, map[*passage]map[string]string{}
	for fingerprint, value := range values {
		unseen[fingerprint] = true
		for p := range m.candidates(value) {
			if p.guesses[fingerprint] {
				continue
			}
			if searched[p] == nil {
				searched[p] = knownValuesIn(r.In(Balanced), p.text)
			}
			if searched[p][fingerprint] != "" {
				delete(unseen, fingerprint)
				break
			}
		}
	}
	return unseen
}

// wordsInTraffic reports whether each word of a normalized text stood in traffic, and the words also stood together.
func (m *memory) wordsInTraffic(text string) bool {
	if m.words == nil {
		m.words, m.wordsUpTo = map[string]bool{}, 0
	}
	for _, p := range m.passages[m.wordsUpTo:] {
		m.learnWords(p)
	}
	m.wordsUpTo = len(m.passages)
	words := shape.Words(text)
	if slices.ContainsFunc(words, func(word string) bool { return !m.words[word] }) {
		return false
	}
	if len(words) == 1 {
		return true
	}
	for p := range m.candidates(text) {
		if p.traffic && strings.Contains(strings.ToLower(p.text), text) {
			return true
		}
	}
	return false
}

func (m *memory) learnWords(p passage) {
	if !p.traffic {
		return
	}
	written := map[string]bool{}
	for _, word := range shape.Words(normalize([]byte(p.quoted))) {
		written[word] = true
	}
	for _, word := range shape.Words(strings.ToLower(p.text)) {
		if !written[word] && !m.words[word] {
			m.words[strings.Clone(word)] = true
		}
	}
}

// textInTraffic reports whether text stood in traffic, with or without escapes, other than as a quotation of a model.
func (m *memory) textInTraffic(text string) bool {
	for p := range m.candidates(fold(text)) {
		if !p.traffic {
			continue
		}
		stood := strings.Contains(p.text, text) || bytes.Contains(decode.Unescape([]byte(p.text)), []byte(text))
		if stood && !strings.Contains(normalize([]byte(p.quoted)), normalize([]byte(text))) {
			return true
		}
	}
	return false
}
