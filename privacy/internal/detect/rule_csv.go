package detect

import (
	"bytes"
	"slices"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/word"
)

// findCSVColumns hides the columns that have a telling name, if the text starts as CSV does. It runs before the other rules.
func findCSVColumns(s *scanner) {
	columns, separator, i := csvHeadings(s)
	if !slices.ContainsFunc(columns, func(n name) bool { return n.role.IsSecret() || n.role.IsPersonal() }) {
		return
	}
	namePeople(s.text, columns)
	for i < len(s.text) {
		end := word.Until(s.text, i, word.Newline)
		cells := csvCellCount(s.text, i, end, separator)
		if cells < len(columns) {
			return
		}
		if cells == len(columns) { // a row with more cells still has its quotes escaped, and is read once they are undone
			readCSVRow(s, columns, i, end, separator)
		}
		i = s.skip(end, word.Newline)
	}
}

func readCSVRow(s *scanner, columns []name, i, end int, separator byte) {
	for _, n := range columns {
		from, to, next := csvCell(s.text, i, end, separator)
		i = next
		switch v := s.text[from:to]; {
		case n.role.IsPersonal():
			s.hide(n, from, to)
		case n.role != word.Password && (n.role != word.Secret || !word.SecretLike(v)):
		case decode.StartsEscape(v) && markerLength(v[max(0, bytes.IndexByte(v, '[')):]) > 0: // a marker between escaped quotes
		default:
			s.hide(n, from, to)
		}
	}
}

// csvHeadings returns the names that end the first line, and where the rows start.
// What stands before the names is the field or the string that holds the table.
func csvHeadings(s *scanner) (columns []name, separator byte, rows int) {
	end := word.Until(s.near(0, 4*nearby), 0, word.Newline)
	class := word.Name | word.Blank
	if s.at(end-1) == '"' {
		class |= word.Quote
	}
	start := end
	for s.is(start-1, class) && s.text[start-1] != '\t' {
		start--
	}
	if !s.is(end, word.Newline) || !s.isOneOf(start-1, ",;\t") {
		return nil, 0, 0
	}
	separator = s.text[start-1]
	for s.is(start-1, class) || s.at(start-1) == separator {
		start--
	}
	for start < end {
		from, to, next := csvCell(s.text, start, end, separator)
		if heading := s.text[from:to]; word.Sentence(heading) || word.At(heading, 0) == ' ' {
			return nil, 0, 0
		}
		columns = append(columns, name{start: from, end: to, role: s.roleOf(from, to)})
		start = next
	}
	if len(columns) < 2 {
		return nil, 0, 0
	}
	return columns, separator, s.skip(end, word.Newline)
}

func csvCellCount(t text, i, lineEnd int, separator byte) (count int) {
	for ; i <= lineEnd; count++ {
		_, _, i = csvCell(t, i, lineEnd, separator)
	}
	return count
}

// csvCell returns the range of the cell at i, without its quotes, and the start of the next cell.
func csvCell(t text, i, lineEnd int, separator byte) (start, end, next int) {
	inQuotes := false
	for end = i; end < lineEnd && (inQuotes || t[end] != separator); end++ {
		if t[end] == '"' && t[i] == '"' {
			inQuotes = !inQuotes
		}
	}
	if end-i >= 2 && t[i] == '"' && t[end-1] == '"' {
		return i + 1, end - 1, end + 1
	}
	return i, end, end + 1
}
