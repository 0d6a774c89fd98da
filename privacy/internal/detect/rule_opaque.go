package detect

import (
	"bytes"
	"slices"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/word"
)

// opaqueRules find the values that are too random to be words. Such a value is hidden unless something explains it
// (explain.go). Both kinds are listed, since what explains a value in one place also explains its copies.
type opaqueRules struct {
	unexplained, explained *List // nil if the rules are off

	readTo int // the end of the last value or blob
	runTo  int // the end of the last run of base64 characters that turned out to be a path
	last   struct {
		end      int
		evidence evidence
	}
}

// longestOpaque is the length past which a value is a file, not a token. Servers take no longer header.
const longestOpaque = 8192

// findAt looks at a long word whose bytes have these classes, and at the base64 that it may be a part of.
func (o *opaqueRules) findAt(s *scanner, start, end int, classes word.Class) {
	if o.unexplained == nil || start < o.readTo || end <= s.hiddenTo {
		return
	}
	if start >= o.runTo && (s.is(start-1, word.Slash) || s.is(end, word.Slash) || s.at(end) == '\\') {
		from, to := base64Run(s.text, start, end, max(o.readTo, s.hiddenTo))
		o.runTo = to
		if isBase64Run(s.text, from, to) {
			o.judge(s, from, to)
			return
		}
	}
	if end-start >= word.ShortestOpaque {
		start = max(start, s.hiddenTo)
		if classes&word.Dash != 0 {
			start, end = withoutWords(s.text, start, end)
		}
		if word.Opaque(s.text[start:end]) {
			o.judge(s, start, end)
			return
		}
	}
	if !s.is(start-1, word.Sign) && !s.is(end, word.Sign) {
		return
	}
	if from, to := wholeValue(s.text, start, end); isGeneratedPassword(s.text[from:to]) {
		o.judge(s, from, to)
	}
}

// findGroups looks at a key that is written in groups of four, as WordPress writes an application password.
func (o *opaqueRules) findGroups(s *scanner, start int) {
	if o.unexplained == nil || start < max(o.readTo, s.hiddenTo) {
		return
	}
	const group, most = 4, 16
	isGroup := func(i int) bool { return s.skip(i, word.Alnum) == i+group && !s.is(i-1, word.Alnum) }
	for n := 0; n < most && start-group > max(o.readTo, s.hiddenTo) && s.at(start-1) == ' ' && isGroup(start-group-1); n++ {
		start -= group + 1
	}
	joined, end := make([]byte, 0, group*most), start
	for len(joined) < cap(joined) && isGroup(end) && (end == start || s.at(end-1) == ' ') {
		joined = append(joined, s.text[end:end+group]...)
		end += group + 1
	}
	if end > start && !amongCodes(s.text, start, end-1) && word.Opaque(joined) &&
		!word.ReadsAsWords(s.text[start:end-1]) && !isPlainGroups(joined, group) {
		o.judge(s, start, end-1)
	}
}

// amongCodes reports whether other words with digits stand beside a range, as in a table that a script has packed.
func amongCodes(t text, start, end int) bool {
	const reach = 12
	before, after := t[word.SkipBack(t, max(0, start-1), start-reach, word.Name):max(0, start-1)], t.near(end+1, reach)
	return t.at(start-1) == ' ' && word.Classes(before)&word.Digit != 0 ||
		t.at(end) == ' ' && word.Classes(after[:word.Skip(after, 0, word.Name)])&word.Digit != 0
}

// isPlainGroups reports whether v is made of groups that are each a number or a word, as in a row of figures.
func isPlainGroups(v []byte, group int) bool {
	plain := 0
	for part := range slices.Chunk(v, group) {
		if word.Only(part, word.Digit) || word.Only(part[1:], word.Lower) && word.Is(part[0], word.Letter) {
			plain += group
		}
	}
	return plain*4 >= len(v)*3
}

// judge lists an opaque value as explained or not.
func (o *opaqueRules) judge(s *scanner, start, end int) {
	o.readTo = end
	isFile := InDataURL(s.text, start) // explainDataURL alone decides, whatever its size and format
	if !isFile && end-start > longestOpaque || InStandIn(s.text, start, end) {
		return
	}
	found := o.last.evidence
	if !continuesList(s.text, o.last.end, start) {
		found = explain(s, start, end)
	}
	o.last.end, o.last.evidence = end, found
	span := Span{Start: int32(start), End: int32(end), Kind: Opaque}
	switch {
	case s.at(start-2) == '\\' && s.is(start-1, word.Quote): // it is judged once the escapes are undone
	case found == isRecordID:
		span.Kind = RecordID
		o.explained.Add(span)
	case found == isHarmless:
		o.explained.Add(span)
	case !touchesEscape(s.text, start, end) && (isFile || !isEncodedOrKnownFile(s.text, start, end)):
		if from, to := wholeValue(s.text, start, end); to-from > end-start && isGeneratedPassword(s.text[from:to]) {
			span.Start, span.End = int32(from), int32(to)
		} else if word.Classes(span.In(s.text))&word.Upper != 0 && isPadding(s.text, start, end) {
			span.End = int32(s.pastPadding(end))
		}
		o.readTo = int(span.End)
		o.unexplained.Add(span)
	}
}

// continuesList reports whether only a comma stands between the last value and the one at start.
func continuesList(t text, lastEnd, start int) bool {
	const longest = 64
	return lastEnd > 0 && lastEnd < start && start-lastEnd < longest && string(bytes.Trim(t[lastEnd:start], "\"' \t\r\n")) == ","
}

// base64Run widens a word over the pluses and slashes around it, escaped or not. It goes no lower than floor.
func base64Run(t text, start, end, floor int) (from, to int) {
	const class = word.Alnum | word.Slash
	from = word.SkipBack(t, end, floor, class)
	if from > start && t.is(start-1, word.Slash) && !t.is(end, word.Slash) { // the word has a dash, so this is a path
		return end, end
	}
	for from > floor && t.at(from) == '/' && t.at(from-1) == '\\' {
		from = word.SkipBack(t, from-1, floor, class)
	}
	for to = t.skip(end, class); t.at(to) == '\\' && t.at(to+1) == '/'; {
		to = t.skip(to+1, class)
	}
	return from, to
}

// isBase64Run tells base64 with slashes or pluses in it from a path, and from words that a form has joined.
func isBase64Run(t text, from, to int) bool {
	const shortest, sample = 20, 200
	v := t[from:min(to, from+sample)]
	if len(v) < shortest || word.Classes(v)&word.Letter != word.Letter || t.is(to, word.Dash) {
		return false
	}
	if to-from > sample {
		return !word.ReadsAsWords(v)
	}
	inURL := v[0] == '/' || v[0] == '\\' || t.isOneOf(from-1, ".:") && t.is(from-2, word.Alnum)
	if inURL && !isPadding(t, from, to) && bytes.IndexByte(v, '+') < 0 {
		return false
	}
	for segment := range bytes.FieldsFuncSeq(v, func(r rune) bool { return !word.Is(byte(r), word.Alnum) }) {
		if len(segment) > 2 && word.Only(segment, word.Lower) && word.ReadsAsWords(segment) {
			return false
		}
	}
	return word.Opaque(v)
}

// isPadding reports whether the equals signs after a value pad it as base64, and do not give it a value of its own.
func isPadding(t text, start, end int) bool {
	padded := t.pastPadding(end)
	return padded > end && padded-end <= 2 && !t.is(padded, word.Alnum) && t.at(padded) != '%' &&
		!word.HexOrUUID(t[start:end])
}

// withoutWords trims the words that dashes join to a value, as in commit-… or …_thumbnail.
func withoutWords(t text, start, end int) (int, int) {
	isWord := func(w []byte) bool {
		return len(w) >= 3 && word.Only(w[1:], word.Lower) && word.Is(w[0], word.Letter) && !word.HexOrUUID(w) && word.ReadsAsWords(w)
	}
	whole := t[:end]
	for next := whole.skip(start, word.Dash); ; {
		stop := whole.skip(next, word.Alnum)
		if stop == end || !isWord(t[next:stop]) && !holdsUUIDAt(whole, stop+1) {
			break
		}
		start = whole.skip(stop, word.Dash)
		next = start
	}
	for {
		first := word.SkipBack(t, end, start, word.Alnum)
		if first == start || !isWord(t[first:end]) {
			return start, end
		}
		end = word.SkipBack(t, first, start, word.Dash)
	}
}

func holdsUUIDAt(t text, i int) bool { return len(t)-i == 36 && word.UUID(t[i:]) }

// wholeValue widens a word to the string or the element's text that holds it, if that is short and has no spaces.
func wholeValue(t text, start, end int) (from, to int) {
	const reach = 64
	isBound := func(i int) bool {
		return i < 0 || i >= len(t) || t.is(i, word.Quote|word.Space) || t[i] == '<' || t[i] == '>'
	}
	for from = start; from > start-reach && !isBound(from-1); {
		from--
	}
	for to = end; to < end+reach && !isBound(to); {
		to++
	}
	before, after := t.at(from-1), t.at(to)
	if word.Is(before, word.Quote) && before == after || before == '>' && after == '<' || from == 0 && to == len(t) {
		return from, to
	}
	return start, end
}

// isGeneratedPassword reports whether a value is random letters, digits and signs, and is no URL, list or piece of code.
func isGeneratedPassword(v []byte) bool {
	return len(v) >= word.ShortestOpaque && bytes.ContainsAny(v, "!@#$^*~") && !bytes.ContainsAny(v, `/\=,;:{}[]|.`) &&
		word.Classes(v)&word.Alnum == word.Alnum && word.Random(v) && !word.ReadsAsWords(v)
}

// touchesEscape reports whether a value may go on in an escape. The whole value is found once that is undone.
func touchesEscape(t text, start, end int) bool {
	endsInEscape := (t.isOneOf(end, `%\`) || word.Starts(t.from(end), "&#")) && decode.StartsEscape(t.from(end))
	return endsInEscape || StartsInEscape(t, start) || bytes.IndexByte(t[start:end], '\\') >= 0
}

// fileStarts are how some public things start in base64: pictures, fonts, documents, serialised Java, and public keys.
var fileStarts = [...]string{
	"iVBORw0K", "R0lGOD", "/9j/", "UklGR", "d09GR", "d09GM", "JVBERi0", "AGFzbQ", "rO0AB", "/wEP",
	"AAAAB3Nza", "AAAAC3Nza", "AAAAE2Vj", "MFkwEwYH", "MIGfMA0G",
}

// isEncodedOrKnownFile reports whether a value is base64 or hex of text, which the rules read, or of something public.
func isEncodedOrKnownFile(t text, start, end int) bool {
	v := t[start:end]
	for _, prefix := range fileStarts {
		if bytes.HasPrefix(v, []byte(prefix)) {
			return true
		}
	}
	// A certificate or a public key in DER. A private key starts with its version, which gives the "IBA".
	if bytes.HasPrefix(v, []byte("MII")) && string(v[6:9]) != "IBA" {
		return true
	}
	var longest []byte
	keepLongest := func(from, to int) {
		if to-from > len(longest) {
			longest = t[from:to]
		}
	}
	if word.Only(v, word.HexDigit) {
		decode.FindHex(t, start, end, keepLongest)
		return len(longest) == len(v)
	}
	decode.FindBase64(t[:end], start, keepLongest)
	if len(longest) < len(v)*9/10 {
		return false
	}
	// A short token can decode without a control byte by chance, but hardly to UTF-8.
	decoded := decode.AppendBase64(nil, longest)
	return len(bytes.ToValidUTF8(decoded, nil)) >= len(decoded)*9/10
}
