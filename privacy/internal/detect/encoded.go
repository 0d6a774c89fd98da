package detect

import (
	"bytes"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/word"
)

// An encodingFinder notes the ranges of a text that must be decoded and scanned again. It hides nothing itself.
type encodingFinder struct {
	text
	inHead          bool
	escaped, packed *List
	inHarmlessValue bool // the word at hand is an id or the like, so what it encodes need not be explained again
	base64To        int  // how far base64 has been read
	wrappedTo       int  // the end of the last token that is broken over lines
}

func (e *encodingFinder) init(t text, form Form, into *Findings) {
	e.text = t
	e.inHead = form == HTTPHead
	e.escaped, e.packed = &into.escaped, &into.packed
}

// findBase64OrHex notes the base64 or hex of text in and around a long word, given the classes of the word's bytes.
func (e *encodingFinder) findBase64OrHex(start, end int, classes word.Class) {
	if start < e.base64To && !word.Hex(e.text[start]) {
		return
	}
	if digits := bytes.TrimPrefix(e.text[start:end], []byte("0x")); word.HexOrUUID(digits) {
		decode.FindHex(e.text, end-len(digits), end, func(from, to int) { e.addPacked(Hex, from, to) })
	} else if start >= e.base64To && classes&word.Upper != 0 {
		start = word.SkipBack(e.text, start, e.base64To, word.Alnum|word.Dash|word.Slash)
		e.base64To = decode.FindBase64(e.text, start, func(from, to int) { e.addPacked(Base64, from, to) })
	}
}

// addPacked notes a range. No random value is looked for in one that is only a fragment of a word, since that may be
// text by chance or be a part of a file. Nor is one looked for in a value that is known to be harmless.
func (e *encodingFinder) addPacked(kind Kind, start, end int) {
	const longestAffix = 8
	span := Span{Start: int32(start), End: int32(end), Kind: kind}
	before := start - word.SkipBack(e.text, start, start-2*longestAffix, word.Alnum)
	after := word.Skip(e.near(end, 2*longestAffix), 0, word.Alnum)
	if before+after > min(longestAffix, (end-start)/10) || e.inHarmlessValue && !InDataURL(e.text, start) {
		span.Flags = NoOpaque
	}
	e.packed.Add(span)
}

// findWrapped notes a token that continues on the next lines, as base64 does in mail and PEM.
func (e *encodingFinder) findWrapped(start, end int) {
	const shortestLine = 60
	if end-start < shortestLine || start < e.base64To || e.inHead {
		return
	}
	firstEnd := end
	for line := start; end-line >= shortestLine && e.is(end, word.Newline); {
		next := e.skip(end, word.Space)
		after := e.skip(next, word.Token)
		if after == next || e.at(after) == ':' || word.Starts(e.from(next), "--") {
			break
		}
		line, end = next, after
	}
	if end > firstEnd {
		e.base64To = e.pastPadding(end)
		e.wrappedTo = e.base64To
		e.addPacked(Wrapped, start, e.base64To)
	}
}

// endsEscaped says which bytes end an escaped range of each kind. They are bytes that the encoding would have escaped.
var endsEscaped = func() (table [Caret + 1][256]bool) {
	for kind, members := range map[Kind]string{
		Percent: " \t\r\n&<>\"", Entity: "<>\"", Backslash: "\"\n", DoubledQuote: "\n", Backtick: "\n", Caret: "\n",
	} {
		for _, c := range []byte(members) {
			table[kind][c] = true
		}
	}
	return table
}()

// EscapeByte returns the byte that starts an escape of a kind from Percent on.
func (k Kind) EscapeByte() byte { return "%&\\\"`^"[k-Percent] }

func escapeKind(c byte) Kind {
	switch c {
	case '%':
		return Percent
	case '&':
		return Entity
	}
	return Backslash
}

// findEscaped notes the range around the URL, HTML or string escape at i.
func (e *encodingFinder) findEscaped(i int) {
	if kind := escapeKind(e.text[i]); !e.covers(i, kind) && !separatesParameters(e.text, i) && decode.StartsEscape(e.text[i:]) {
		e.addEscaped(i, kind)
	}
}

// findCarets notes a line of cmd.exe, given a caret that opens an option's argument or escapes a quote inside it.
func (e *encodingFinder) findCarets(i int) {
	opensArgument := e.at(i+1) == '"' && e.at(i-1) == ' ' &&
		(e.at(e.wordBefore(i)) == '-' || word.Starts(e.from(e.wordBefore(i)), "curl"))
	if (opensArgument || word.Starts(e.from(i), `^\^"`)) && !e.covers(i, Caret) {
		e.addEscaped(i, Caret)
	}
}

// tryEscapedQuotes notes a line that holds JSON with its quotes doubled or after backticks, given the colon after a name.
func (e *encodingFinder) tryEscapedQuotes(colon int) bool {
	kind := DoubledQuote
	if e.at(colon-2) == '`' {
		kind = Backtick
	}
	if e.at(colon-2) != kind.EscapeByte() || !e.is(colon-3, word.Alnum) {
		return false
	}
	if !e.covers(colon, kind) {
		e.addEscaped(colon, kind)
	}
	return true
}

// covers reports whether i lies in a range of this kind or an outer one.
func (e *encodingFinder) covers(i int, kind Kind) bool {
	last := e.escaped.last()
	return i < int(last.End) && kind <= last.Kind
}

// addEscaped notes the range around the escape at i. The range absorbs those of a lower
// kind that it overlaps, which are found again once this one is decoded.
func (e *encodingFinder) addEscaped(i int, kind Kind) {
	atLeast := int(e.escaped.last().End)
	start := e.extendBack(i, kind)
	end := escapedEnd(e.text, i, kind, atLeast)
	e.escaped.addOrJoin(Span{Start: int32(start), End: int32(end), Kind: kind})
}

// extendBack returns the start of the range around the escape at i, and removes the earlier ranges that it absorbs.
func (e *encodingFinder) extendBack(i int, kind Kind) int {
	for list := e.escaped; i > 0; i-- {
		if list.size > 0 && i <= int(list.At(list.size-1).End) {
			last := list.At(list.size - 1)
			if last.Kind >= kind {
				break
			}
			i = int(last.Start) + 1
			list.size--
		} else if endsEscaped[kind][e.text[i-1]] && (kind != Backslash || !word.Ends(e.before(i), " =\n")) {
			break // but not inside an assignment that continues on the next line
		}
	}
	return i
}

// escapedEnd returns the end of the range around the escape at i, which is at least atLeast. A range with an
// escaped quote continues past line ends, since decoding an outer layer may have uncovered those too early.
func escapedEnd(t text, i int, kind Kind, atLeast int) int {
	for hasQuote := false; i < len(t); i++ {
		c := t[i]
		if endsEscaped[kind][c] && i >= atLeast && (c != '\n' || !hasQuote) {
			break
		}
		if c == '\\' && kind == Backslash && t.at(i+1) != '\n' {
			i++
			hasQuote = hasQuote || t.at(i) == '"'
		}
	}
	return min(i, len(t))
}

// separatesParameters reports whether the escape at i is the &amp; before a URL's parameter.
// Pages are full of those, and the rules understand them without decoding.
func separatesParameters(t text, i int) bool {
	return string(t.near(i, len("&amp;"))) == "&amp;" && t.at(t.skip(i+len("&amp;"), word.Name)) == '='
}

// StartsInEscape reports whether the word at i starts inside an escape, as "2Fshop" does in %2Fshop.
// The true word is found in the decoded text.
func StartsInEscape(input []byte, i int) bool {
	c := word.At(input, i-1)
	return (c == '%' || c == '\\') && word.Is(word.At(input, i), word.Alnum) && decode.StartsEscape(input[i-1:])
}
