// Package detect finds secrets and hosts in text of any format, in one pass. It
// parses no format. It stops at the few bytes that tie a name to a value, and at
// long words, and looks at what stands around them. A look ahead moves a mark
// past what it has read, or is paid for (see looked), and a look back is
// bounded, so time is linear.
package detect

import (
	"bytes"
	"math/bits"
	"slices"

	"belay/privacy/internal/word"
)

// Form is what is known of a text beforehand.
type Form uint8

// The forms.
const (
	Any     Form = iota
	Head         // an HTTP message's start line and headers
	Urlform      // a body in which only & ends a value
)

// Reading is what one layer of a text holds.
type Reading struct {
	Secrets List
	Hosts   List
	escaped List // in order, none overlapping
	packed  List
}

// A Reader reads texts, one at a time. Its zero value looks for secrets, and no hosts.
type Reader struct {
	Hosts bool
	// LayersOnly finds no secrets, and so passes over no encoded stretch for being inside one.
	LayersOnly bool
	roles      *roleCache // made for the first text that is long enough to pay for it
}

type scanner struct {
	*Reading
	text              []byte
	form              Form
	hosts, layersOnly bool
	roles             *roleCache

	now   int // the byte that the scan stands at
	ahead pending

	// How far each kind of look ahead has come.
	hidden, valued, walked, tokened, unpacked, hosted, coloned int
	itemised                                                   [word.Cookie + 1]int // by the role of the list's name

	furthest, credit, resume int // see looked

	keySet, secretObject int8 // see mentions

	label  name // a secret's name that waits for its value
	holder int  // where a value that waits for its name starts
}

// Read replaces a reading with that of text.
func (r *Reader) Read(into *Reading, text []byte, form Form) {
	for _, l := range []*List{&into.Secrets, &into.Hosts, &into.escaped, &into.packed} {
		l.Reset()
	}
	if r.roles == nil && len(text) >= len(roleCache{}) {
		r.roles = &roleCache{}
	}
	s := scanner{Reading: into, text: slices.Clip(text), form: form, hosts: r.Hosts, layersOnly: r.LayersOnly, roles: r.roles, credit: 2*len(text) + 1<<16}
	s.ahead.due = never
	table := &stopsWithoutHosts
	if r.Hosts {
		table = &stopsWithHosts
	}
	s.table()
	var before uint64
	for base := 0; base < len(text); base += blockSize {
		stops, inWords := classify(text[base:], table)
		long := longWords(before<<blockSize | inWords)
		for events := stops | long; events != 0 && base+blockSize > s.resume; {
			offset := bits.LeadingZeros32(events)
			bit := uint32(1<<31) >> offset
			if s.now = base + offset; s.ahead.due <= s.now {
				s.catchUp()
			}
			if events &^= bit; stops&bit != 0 {
				s.stop(s.now)
			}
			if long&bit != 0 {
				s.longWord(s.now + 1 - longRun)
			}
		}
		before = inWords
	}
}

func (s *scanner) stop(i int) {
	switch s.text[i] {
	case ':':
		s.colon(i)
	case '=':
		s.pair(i)
	case '<':
		s.tag(i)
	case '(':
		if s.at(i-len("@tcp")) == '@' {
			s.dataSource(i - len("@tcp"))
		}
		s.listed(i)
	case '[':
		s.bracket(i)
	case '.':
		s.dotted(i)
	case 'B':
		s.scheme(i)
	default:
		s.escape(i)
	}
}

func (s *scanner) colon(i int) {
	if s.at(i+1) == '/' && s.at(i+2) == '/' {
		s.authority(i + 3)
		return
	}
	if s.hosts {
		s.address6(i)
	}
	s.pair(i)
}

// bracket passes a marker, whose colon ties nothing.
func (s *scanner) bracket(i int) {
	if n := markerLength(s.text[i:]); n > 0 {
		s.valued = max(s.valued, i+n)
	} else {
		s.listed(i)
	}
}

// looked returns end, after a look from start to there for the end of a value.
// A value that is spared moves no mark, since it may hold other names. So a text
// can be made in which each of many names leads to the same far end. Once that
// has used up the credit, such a value is hidden and not read any more.
func (s *scanner) looked(start, end int) int {
	const free = 128
	if again := min(end, s.furthest) - start; again > free {
		if s.credit -= again; s.credit < 0 {
			s.Secrets.Add(Span{Start: int32(start), End: int32(end), Kind: Credential})
			s.resume = max(s.resume, end)
		}
	}
	s.furthest = max(s.furthest, end)
	return end
}

func (s *scanner) at(i int) byte                   { return word.At(s.text, i) }
func (s *scanner) is(i int, class word.Class) bool { return word.Is(s.at(i), class) }
func (s *scanner) skip(i int, class word.Class) int {
	return word.Skip(s.text, i, class)
}

// from returns the text from i on, and before the text up to i.
func (s *scanner) from(i int) []byte   { return s.text[min(i, len(s.text)):] }
func (s *scanner) before(i int) []byte { return s.text[:max(i, 0)] }

// near returns at most n bytes from i on.
func (s *scanner) near(i, n int) []byte { return s.text[min(i, len(s.text)):min(i+n, len(s.text))] }

// find returns the offset of text from i on, or the end.
func (s *scanner) find(i int, text string) int {
	if n := bytes.Index(s.from(i), []byte(text)); n >= 0 {
		return s.looked(i, i+n)
	}
	return s.looked(i, len(s.text))
}

// A name is one that was found in the text, with what it says of its value.
type name struct {
	start, end int
	role       word.Role
	quoted     bool
}
