package detect

import "belay/privacy/internal/word"

// A drawingSearch tells whether a number is part of an SVG path, where 9.4.7.6 is three numbers and no address.
// It keeps its answer for the whole run of numbers.
type drawingSearch struct {
	runEnd int
	found  bool
}

// holds reports whether i lies in a run of numbers and drawing commands that starts with a move, as a path's data does.
func (d *drawingSearch) holds(t text, i int) bool {
	if i < d.runEnd {
		return d.found
	}
	const inPath = "0123456789.,- MmLlHhVvCcSsQqTtAaZze"
	start := i
	for start > d.runEnd && t.isOneOf(start-1, inPath) {
		start--
	}
	for d.runEnd = i; d.runEnd < len(t) && t.isOneOf(d.runEnd, inPath); {
		d.runEnd++
	}
	first := t.skip(start+1, word.Blank)
	d.found = t.is(start-1, word.Quote) && t.at(start)|0x20 == 'm' && (t.is(first, word.Digit|word.Dot) || t.at(first) == '-')
	return d.found
}
