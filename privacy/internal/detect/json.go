package detect

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"

	"belay/privacy/internal/word"
)

// FitJSON keeps valid JSON valid, whatever a rule or a pattern matched. A span
// is cut to the strings that it touches, whole escapes included, and a number
// or literal that it touches is hidden whole. Most spans plainly lie inside a
// string, and then the text is never parsed.
func FitJSON(text []byte, spans iter.Seq[Span]) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		checked, valid := false, true // until a span needs to know
		f := fitter{text: text, yield: yield}
		for span := range spans {
			risky := valid && (int(span.Start) < f.written || mayBreakJSON(text, span))
			if risky && !checked {
				checked, valid = true, validLines(text)
			}
			if risky && valid && !f.fit(span) || (!risky || !valid) && !yield(span) {
				return
			}
		}
	}
}

// validLines also takes one document on each line.
func validLines(text []byte) bool {
	if json.Valid(text) {
		return true
	}
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) > 0 && !json.Valid(line) {
			return false
		}
	}
	return true
}

func mayBreakJSON(text []byte, span Span) bool {
	v := span.In(text)
	if bytes.IndexByte(v, '"') >= 0 || bytes.IndexByte(text[max(0, span.Start-5):span.End], '\\') >= 0 {
		return true
	}
	if word.At(text, int(span.Start)-1) == '"' && word.Is(v[0], word.Alnum) {
		return false
	}
	return !slices.ContainsFunc(v, func(c byte) bool { return !outsideStrings[c] })
}

var outsideStrings = func() (table [256]bool) {
	for _, c := range []byte("0123456789+-.E,:[]{} \t\r\ntruefalsn") {
		table[c] = true
	}
	return table
}()

// A fitter walks the strings, numbers and literals of valid JSON, once.
type fitter struct {
	text       []byte
	yield      func(Span) bool
	start, end int // of the current one, with its quotes
	char       int // the start of a character or an escape in it
	written    int
}

func (f *fitter) fit(span Span) bool {
	for f.start < int(span.End) {
		if f.end > int(span.Start) && !f.emit(span) {
			return false
		}
		if f.end >= int(span.End) {
			break
		}
		f.next()
	}
	return true
}

func (f *fitter) next() {
	text := f.text
	f.start = word.Until(text, f.end, word.Quote|word.Alnum|word.Dash)
	f.end, f.char = word.Skip(text, f.start, word.Token), f.start+1
	if word.At(text, f.start) != '"' {
		return
	}
	for f.end = f.start + 1; text[f.end] != '"'; f.end++ {
		if text[f.end] == '\\' {
			f.end++
		}
	}
	f.end++
}

func (f *fitter) emit(span Span) bool {
	start, end := f.start, f.end
	if f.text[start] == '"' {
		start = f.boundary(max(int(span.Start), start+1))
		if end = f.boundary(min(int(span.End), end-1)); end < min(int(span.End), f.end-1) {
			end += f.charLength()
		}
	} else {
		span.Flags |= Number
	}
	if start = max(start, f.written); start >= end {
		return true
	}
	if start != int(span.Start) {
		span.NameGap = 0
	}
	span.Start, span.End, f.written = int32(start), int32(end), end
	return f.yield(span)
}

// boundary returns the start of the character or escape that offset lies in.
func (f *fitter) boundary(offset int) int {
	for offset = min(offset, f.end-1); f.char+f.charLength() <= offset; {
		f.char += f.charLength()
	}
	return f.char
}

func (f *fitter) charLength() int {
	switch {
	case f.text[f.char] != '\\':
		return 1
	case f.text[f.char+1] == 'u':
		return len(`\u0000`)
	}
	return 2
}
