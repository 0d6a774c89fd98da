package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// The rules in this file read values that are the text of an XML or HTML element.

// tag reads <password>…</password>, and a name that is itself an element's text.
func (s *scanner) tag(open int) {
	if open < s.hidden {
		return
	}
	if s.at(open+1) == '/' {
		s.namingText(open)
		return
	}
	n := s.tagName(open + 1)
	if n.end-n.start < len("pw") {
		return
	}
	switch n.role = s.roleOf(n.start, n.end); {
	case n.role == word.Place && s.hosts && s.at(n.end) == '>':
		s.certainHost(n.end + 1)
	case n.role != word.Plain && n.role <= word.Cookie:
		start, end := s.elementText(n.end)
		s.elementValue(n, start, end)
		s.siblings(n, end)
		if n.role.Hides() && s.is(n.end, word.Blank) { // <password value="…"/>
			s.label = n
		}
	}
}

// siblings reads the other items of a list whose first ends at i: <keys><string>…</string><string>…</string></keys>.
func (s *scanner) siblings(n name, i int) {
	for i > s.itemised[n.role] && s.at(i+1) == '/' {
		s.itemised[n.role] = i
		item := s.tagName(i + 2)
		open := s.skip(item.end+1, word.Space)
		next := s.tagName(open + 1)
		if s.at(open) != '<' || s.at(next.end) != '>' || !word.Trails(s.text[item.start:item.end]) ||
			!bytes.Equal(s.text[item.start:item.end], s.text[next.start:next.end]) {
			return
		}
		start, end := s.elementText(next.end)
		s.elementValue(n, start, end)
		i = end
	}
}

// tagName leaves out a namespace.
func (s *scanner) tagName(i int) name {
	n := name{start: i, end: s.skip(i, word.Name)}
	if s.at(n.end) == ':' {
		n.start, n.end = n.end+1, s.skip(n.end+1, word.Name)
	}
	return n
}

// elementText returns the text of the element whose opening tag goes on at i,
// within wrappers such as <value>. It is empty if there is none.
func (s *scanner) elementText(i int) (start, end int) {
	for range 3 {
		n := bytes.IndexAny(s.near(i, reach), "<>")
		if n < 0 || s.text[i+n] == '<' || s.text[i+n-1] == '/' {
			return 0, 0
		}
		start = s.skip(i+n+1, word.Space)
		if word.Starts(s.from(start), "<![cdata[") {
			start += len("<![cdata[")
			return start, s.looked(start, s.cdataEnd(start))
		}
		inner := s.tagName(start + 1)
		if title := s.text[min(inner.start, inner.end, len(s.text)):min(inner.end, len(s.text))]; s.at(start) != '<' ||
			!word.Trails(title) && !word.Ends(title, "value") {
			break
		}
		i = inner.end
	}
	end = s.find(start, "<")
	if next := s.at(end + 1); next != '/' && next != '\\' && end < len(s.text) {
		return 0, 0
	}
	// With no closing tag, this is a value cut short, or prose after a placeholder such as <token>.
	if end == len(s.text) && (s.at(start-1) != '>' || !s.is(start, word.Alnum)) && bytes.IndexByte(s.text[start:], ' ') >= 0 {
		return 0, 0
	}
	return start, word.Back(s.text, end, start, word.Space)
}

// cdataEnd also stops at the next CDATA, so that unclosed ones cost no more than their length.
func (s *scanner) cdataEnd(start int) int {
	end := start
	for end < len(s.text) && !word.Starts(s.text[end:], "]]>") && !word.Starts(s.text[end:], "<![cdata[") {
		end++
	}
	return end + max(0, markerLength(s.text[start:])-(end-start))
}

func (s *scanner) elementValue(n name, start, end int) {
	switch v := s.text[start:end]; {
	case n.role == word.Cookie:
		s.cookieString(n, start, end)
	case n.role.Hides():
		s.hide(n, start, end)
	// <code> is mostly HTML's, and <key> a property list's.
	case word.Only(bytes.TrimRight(v, "="), word.Alnum|word.Dash|word.Slash|word.Newline) && word.Random(v) &&
		(!word.Identifier(v) || !word.Equal(s.text[n.start:n.end], "code")):
		s.hide(n, start, end)
	}
}

// labelledElement reads <textarea name="private_key">…</textarea> and <span id="api-key">…</span>.
func (s *scanner) labelledElement(field, n name) {
	start, end := s.elementText(n.end)
	v := s.text[start:end]
	if word.Telling(v) && (bytes.IndexByte(v, ' ') < 0 || !word.Equal(s.text[field.start:field.end], "id")) ||
		n.role.Hides() && (word.Starts(s.from(end), "</textarea") || word.Starts(s.from(end), "</value")) {
		s.elementValue(n, start, end)
	}
}

// namingText reads <key>password</key><string>…</string>, and the rows of a table of settings.
func (s *scanner) namingText(closing int) {
	const longest = 40
	tag, certain := s.tagName(closing+2), false
	switch string(s.text[tag.start:tag.end]) {
	case "key", "name", "Key", "Name":
		certain = true
	case "td", "th", "dt", "b", "strong", "label", "span", "TD", "TH":
	default:
		return
	}
	n := name{start: word.Back(s.text, closing, closing-longest, word.Name|word.Blank|word.Index|word.Quote), end: closing}
	if s.at(n.start-1) == ':' {
		n.start = word.Back(s.text, n.start-1, closing-longest, word.Name|word.Blank)
	}
	if n.role = s.roleOf(n.start, n.end); s.at(n.start-1) != '>' || !n.role.Hides() && n.role != word.Cookie {
		return
	}
	s.textValue(n, s.nextText(tag.end), certain)
}

// styles are the elements that set a word off from the text around it.
var styles = word.NewList(`b strong i em u code tt kbd samp pre mark span font`)

// isStyled reports whether such an element opens at i, as in "Password: <b>…</b>".
func (s *scanner) isStyled(i int) bool {
	return s.at(i) == '<' && styles.Has(s.text[i+1:s.skip(i+1, word.Name)])
}

// textValue reads a page's text from start to the next tag. Unless it is certain to be n's value, it must look like a secret.
func (s *scanner) textValue(n name, start int, certain bool) {
	end := s.find(start, "<")
	v := bytes.Trim(s.text[start:end], " \t\r\n'\"")
	if certain || word.Telling(v) && (bytes.IndexByte(v, ' ') < 0 || n.role == word.Cookie && bytes.IndexByte(v, '=') > 0) {
		start += bytes.Index(s.text[start:end], v)
		s.elementValue(n, start, start+len(v))
	}
}

// nextText passes the end of a tag, a colon, and up to three opening tags. With no text there, it returns the end.
func (s *scanner) nextText(i int) int {
	for range 4 {
		n := bytes.IndexByte(s.near(i, reach), '>')
		if n < 0 || s.text[i+n-1] == '/' {
			break
		}
		if i = s.skip(i+n+1, word.Space); s.at(i) == ':' && (s.is(i+1, word.Space) || s.at(i+1) == '<') {
			i = s.skip(i+1, word.Space)
		}
		if s.at(i) != '<' {
			return i
		}
		if next := s.tagName(i + 1); s.at(i+1) == '/' || word.Equal(s.text[next.start:next.end], "th") {
			break
		}
	}
	return len(s.text)
}
