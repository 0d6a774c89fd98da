package detect

import (
	"iter"
	"sort"
)

// Kind is what a span holds.
type Kind uint8

// The kinds. Those up to RecordID are stored by their number, so a new kind goes right after RecordID.
// It also needs a line in package privacy's kind.go.
const (
	Cookie Kind = iota + 1
	JWT
	Password
	Credential // known by its name
	Key        // known by its format
	Pattern    // a match of the tester's pattern, or a value that the tester hid
	Host
	TooDeep // encoded more than decode.MaxDepth times, so it could not be read
	Opaque  // random, with no name and nothing to explain it

	Email
	Phone
	Card
	IBAN
	NationalID
	Birth
	Address
	Name

	RecordID // random, but a record's id or a commit; it is never hidden

	// Encoded ranges, which are decoded and scanned in their turn. Where two kinds
	// of escape overlap, the later kind is taken for the outer one.
	Base64
	Hex
	Wrapped // a token broken over lines
	Percent
	Entity
	Backslash
	DoubledQuote // as CSV and PowerShell escape a quote
	Backtick     // PowerShell's escape
	Caret        // that of cmd.exe
)

// IsPersonal reports whether the kind is one of personal data.
func (k Kind) IsPersonal() bool { return k >= Email && k <= Name }

// Flags say how a span was found. They are stored.
type Flags uint8

// The flags.
const (
	Named      Flags = 1 << iota // it is a cookie whose name hints at a secret, or a host that a request went to
	Copy                         // it was found as a copy of a known value, not by a rule
	Packed                       // it is a whole range of base64 or hex, with something to hide inside
	Cut                          // it ends where Burp cut the text, so it is only the start of a value
	BareNumber                   // it stands outside the strings of JSON or a script, so its marker needs quotes
	NoOpaque                     // it is an encoded range in which a random value means nothing
)

// Span is a range of a text. It is small because a text can have millions of them.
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

// addOrJoin is Add with a bound on the list's memory. Once many thousands of spans stand too
// close together to have names between them, the last span is extended over the new one.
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

// All yields the spans in the order in which they are stored.
func (l *List) All(yield func(Span) bool) {
	for i := range l.size {
		if !yield(*l.At(i)) {
			return
		}
	}
}

// Len returns the number of spans.
func (l *List) Len() int { return l.size }

// Less orders spans by their start, for package sort.
func (l *List) Less(i, j int) bool { return l.At(i).Start < l.At(j).Start }

// Swap exchanges two spans, for package sort.
func (l *List) Swap(i, j int) { *l.At(i), *l.At(j) = *l.At(j), *l.At(i) }

// Reset empties the list and keeps its memory.
func (l *List) Reset() {
	l.size = 0
	l.unsorted = false
}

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

// Merge yields the spans of up to eight lists in the order of the text, and joins the spans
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
			s, more = take(lists, &next)
			switch {
			case more && s.Start < current.End:
				current = join(current, s)
			case !yield(current):
				return
			default:
				current = s
			}
		}
	}
}

// take returns the span that starts first among those at the indexes next, and advances its index.
func take(lists []*List, next *[8]int) (first Span, found bool) {
	from := 0
	for i, l := range lists {
		if next[i] < l.size && (!found || l.At(next[i]).Start < first.Start) {
			first, found = *l.At(next[i]), true
			from = i
		}
	}
	next[from]++
	return first, found
}

// join returns the span that covers a and b, which starts within a. A secret outranks a host.
func join(a, b Span) Span {
	switch {
	case b.End <= a.End && (a.Kind != Host || b.Kind == Host || b.Start > a.Start || b.End < a.End):
	case b.Start == a.Start && (b.Kind != Host || a.Kind == Host):
		return b
	case a.Kind == Host && b.Kind != Host:
		a.Kind = b.Kind
		a.End = b.End
	default:
		a.End = b.End
	}
	return a
}
