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

// readCSV reads the table that starts at i, or a few lines below it, and returns how far it has read.
func readCSV(s *scanner, i int) int {
	const mostLinesAbove = 8 // a title, Excel's sep=, or a question about the table
	if word.Starts(s.from(i), "\ufeff") {
		i += len("\ufeff")
	}
	for above := range mostLinesAbove + 1 {
		end := i + word.Until(s.near(i, 4*nearby), 0, word.Newline)
		if !s.is(end, word.Newline) || above > 0 && s.form == HTTPHead {
			break
		}
		table := csvHeadings(s, i, end)
		if slices.ContainsFunc(table.columns, isTelling) && table.isLikely(s.text, above > 0, end) {
			return table.readRows(s, end)
		}
		i = s.skip(end, word.Newline)
	}
	return 0
}

// A csvTable is what the line of headings says about the rows below it.
type csvTable struct {
	columns   []name
	separator byte
	spaced    bool // a space follows the separator, as it does in prose
}

// isLikely tells a table from code and prose that have commas too. The headings end at i.
func (c csvTable) isLikely(t text, belowOtherLines bool, i int) bool {
	isCode := func(column name) bool { return bytes.ContainsAny(t[column.start:column.end], `(){}[];&|+*!'"`) }
	if (belowOtherLines || c.spaced) && slices.ContainsFunc(c.columns, isCode) {
		return false
	}
	if !c.spaced {
		return true
	}
	_, end, first := c.nextRow(t, i)
	_, _, second := c.nextRow(t, end)
	return first == len(c.columns) && second == len(c.columns)
}

// readRows reads the rows after i, and returns where they end.
func (c csvTable) readRows(s *scanner, i int) int {
	namePeople(s.text, c.columns)
	for {
		start, end, cells := c.nextRow(s.text, i)
		if cells < len(c.columns) {
			return start
		}
		if cells == len(c.columns) { // a row with more cells still has its quotes escaped, and is read once they are undone
			for _, column := range c.columns {
				from, to, next := csvCell(s.text, start, end, c.separator)
				readCellOf(s, column, from, to)
				start = next
			}
		}
		i = end
	}
}

// nextRow returns the range of the first row after the line that ends at i, and its number of cells.
func (c csvTable) nextRow(t text, i int) (start, end, cells int) {
	start = t.skip(i, word.Newline)
	for blanksTo := t.skip(start, word.Blank); t.is(blanksTo, word.Newline); blanksTo = t.skip(start, word.Blank) {
		start = t.skip(blanksTo, word.Newline)
	}
	end = word.Until(t, start, word.Newline)
	cells = csvCellCount(t, start, end, c.separator)
	for cells < len(c.columns) && bytes.Count(t[start:end], []byte(`"`))%2 == 1 && end-start < 4*nearby {
		closing := bytes.IndexByte(t.near(end, 4*nearby), '"') // of a cell with line breaks
		if closing < 0 {
			break
		}
		end = word.Until(t, end+closing, word.Newline)
		cells = csvCellCount(t, start, end, c.separator)
	}
	if cells == len(c.columns)+1 && t[end-1] == c.separator {
		cells--
	}
	return start, end, cells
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

// csvHeadings returns the names that end a line. What stands before them is the field or the string that holds the table.
func csvHeadings(s *scanner, lineStart, end int) (table csvTable) {
	start := lineStart + bytes.LastIndexAny(s.text[lineStart:end], `:=>{[`) + 1
	line := s.text[start:end]
	if bytes.Count(line, []byte(`"`))%2 == 1 { // the first one opens the string that holds the table
		start += bytes.IndexByte(line, '"') + 1
	}
	last := bytes.LastIndexAny(s.text[start:end], ",;\t")
	if last < 0 {
		return csvTable{}
	}
	table.separator = s.text[start+last]
	for start = s.skip(start, word.Blank); start < end; {
		from, to, next := csvCell(s.text, start, end, table.separator)
		if word.Sentence(s.text[from:to]) {
			return csvTable{}
		}
		table.spaced = table.spaced || s.text[start] == ' '
		table.columns = append(table.columns, name{start: from, end: to, role: s.roleOf(from, to)})
		start = next
	}
	if len(table.columns) < 2 {
		return csvTable{}
	}
	return table
}

func csvCellCount(t text, i, lineEnd int, separator byte) (count int) {
	for ; i <= lineEnd; count++ {
		_, _, i = csvCell(t, i, lineEnd, separator)
	}
	return count
}

// csvCell returns the range of the cell at i, without its quotes and the spaces around it, and the start of the next cell.
func csvCell(t text, i, lineEnd int, separator byte) (start, end, next int) {
	for i < lineEnd && t[i] == ' ' {
		i++
	}
	inQuotes := false
	for end = i; end < lineEnd && (inQuotes || t[end] != separator); end++ {
		if t[end] == '"' && t[i] == '"' {
			inQuotes = !inQuotes
		}
	}
	next = end + 1
	end = word.SkipBack(t, end, i, word.Blank)
	if end-i >= 2 && t[i] == '"' && t[end-1] == '"' {
		return i + 1, end - 1, next
	}
	return i, end, next
}
