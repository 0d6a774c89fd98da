package readable

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"belay/privacy"
)

// A span is a range of a source's bytes.
type span struct{ start, end int }

func (s span) size() int { return s.end - s.start }

// A source is the redacted text that a view is cut from.
type source struct {
	clean privacy.Clean
	text  string
	// searchable returns the text without the tripwire's suspects. Whatever a model wrote is compared only with that.
	searchable func() string
	// window is the stretch that was last cut from. A cut takes time for each marker in its text, of which there can be millions.
	window     span
	windowText privacy.Clean
}

func newSource(clean privacy.Clean) *source {
	searchable := sync.OnceValue(func() string { return string(clean.Searchable()) })
	return &source{clean: clean, text: clean.String(), searchable: searchable}
}

func (s *source) at(part span) string { return s.text[part.start:part.end] }

func (s *source) slice(part span) privacy.Clean {
	// A slice remembers what stood beside it, for a saved chat. The margin is more than it remembers.
	const small, reach, margin = 256 << 10, 32 << 10, 8 << 10
	if len(s.text) <= small {
		return s.clean.Slice(part.start, part.size())
	}
	if max(part.start-margin, 0) < s.window.start || min(part.end+margin, len(s.text)) > s.window.end {
		s.window = span{CutPoint(s.text, part.start-reach), CutPoint(s.text, part.end+reach)}
		s.windowText = s.clean.Slice(s.window.start, s.window.size())
	}
	return s.windowText.Slice(part.start-s.window.start, part.size())
}

// trimmed returns a span without the white space at its ends.
func (s *source) trimmed(part span) span {
	part.start = part.end - len(strings.TrimLeft(s.at(part), blanks))
	part.end = part.start + len(strings.TrimRight(s.at(part), blanks))
	return part
}

const (
	blanks = " \t\r\n"
	// longestStandIn is a little more than the bytes of any marker or alias.
	longestStandIn = 32
)

// CutPoint returns the nearest offset, at or before the given one, that is in no rune, marker or alias.
func CutPoint(text string, at int) int {
	if at <= 0 || at >= len(text) {
		return min(max(at, 0), len(text))
	}
	for start := at - 1; start >= max(0, at-longestStandIn); start-- {
		if start+standInLength(text[start:]) > at {
			return start
		}
	}
	for back := at; back >= 0 && at-back < utf8.UTFMax; back-- {
		if utf8.RuneStart(text[back]) {
			return back
		}
	}
	return at
}

// standInLength returns the length of what has the shape of a marker or an alias at the start of text, or 0.
func standInLength(text string) int {
	text = text[:min(len(text), longestStandIn)]
	if end := strings.Index(text, ".local") + len(".local"); strings.HasPrefix(text, "host-") && end > len(".local") {
		return end
	}
	inside, _, closed := strings.Cut(text, "]")
	name, _, _ := strings.Cut(inside, ":")
	if closed && len(name) > 1 && name[0] == '[' && strings.Trim(name[1:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" {
		return len(inside) + 1
	}
	return 0
}

// first returns the start of a span, in at most size bytes.
func (s *source) first(part span, size int) span {
	if part.size() > size {
		part.end = max(part.start, CutPoint(s.text, part.start+size))
	}
	return part
}

// An excerpt is a text that is put together from spans of a source and from belay's own words.
// Spans that touch become one slice, since each cut costs time and room in a saved chat.
type excerpt struct {
	*source
	parts   []privacy.Clean
	pending span
	size    int
}

func (s *source) excerpt() *excerpt { return &excerpt{source: s} }

func (e *excerpt) copy(part span) {
	if part.size() <= 0 {
		return
	}
	if e.pending.end != part.start {
		e.flush()
		e.pending.start = part.start
	}
	e.pending.end = part.end
	e.size += part.size()
}

func (e *excerpt) add(texts ...privacy.Clean) {
	e.flush()
	for _, text := range texts {
		e.parts = append(e.parts, text)
		e.size += length(text)
	}
}

// foldRoom is the most bytes of the mark that copyStart puts at a cut.
const foldRoom = len("…(+12345678 bytes)")

// copyStart copies as much of a span as fits in room together with the count of the rest. It reports whether it cut.
func (e *excerpt) copyStart(part span, room int) bool {
	if part.size() <= max(room, foldRoom) {
		e.copy(part)
		return false
	}
	kept := e.first(part, room-foldRoom)
	e.copy(kept)
	e.add(privacy.Format("…(+%s bytes)", privacy.Number(part.end-kept.end)))
	return true
}

func (e *excerpt) flush() {
	if e.pending.size() > 0 {
		e.parts = append(e.parts, e.slice(e.pending))
	}
	e.pending.start = e.pending.end
}

func (e *excerpt) result() privacy.Clean {
	e.flush()
	return privacy.Join(e.parts...)
}

// clipped returns the start of a span, as copyStart copies it.
func (s *source) clipped(part span, room int) privacy.Clean {
	e := s.excerpt()
	e.copyStart(part, room)
	return e.result()
}

func length(text privacy.Clean) int { return len(text.String()) }

// FairShare returns the most that any one may take, if all want what is given and there is only so much room.
func FairShare(wants []int, room int) int {
	for i, want := range slices.Sorted(slices.Values(wants)) {
		if share := room / (len(wants) - i); want > share {
			return max(share, 0)
		}
		room -= want
	}
	return slices.Max(append([]int{0}, wants...))
}
