package detect

import (
	"bytes"
	"iter"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/word"
)

// harmlessNames are words in the names of fields whose random values are no secrets.
var harmlessNames = word.NewList(`id ids uuid guid etag tag match hash digest checksum md sha integrity nonce state
	challenge cursor after before next offset trace traceparent request correlation boundary public pub publishable site
	sitekey fingerprint thumbprint kid websocket viewstate eventvalidation version build revision class src href slug via
	report cf amz verification idempotency cache gclid fbclid nel reporting`)

// publicKeyMembers are the members of a JSON Web Key that hold its public parts.
var publicKeyMembers = word.NewList(`n x y`)

// Suspects is the tripwire. It yields the likely secrets that are left in redacted text: long random
// words of both letter cases that nothing marks as an id, a hash or a file. Hex is never suspected.
func Suspects(input []byte) iter.Seq[Span] {
	const class = word.Alnum | word.Dash | word.Slash
	return func(yield func(Span) bool) {
		for end := 0; end < len(input); {
			start := word.Until(input, end, word.Alnum)
			end = word.Skip(input, start, class)
			if StartsInEscape(input, start) {
				_, n := decode.Escape(nil, input[start-1:])
				start = min(end, start+n-1)
			}
			if span, found := suspect(input, start, end); found && !yield(span) {
				return
			}
		}
	}
}

func suspect(input []byte, start, end int) (Span, bool) {
	const shortest, shortestInPath, longest = 24, 32, 200
	least := shortest
	if lead := word.At(input, start-1); lead == '/' || lead == '.' && bytes.IndexByte(input[start:end], '/') >= 0 {
		start += bytes.LastIndexByte(input[start:end], '/') + 1
		least = shortestInPath
	}
	v := input[start:end]
	if len(v) < least || len(v) > longest || word.Classes(v)&word.Letter != word.Letter || !hasLongRandomPart(v) {
		return Span{}, false
	}
	isFile := word.At(input, end) == '.' && word.Is(word.At(input, end+1), word.Lower)
	if isFile || isBase64OfText(input, start, end) || isMarkedHarmless(input, start, end) {
		return Span{}, false
	}
	return Span{Start: int32(start), End: int32(end), Kind: Credential}, true
}

// hasLongRandomPart reports whether v has a long random part, past any prefix such as cus_.
func hasLongRandomPart(v []byte) bool {
	prefix := word.Skip(v, 0, word.Lower)
	if word.Is(word.At(v, prefix), word.Dash) {
		v = v[prefix+1:]
	}
	return len(v) > 24 && !word.HexOrUUID(v) && (isStronglyMixed(v) || word.Only(v, word.Alnum) && word.HasOddLetterPairs(v))
}

// isStronglyMixed is a stricter word.Random, for tokens with dashes and slashes, which could be paths and names.
func isStronglyMixed(v []byte) bool {
	switches, capitals := 0, 0
	for i := 1; i < len(v); i++ {
		if both := word.Classes(v[i-1:i+1]) & word.Alnum; both&(both-1) != 0 {
			switches++
		}
		if word.Is(v[i], word.Upper|word.Digit) {
			capitals++
		}
	}
	return word.Classes(v)&word.Digit != 0 && switches*5 >= len(v)*2 && capitals*3 >= len(v) && word.Random(v)
}

// isBase64OfText reports whether a word is base64 of text, which the rules have read.
func isBase64OfText(input []byte, start, end int) bool {
	var longest []byte
	decode.FindBase64(input[:end], start, func(from, to int) {
		if to-from > len(longest) {
			longest = input[from:to]
		}
	})
	// A short token can decode without a control byte by chance, but hardly to UTF-8.
	decoded := decode.AppendBase64(nil, longest)
	return len(longest) >= (end-start)*9/10 && len(bytes.ToValidUTF8(decoded, nil)) >= len(decoded)*9/10
}

// isMarkedHarmless reports whether a word's prefix, its field or its surroundings say that it is no secret.
func isMarkedHarmless(input []byte, start, end int) bool {
	v, before := input[start:end], input[max(0, start-256):start]
	for _, prefix := range []string{"sha256-", "sha384-", "sha512-", "nonce-", "pk_", "webkitformboundary"} {
		if word.Starts(v, prefix) {
			return true
		}
	}
	before = before[bytes.LastIndexByte(before, '\n')+1:]
	// Wrapped base64 and data: URLs are certificates and pictures.
	fillsLine := len(before) == 0 && len(v) >= 60 && word.Is(word.At(input, end), word.Newline)
	if fillsLine || word.Ends(before, "base64,") || word.Ends(before, "--") {
		return true
	}
	header := word.Skip(before, 0, word.Alnum|word.Dash)
	if word.At(before, header) == ':' && word.HasWord(before[:header], harmlessNames) {
		return true
	}
	field := bytes.TrimRight(before, "\"'\\:= \t/+W[")
	if word.Ends(field, "value") || word.Ends(field, "content") {
		field = bytes.TrimRight(field[:word.SkipBack(field, len(field), 0, word.Letter)], "\"'\\:= \t,")
	}
	field = field[word.SkipBack(field, len(field), 0, word.Name):]
	return word.HasWord(field, harmlessNames) || publicKeyMembers.Has(field)
}
