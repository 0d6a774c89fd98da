package readable

import (
	"slices"
	"strings"
	"unicode"

	"belay/privacy"
)

const (
	// noteRoom is what a body leaves for belay's line about it.
	noteRoom = 280
	// imitationNote explains the only change that a view makes to the bytes that it quotes.
	imitationNote = "a _ replaces one character where the traffic imitates belay"
)

// An output is lines of traffic and lines of belay's own, which the traffic cannot imitate.
type output struct {
	parts    []privacy.Clean
	size     int
	midLine  bool
	imitated bool
}

// quote adds text that the traffic controls, from the start of a line.
func (o *output) quote(text privacy.Clean) { o.write(o.spoil(text, imitatedLines(text.String()))) }

// ownLine adds a line of belay's own, in which traffic may stand.
func (o *output) ownLine(text privacy.Clean) {
	offsets := slices.DeleteFunc(imitatedLines(text.String()), func(at int) bool { return at == 0 })
	o.write(privacy.Format("%s\n", o.spoil(text, offsets)))
}

func (o *output) note(text privacy.Clean) { o.ownLine(privacy.Format("belay: %s", text)) }

func (o *output) blankLine() { o.write(privacy.Fixed("\n")) }

// write adds text from the start of a line.
func (o *output) write(text privacy.Clean) {
	if length(text) == 0 {
		return
	}
	text = o.spoil(text, closingTags(text.String()))
	if o.midLine {
		text = privacy.Join(privacy.Fixed("\n"), text)
	}
	o.parts = append(o.parts, text)
	o.size += length(text)
	o.midLine = !strings.HasSuffix(text.String(), "\n")
}

func (o *output) append(other output) {
	o.write(privacy.Join(other.parts...))
	o.imitated = o.imitated || other.imitated
}

// spoil replaces the bytes at the offsets. The size stays, so that no traffic can make a view outgrow its room.
func (o *output) spoil(text privacy.Clean, offsets []int) privacy.Clean {
	if len(offsets) == 0 {
		return text
	}
	o.imitated = true
	e := newSource(text).excerpt()
	from := 0
	for _, at := range offsets {
		e.copy(span{from, at})
		e.add(privacy.Fixed("_"))
		from = at + 1
	}
	e.copy(span{from, length(text)})
	return e.result()
}

// result returns the text in at most size bytes. Only a very small size, or a long heading, makes it cut.
func (o *output) result(size int) privacy.Clean {
	if o.imitated {
		o.note(privacy.Fixed(imitationNote))
	}
	s := newSource(privacy.Join(o.parts...))
	whole := span{0, len(strings.TrimRight(s.text, "\r\n"))}
	if whole.size() <= size {
		return s.slice(whole)
	}
	const cut = "\nbelay: cut here; a larger length shows more, and offset=0 the raw bytes"
	return privacy.Join(s.slice(s.first(whole, size-len(cut))), privacy.Fixed(cut))
}

// imitatedLines returns the offset of the first letter or the # of each line that starts as belay's own lines do.
func imitatedLines(text string) (offsets []int) {
	lineStart := true // nothing but blanks and punctuation has been on this line
	for i, r := range text {
		switch {
		case strings.ContainsRune("\n\r\v\f\u0085\u2028\u2029", r):
			lineStart = true
		case !lineStart:
		case r == '#' && startsHeadline(text[i+1:]), hasPrefixFold(text[i:], "belay:"), hasPrefixFold(text[i:], "A model's note:"):
			offsets = append(offsets, i)
			lineStart = false
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			lineStart = false
		}
	}
	return offsets
}

// startsHeadline reports whether text starts with an id, a method and a URL.
func startsHeadline(text string) bool {
	const enough = 48
	words := strings.SplitN(text[:min(len(text), enough)], " ", 3)
	return len(words) == 3 && isNumber(words[0]) && strings.HasPrefix(words[2], "http")
}

// closingTags returns the offset of the slash in each tag that would close the wrapper of an attachment.
func closingTags(text string) (offsets []int) {
	for i := range len(text) {
		if text[i] != '/' || !strings.HasSuffix(strings.TrimRight(text[:i], blanks), "<") {
			continue
		}
		name := strings.TrimLeft(text[i+1:], blanks)
		for _, wrapper := range []string{"exchange", "finding"} {
			if hasPrefixFold(name, wrapper) && (len(name) == len(wrapper) || !isLetter(name[len(wrapper)])) {
				offsets = append(offsets, i)
			}
		}
	}
	return offsets
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
