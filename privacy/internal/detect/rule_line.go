package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// The rules in this file read values that fill the rest of a line, or the lines below: HTTP headers and YAML.

// readLine reads the value at i of a name that starts its line.
func readLine(s *scanner, n name, i int) {
	header := isHeader(s, n)
	i = s.skip(i, word.Blank)
	switch {
	case n.isPersonal() && !s.is(i, word.Quote) && !s.isOneOf(i, "{[<"):
		readPersonalInline(s, n, i)
		return
	case n.isPersonal() && s.at(i) == '<':
		readPageText(s, n, nextPageText(s.text, i), true)
		return
	case header:
	case s.is(i, word.Quote) && s.at(n.start-1) != s.text[i], s.at(i) == '{', s.at(i) == '[':
		readValue(s, n, i)
		return
	case opensBlock(s.text, i):
		readYAMLBlock(s, n, i)
		return
	}
	end := s.lookedAhead(i, lineEnd(s, n, i))
	i = min(end, s.skip(i, word.Space))
	v := bytes.TrimRight(s.text[i:end], " \t")
	if !header {
		v, _, _ = bytes.Cut(v, []byte(" #"))
	}
	switch {
	case n.role == word.SecretIfRandom && !word.Issued(v), n.role == word.KeyOrCode && !isSecretKeyOrCode(v, false):
	case !header && (isCode(v) || word.Sentence(v) && word.Ordinary(v, 10) || endsAsCode(v)):
	case len(v) > 0 && !authSchemes.Has(v):
		s.hide(n, pastAuthScheme(s.text, i, i+len(v)), i+len(v))
	}
}

// lineEnd returns the end of the line that a name starts, or of the string that the name stands in.
func lineEnd(s *scanner, n name, i int) int {
	quote := s.at(n.start - 1)
	for inString := word.Is(quote, word.Quote); i < len(s.text); i++ {
		switch c := s.text[i]; {
		case inString && c == '\\' && s.at(i+1) != 'r' && s.at(i+1) != 'n':
			i++
		case inString && (c == quote || c == '\\'), s.form != HTTPHead && s.tagEndsLine(i):
			return i
		case word.Is(c, word.Newline):
			next := s.skip(i, word.Newline)
			if !isHeader(s, n) || next-i > 2 || !s.is(next, word.Blank) {
				return i
			}
			i = next // a folded header continues
		}
	}
	return len(s.text)
}

// isHeader tells the name of an HTTP header from one in a line of YAML, prose or code.
func isHeader(s *scanner, n name) bool {
	field := s.spelling(n)
	return s.form == HTTPHead || !s.is(n.start-1, word.Blank) && word.Is(field[0], word.Upper) &&
		(bytes.IndexByte(field, '-') > 0 || word.Equal(field, "authorization") || word.Equal(field, "cookie"))
}

var authSchemes = word.NewList(`bearer basic digest negotiate ntlm token apikey oauth dpop hawk aws4-hmac-sha256`)

// pastAuthScheme skips a word such as Bearer at the start of a value, so that the word stays readable.
func pastAuthScheme(t text, start, end int) int {
	space := word.Skip(t.before(min(end, start+20)), start, word.Name)
	if space < end && t[space] == ' ' && authSchemes.Has(t[start:space]) {
		return min(end, t.skip(space, word.Blank))
	}
	return start
}

// endsAsCode reports whether a value ends as a line of a script does: "token: token,".
func endsAsCode(v []byte) bool {
	return text(v).isOneOf(len(v)-1, ",;{(") && !word.SecretLike(v[:len(v)-1])
}

// opensBlock reports whether the value at i stands on the lines below.
func opensBlock(t text, i int) bool {
	return i >= len(t) || t.is(i, word.Newline) || (t[i] == '|' || t[i] == '>') && t.is(t.skip(i+1, word.Dash), word.Newline)
}

// readYAMLBlock reads what YAML indents below a name: a block of text, a list or a map.
func readYAMLBlock(s *scanner, n name, i int) {
	if i < s.containerTo || !n.role.IsSecret() {
		return
	}
	nameIndent := n.start - word.SkipBack(s.text, n.start, 0, word.Blank)
	isText := !s.is(i, word.Newline) // after | or >
	for firstIndent := -1; ; {
		lineStart := s.skip(word.Until(s.text, i, word.Newline), word.Newline)
		start := s.skip(lineStart, word.Blank)
		indent := start - lineStart
		if start == len(s.text) || indent < nameIndent || indent == nameIndent && !word.Starts(s.from(start), "- ") {
			return
		}
		i = word.Until(s.text, start, word.Newline)
		s.containerTo = i
		if firstIndent < 0 {
			firstIndent = indent
		}
		if isText {
			s.hide(n, start, i)
		} else if indent <= firstIndent { // a deeper line belongs to a member's own name
			readYAMLMember(s, n, start, i)
		}
	}
}

// readYAMLMember reads one line of a list or a map under the name n.
func readYAMLMember(s *scanner, n name, start, end int) {
	if bytes.HasPrefix(s.text[start:end], []byte("- ")) {
		start += len("- ")
	}
	var key []byte
	if colon := s.skip(start, word.Name); s.at(colon) == ':' {
		key = s.text[start:colon]
		start = min(end, s.skip(colon+1, word.Blank))
	}
	if s.is(start, word.Quote) && start < end {
		start, end = start+1, s.stringEnd(start)
	}
	if v := s.text[start:end]; isSecretMember(key, v) && !isCode(v) && (key != nil || word.SecretLike(v)) {
		s.hide(n, start, end)
	}
}
