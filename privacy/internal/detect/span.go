package detect

import (
	"iter"
	"sort"
)

// Kind is what a span holds.
type Kind uint8

// The kinds. Those up to Host are stored by their number.
const (
	Cookie Kind = iota + 1
	JWT
	Password
	Credential // known by its name
	Key        // known by its shape
	Pattern    // the tester's own
	Host
	Deep // nested past the limit

	// Encoded stretches, which are decoded and read in their turn. A later
	// kind of escape wraps an earlier one.
	Base64
	Hex
	Wrapped // a token broken over lines
	Percent
	Entity
	Backslash
)

// Flags say how a span was found.
type Flags uint8

// The flags.
const (
	Named  Flags = 1 << iota // a cookie's name marks it as a secret
	Echo                     // as a known value
	Packed                   // inside base64 or hex; the span is all of that
	Cut                      // at a real cut, so it is only the start of a value
	Number                   // outside JSON's strings, so its marker needs quotes
)

// Span is a stretch of a text. It is small because a text can have millions.
type Span struct {
	Start, End int32
	NameGap    uint16 // how far before Start its name starts; 0 if unknown
	Kind       Kind
	Flags      Flags
}

// In returns the span's bytes.
func (s Span) In(text []byte) []byte { return text[s.Start:s.End] }

const chunkSize = 1 << 12

// List holds spans. It grows by chunks, so that it never needs twice its memory.
type List struct {
	chunks   [][]Span
	size     int
	unsorted bool
}

// Add appends a span.
func (l *List) Add(s Span) {
	l.unsorted = l.unsorted || s.Start < l.last().Start
	n := l.size / chunkSize
	if n == len(l.chunks) {
		l.chunks = append(l.chunks, make([]Span, 0, min(chunkSize, 8+l.size)))
	}
	l.chunks[n] = append(l.chunks[n][:l.size%chunkSize], s)
	l.size++
}

// addOrJoin bounds the list's memory. When many thousands of spans stand closer
// than any names could, one takes in the next and the few bytes between them.
func (l *List) addOrJoin(s Span) {
	const spare, spacing = 1 << 16, 5
	if l.size > spare+int(s.Start)/spacing {
		if last := l.At(l.size - 1); last.Kind == s.Kind && s.Start >= last.End && s.Start-last.End < spacing {
			last.End = s.End
			return
		}
	}
	l.Add(s)
}

// last returns the span that was added last, or the zero one.
func (l *List) last() Span {
	if l.size == 0 {
		return Span{}
	}
	return *l.At(l.size - 1)
}

// At returns span i.
func (l *List) At(i int) *Span { return &l.chunks[i/chunkSize][i%chunkSize] }

// Len returns the number of spans.
func (l *List) Len() int { return l.size }

// Less orders spans by their start, for package sort.
func (l *List) Less(i, j int) bool { return l.At(i).Start < l.At(j).Start }

// Swap exchanges two spans, for package sort.
func (l *List) Swap(i, j int) { *l.At(i), *l.At(j) = *l.At(j), *l.At(i) }

// Reset empties the list and keeps its memory.
func (l *List) Reset() { l.size, l.unsorted = 0, false }

// Delete removes the spans that unwanted accepts.
func (l *List) Delete(unwanted func(Span) bool) {
	kept := 0
	for i := range l.size {
		if !unwanted(*l.At(i)) {
			*l.At(kept) = *l.At(i)
			kept++
		}
	}
	l.size = kept
}

// Merge walks up to eight lists in the order of the text, and joins the spans
// that overlap. Of two with the same extent, that of the earlier list wins.
func Merge(lists ...*List) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for _, l := range lists {
			if l.unsorted {
				sort.Sort(l)
				l.unsorted = false
			}
		}
		var next [8]int
		current, more := take(lists, &next)
		for more {
			var s Span
			if s, more = take(lists, &next); more && s.Start < current.End {
				current = join(current, s)
			} else if !yield(current) {
				return
			} else {
				current = s
			}
		}
	}
}

func take(lists []*List, next *[8]int) (first Span, found bool) {
	from := 0
	for i, l := range lists {
		if next[i] < l.size && (!found || l.At(next[i]).Start < first.Start) {
			first, found, from = *l.At(next[i]), true, i
		}
	}
	next[from]++
	return first, found
}

// join returns the span that covers a and b, which starts within a.
func join(a, b Span) Span {
	switch {
	case b.End <= a.End && (a.Kind != Host || b.Kind == Host || b.Start > a.Start || b.End < a.End):
	case b.Start == a.Start && (b.Kind != Host || a.Kind == Host):
		return b
	case a.Kind == Host && b.Kind != Host:
		a.Kind, a.End = b.Kind, b.End
	default:
		a.End = b.End
	}
	return a
}
