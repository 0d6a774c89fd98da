package detect

import (
	"bytes"
	"slices"

	"belay/privacy/internal/layer"
	"belay/privacy/internal/word"
)

// table reads a text that starts as CSV does, and hides the columns that have a secret's name.
func (s *scanner) table() {
	columns, separator, i := s.headings()
	if !slices.ContainsFunc(columns, func(n name) bool { return n.role.Hides() }) {
		return
	}
	for i < len(s.text) {
		end := word.Until(s.text, i, word.Newline)
		cells := s.cellCount(i, end, separator)
		if cells < len(columns) {
			return
		}
		if cells == len(columns) { // with more, its quotes are still escaped
			s.row(columns, i, end, separator)
		}
		i = s.skip(end, word.Newline)
	}
}

func (s *scanner) row(columns []name, i, end int, separator byte) {
	for _, n := range columns {
		from, to, next := s.cell(i, end, separator)
		i = next
		switch v := s.text[from:to]; {
		case n.role != word.Password && (n.role != word.Secret || !word.Telling(v)):
		case len(v) > 0 && layer.Starts(v) && markerLength(v[max(0, bytes.IndexByte(v, '[')):]) > 0: // hidden between escaped quotes
		default:
			s.hide(n, from, to)
		}
	}
	s.ahead.due = never // the other rules have yet to read the row
}

func (s *scanner) cellCount(i, end int, separator byte) (count int) {
	for ; i <= end; count++ {
		_, _, i = s.cell(i, end, separator)
	}
	return count
}

// headings returns the names that end the first line, and where the rows start.
// What stands before them is the field or the string that holds the table.
func (s *scanner) headings() (columns []name, separator byte, rows int) {
	end, class := word.Until(s.near(0, 4*reach), 0, word.Newline), word.Name|word.Blank
	if s.at(end-1) == '"' {
		class |= word.Quote
	}
	start := end
	for s.is(start-1, class) && s.text[start-1] != '\t' {
		start--
	}
	if separator = s.at(start - 1); !s.is(end, word.Newline) || bytes.IndexByte([]byte(",;\t"), separator) < 0 {
		return nil, 0, 0
	}
	for s.is(start-1, class) || s.at(start-1) == separator {
		start--
	}
	for start < end {
		from, to, next := s.cell(start, end, separator)
		if title := s.text[from:to]; word.Sentence(title) || word.At(title, 0) == ' ' {
			return nil, 0, 0
		}
		columns, start = append(columns, name{start: from, end: to, role: s.roleOf(from, to)}), next
	}
	if len(columns) < 2 {
		return nil, 0, 0
	}
	return columns, separator, s.skip(end, word.Newline)
}

// cell returns the text of the cell at i, without its quotes, and the start of the next.
func (s *scanner) cell(i, lineEnd int, separator byte) (start, end, next int) {
	quoted := false
	for end = i; end < lineEnd && (quoted || s.text[end] != separator); end++ {
		quoted = quoted != (s.text[end] == '"' && s.text[i] == '"')
	}
	if next = end + 1; end-i >= 2 && s.text[i] == '"' && s.text[end-1] == '"' {
		return i + 1, end - 1, next
	}
	return i, end, next
}
