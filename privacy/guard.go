package privacy

import (
	"regexp"
	"slices"
	"strings"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/known"
	"belay/privacy/internal/shape"
	"belay/privacy/internal/word"
)

// A guessGuard applies a guessPolicy during one pass. It says which matches must stay, which other
// words must be hidden with them, and which markers may carry a handle. The zero value is for traffic.
type guessGuard struct {
	policy     guessPolicy
	provenance provenance

	written     writtenIndex    // of policy.written
	allWritten  string          // policy.allWritten, normalized
	base        string          // policy.base, normalized
	readable    map[string]bool // the words of policy.readable
	baseSecrets []*regexp.Regexp

	// shapes are those of all hidden values and patterns, if the handling needs them.
	shapes []shape.Shape
	// laterShapes are those of the values that were hidden after the text was written, by their expression.
	// They are collected in a first run over the text, after which laterComplete is set.
	laterShapes   map[string]shape.Shape
	laterComplete bool
}

func newGuessGuard(r *Redactor, policy guessPolicy) guessGuard {
	g := guessGuard{policy: policy, provenance: parseProvenance(policy.provenance)}
	g.allWritten = normalize([]byte(policy.allWritten()))
	if policy.written != "" {
		g.written = newWrittenIndex(policy.written)
	}
	if policy.allWritten() == "" {
		g.baseSecrets = hiddenSince(r, policy.base)
	}
	if policy.handling == keepRecordedGuesses {
		g.base = normalize([]byte(policy.base))
	}
	if policy.readable != "" {
		g.readable = map[string]bool{}
		for _, w := range shape.Words(policy.readable) {
			g.readable[w] = true
		}
	}
	if policy.handling == hideByShape || policy.handling == keepRecordedGuesses && len(g.provenance.lookAlikes) > 0 {
		g.shapes = hiddenShapes(r)
	}
	return g
}

// hiddenSince returns a pattern for each value that has become a secret in a text since the text was redacted.
// Those values came from traffic, so they are no guesses and are hidden under any handling.
func hiddenSince(r *Redactor, redacted string) (patterns []*regexp.Regexp) {
	if redacted == "" {
		return nil
	}
	seen := map[string]bool{"": true}
	for _, hidden := range r.Text(redacted).Hidden() {
		if pattern := literalPattern(hidden.Spelling); !seen[pattern] {
			seen[pattern] = true
			patterns = append(patterns, regexp.MustCompile(pattern))
		}
	}
	return patterns
}

// literalPattern returns a regular expression for a value. Invalid UTF-8, which package regexp refuses, is replaced.
func literalPattern(value string) string { return regexp.QuoteMeta(string([]rune(value))) }

// hiddenShapes returns the shapes of the tester's patterns, and of the guessable values that the tester hid.
func hiddenShapes(r *Redactor) []shape.Shape {
	if r.known == nil {
		return r.patternShapes
	}
	r.known.mu.RLock()
	defer r.known.mu.RUnlock()
	return slices.Concat(r.patternShapes, r.known.shapes)
}

// isUnguessable reports whether a match is a known value that nobody could guess.
// The match of a pattern never is, since a guess could be padded to look random.
func isUnguessable(text []byte, s detect.Span) bool {
	return s.Flags&detect.Copy != 0 && known.StrengthOf(decode.Unescape(s.In(text)), s.Kind, s.Flags) == known.Unguessable
}

// mustKeep reports whether a match of a known value or of a pattern must stay, because hiding it would confirm a guess.
// If the match is a value that was hidden only after the model wrote it, its shape is added to laterShapes.
func (g *guessGuard) mustKeep(text []byte, s detect.Span) bool {
	value := s.In(text)
	switch handling := g.policy.handling; {
	case handling != keepRecordedGuesses && handling != keepQuoted, isUnguessable(text, s):
		return false
	case s.Kind.IsPersonal(): // it has no look-alikes, since every word has the shape of some name
		return g.written.holdsWords(value) || g.allWritten == "" && g.provenance.guesses[fingerprintOf(value)]
	case handling == keepQuoted:
		return strings.Contains(g.allWritten, normalize(value)) && (s.Kind == detect.Pattern || g.policy.written != "")
	case s.Kind == detect.Host:
		return false
	}
	start, end := shape.WholeWords(text, int(s.Start), int(s.End))
	words := normalize(text[start:end])
	switch {
	case g.allWritten != "" && !g.mayBeQuoted(words, value, s):
		return false
	case g.provenance.guesses[fingerprintOf(value)]:
		return true
	case !g.laterComplete && !strings.Contains(g.base, words):
		g.addLaterShape(words)
	}
	return false
}

// mayBeQuoted reports whether a match may be there only because the model wrote it, given the whole words around it.
func (g *guessGuard) mayBeQuoted(words string, value []byte, s detect.Span) bool {
	if s.Kind == detect.Pattern {
		return shape.ContainsWords(g.allWritten, words)
	}
	return g.written.holds(value, s)
}

func (g *guessGuard) addLaterShape(words string) {
	const longest, mostShapes = 200, 32 // each shape costs one more scan of the text
	expression := shape.Expression(words)
	if _, done := g.laterShapes[expression]; len(words) > longest || len(g.laterShapes) >= mostShapes && !done {
		expression = shape.AnyWord
	}
	if _, done := g.laterShapes[expression]; done {
		return
	}
	if g.laterShapes == nil {
		g.laterShapes = map[string]shape.Shape{}
	}
	g.laterShapes[expression] = shape.MustCompile(expression)
}

// findLookAlikes adds the words that are hidden for their shape alone.
func (g *guessGuard) findLookAlikes(found *detect.List, text []byte) {
	add := func(m shape.Match) {
		found.Add(detect.Span{Start: int32(m.Start), End: int32(m.End), Kind: detect.Pattern})
	}
	for _, s := range g.shapes {
		for m := range s.Matches(text) {
			if g.hidesLookAlike(text[m.Start:m.End], m.Close) {
				add(m)
			}
		}
	}
	for _, s := range g.laterShapes {
		for m := range s.Matches(text) {
			if m.Close && !isEveryday(string(text[m.Start:m.End])) {
				add(m)
			}
		}
	}
}

// hidesLookAlike reports whether the handling hides some words that match the shape of a hidden value.
func (g *guessGuard) hidesLookAlike(words []byte, isClose bool) bool {
	switch {
	case g.policy.handling != hideByShape:
		return isClose && g.provenance.lookAlikes[fingerprintOf(words)]
	case g.readable != nil:
		return isClose && !g.readable[string(words)] && !isEveryday(string(words))
	}
	return true
}

// allowsHandle is false where a handle would let the model test a guess, and for a secret that is cut short.
func (g *guessGuard) allowsHandle(p *piece, s detect.Span) bool {
	if s.Kind.IsPersonal() { // mail addresses share their domain with the request, so only the whole value counts
		return !g.policy.fromModel && !g.written.holds(s.In(p.text), s) && (!p.cut || int(s.End) < len(p.text))
	}
	byValue := s.Kind == detect.Pattern || s.Flags&(detect.Copy|detect.Packed) != 0
	amongGuesses := len(g.shapes)+len(g.laterShapes) > 0 || s.Kind == detect.Pattern && g.allWritten != ""
	if amongGuesses && byValue && s.Kind != detect.Host && (s.Flags&detect.Packed != 0 || !isUnguessable(p.text, s)) {
		return false
	}
	if g.policy.fromModel {
		return s.Flags&detect.Copy != 0 && !g.policy.uniform
	}
	return (!p.cut || int(s.End) < len(p.text) || s.Kind == detect.Host) && !g.written.holdsPartOf(s.In(p.text), s)
}

// isEveryday reports whether a text has only words that any request or note may have.
func isEveryday(text string) bool {
	return !slices.ContainsFunc(shape.Words(text), func(w string) bool { return !word.Everyday([]byte(w)) })
}
