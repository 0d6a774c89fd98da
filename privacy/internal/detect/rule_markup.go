package detect

import (
	"bytes"

	"belay/internal/lazyregexp"
	"belay/privacy/internal/word"
)

// markupRules, and the functions in this file, read values that are the text of an XML or HTML element.
type markupRules struct {
	listTo [word.Cookie + 1]int // how far lists have been read, by the role of the list's name
}

// readElement reads <password>…</password>, given the name in the opening tag.
// It also reads each item of a list: <keys><string>…</string><string>…</string></keys>.
func (m *markupRules) readElement(s *scanner, n name) {
	start, end := elementText(s, n.end)
	readElementValue(s, n, start, end)
	for end > m.listTo[n.role] && s.at(end+1) == '/' {
		m.listTo[n.role] = end
		item := tagName(s.text, end+2)
		open := s.skip(item.end+1, word.Space)
		next := tagName(s.text, open+1)
		if s.at(open) != '<' || s.at(next.end) != '>' {
			return
		}
		if !word.IsGeneric(s.spelling(item)) || !bytes.Equal(s.spelling(item), s.spelling(next)) {
			return
		}
		start, end = elementText(s, next.end)
		readElementValue(s, n, start, end)
	}
}

// tagName returns the name that starts at i, without its namespace.
func tagName(t text, i int) name {
	n := name{start: i, end: t.skip(i, word.Name)}
	if t.at(n.end) == ':' {
		n.start, n.end = n.end+1, t.skip(n.end+1, word.Name)
	}
	return n
}

// elementText returns the text of an element, given an offset within its opening tag. It
// looks inside CDATA and wrappers such as <value>. The range is empty if the element has no text.
func elementText(s *scanner, i int) (start, end int) {
	for range 3 {
		n := bytes.IndexAny(s.near(i, nearby), "<>")
		if n < 0 || s.text[i+n] == '<' || s.text[i+n-1] == '/' {
			return 0, 0
		}
		start = s.skip(i+n+1, word.Space)
		if word.Starts(s.from(start), "<![cdata[") {
			start += len("<![cdata[")
			return start, s.lookedAhead(start, cdataEnd(s.text, start))
		}
		inner := tagName(s.text, start+1)
		if s.at(start) != '<' || !word.IsGeneric(s.spelling(inner)) && !word.Ends(s.spelling(inner), "value") {
			break
		}
		i = inner.end
	}
	end = s.index(start, "<")
	if next := s.at(end + 1); next != '/' && next != '\\' && end < len(s.text) {
		return 0, 0
	}
	// With no closing tag, this is a value cut short, or prose after a placeholder such as <token>.
	if end == len(s.text) && (s.at(start-1) != '>' || !s.is(start, word.Alnum)) && bytes.IndexByte(s.text[start:], ' ') >= 0 {
		return 0, 0
	}
	return start, word.SkipBack(s.text, end, start, word.Space)
}

// cdataEnd returns the end of a CDATA section's text. It also stops at the
// next section, so that unclosed sections cost no more than their length.
func cdataEnd(t text, start int) int {
	end := start
	for end < len(t) && !word.Starts(t[end:], "]]>") && !word.Starts(t[end:], "<![cdata[") {
		end++
	}
	return max(end, start+markerLength(t[start:])) // a marker's own bracket does not close the section
}

// readElementValue hides an element's text, unless the name's role asks for more evidence than it gives.
func readElementValue(s *scanner, n name, start, end int) {
	switch v := s.text[start:end]; {
	case n.role == word.Cookie:
		readCookieString(s, n, start, end)
	case n.role.IsSecret() || n.isPersonal() || n.role.IsHost():
		s.hide(n, start, end)
	// <code> is mostly HTML's, and <key> a property list's, so their text must look random.
	case word.Only(bytes.TrimRight(v, "="), word.Alnum|word.Dash|word.Slash|word.Newline) && word.Random(v) &&
		(!word.HexOrUUID(v) || !word.Equal(s.spelling(n), "code")):
		s.hide(n, start, end)
	}
}

// findNameInElementText reads a name that is the text before a closing tag, and the value in the
// next element: <key>password</key><string>…</string>, or a row in a table of settings.
func findNameInElementText(s *scanner, closing int) {
	const longest = 40
	tag, certain := tagName(s.text, closing+2), false
	switch string(s.spelling(tag)) {
	case "key", "name", "Key", "Name":
		certain = true
	case "td", "th", "dt", "b", "strong", "label", "span", "div", "TD", "TH":
	default:
		return
	}
	n := name{end: word.SkipBack(s.text, closing, closing-longest, word.Space)}
	n.start = word.SkipBack(s.text, n.end, n.end-longest, word.Name|word.Blank|word.Subscript|word.Quote)
	if s.at(n.start-1) == ':' {
		n.start = word.SkipBack(s.text, n.start-1, n.end-longest, word.Name|word.Blank)
	}
	if n.start == n.end || s.at(word.SkipBack(s.text, n.start, n.start-longest, word.Space)-1) != '>' {
		return
	}
	n.role = s.roleOf(n.start, n.end)
	switch {
	case n.role.IsSecret() || n.role == word.Cookie:
	case n.role == word.Person && (word.Equal(s.spelling(tag), "span") || word.Equal(s.spelling(tag), "div")) &&
		s.at(n.end-1) != ':': // a menu's "Contact"
		return
	case n.role.IsPersonal(), n.role.IsHost(), n.role == word.NameField && word.IsPlainName(s.spelling(n)):
		certain = true
	default:
		return
	}
	if start, end, isInput := nextInputValue(s.text, tag.end); !isInput {
		readPageText(s, n, nextPageText(s.text, tag.end), certain)
	} else if certain || word.SecretLike(s.text[start:end]) {
		readElementValue(s, n, start, end)
	}
}

var labelledInput = lazyregexp.New(`^>\s*(?:</?(?:div|span|td|th|br ?/?)\b[^>]*>\s*)*<input\b[^>]*>`)

// nextInputValue returns the value of an input that directly follows the closing tag whose name ends at i.
// The range is empty if the input has no value that a person types.
func nextInputValue(t text, i int) (start, end int, isInput bool) {
	const attribute = ` value="`
	if !bytes.Contains(t.near(i, 2*longestName), []byte("<input")) {
		return 0, 0, false
	}
	tags := labelledInput().Find(t.near(i, 2*nearby))
	at := bytes.LastIndex(tags, []byte(attribute))
	if at < 0 || bytes.Contains(tags, []byte(`"submit"`)) || bytes.Contains(tags, []byte(`"hidden"`)) {
		return 0, 0, tags != nil
	}
	start = at + len(attribute)
	return i + start, i + start + max(0, bytes.IndexByte(tags[start:], '"')), true
}

// inlineElements set a word off from the text around it.
var inlineElements = word.NewList(`b strong i em u code tt kbd samp pre mark span font`)

// opensInlineElement reports whether one of inlineElements opens at i, as in "Password: <b>…</b>".
func opensInlineElement(t text, i int) bool {
	return t.at(i) == '<' && inlineElements.Has(t[i+1:t.skip(i+1, word.Name)])
}

// readPageText reads a page's text from start to the next tag.
// Unless the text is certain to be the value of n, it must look like a secret.
func readPageText(s *scanner, n name, start int, certain bool) {
	end := s.index(start, "<")
	v := bytes.Trim(s.text[start:end], " \t\r\n'\"")
	if certain || word.SecretLike(v) && (bytes.IndexByte(v, ' ') < 0 || n.role == word.Cookie && bytes.IndexByte(v, '=') > 0) {
		start += bytes.Index(s.text[start:end], v)
		readElementValue(s, n, start, start+len(v))
	}
}

// nextPageText returns where text starts after the tag at i, past a colon and up to three opening tags.
// If there is no such text, it returns the length of t.
func nextPageText(t text, i int) int {
	for range 4 {
		n := bytes.IndexByte(t.near(i, nearby), '>')
		if n < 0 || t[i+n-1] == '/' {
			break
		}
		i = t.skip(i+n+1, word.Space)
		if t.at(i) == ':' && (t.is(i+1, word.Space) || t.at(i+1) == '<') {
			i = t.skip(i+1, word.Space)
		}
		if t.at(i) != '<' {
			return i
		}
		if t.at(i+1) == '/' || word.Equal(t.spelling(tagName(t, i+1)), "th") {
			break
		}
	}
	return len(t)
}
