package detect

import (
	"bytes"

	"belay/privacy/internal/layer"
	"belay/privacy/internal/word"
)

// longWord looks at the long word at start.
func (s *scanner) longWord(start int) {
	if start+longRun <= s.hidden && s.at(s.hidden) == '"' {
		return
	}
	if s.is(start-1, word.Quote) && (s.at(start-2) != ':' && s.at(start-2) != '=' || s.at(start-3) == '|' || s.at(start-3) == '?') { // spares JSON and attributes the look
		s.literal(start - 1)
	}
	end, all := word.Run(s.text, start, word.Alnum|word.Dash)
	switch {
	case s.text[start] == '-' && s.at(start-1) == ' ' && s.text[start+1] == 'p' && s.lineHolds(start, "mysql"):
		s.hide(name{role: word.Password}, start+len("-p"), s.bareEnd(start, false))
	case s.text[start] == '-' && s.text[start+1] == '-':
		s.dashed(start, end)
	case all&(word.Upper|word.Digit) == 0:
		if s.is(start-1, word.Blank) || s.is(start-2, word.Blank) || s.at(start-1) == '>' {
			s.afterWords(start, end)
		}
	default:
		s.token(start, end)
		s.unpack(start, end, all)
	}
}

// dashed reads the start of a PEM block, or an option such as --password.
func (s *scanner) dashed(start, end int) {
	n := name{start: start, end: end}
	if start < s.hidden || s.at(end) != ' ' && s.at(end) != '+' {
		return
	}
	if word.Ends(s.text[start:end], "-----begin") {
		s.privateKey(end)
	} else if n.role = s.roleOf(start, end); n.role.Hides() && s.at(end+1) != '-' {
		s.value(n, end+1)
	}
}

func (s *scanner) unpack(start, end int, all word.Class) {
	if end <= s.hidden || start < s.unpacked && !word.Hex(s.text[start]) {
		return
	}
	if digits := bytes.TrimPrefix(s.text[start:end], []byte("0x")); word.Identifier(digits) {
		layer.Hex(s.text, end-len(digits), end, func(from, to int) { s.packed.Add(Span{Start: int32(from), End: int32(to), Kind: Hex}) })
	} else if start >= s.unpacked && all&word.Upper != 0 {
		start = word.Back(s.text, start, s.unpacked, word.Alnum|word.Dash|word.Slash)
		s.unpacked = layer.Base64(s.text, start, func(from, to int) { s.packed.Add(Span{Start: int32(from), End: int32(to), Kind: Base64}) })
	}
}

// wrapped notes a token that is broken over lines, as mail and PEM do to base64.
func (s *scanner) wrapped(start, end int) {
	const shortestLine = 60
	if end-start < shortestLine || start < s.unpacked || s.form == Head {
		return
	}
	firstEnd := end
	for line := start; end-line >= shortestLine && s.is(end, word.Newline); {
		next := s.skip(end, word.Space)
		after := s.skip(next, word.Token)
		if after == next || s.at(after) == ':' || word.Starts(s.from(next), "--") {
			break
		}
		line, end = next, after
	}
	if end > firstEnd {
		s.unpacked = s.pastPadding(end)
		s.packed.Add(Span{Start: int32(start), End: int32(s.unpacked), Kind: Wrapped})
	}
}

func (s *scanner) pastPadding(end int) int {
	for s.at(end) == '=' {
		end++
	}
	return end
}

// token looks at a word with the dots and slashes that join it to others.
func (s *scanner) token(start, end int) {
	if end <= s.hidden {
		return
	}
	if s.at(start-1) == '/' {
		s.inPath(start, end)
	}
	if start < s.tokened {
		return
	}
	start, end = word.Back(s.text, start, s.tokened, word.Token), s.skip(end, word.Token)
	s.tokened = end
	s.wrapped(start, end)
	if s.shapes(start, end); end <= s.hidden {
		return
	}
	end = s.pastPadding(word.Back(s.text, end, start, word.Dot))
	s.afterName(start, end)
	s.afterWords(start, end)
}
