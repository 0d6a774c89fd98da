package privacy

import (
	"bytes"
	"hash/maphash"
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
}

// A memory holds an author's passages, oldest first.
type memory struct {
	passages []passage
	size     int
	seed     maphash.Seed
	held     map[uint64]bool // the keys of the passages, since the whole chat is shown again with each request

	// The sets values and words are made on first use. They cover the first valuesUpTo and wordsUpTo passages.
	values       fingerprints
	valuesUpTo   int
	knownVersion int // the Known.Version that values was made for
	words        map[string]bool
	wordsUpTo    int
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
	m.values, m.words = nil, nil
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

// valuesShown returns the known values that stand in the passages, other than as guesses.
// The author was shown those before they were hidden.
func (m *memory) valuesShown(r *Redactor) fingerprints {
	if version := r.known.Version(); m.values == nil || m.knownVersion != version {
		m.values, m.valuesUpTo = fingerprints{}, 0
		m.knownVersion = version
	}
	for _, p := range m.passages[m.valuesUpTo:] {
		for value := range knownValuesIn(r.In(Balanced), p.text) {
			if !p.guesses[value] {
				m.values[value] = true
			}
		}
	}
	m.valuesUpTo = len(m.passages)
	return m.values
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
	return len(words) == 1 || slices.ContainsFunc(m.passages, func(p passage) bool {
		return p.traffic && strings.Contains(strings.ToLower(p.text), text)
	})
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
	return slices.ContainsFunc(m.passages, func(p passage) bool {
		if !p.traffic {
			return false
		}
		stood := strings.Contains(p.text, text) || bytes.Contains(decode.Unescape([]byte(p.text)), []byte(text))
		return stood && !strings.Contains(normalize([]byte(p.quoted)), normalize([]byte(text)))
	})
}
