package fit

import (
	"strings"

	"belay/privacy"
)

const (
	// Shortest is the length in bytes below which no text is cut.
	Shortest = 600
	// gapSize is room enough for the line that stands in a cut.
	gapSize = 100
	// nearby is how far a cut moves to fall between lines or words.
	nearby = 160
)

// Shorten frees a number of bytes, if it can, by cutting the middle out of the longest texts: all that are over one
// length are cut to that length. It returns how many bytes of the texts are gone.
func Shorten(texts []*privacy.Clean, needed int) (gone int) {
	if needed <= 0 {
		return 0
	}
	freedAt := func(limit int) (freed int) {
		for _, text := range texts {
			freed += max(0, len(text.String())-limit-gapSize)
		}
		return freed
	}
	limit := Shortest
	for step := 1 << 26; step > 0; step /= 2 {
		if freedAt(limit+step) >= needed {
			limit += step
		}
	}
	for _, text := range texts {
		if len(text.String()) > limit+gapSize {
			gone += cutMiddle(text, limit)
		}
	}
	return gone
}

// cutMiddle keeps the start and the end of a text, which holds the question or says how to read on.
func cutMiddle(text *privacy.Clean, limit int) (gone int) {
	whole := text.String()
	from, to := BreakBefore(whole, limit-limit/3), breakAfter(whole, len(whole)-limit/3)
	gap := privacy.Format("\n[… %s bytes left out to fit the context; to see them, ask for a smaller part …]\n",
		privacy.Number(to-from))
	*text = privacy.Join(text.Slice(0, from), gap, text.Slice(to, len(whole)))
	return to - from
}

// BreakBefore returns a place at or shortly before an offset where text can be cut, between lines or words if it has any there.
func BreakBefore(text string, offset int) int {
	start := max(0, offset-nearby)
	for _, gap := range []byte("\n ") {
		if i := strings.LastIndexByte(text[start:offset], gap); i > 0 {
			return start + i
		}
	}
	return offset
}

func breakAfter(text string, offset int) int {
	for _, gap := range []byte("\n ") {
		if i := strings.IndexByte(text[offset:min(len(text), offset+nearby)], gap); i >= 0 {
			return offset + i + 1
		}
	}
	return offset
}
