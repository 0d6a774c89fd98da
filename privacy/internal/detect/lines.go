package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// The rules in this file read values that fill a line: headers and YAML.

// startsLine reports whether a header or a setting may start at i: also after a
// list's dash, curl's arrows, a tag or an opening quote.
func (s *scanner) startsLine(i int) bool {
	if s.is(i-1, word.Quote) {
		return !s.is(i-2, word.Alnum)
	}
	lead := word.Back(s.text, i, i-longestName, word.Blank)
	switch c := s.at(lead - 1); {
	case lead < i && (c == '-' || c == '>' || c == '<' || c == '#'):
		lead = word.Back(s.text, lead-1, i-longestName, word.Blank)
	case lead < i && word.Ends(s.before(lead), "export"):
		lead -= len("export")
	case lead == i && (c == ':' || c == '\xbf'): // a pseudo-header, or a byte-order mark
		lead = word.Back(s.text, lead-1, lead-3, word.High)
	}
	return lead == 0 || s.is(lead-1, word.Newline)
}

// lineEnd returns the end of the line of the name, or of the string that it stands in.
func (s *scanner) lineEnd(n name, i int) int {
	quote := s.at(n.start - 1)
	for inString := word.Is(quote, word.Quote); i < len(s.text); i++ {
		switch c := s.text[i]; {
		case inString && c == '\\' && s.at(i+1) != 'r' && s.at(i+1) != 'n':
			i++
		case inString && (c == quote || c == '\\'), s.form != Head && s.closesText(i):
			return i
		case word.Is(c, word.Newline):
			next := s.skip(i, word.Newline)
			if !s.isHeader(n) || next-i > 2 || !s.is(next, word.Blank) {
				return i
			}
			i = next // a folded header goes on
		}
	}
	return len(s.text)
}

// isHeader tells an HTTP header from a line of YAML, prose or code.
func (s *scanner) isHeader(n name) bool {
	text := s.text[n.start:n.end]
	return s.form == Head || !s.is(n.start-1, word.Blank) && word.Is(text[0], word.Upper) &&
		(bytes.IndexByte(text, '-') > 0 || word.Equal(text, "authorization") || word.Equal(text, "cookie"))
}

var schemes = word.NewList(`bearer basic digest negotiate ntlm token apikey oauth dpop hawk aws4-hmac-sha256`)

// pastScheme keeps the word that says what kind of credential follows.
func (s *scanner) pastScheme(start, end int) int {
	space := word.Skip(s.before(min(end, start+20)), start, word.Name)
	if space < end && s.text[space] == ' ' && schemes.Has(s.text[start:space]) {
		return min(end, s.skip(space, word.Blank))
	}
	return start
}

func (s *scanner) line(n name, i int) {
	header := s.isHeader(n)
	switch i = s.skip(i, word.Blank); {
	case header:
	case s.is(i, word.Quote) && s.at(n.start-1) != s.text[i], s.at(i) == '{', s.at(i) == '[':
		s.value(n, i)
		return
	case s.opensBlock(i):
		s.indented(n, i)
		return
	}
	end := s.looked(i, s.lineEnd(n, i))
	i = min(end, s.skip(i, word.Space))
	v := bytes.TrimRight(s.text[i:end], " \t")
	if !header {
		v, _, _ = bytes.Cut(v, []byte(" #"))
	}
	switch {
	case n.role == word.Doubtful && !word.Random(v), n.role == word.Bare && !bareIsSecret(name{}, v):
	case !header && (isCode(v) || word.Sentence(v) && word.Ordinary(v, 10) || endsAsCode(v)):
	case len(v) > 0 && !schemes.Has(v):
		s.hide(n, s.pastScheme(i, i+len(v)), i+len(v))
	}
}

// opensBlock reports whether the value at i stands on the lines below.
func (s *scanner) opensBlock(i int) bool {
	return i >= len(s.text) || s.is(i, word.Newline) || (s.text[i] == '|' || s.text[i] == '>') && s.is(s.skip(i+1, word.Dash), word.Newline)
}

// endsAsCode reports whether a line ends as one of a script does: "token: token,".
func endsAsCode(v []byte) bool {
	return len(v) > 0 && bytes.IndexByte([]byte(",;{("), v[len(v)-1]) >= 0 && !word.Telling(v[:len(v)-1])
}

// indented reads what YAML puts below a name: a block of text, a list or a map.
func (s *scanner) indented(n name, i int) {
	if i < s.walked || !n.role.Hides() {
		return
	}
	depth, block := n.start-word.Back(s.text, n.start, 0, word.Blank), !s.is(i, word.Newline)
	for below := 0; ; {
		lineStart := s.skip(word.Until(s.text, i, word.Newline), word.Newline)
		start := s.skip(lineStart, word.Blank)
		item := word.Starts(s.from(start), "- ")
		if start == len(s.text) || start-lineStart < depth || start-lineStart == depth && !item {
			return
		}
		i = word.Until(s.text, start, word.Newline)
		if s.walked = i; below == 0 {
			below = start - lineStart + 1
		}
		if block {
			s.hide(n, start, i)
		} else if start-lineStart < below {
			s.indentedLine(n, start, i)
		}
	}
}

func (s *scanner) indentedLine(n name, start, end int) {
	start += len(s.text[start:end]) - len(bytes.TrimPrefix(s.text[start:end], []byte("- ")))
	var key []byte
	if colon := s.skip(start, word.Name); s.at(colon) == ':' {
		key, start = s.text[start:colon], min(end, s.skip(colon+1, word.Blank))
	}
	if s.is(start, word.Quote) && start < end {
		start, end = start+1, s.stringEnd(start)
	}
	if v := s.text[start:end]; isSecretMember(key, v) && !isCode(v) && (key != nil || word.Telling(v)) {
		s.hide(n, start, end)
	}
}
