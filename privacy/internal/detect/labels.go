package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// The rules in this file read a name and its value that stand in two fields, in
// either order: name="password" value="…", or {"value": "…", "name": "password"}.

// reach is how much may stand between the two fields.
const reach = 512

// labelled reads the value of a field such as name or key, and reports whether it is a name.
func (s *scanner) labelled(field name, i int) bool {
	i = s.skip(i, word.Blank)
	n := name{start: i, quoted: true}
	if s.is(i, word.Quote) {
		n.start++
	} else if field.quoted || s.form == Urlform || s.at(field.start-1) == '?' || s.at(field.start-1) == '&' {
		return false
	}
	n.end = word.Skip(s.before(min(len(s.text), n.start+longestName)), n.start, word.Name|word.Index|word.Slash)
	if s.is(i, word.Quote) && s.at(n.end) != s.text[i] {
		n.end = word.Until(s.before(min(len(s.text), n.start+longestName)), n.end, word.Quote|word.Newline)
	}
	n.role = s.roleOf(n.start, n.end)
	if !s.isLabel(field, n) {
		return field.role == word.Bare && !word.Random(s.text[n.start:n.end]) && s.besideHolder(field, n)
	}
	if s.text[field.end] == '=' && s.inButton(field.start) {
		n.role = word.Doubtful
	}
	s.label = n
	switch {
	case word.Ends(s.before(field.start), "form-data; "), word.Ends(s.before(field.start), "form-data;"):
		s.part(n)
	case s.holder > 0 && s.together(s.valueEnd(s.holder, field.start), field.start):
		s.holderValue(n, s.holder)
	case !field.quoted && s.text[field.end] == '=':
		s.labelledElement(field, n)
	}
	s.holder = 0
	return field.role != word.Bare || s.besideHolder(field, n) || word.Ordinary(s.text[n.start:n.end], 10)
}

func (s *scanner) isLabel(field, n name) bool {
	switch title := s.text[field.start:field.end]; {
	case n.role == word.Bare || n.role == word.Doubtful:
		return word.Equal(title, "name")
	case word.Ends(title, "type"):
		return word.Equal(title, "type") && n.role == word.Password
	}
	return (n.role.Hides() || n.role == word.Cookie) && !word.Random(s.text[n.start:n.end])
}

// inButton reports whether i is in the tag of a button, whose value is mostly its caption.
func (s *scanner) inButton(i int) bool {
	floor := max(0, i-longestName)
	open := bytes.LastIndexAny(s.text[floor:i], "<>")
	if open < 0 || s.text[floor+open] != '<' {
		return false
	}
	tag, _, _ := bytes.Cut(s.near(floor+open, 2*longestName), []byte(">"))
	return word.Starts(tag, "<button ") || bytes.Contains(tag, []byte(` type="submit"`))
}

// besideHolder reports whether "key" names a value, as in {"key": "colour", "value": "teal"}.
func (s *scanner) besideHolder(field, n name) bool {
	next := n.end
	for next < min(len(s.text), n.end+longestName) && (s.is(next, word.Space|word.Quote) || s.text[next] == ',') {
		next++
	}
	return word.Ends(s.before(field.end), "key") && word.Starts(s.from(next), "value")
}

// held reads the value of a field such as value or content.
func (s *scanner) held(i int) {
	if s.label.end > 0 && s.together(s.label.end, i) {
		s.holderValue(s.label, i)
		s.holder = 0
	} else {
		s.holder = i
	}
	s.label = name{}
}

// valueEnd returns the end of a holder's value, or limit if it does not end before that.
func (s *scanner) valueEnd(i, limit int) int {
	if i = s.skip(i, word.Blank); s.is(i, word.Quote) {
		if n := bytes.IndexByte(s.text[min(i+1, limit):limit], s.text[i]); n >= 0 {
			return i + 1 + n
		}
		return limit
	}
	return min(i, limit)
}

// together reports whether two fields belong to one tag, object or item of a list.
func (s *scanner) together(from, to int) bool {
	if from > to || to-from > reach {
		return false
	}
	between := s.text[from:to]
	return !bytes.ContainsAny(between, "<>{}") && !bytes.Contains(between, []byte("- ")) && !bytes.Contains(between, []byte("\n\n"))
}

func (s *scanner) holderValue(n name, i int) {
	switch i = s.skip(i, word.Blank); {
	case s.is(i, word.Quote):
		s.quotedValue(n, i)
	case s.at(i) == '[' || s.at(i) == '{' || s.is(i, word.Digit) && s.is(word.Back(s.text, i, 0, word.Blank)-2, word.Quote):
		s.value(n, i)
	case !isCode(s.near(i, longestName)) && s.at(i-1) == ' ':
		s.fieldValue(n, i, s.settingEnd(i))
	case !isCode(s.near(i, longestName)):
		s.fieldValue(n, i, s.bareEnd(i, false))
	}
}

// part reads one part of a multipart body.
func (s *scanner) part(n name) {
	headers := s.near(n.end, reach)
	for i := range headers {
		if rest := headers[i:]; word.Starts(rest, "\n\r\n") || word.Starts(rest, "\n\n") {
			start := n.end + i + 1 + bytes.IndexByte(rest[1:], '\n') + 1
			end := s.find(start-1, "\n--")
			for word.Starts(s.from(end), "\n-----begin") || word.Starts(s.from(end), "\n-----end") {
				end = s.find(end+1, "\n--")
			}
			s.fieldValue(n, start, word.Back(s.text, end, start, word.Newline))
			return
		}
	}
}
