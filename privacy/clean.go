package privacy

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"belay/privacy/internal/detect"
)

// Clean is text that may leave this machine. Only this package can fill one. It remembers what was hidden
// in it and what the tripwire suspects, also when it is joined or sliced. The legend, the preview and the
// tripwire's question all read that.
type Clean struct {
	text  string
	marks []mark
}

// A mark annotates a range of a Clean. Besides start and end, exactly one field is set.
type mark struct {
	start, end int
	hidden     *Hidden // the range is a stand-in
	suspect    *Suspect
	policy     *guessPolicy // a model had a part in the range
	// The range is the byte at a cut that Slice made, and this stood on the other side. It is never shown.
	before, after string
}

// Hidden describes a secret or a host that a stand-in has replaced.
type Hidden struct {
	Sighting
	StandIn string // the marker or the alias
	Handle  string // the marker's handle, or the alias; empty if the value cannot be restored
	Rule    string // why it was hidden, in a few words
}

// Suspect is a likely secret that no rule has hidden. The tripwire asks the tester about it.
type Suspect struct {
	Value  string
	Before string // the text that leads up to it
}

// literal lets callers pass a constant, but not a string variable.
type literal string

// Fixed returns a constant as a Clean.
func Fixed(s literal) Clean { return Clean{text: string(s)} }

// Number returns a number that belay counted, such as an id or an offset, as a Clean.
func Number[N int | int64](n N) Clean { return Clean{text: strconv.FormatInt(int64(n), 10)} }

// Join returns the parts one after another.
func Join(parts ...Clean) Clean {
	var text strings.Builder
	var marks []mark
	for _, part := range parts {
		for _, m := range part.marks {
			m.start, m.end = m.start+text.Len(), m.end+text.Len()
			marks = append(marks, m)
		}
		text.WriteString(part.text)
	}
	return Clean{text.String(), marks}
}

// Format is Join for parts that stand in a constant text. Each %s in format takes the next part, and there is no other verb.
func Format(format literal, parts ...Clean) Clean {
	all := make([]Clean, 0, 16) // which stays on the stack
	rest := string(format)
	for _, part := range parts {
		var before string
		before, rest, _ = strings.Cut(rest, "%s")
		all = append(all, Clean{text: before}, part)
	}
	return Join(append(all, Clean{text: rest})...)
}

// String returns the text.
func (c Clean) String() string { return c.text }

// Hidden returns what was hidden in the text, in order.
func (c Clean) Hidden() (all []Hidden) {
	for _, m := range c.marks {
		if m.hidden != nil {
			all = append(all, *m.hidden)
		}
	}
	return all
}

// Suspects returns the suspects of which the text holds any part.
func (c Clean) Suspects() (all []Suspect) {
	for _, m := range c.marks {
		if m.suspect != nil {
			all = append(all, *m.suspect)
		}
	}
	return all
}

// Searchable returns the text with its suspects blanked out, offsets unchanged.
// A search could otherwise read a suspect letter by letter, without the tripwire ever asking.
func (c Clean) Searchable() []byte {
	text := []byte(c.text)
	for _, m := range c.marks {
		for i := m.start; m.suspect != nil && i < m.end; i++ {
			text[i] = '*'
		}
	}
	return text
}

// Slice returns length bytes from offset. Both ends are clamped to the text and
// moved back to the start of a rune, so consecutive slices neither overlap nor leave a gap.
func (c Clean) Slice(offset, length int) Clean {
	start := min(max(offset, 0), len(c.text))
	start, end := c.runeStart(start), c.runeStart(start+min(max(length, 0), len(c.text)-start))
	slice := Clean{text: strings.Clone(c.text[start:end])}
	for _, m := range c.marks {
		if m.start < end && m.end > start {
			m.start, m.end = max(m.start, start)-start, min(m.end, end)-start
			slice.marks = append(slice.marks, m)
		}
	}
	if start == end {
		return slice
	}
	if before := c.text[start-contextLength(c.text[:start], -1) : start]; before != "" {
		slice.marks = append(slice.marks, mark{end: 1, before: strings.Clone(before)})
	}
	if after := c.text[end : end+contextLength(c.text[end:], 1)]; after != "" {
		slice.marks = append(slice.marks, mark{start: end - start - 1, end: end - start, after: strings.Clone(after)})
	}
	return slice
}

// contextLength returns how many of the bytes that a cut removes could belong to a value that runs through the cut:
// a few words, or a long token, within the line.
// It counts from the start of text, or with a step of -1 from its end.
func contextLength(text string, step int) (size int) {
	const words, token = 128, 4096
	for ; size < min(len(text), token); size++ {
		c := text[size]
		if step < 0 {
			c = text[len(text)-1-size]
		}
		if c == '\n' || c == '\r' || size >= words && strings.IndexByte(" \"'<>", c) >= 0 {
			break
		}
	}
	return size
}

func (c Clean) runeStart(i int) int {
	for j := i; j < len(c.text) && j >= 0 && i-j < utf8.UTFMax; j-- {
		if utf8.RuneStart(c.text[j]) {
			return j
		}
	}
	return i
}

// withPolicy records that a model had a part in the whole text.
func (c Clean) withPolicy(policy guessPolicy) Clean {
	if policy != (guessPolicy{}) && c.text != "" {
		c.marks = append(c.marks, mark{end: len(c.text), policy: &policy})
	}
	return c
}

// markSuspects runs the tripwire over the text.
func (c *Clean) markSuspects() {
	const context = 40
	for span := range detect.Suspects([]byte(c.text)) {
		start, end := int(span.Start), int(span.End)
		before := c.text[c.runeStart(max(0, start-context)):start]
		suspect := &Suspect{Value: c.text[start:end], Before: before[strings.LastIndexByte(before, '\n')+1:]}
		c.marks = append(c.marks, mark{start: start, end: end, suspect: suspect})
	}
}
