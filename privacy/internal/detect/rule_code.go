package detect

import (
	"bytes"

	"belay/internal/lazyregexp"
	"belay/privacy/internal/word"
)

// The rules in this file read secrets that have no name, and are too short to be opaque. Their place on a page gives them away.

// codeRules read the one-time codes that a page lists, one to an element, shortly after it has spoken of such codes.
type codeRules struct {
	lastEnd int // of the last code, or 0
}

var (
	codePhrases  = []string{"ackup code", "ackup_code", "ackup-code", "ecovery code", "ecovery_code", "ecovery-code", "cratch code"}
	codeElements = word.NewList(`code kbd li samp tt`)
	oneTimeCode  = lazyregexp.New(`^[A-Za-z\d]{4,}(?:[ -][A-Za-z\d]{4,})*$`)
)

// readElement reads the text of the element whose opening tag has this name.
func (c *codeRules) readElement(s *scanner, tag name) {
	const shortest, longest, reach = 8, 80, 4 * nearby
	if s.at(tag.end) != '>' || !s.is(tag.end+1, word.Alnum) || !codeElements.Has(s.spelling(tag)) {
		return
	}
	start := tag.end + 1
	v, _, closed := bytes.Cut(s.near(start, longest), []byte("<"))
	if !closed || len(v) < shortest || word.Classes(v)&word.Digit == 0 && word.Ordinary(v, 10) && word.ReadsAsWords(v) ||
		word.Sentence(v) || !oneTimeCode().Match(v) {
		return
	}
	lead := s.text[max(0, start-reach):start]
	if c.lastEnd > 0 && start-c.lastEnd < longestName || !isCapitalisedWords(v) && containsAny(lead, codePhrases) {
		c.lastEnd = start + len(v)
		s.hide(name{role: word.Password}, start, c.lastEnd)
	}
}

// isCapitalisedWords recognises an item of an ordinary list, such as "Step 1234 done".
func isCapitalisedWords(v []byte) bool {
	return word.Is(v[0], word.Upper) && word.Only(v[1:4], word.Lower) && word.ReadsAsWords(v)
}

// findHiddenInput hides the short random value that starts at i in a hidden input, unless it is an id. Forms carry nonces so.
func findHiddenInput(s *scanner, i int) {
	const shortest = 10
	v := s.near(i+1, word.ShortestOpaque)
	v = v[:word.Skip(v, 0, word.Alnum)]
	end := i + 1 + len(v)
	if !s.is(i, word.Quote) || s.at(end) != s.at(i) || len(v) < shortest || len(v) == word.ShortestOpaque {
		return
	}
	floor := max(0, i-2*longestName)
	tag := s.text[floor+max(0, bytes.LastIndexByte(s.text[floor:i], '<')) : i]
	label := labelNear(s, i)
	isFrameworkField := s.at(label.start) == '_' && word.Only(v, word.HexDigit) // its random hex may by chance be only digits
	if (isFrameworkField || word.Issued(v) && !word.ReadsAsWords(v)) && bytes.Contains(tag, []byte("hidden")) &&
		explainByName(s, i+1, v) == noEvidence {
		s.hide(name{start: label.start, end: label.end, role: word.Secret}, i+1, end)
	}
}
