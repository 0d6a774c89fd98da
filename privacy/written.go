package privacy

import (
	"bytes"
	"index/suffixarray"
	"slices"
	"sync"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
	"belay/privacy/internal/known"
	"belay/privacy/internal/word"
)

// A writtenIndex holds what a model wrote, such as a request, so that its guesses and
// payloads are recognised when a response reflects them. The zero value holds nothing.
type writtenIndex struct {
	index *suffixarray.Index        // in lower case
	exact func() *suffixarray.Index // made on first use
}

func newWrittenIndex(written string) writtenIndex {
	plain := plusAsSpace(decode.Unescape([]byte(written)))
	return writtenIndex{
		index: suffixarray.New(bytes.ToLower(plain)),
		exact: sync.OnceValue(func() *suffixarray.Index { return suffixarray.New(plain) }),
	}
}

// holdsWords reports whether the model wrote v as whole words, in this letter case. So the account ann is not the name Ann.
func (w writtenIndex) holdsWords(v []byte) bool {
	const mostTries = 32
	if w.index == nil {
		return false
	}
	v = plusAsSpace(decode.Unescape(v))
	written := w.exact().Bytes()
	return slices.ContainsFunc(w.exact().Lookup(v, mostTries), func(at int) bool {
		return !word.Is(word.At(written, at-1), word.Alnum) && !word.Is(word.At(written, at+len(v)), word.Alnum)
	})
}

// isOwnValue reports whether the value v of a span is the model's own, so that nothing may be learned from it.
func (w writtenIndex) isOwnValue(v []byte, s detect.Span) bool {
	if s.Kind.IsPersonal() || s.Kind == detect.Opaque {
		return w.holdsWords(v)
	}
	return w.holds(v, s)
}

// holds reports whether the value v of a span is guessable and stands in what the model wrote.
func (w writtenIndex) holds(v []byte, s detect.Span) bool {
	if w.index == nil || len(v) < 4 {
		return false
	}
	v = decode.Unescape(v)
	return known.StrengthOf(v, s.Kind, s.Flags) != known.Unguessable && w.index.Lookup(bytes.ToLower(plusAsSpace(v)), 1) != nil
}

// holdsPartOf is holds for any six bytes of v, since a guess can come back with more around it.
func (w writtenIndex) holdsPartOf(v []byte, s detect.Span) bool {
	const part = 6
	if w.index == nil || s.Kind == detect.Host || len(v) <= part {
		return w.holds(v, s)
	}
	v = decode.Unescape(v)
	if known.StrengthOf(v, s.Kind, s.Flags) == known.Unguessable {
		return false
	}
	v = bytes.ToLower(plusAsSpace(v))
	for i := 0; i+part <= len(v); i++ {
		if w.index.Lookup(v[i:i+part], 1) != nil {
			return true
		}
	}
	return w.holds(v, s)
}
