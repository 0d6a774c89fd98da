package detect

import (
	"bytes"
	"slices"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/word"
)

// findCSVColumns hides the columns that have a telling name, in a text that starts as CSV does, and in
// each file of a multipart form. It runs before the other rules.
func findCSVColumns(s *scanner) {
	readCSV(s, 0)
	if !word.Starts(s.text, "--") {
		return
	}
	for i := 0; ; {
		file := bytes.Index(s.text[i:], []byte("; filename="))
		if file < 0 {
			return
		}
		i += file + 1
		if headers := bytes.Index(s.near(i, nearby), []byte("\r\n\r\n")); headers >= 0 {
			i = max(i, readCSV(s, i+headers+len("\r\n\r\n")))
		}
	}
}

// readCSV reads the table that starts at i, if one does, and returns how far it has read.
func readCSV(s *scanner, i int) int {
	if word.Starts(s.from(i), "\ufeff") {
		i += len("\ufeff")
	}
	if word.Starts(s.from(i), "sep=") && s.is(i+len("sep=;"), word.Newline) { // as Excel writes it
		i = s.skip(i+len("sep=;"), word.Newline)
	}
	columns, separator, i := csvHeadings(s, i)
	if !slices.ContainsFunc(columns, isTelling) {
		return 0
	}
	namePeople(s.text, columns)
	for i < len(s.text) {
		end := word.Until(s.text, i, word.Newline)
		cells := csvCellCount(s.text, i, end, separator)
		if cells < len(columns) {
			break
		}
		if cells == len(columns) { // a row with more cells still has its quotes escaped, and is read once they are undone
			for _, column := range columns {
				from, to, next := csvCell(s.text, i, end, separator)
				readCellOf(s, column, from, to)
				i = next
			}
		}
		i = s.skip(end, word.Newline)
	}
	return i
}

func isTelling(column name) bool { return column.role.IsSecret() || column.role.IsPersonal() }

// readCellOf hides a value in a column of CSV, SQL or JSON, if the column's name calls for that.
func readCellOf(s *scanner, column name, from, to int) {
	switch v := s.text[from:to]; {
	case column.role.IsPersonal():
		s.hide(column, from, to)
	case column.role != word.Password && (column.role != word.Secret || !word.SecretLike(v)):
	case decode.StartsEscape(v) && markerLength(v[max(0, bytes.IndexByte(v, '[')):]) > 0: // a marker between escaped quotes
	default:
		s.hide(column, from, to)
	}
}

// csvHeadings returns the names that end the line at lineStart, and where the rows start.
// What stands before the names is the field or the string that holds the table.
func csvHeadings(s *scanner, lineStart int) (columns []name, separator byte, rows int) {
	end := lineStart + word.Until(s.near(lineStart, 4*nearby), 0, word.Newline)
	if !s.is(end, word.Newline) {
		return nil, 0, 0
	}
	start := lineStart + bytes.LastIndexAny(s.text[lineStart:end], `:=>{[`) + 1
	line := s.text[start:end]
	if bytes.Count(line, []byte(`"`))%2 == 1 { // the first one opens the string that holds the table
		start += bytes.IndexByte(line, '"') + 1
	}
	last := bytes.LastIndexAny(s.text[start:end], ",;\t")
	if last < 0 {
		return nil, 0, 0
	}
	separator = s.text[start+last]
	for start = s.skip(start, word.Blank); start < end; {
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
