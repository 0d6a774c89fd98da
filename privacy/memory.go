package privacy

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strings"

	"belay/privacy/internal/decode"
)

// maxRemembered bounds an author's memory, in bytes of text. It is many times any model's context.
const maxRemembered = 32 << 20

// A passage is a text that an author has read or written.
type passage struct {
	text      string
	guesses   fingerprints // the known values in it that are only a model's guesses
	traffic   bool         // a model did not make it up
	reflected string       // but may have written these parts of it
	key       uint64
}

// A memory holds an author's passages, oldest first.
type memory struct {
	passages []passage
	size     int
	seed     maphash.Seed
	held     map[uint64]bool // by key, since a chat is sent again with each request

	// Both are made on first use, and cover the passages up to their counts.
	values     fingerprints
	valuesUpTo int
	valuesFor  int // the version of the known values
	words      map[string]bool
	wordsUpTo  int
}

func (m *memory) add(p passage) {
	if m.held == nil {
		m.seed, m.held = maphash.MakeSeed(), map[uint64]bool{}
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

// addShown leaves out what was only made from the author's own words, which are remembered as such.
func (m *memory) addShown(text Clean) {
	f := text.freeze()
	texts := make([]strings.Builder, len(f.Origins))
	for _, s := range f.Stretches {
		if s.Hidden == nil {
			texts[s.Origin].WriteString(s.Text + "\n")
		}
	}
	for i, o := range f.Origins {
		switch o.Treatment {
		case asTraffic:
			m.add(passage{text: texts[i].String(), traffic: true})
		case byStamp:
			m.add(passage{text: texts[i].String(), guesses: parseStamp(o.Stamp).guesses, traffic: o.written() != "", reflected: o.written()})
		}
	}
}

// valuesRead returns the known values that stand in the passages, other than as guesses.
// The author read those before they were hidden.
func (m *memory) valuesRead(r *Redactor) fingerprints {
	if version := r.known.Version(); m.values == nil || m.valuesFor != version {
		m.values, m.valuesUpTo, m.valuesFor = fingerprints{}, 0, version
	}
	for _, p := range m.passages[m.valuesUpTo:] {
		for value := range r.In(Balanced).knownIn(p.text) {
			if !p.guesses[value] {
				m.values[value] = true
			}
		}
	}
	m.valuesUpTo = len(m.passages)
	return m.values
}

// sawInTraffic reports whether each word of a folded text stood in traffic, and they stood together.
func (m *memory) sawInTraffic(text string) bool {
	if m.words == nil {
		m.words, m.wordsUpTo = map[string]bool{}, 0
	}
	for _, p := range m.passages[m.wordsUpTo:] {
		m.learnWords(p)
	}
	m.wordsUpTo = len(m.passages)
	words := wordsOf(text)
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
	for _, word := range wordsOf(folded([]byte(p.reflected))) {
		written[word] = true
	}
	for _, word := range wordsOf(strings.ToLower(p.text)) {
		if !written[word] && !m.words[word] {
			m.words[strings.Clone(word)] = true
		}
	}
}

// holds reports whether text stood in traffic, with or without escapes, other than as an echo of what a model wrote.
func (m *memory) holds(text string) bool {
	return slices.ContainsFunc(m.passages, func(p passage) bool {
		if !p.traffic {
			return false
		}
		stood := strings.Contains(p.text, text) || bytes.Contains(decode.Unescape([]byte(p.text)), []byte(text))
		return stood && !strings.Contains(folded([]byte(p.reflected)), folded([]byte(text)))
	})
}
