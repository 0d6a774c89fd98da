package detect

import (
	"bytes"
	"iter"

	"belay/privacy/internal/layer"
	"belay/privacy/internal/word"
)

// harmless are the words of names under which random text is no secret.
var harmless = word.NewList(`id ids uuid guid etag tag match hash digest checksum md sha integrity nonce state challenge cursor
	after before next offset trace traceparent request correlation boundary public pub publishable site sitekey fingerprint
	thumbprint kid websocket viewstate eventvalidation version build revision class src href slug via report cf amz verification
	idempotency cache gclid fbclid nel reporting`)

// publicParts are those of a JSON Web Key.
var publicParts = word.NewList(`n x y`)

// Suspects walks the likely secrets in redacted text: long random words of both
// cases that nothing marks as an id, a hash or a file. Hex is never suspected.
func Suspects(text []byte) iter.Seq[Span] {
	const class = word.Alnum | word.Dash | word.Slash
	return func(yield func(Span) bool) {
		for end := 0; end < len(text); {
			start := word.Until(text, end, word.Alnum)
			end = word.Skip(text, start, class)
			if AfterEscape(text, start) {
				_, n := layer.Escape(nil, text[start-1:])
				start = min(end, start+n-1)
			}
			if span, found := suspect(text, start, end); found && !yield(span) {
				return
			}
		}
	}
}

func suspect(text []byte, start, end int) (Span, bool) {
	const shortest, shortestInPath, longest = 24, 32, 200
	least := shortest
	if lead := word.At(text, start-1); lead == '/' || lead == '.' && bytes.IndexByte(text[start:end], '/') >= 0 {
		start, least = start+bytes.LastIndexByte(text[start:end], '/')+1, shortestInPath
	}
	v := text[start:end]
	if len(v) < least || len(v) > longest || word.Classes(v)&word.Letter != word.Letter || !dense(v) ||
		word.At(text, end) == '.' && word.Is(word.At(text, end+1), word.Lower) || isText(text, start, end) || isLabelled(text, start, end) {
		return Span{}, false
	}
	return Span{Start: int32(start), End: int32(end), Kind: Credential}, true
}

// dense reports whether v has a long random part, past any prefix such as cus_.
func dense(v []byte) bool {
	prefix := word.Skip(v, 0, word.Lower)
	if word.Is(word.At(v, prefix), word.Dash) {
		v = v[prefix+1:]
	}
	return len(v) > 24 && !word.Identifier(v) && (mixed(v) || word.Only(v, word.Alnum) && word.Jumbled(v))
}

// mixed is a stricter word.Random, for tokens with dashes and slashes, which could be paths and names.
func mixed(v []byte) bool {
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

// isText reports whether a word is base64 of text, which the rules have read.
func isText(text []byte, start, end int) bool {
	var longest []byte
	layer.Base64(text[:end], start, func(from, to int) {
		if to-from > len(longest) {
			longest = text[from:to]
		}
	})
	// A short token can decode without a control byte by chance, but hardly to UTF-8.
	decoded := layer.AppendBase64(nil, longest)
	return len(longest) >= (end-start)*9/10 && len(bytes.ToValidUTF8(decoded, nil)) >= len(decoded)*9/10
}

func isLabelled(text []byte, start, end int) bool {
	v, before := text[start:end], text[max(0, start-256):start]
	for _, prefix := range []string{"sha256-", "sha384-", "sha512-", "nonce-", "pk_", "webkitformboundary"} {
		if word.Starts(v, prefix) {
			return true
		}
	}
	before = before[bytes.LastIndexByte(before, '\n')+1:]
	// Wrapped base64 and data: URLs are certificates and pictures.
	if len(before) == 0 && len(v) >= 60 && word.Is(word.At(text, end), word.Newline) || word.Ends(before, "base64,") || word.Ends(before, "--") {
		return true
	}
	if header := word.Skip(before, 0, word.Alnum|word.Dash); word.At(before, header) == ':' && word.Any(before[:header], harmless) {
		return true
	}
	name := bytes.TrimRight(before, "\"'\\:= \t/+W[")
	if word.Ends(name, "value") || word.Ends(name, "content") {
		name = bytes.TrimRight(name[:word.Back(name, len(name), 0, word.Letter)], "\"'\\:= \t,")
	}
	name = name[word.Back(name, len(name), 0, word.Name):]
	return word.Any(name, harmless) || publicParts.Has(name)
}
