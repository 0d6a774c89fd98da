package detect

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"slices"

	"belay/privacy/internal/word"
)

// KeepJSONValid adjusts spans so that valid JSON stays valid when they are replaced, whatever a rule or a
// pattern matched. A span is cut down to the contents of the strings that it touches, and widened to whole escapes.
// A number or literal that it touches is hidden whole. Most spans clearly lie inside a string, and if all of
// them do, the input is never parsed.
func KeepJSONValid(input []byte, spans iter.Seq[Span]) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		checked, valid := false, true // valid is assumed until a span needs to know
		f := jsonFitter{size: len(input), yield: yield}
		for span := range spans {
			risky := valid && (int(span.Start) < f.written || mayBreakJSON(input, span))
			if risky && !checked {
				f.input, valid = asWholeJSON(input)
				checked = true
			}
			if risky && valid {
				if !f.fit(span) {
					return
				}
			} else if !yield(span) {
				return
			}
		}
	}
}

// asWholeJSON reports whether the input is one JSON document, or has one on each line. If a capture has cut it, it comes
// back with enough after it to end an escape and a string.
func asWholeJSON(input []byte) (_ []byte, valid bool) {
	if json.Valid(input) {
		return input, true
	}
	rest := input
	for line := range bytes.Lines(input) {
		if len(bytes.TrimSpace(line)) > 0 && !json.Valid(line) {
			break
		}
		rest = rest[len(line):]
	}
	if len(rest) == 0 {
		return input, true
	}
	if first := bytes.TrimSpace(rest)[0]; first != '{' && first != '[' {
		return nil, false
	}
	if err := json.NewDecoder(bytes.NewReader(rest)).Decode(new(json.RawMessage)); !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, false
	}
	return slices.Concat(input, []byte(` 0000"`)), true
}

// mayBreakJSON is false for a span that can only lie inside a string, and splits no escape there.
func mayBreakJSON(input []byte, span Span) bool {
	v := span.In(input)
	if bytes.IndexByte(v, '"') >= 0 || bytes.IndexByte(input[max(0, span.Start-5):span.End], '\\') >= 0 {
		return true
	}
	if word.At(input, int(span.Start)-1) == '"' && word.Is(v[0], word.Alnum) {
		return false
	}
	return !slices.ContainsFunc(v, func(c byte) bool { return !outsideStrings[c] })
}

// outsideStrings has the bytes that valid JSON can hold outside its strings.
var outsideStrings = func() (table [256]bool) {
	for _, c := range []byte("0123456789+-.E,:[]{} \t\r\ntruefalsn") {
		table[c] = true
	}
	return table
}()

// A jsonFitter walks the strings, numbers and literals of valid JSON, once.
type jsonFitter struct {
	input      []byte
	size       int // without what was added to JSON that is cut
	yield      func(Span) bool
	start, end int // of the current string, number or literal, with its quotes
	char       int // the start of a character or an escape in it
	written    int // the end of the last span that was yielded
}

// fit yields a span for each value that span touches. It returns false if yield did.
func (f *jsonFitter) fit(span Span) bool {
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

func (f *jsonFitter) next() {
	input := f.input
	f.start = word.Until(input, f.end, word.Quote|word.Alnum|word.Dash)
	f.end = word.Skip(input, f.start, word.Token)
	f.char = f.start + 1
	if word.At(input, f.start) != '"' {
		return
	}
	for f.end = f.start + 1; input[f.end] != '"'; f.end++ {
		if input[f.end] == '\\' {
			f.end++
		}
	}
	f.end++
}

// emit yields the part of span that lies in the current value.
func (f *jsonFitter) emit(span Span) bool {
	start, end := f.start, f.end
	if f.input[start] == '"' {
		start = f.boundary(max(int(span.Start), start+1))
		end = f.boundary(min(int(span.End), end-1))
		if end < min(int(span.End), f.end-1) {
			end += f.charLength()
		}
	} else {
		span.Flags |= BareNumber
	}
	start, end = max(start, f.written), min(end, f.size)
	if start >= end {
		return true
	}
	if start != int(span.Start) {
		span.NameGap = 0
	}
	span.Start, span.End = int32(start), int32(end)
	f.written = end
	return f.yield(span)
}

// boundary returns the start of the character or escape that offset lies in.
func (f *jsonFitter) boundary(offset int) int {
	for offset = min(offset, f.end-1); f.char+f.charLength() <= offset; {
		f.char += f.charLength()
	}
	return f.char
}

func (f *jsonFitter) charLength() int {
	switch {
	case f.input[f.char] != '\\':
		return 1
	case f.input[f.char+1] == 'u':
		return len(`\u0000`)
	}
	return 2
}
