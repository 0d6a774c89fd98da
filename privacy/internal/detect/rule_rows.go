package detect

import (
	"slices"

	"belay/internal/lazyregexp"
	"belay/privacy/internal/word"
)

// The rules in this file read rows of values by a list of column names that stands before them:
// SQL's INSERT INTO users (name, password) VALUES (…), and JSON's "columns": […], "rows": [[…]].

var (
	sqlColumns  = lazyregexp.New(`(?i)\(([^()]+)\)\s*values\s*$`)
	jsonColumns = lazyregexp.New(`"(?:columns|cols|headers?|fields)"\s*:\s*\[([^\[\]{}]+)\][^\[\]]*:\s*\[\s*$`)
	columnName  = lazyregexp.New(`[^\s,"'\x60][^,"'\x60]*`)
)

// findRows reads the rows from the bracket at open on, if it opens the first row after a list of columns.
func findRows(s *scanner, open int) {
	end := word.SkipBack(s.text, open, open-longestName, word.Space)
	columnList, closing := sqlColumns(), byte(')')
	switch {
	case open < s.rowsTo:
		return
	case s.text[open] == '[' && s.at(end-1) == '[' && s.isOneOf(end-2, ": \n"):
		columnList, closing = jsonColumns(), ']'
	case s.text[open] != '(' || !word.Ends(s.before(end), "values"):
		return
	}
	floor := max(s.rowsTo, open-2*nearby)
	s.rowsTo = open
	m := columnList.FindSubmatchIndex(s.text[floor:open])
	if m == nil {
		return
	}
	var columns []name
	for _, at := range columnName().FindAllIndex(s.text[floor+m[2]:floor+m[3]], -1) {
		n := name{start: floor + m[2] + at[0], end: floor + m[2] + at[1]}
		n.role = s.roleOf(n.start, n.end)
		columns = append(columns, n)
	}
	if !slices.ContainsFunc(columns, isTelling) {
		return
	}
	namePeople(s.text, columns)
	for i := open; s.at(i) == s.text[open]; {
		s.rowsTo = readRow(s, columns, i+1)
		if s.at(s.rowsTo) != closing || s.at(s.rowsTo+1) != ',' {
			return
		}
		i = s.skip(s.rowsTo+2, word.Space)
	}
}

// readRow reads the values from i to the row's closing bracket, and returns where it stopped.
func readRow(s *scanner, columns []name, i int) int {
	for _, column := range columns {
		i = s.skip(i, word.Space)
		start, end := i, s.skip(i, word.Token)
		i = end
		if s.isOneOf(start, `"'`) {
			start, end = stringContents(s, start)
			i = min(end+1, len(s.text))
		}
		readCellOf(s, column, start, end)
		i = s.skip(i, word.Space)
		if s.at(i) != ',' {
			break
		}
		i++
	}
	return i
}
