package detect

import (
	"bytes"
	"slices"

	"belay/privacy/internal/word"
)

// tableRules read the cells of an HTML table by the headings in its first row.
type tableRules struct {
	headings    []name
	row, column int // of the last cell, counted from 1
}

// readTag follows the table that a tag belongs to, if it belongs to one.
func (r *tableRules) readTag(s *scanner, tag name) {
	switch element := s.spelling(tag); {
	case word.Equal(element, "table"):
		*r = tableRules{headings: r.headings[:0]}
	case word.Equal(element, "tr"):
		r.row, r.column = r.row+1, 0
		if r.row == 2 {
			namePeople(s.text, r.headings)
		}
	case r.row == 1 && (word.Equal(element, "th") || word.Equal(element, "td")):
		r.readHeading(s, tag)
	case word.Equal(element, "th") || word.Equal(element, "td"):
		r.column++
		if r.column <= len(r.headings) {
			readCell(s, r.headings[r.column-1], tag)
		}
	}
}

func (r *tableRules) readHeading(s *scanner, tag name) {
	const mostColumns = 64
	var heading name
	switch {
	case len(r.headings) == mostColumns:
		return
	case word.Equal(s.spelling(tag), "th"):
		heading.start, heading.end = cellText(s.text, tag.end)
		heading.role = s.roleOf(heading.start, heading.end)
	default: // a heading with a cell beside it is that of its row
		clear(r.headings)
	}
	r.headings = append(r.headings, heading)
}

// namePeople makes a column called "Name" one of people's names, if another column holds personal data.
// Any other heading that is a NameField loses its role.
func namePeople(t text, headings []name) {
	ofPeople := slices.ContainsFunc(headings, func(n name) bool { return n.role.IsPersonal() && n.role < word.PersonName })
	for i, n := range headings {
		switch {
		case n.role != word.NameField:
		case ofPeople && word.IsPlainName(t.spelling(n)):
			headings[i].role = word.Person
		default:
			headings[i].role = word.NoRole
		}
	}
}

func readCell(s *scanner, heading, tag name) {
	_, last := word.LastWords(s.spelling(heading))
	isID := heading.role == word.NoRole && (idWords.Has(last) || commitWords.Has(last))
	if !isID && (heading.role == word.NoRole || heading.role == word.ValueField) {
		return
	}
	start, end := cellText(s.text, tag.end)
	switch v := s.text[start:end]; {
	case isID:
		s.idAt = start
	case heading.role.IsPersonal() || heading.role.IsHost():
		s.hide(heading, start, end)
	case word.SecretLike(v) && bytes.IndexByte(v, ' ') < 0:
		readElementValue(s, heading, start, end)
	}
}

// cellText returns the first text in a cell, given an offset within its opening tag. The range is empty if there is none nearby.
func cellText(t text, i int) (start, end int) {
	t = t[:min(len(t), i+2*nearby)]
	for {
		n := bytes.IndexByte(t[i:], '>')
		if n < 0 {
			return 0, 0
		}
		start = t.skip(i+n+1, word.Space)
		n = bytes.IndexByte(t[start:], '<')
		if n > 0 {
			return start, word.SkipBack(t, start+n, start, word.Space)
		}
		if rest := t.from(start + 1); n < 0 || word.Starts(rest, "/t") || word.Starts(rest, "td") || word.Starts(rest, "th") {
			return 0, 0
		}
		i = start
	}
}
