package detect

import (
	"bytes"
	"iter"

	"belay/internal/lazyregexp"
	"belay/privacy/internal/word"
)

// chosenPassword matches what people make of a word to satisfy a password policy: Summer2024!, Admin@1234, P@ssw0rd!.
var chosenPassword = lazyregexp.New(`^[A-Za-z][A-Za-z\d@$]{3,}(?:\d[!#$%*@]+|[!@*]\d{2,}!*|\d[A-Za-z]+[!#$%*@]+)$`)

// Suspects is the tripwire. It yields the likely secrets that are left in redacted text. The rules hide what is random,
// so these are the words that look like passwords: both letter cases, a digit and a sign, as a whole value or a word of prose.
func Suspects(input []byte) iter.Seq[Span] {
	const shortest, longest = 8, 64
	t := text(input)
	return func(yield func(Span) bool) {
		for end := 0; end < len(t); {
			sign := word.Until(t, end, word.Sign)
			start := word.SkipBack(t, sign, end, word.Alnum)
			end = t.skip(sign, word.Alnum|word.Sign)
			if end-start >= shortest && end-start <= longest && standsAsValue(t, start, end) && looksLikePassword(t[start:end]) &&
				!yield(Span{Start: int32(start), End: int32(end), Kind: Password}) {
				return
			}
		}
	}
}

func looksLikePassword(v []byte) bool {
	if word.Classes(v)&word.Alnum != word.Alnum || percentEscape().Match(v) || bytes.Contains(v, []byte("***")) {
		return false
	}
	return chosenPassword().Match(v) && !word.Everyday(v[:word.Skip(v, 0, word.Letter)]) ||
		len(v) >= 10 && bytes.ContainsAny(v, "!@*^") && word.Random(v) && !word.ReadsAsWords(v)
}

var percentEscape = lazyregexp.New(`%[0-9A-Fa-f]{2}`)

// standsAsValue reports whether a word fills a string, an element or a parameter, or stands between spaces.
func standsAsValue(t text, start, end int) bool {
	switch before, after := t.at(start-1), t.at(end); {
	case word.Is(before, word.Quote):
		return after == before
	case before == '>':
		return after == '<'
	case before == '=':
		return after == '&' || after == 0 || word.Is(after, word.Space)
	case before == 0 || word.Is(before, word.Space):
		return after == 0 || word.Is(after, word.Space) || t.isOneOf(end, ".,") && !t.is(end+1, word.Alnum)
	}
	return false
}
