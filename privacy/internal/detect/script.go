package detect

import (
	"bytes"
	"iter"
	"sort"

	"belay/internal/lazyregexp"
	"belay/privacy/internal/word"
)

// KeepScriptsValid adjusts spans so that a script, or each script in a page, still parses when they are replaced. A span
// is cut down to the strings and comments that it touches. What it covers of the code stays if it is only code, and otherwise
// gets quotes around its marker. Most spans clearly lie inside a string, and if all of them do, no script is read.
func KeepScriptsValid(input []byte, isPage bool, spans iter.Seq[Span]) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		f := scriptFitter{text: input, isPage: isPage}
		for span := range spans {
			if !f.mayBreak(span) {
				if !yield(span) {
					return
				}
				continue
			}
			for _, fitted := range f.fit(span) {
				if !yield(fitted) {
					return
				}
			}
		}
	}
}

// A scriptFitter goes through the scripts of a text, in order.
type scriptFitter struct {
	text
	isPage     bool
	start, end int // of the current script
	lexed      bool
	isScript   bool   // the text reads as a script
	literals   []Span // the contents of its strings, comments and regular expressions
}

// mayBreak reports whether a span lies in a script, and not clearly in one of its strings.
func (f *scriptFitter) mayBreak(span Span) bool {
	start, end := int(span.Start), int(span.End)
	inQuotes := f.is(start-1, word.Quote) && f.at(end) == f.at(start-1) && f.is(start, word.Alnum)
	if (inQuotes || word.Ends(f.before(start), "://")) && word.Only(span.In(f.text), word.Name) {
		return false
	}
	for f.end <= start {
		f.start, f.end = f.nextScript()
		f.lexed = false
	}
	if start < f.start || end > f.end {
		return false
	}
	if !f.lexed {
		f.literals, f.isScript = literalsOf(f.text[:f.end], f.start, f.literals[:0])
		f.lexed = true
	}
	return f.isScript
}

var (
	scriptTag     = lazyregexp.New(`<script\b[^>]*>`)
	typeAttribute = lazyregexp.New(`\stype=["']?([^"'\s>]*)`)
)

// nextScript returns the script after the current one. Past the last, it returns a range beyond the text.
func (f *scriptFitter) nextScript() (start, end int) {
	if !f.isPage {
		return 0, len(f.text)
	}
	for end = f.end; ; {
		tag := scriptTag().FindIndex(f.from(end))
		if tag == nil {
			return never, never
		}
		kind := typeAttribute().FindSubmatch(f.text[end+tag[0] : end+tag[1]])
		start = end + tag[1]
		end = len(f.text)
		if n := bytes.Index(f.text[start:], []byte("</script")); n >= 0 {
			end = start + n
		}
		if kind == nil || word.Ends(kind[1], "javascript") || word.Equal(kind[1], "module") {
			return start, end
		}
	}
}

// fit returns what must be hidden of a span in the current script.
func (f *scriptFitter) fit(span Span) (fitted []Span) {
	first := sort.Search(len(f.literals), func(i int) bool { return f.literals[i].End > span.Start })
	at := span.Start
	for _, literal := range f.literals[first:] {
		if literal.Start >= span.End {
			break
		}
		fitted = f.appendSecretsInCode(fitted, span, at, literal.Start)
		part := span
		part.Start, part.End = f.wholeEscapes(max(span.Start, literal.Start), min(span.End, literal.End), literal)
		if part.Start != span.Start {
			part.NameGap = 0
		}
		isSyntax := literal.Kind == regexpLiteral && bytes.ContainsAny(part.In(f.text), "()[]|") // as in /token=(.*?)&/
		if !isSyntax || span.Kind == Pattern || span.Flags&Copy != 0 {
			fitted = append(fitted, part)
		}
		at = literal.End
	}
	if at == span.Start && !f.isOnlyCode(span) {
		span.Flags |= BareNumber
		return []Span{span}
	}
	return f.appendSecretsInCode(fitted, span, at, span.End)
}

// isOnlyCode reports whether a span that touches no string is an identifier, a chain of members or an expression.
func (f *scriptFitter) isOnlyCode(span Span) bool {
	v := span.In(f.text)
	switch {
	case span.Kind == Pattern, span.Kind == Email, word.Is(v[0], word.Digit) && !word.Starts(v, "0x") && word.Only(v, word.Name):
		return false
	case span.Kind == Host, span.Kind == Opaque, span.Kind == Name:
		return !f.inProse(span)
	case span.Flags&Copy != 0:
		return false
	}
	inChain := f.isOneOf(int(span.End), "(.[") || f.at(int(span.Start)-1) == '.'
	return inChain || bytes.ContainsAny(v, "(){}[],;=?:&|<> ") || !word.SecretLike(v)
}

// inProse reports whether a word stands beside another with only a space between, which no script has but at a keyword.
func (f *scriptFitter) inProse(span Span) bool {
	start, end := int(span.Start), int(span.End)
	isPlainWord := func(w []byte) bool { return word.Only(w, word.Alnum) && !reservedWords.Has(w) }
	return f.at(start-1) == ' ' && isPlainWord(f.text[f.wordBefore(start):start-1]) ||
		f.at(end) == ' ' && isPlainWord(f.text[end+1:f.skip(end+1, word.Alnum)])
}

// appendSecretsInCode adds the random words in the part of a span that is code. A rule may have been wrong about the rest.
func (f *scriptFitter) appendSecretsInCode(fitted []Span, span Span, from, to int32) []Span {
	if span.Kind == Host || span.Kind == Opaque || span.Kind == Name {
		return fitted
	}
	code := f.text[:max(to, from)]
	for start := word.Until(code, int(from), word.Alnum); start < len(code); {
		end := code.skip(start, word.Alnum|word.Dash)
		if word.Opaque(code[start:end]) || span.Flags&Copy != 0 && end-start > 3 || span.Kind == Pattern {
			fitted = append(fitted, Span{Start: int32(start), End: int32(end), Kind: span.Kind, Flags: span.Flags | BareNumber})
		}
		start = word.Until(code, end, word.Alnum)
	}
	return fitted
}

// wholeEscapes widens a range in a string so that it splits no escape.
func (f *scriptFitter) wholeEscapes(start, end int32, literal Span) (int32, int32) {
	const longest = int32(len(`\u0000`))
	escapeAround := func(i int32) (from, to int32) {
		for from = i - 1; from >= max(literal.Start, i-longest+1); from-- {
			if f.text[from] != '\\' || (int(from)-skipBackslashes(f.text, int(from), int(literal.Start)))%2 == 1 {
				continue
			}
			to = from + escapeLength(f.at(int(from)+1))
			if to > i {
				return from, min(to, literal.End)
			}
			break
		}
		return i, i
	}
	start, _ = escapeAround(start)
	_, end = escapeAround(end)
	return start, end
}

// skipBackslashes returns the start of the backslashes that end at i.
func skipBackslashes(t text, i, floor int) int {
	for floor = max(floor, i-longestName); i > floor && t[i-1] == '\\'; {
		i--
	}
	return i
}

func escapeLength(letter byte) int32 {
	switch letter {
	case 'u':
		return int32(len(`\u0000`))
	case 'x':
		return int32(len(`\x00`))
	}
	return 2
}
