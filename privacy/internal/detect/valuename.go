package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// The functions in this file go back from a value to its name. Most rules go the other way.

// nameOfValue returns the name that leads up to the value at start, across punctuation and tags.
// Tied is false if only spaces or quotes stand between the two, as in prose.
func nameOfValue(s *scanner, start int) (n name, tied bool) {
	const mostTags = 4
	t, i, tags := s.text, start, 0
	for floor := max(0, start-nearby); i > floor; {
		switch c := t[i-1]; {
		case c == '>' && t.at(i-2) != '=':
			open := floor + bytes.LastIndexByte(t[floor:i], '<')
			tags++
			if open < floor || tags > mostTags || startsBlock(t, open) {
				return name{}, false
			}
			if n, found := idInTag(t, open, i); found {
				return n, true
			}
			i, tied = open, true
		case c == '/' && t.at(i-2) == 'W': // a weak ETag
			i -= len("W/")
		case c == '\n' && followsPartHeader(t, i):
			return labelNear(s, word.SkipBack(t, i, floor, word.Space)), true
		case c == '\n' && !tied && !t.isOneOf(word.SkipBack(t, i, floor, word.Space)-1, "[>"):
			return name{}, false
		case word.Is(c, word.Space|word.Quote) || c == '\\' || c == '#':
			i--
		case c == ':' || c == '=' || c == '[' || c == '(' || c == '>':
			i, tied = i-1, true
		default:
			n = name{start: word.SkipBack(t, i, i-longestName, word.Name|word.Subscript), end: i, quoted: t.at(i) == '"'}
			n.role = s.roleOf(n.start, n.end)
			if tied && n.role == word.ValueField && !word.HasWord(t.spelling(n), idWords) {
				return labelNear(s, n.start), true
			}
			return n, tied
		}
	}
	return name{}, false
}

// startsBlock reports whether the tag at open parts what follows it from what came before.
func startsBlock(t text, open int) bool {
	if t.at(open+1) == '/' {
		open++
	}
	return blockElements.Has(t.spelling(tagName(t, open+1)))
}

var blockElements = word.NewList(`tr li p br h1 h2 h3 h4 title table tbody ul`)

// idInTag returns the name or the class of an opening tag, if that says that the element's text is an id.
func idInTag(t text, open, end int) (name, bool) {
	n := tagName(t, open+1)
	if _, last := word.LastWords(t.spelling(n)); idWords.Has(last) || harmlessWords.Has(last) {
		return n, true
	}
	at := bytes.Index(t[open:end], []byte(` class="`))
	if at < 0 {
		return name{}, false
	}
	for i := open + at + len(` class=`); i < end && t[i] != '>' && t.is(i+1, word.Name); {
		n = name{start: i + 1, end: t.skip(i+1, word.Name)}
		if _, last := word.LastWords(t.spelling(n)); idWords.Has(last) {
			return n, true
		}
		i = n.end
	}
	return name{}, false
}

// followsPartHeader reports whether i starts the content of a part of a multipart form.
func followsPartHeader(t text, i int) bool {
	return word.Ends(t.before(i), "\"\r\n\r\n") || word.Ends(t.before(i), "\"\n\n")
}

// labelNear returns what the "name" or "key" says that stands before i in the same tag or object.
func labelNear(s *scanner, i int) name {
	t := s.text
	floor := max(0, i-2*longestName)
	floor += bytes.LastIndexAny(t[floor:i], "<{") + 1
	for _, field := range [...]string{`name="`, `name='`, `"name":"`, `"key":"`, `"name": "`, `id="`} {
		if at := bytes.LastIndex(t[floor:i], []byte(field)); at >= 0 {
			start := floor + at + len(field)
			end := t.skip(start, word.Name|word.Subscript)
			return name{start: start, end: end, role: s.roleOf(start, end)}
		}
	}
	return name{}
}
