package page

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/privacy"
)

// A span is a range of the body.
type span struct{ start, end int }

func (s span) len() int    { return s.end - s.start }
func (s span) empty() bool { return s.end <= s.start }

// ifShort returns a span that could be a keyword, and otherwise nothing.
func (s span) ifShort() span {
	if s.len() > briefName {
		return span{}
	}
	return s
}

// A piece of a line is either belay's own words or a span of the page.
type piece struct {
	own privacy.Clean
	span
	keepSpaces bool // it is preformatted
	isCode     bool // it is a script or a comment, where entities mean nothing
}

// A line of a view is not cut from the body until it is known to be shown.
type line struct {
	pieces []piece
	// These are set for a line of text.
	number int    // in the part Text
	list   uint64 // equal for the entries of one list
	hidden bool
	folded int // how many lines it stands for, if it is a note
}

// lineLength is where a long line is continued on the next. No line is much more than twice as long.
const lineLength = 400

func own(text privacy.Clean) piece { return piece{own: text} }

func newLine(start privacy.Clean) line { return line{pieces: []piece{own(start)}} }

func (l line) with(pieces ...piece) line {
	l.pieces = append(l.pieces, pieces...)
	return l
}

// length is about how many bytes the pieces take in a view.
func length(pieces []piece) (bytes int) {
	for _, p := range pieces {
		bytes += p.len() + len(p.own.String())
	}
	return bytes
}

func estimate(lines []line) (bytes int) {
	for _, l := range lines {
		bytes += length(l.pieces) + 1
	}
	return bytes
}

// wrap appends groups of pieces to a line, and goes on in indented lines.
func wrap(first line, groups [][]piece) []line {
	lines, filled := []line{first}, length(first.pieces)
	for _, group := range groups {
		last := &lines[len(lines)-1]
		if filled+length(group) > lineLength+briefValue {
			lines, filled = append(lines, newLine(privacy.Fixed("   "))), 0
			last = &lines[len(lines)-1]
		}
		*last = last.with(group...)
		filled += length(group)
	}
	return lines
}

// clipped returns the start of a long span, with the size and the raw offset of the rest. Any stand-in is shorter than most.
func (v *viewer) clipped(s span, most int) []piece {
	const worthANote = 30
	if s.len() <= most+worthANote {
		return []piece{{span: s}}
	}
	end := v.cutBefore(s.start, s.start+most)
	note := privacy.Format("…(%s more bytes @%s)", privacy.Number(s.end-end), privacy.Number(v.Offset+end))
	return []piece{{span: span{s.start, end}}, own(note)}
}

// cutBefore returns a place after start, at or shortly before limit, that is not in a character, an entity or a stand-in.
func (d *document) cutBefore(start, limit int) int {
	const longestStandIn = 32
	from := max(start+1, limit-longestStandIn)
	near := d.source[from:limit]
	if i := strings.LastIndexAny(near, " \n[&"); i >= 0 {
		return from + i
	}
	if i := strings.LastIndex(d.source[from:min(limit+len("host"), len(d.source))], "host-"); i >= 0 {
		return from + i
	}
	for limit > from && !utf8.RuneStart(d.source[limit]) {
		limit--
	}
	return limit
}

// renderUpTo returns the first lines, as many as fit in room.
func (v *viewer) renderUpTo(lines []line, room int) (shown []privacy.Clean) {
	for _, l := range lines {
		text := v.render(l)
		room -= size(text)
		if room < 0 {
			break
		}
		shown = append(shown, text)
	}
	return shown
}

// render cuts a line from the body, and ends it.
func (v *viewer) render(l line) privacy.Clean {
	parts := make([]privacy.Clean, 0, len(l.pieces)+1)
	for _, p := range l.pieces {
		if p.empty() {
			parts = append(parts, p.own)
		} else {
			parts = v.quote(parts, p)
		}
	}
	return privacy.Join(append(parts, privacy.Fixed("\n"))...)
}

// quote appends a piece of the page, on one line and with a backslash in each "</".
func (v *viewer) quote(to []privacy.Clean, p piece) []privacy.Clean {
	start := p.start
	cut := func(end, next int, instead privacy.Clean) {
		// A slice that began with a stray byte of UTF-8 would be widened to the byte before it.
		for start < end && !utf8.RuneStart(v.source[start]) {
			start++
		}
		var text privacy.Clean
		if start < end {
			text = v.slice(span{start, end})
		}
		if !p.isCode {
			text = text.DecodeEntities()
		}
		to, start = append(to, text, instead), next
	}
	for at := p.start; at < p.end; {
		rest := v.source[at:p.end]
		blank := len(rest) - len(strings.TrimLeftFunc(rest, isBlank))
		switch {
		case blank > 0:
			if plain := strings.Trim(rest[:blank], " \t") == ""; !plain || blank > 1 && !p.keepSpaces {
				cut(at, at+blank, privacy.Fixed(" "))
			}
			at += blank
		case rest[0] == '<' && mayCloseTag(rest[1:]):
			cut(at, at+1, privacy.Fixed(`<\`))
			at++
		default:
			_, width := utf8.DecodeRuneInString(rest)
			at += width
		}
	}
	cut(p.end, p.end, privacy.Clean{})
	return to
}

// A window is a stretch of the body. Slicing it is quick, since it has few of the body's markers to look through.
type window struct {
	start int
	text  privacy.Clean
}

// slice returns a piece's span of the body.
func (v *viewer) slice(s span) privacy.Clean {
	const step, margin = 128 << 10, 8 << 10 // the margin holds any piece, and the context that a slice remembers
	w, found := v.windows[s.start/step]
	if !found {
		w.start = max(0, s.start/step*step-margin)
		for n := 1; n < utf8.UTFMax && w.start > 0 && !utf8.RuneStart(v.source[w.start]); n++ {
			w.start++ // or Slice would move it back
		}
		w.text = v.body.Slice(w.start, step+2*margin)
		v.windows[s.start/step] = w
	}
	return w.text.Slice(s.start-w.start, s.len())
}

// mayCloseTag reports whether the text after a "<" starts with a slash, or might once it is decoded or continued.
func mayCloseTag(after string) bool {
	after = strings.TrimLeftFunc(after, isBlank)
	return after == "" || after[0] == '/' || after[0] == '&'
}

// isBlank reports whether a character is a space, or anything that could start a new line.
func isBlank(r rune) bool {
	return r <= ' ' || r >= 0x7f && (unicode.IsSpace(r) || unicode.IsControl(r))
}
