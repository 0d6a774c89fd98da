package privacy

import (
	"regexp"
	"slices"
	"strings"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/known"
)

// A treatment says what becomes of the known values that could be guessed, in a text. The numbers are stored.
type treatment uint8

const (
	// asTraffic hides each where it stands.
	asTraffic treatment = iota
	// byStamp leaves the guesses and hides the stamp's look-alikes. Any other
	// value was hidden since, and goes with all the words of its shape.
	byStamp
	// leftAlone is for what is made from a call's arguments, in the chat that has those anyway.
	leftAlone
	// quoted leaves those that stand in the call's arguments.
	quoted
	// byShape is for what a decoder uncovers from unknown input. It hides all that has the shape of one.
	byShape
	// untouched hides nothing at all, not even values that nobody could guess.
	untouched
)

// guessing is what a pass needs to apply a treatment.
type guessing struct {
	stamp
	written, base string // the origin's, folded
	// later has the shapes of the values that were hidden after the text was written.
	later    map[string]shape
	surveyed bool // later is complete
	// shapes are those of all hidden values and patterns, if the treatment needs them.
	shapes  []shape
	legible map[string]bool // the words of the origin's Legible
}

// passFor returns a pass for text of an origin.
func (r *Redactor) passFor(o origin) *pass {
	p := r.newPass()
	p.origin = o
	p.guessing = guessing{stamp: parseStamp(o.Stamp), written: folded([]byte(o.written()))}
	if o.Spared != "" {
		p.spare(o.Spared)
	}
	if o.written() == "" {
		p.sure = r.hiddenSince(o.Base)
	}
	if o.Derived {
		p.search.Hosts = p.search.Hosts && o.RealHosts
	}
	switch o.Treatment {
	case byStamp:
		p.base = folded([]byte(o.Base))
	case leftAlone, byShape:
		p.search.OnlyUnguessableHidden = true
		if o.Derived && r.mode != Off {
			p.search.Secrets = known.Unguessable
		}
	}
	if o.Legible != "" {
		p.legible = map[string]bool{}
		for _, w := range wordsOf(o.Legible) {
			p.legible[w] = true
		}
	}
	if o.Treatment == byShape || o.Treatment == byStamp && len(p.lookAlikes) > 0 {
		p.shapes = r.allShapes()
	}
	return p
}

// hiddenSince returns a pattern for whatever has become a secret in a text
// since that was redacted. Those values came from the traffic, so they are no guesses.
func (r *Redactor) hiddenSince(redacted string) (patterns []*regexp.Regexp) {
	if redacted == "" {
		return nil
	}
	seen := map[string]bool{"": true}
	for _, hidden := range r.Text(redacted).Hidden() {
		if pattern := regexp.QuoteMeta(string([]rune(hidden.Spelling))); !seen[pattern] {
			seen[pattern] = true
			patterns = append(patterns, regexp.MustCompile(pattern))
		}
	}
	return patterns
}

func (r *Redactor) allShapes() []shape {
	if r.known == nil {
		return r.patternShapes
	}
	r.known.mu.RLock()
	defer r.known.mu.RUnlock()
	return slices.Concat(r.patternShapes, r.known.shapes)
}

// isUnguessable judges a match of a known value. That of a pattern never is: a guess could be padded to look random.
func isUnguessable(text []byte, s detect.Span) bool {
	return s.Flags&detect.Copy != 0 && known.StrengthOf(decode.Unescape(s.In(text)), s.Kind, s.Flags) == known.Unguessable
}

// leaves reports whether a match of a known value or of a pattern must stay, since hiding it would confirm a guess.
func (p *pass) leaves(text []byte, s detect.Span) bool {
	if p.onMatch != nil {
		p.onMatch(s.In(text))
	}
	switch treatment := p.origin.Treatment; {
	case treatment != byStamp && treatment != quoted, isUnguessable(text, s):
		return false
	case treatment == quoted:
		return strings.Contains(p.written, folded(s.In(text))) && (s.Kind == detect.Pattern || p.own != nil)
	case s.Kind == detect.Host:
		return false
	}
	start, end := wholeWords(text, int(s.Start), int(s.End))
	words := folded(text[start:end])
	switch {
	case p.written != "" && !p.reflects(words, s.In(text), s):
		return false
	case p.guesses[fingerprintOf(s.In(text))]:
		return true
	case !p.surveyed && !strings.Contains(p.base, words):
		p.hideWordsLike(words)
	}
	return false
}

// reflects reports whether a match may be there only because the model wrote it. Words are those around the value.
func (p *pass) reflects(words string, value []byte, s detect.Span) bool {
	if s.Kind == detect.Pattern {
		return holdsWords(p.written, words)
	}
	return p.wrote(value, s)
}

func (p *pass) hideWordsLike(words string) {
	const longest, mostShapes = 200, 32 // each shape is one more scan of the text
	pattern := shapeText(words)
	if len(words) > longest || len(p.later) >= mostShapes && p.later[pattern].Regexp == nil {
		pattern = `[\pL\pN]+`
	}
	if _, done := p.later[pattern]; done {
		return
	}
	if p.later == nil {
		p.later = map[string]shape{}
	}
	p.later[pattern] = shape{regexp.MustCompile(pattern)}
}

func (p *pass) hidesLookAlikes() bool { return len(p.shapes)+len(p.later) > 0 }

// findLookAlikes adds the words that are hidden for their shape alone.
func (p *pass) findLookAlikes(found *detect.List, text []byte) {
	add := func(l likeness) {
		found.Add(detect.Span{Start: int32(l.start), End: int32(l.end), Kind: detect.Pattern})
	}
	for _, s := range p.shapes {
		for l := range s.in(text) {
			if p.mayBeHidden(text[l.start:l.end], l.close) {
				add(l)
			}
		}
	}
	for _, s := range p.later {
		for l := range s.in(text) {
			if l.close && !isEveryday(string(text[l.start:l.end])) {
				add(l)
			}
		}
	}
}

// mayBeHidden judges some words that match the shape of a hidden value.
func (p *pass) mayBeHidden(words []byte, isClose bool) bool {
	switch {
	case p.origin.Treatment != byShape:
		return isClose && p.lookAlikes[fingerprintOf(words)]
	case p.legible != nil:
		return isClose && !p.legible[string(words)] && !isEveryday(string(words))
	}
	return true
}

// knownIn returns the known values and the matches of patterns in a text, in any encoding.
func (r *Redactor) knownIn(text string) fingerprints {
	found := fingerprints{}
	p := r.newPass()
	p.rules, p.search.Hosts = false, false
	p.onMatch = func(value []byte) { found[fingerprintOf(value)] = true }
	p.run([]piece{{text: []byte(text)}}, func(int, spans) {})
	return found
}

// lookAlikesIn returns the words in a text that have the shape of a hidden value or a pattern, folded, in any encoding.
// Each says whether the likeness is close.
func (r *Redactor) lookAlikesIn(text string) map[string]bool {
	found := map[string]bool{}
	if shapes := r.allShapes(); len(shapes) > 0 {
		p := r.In(Off).newPass()
		p.onLayer = func(layer []byte) {
			for _, s := range shapes {
				for l := range s.in(layer) {
					words := folded(layer[l.start:l.end])
					found[words] = found[words] || l.close
				}
			}
		}
		p.run([]piece{{text: []byte(text)}}, func(int, spans) {})
	}
	return found
}
