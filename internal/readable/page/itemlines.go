package page

import (
	"slices"
	"strings"

	"belay/privacy"
)

const (
	longestTarget = 300
	briefCode     = 240
	detailedCode  = 2400
)

// target returns an address, without its origin if that is the page's own.
func (v *viewer) target(s span) []piece {
	path, isOwn := strings.CutPrefix(v.at(s), v.origin)
	if isOwn && !v.hasBase && strings.HasPrefix(path, "/") && !hasAnyPrefix(path, "//", `/\`) {
		s.start = s.end - len(path)
	}
	return v.clipped(s, longestTarget)
}

// destination returns a link's target, with its method if it names one.
func (v *viewer) destination(it *item) []piece {
	if it.method.empty() {
		return v.target(it.value)
	}
	return slices.Concat(v.target(it.value), []piece{own(privacy.Fixed(" method="))}, v.clipped(it.method, briefName))
}

// itemLines describes the listed items, with those that say the least at the end.
func (v *viewer) itemLines(d depth, listed func(*item) bool) []line {
	var first, handlers, minor []line
	for _, it := range v.items {
		switch {
		case !listed(it):
		case it.kind == style:
			minor = append(minor, v.codeLines(it, inBrief)...)
		case it.minor:
			minor = append(minor, v.namedLines(it, d)...)
		case it.kind != named:
			first = append(first, v.codeLines(it, d)...)
		case isHandler(v.lower(it.name)):
			handlers = append(handlers, v.namedLines(it, d)...)
		default:
			first = append(first, v.namedLines(it, d)...)
		}
	}
	return slices.Concat(first, handlers, minor)
}

func (v *viewer) namedLines(it *item, d depth) []line {
	l := newLine(privacy.Fixed("- "))
	if !it.element.empty() {
		l = l.with(v.clipped(it.element, briefName)...).with(own(privacy.Fixed(" ")))
	}
	if !it.element.empty() || !isAddress(v.lower(it.name)) {
		l = l.with(v.clipped(it.name, briefName)...)
		if it.value.empty() {
			return []line{l}
		}
		l = l.with(own(privacy.Fixed("=")))
	}
	if it.part == Data {
		lines := v.content(l, it, []span{it.value}, d)
		lines[len(lines)-1] = lines[len(lines)-1].with(v.guard(it)...)
		return lines
	}
	l = l.with(v.destination(it)...).with(v.guard(it)...)
	if !it.label.empty() {
		l = l.with(v.label(it.label)...)
	}
	return []line{l}
}

func (v *viewer) guard(it *item) []piece {
	switch {
	case it.guard.nameAt.empty():
		return nil
	case it.guard.value.empty():
		return []piece{own(privacy.Fixed(" ")), {span: it.guard.nameAt}}
	}
	return v.setting(it.guard, briefValue)
}

// codeLines describes an inline script or a comment. In brief, a script's lines that belong to the frame are left out.
func (v *viewer) codeLines(it *item, d depth) []line {
	l := newLine(privacy.Format("- @%s", privacy.Number(v.Offset+it.value.start)))
	switch {
	case it.kind == unfinished:
		l = l.with(own(privacy.Fixed(" a tag that never ends")))
	case it.kind == style:
		l = l.with(own(privacy.Fixed(" style")))
	case !it.name.empty():
		l = l.with(own(privacy.Fixed(" "))).with(v.clipped(it.name, briefName)...)
	}
	if at := strings.Index(v.at(it.value), "<form"); at >= 0 { // in a template, or commented out
		l = l.with(own(privacy.Format(" (has a form @%s)", privacy.Number(v.Offset+it.value.start+at))))
	}
	shown := []span{it.value}
	if it.kind == inline && d == inBrief && v.frameCode != nil {
		if fresh, folded := v.freshCode(it.value); folded > it.value.len()/2 {
			shown = fresh
			l = l.with(own(privacy.Format(" %s bytes, as on other pages but for", privacy.Number(it.value.len()))))
		}
	}
	return v.content(l.with(own(privacy.Fixed(": "))), it, shown, d)
}

// content appends what an item holds to a line: all of it for a listing, or the shape of its long JSON, or else its start.
func (v *viewer) content(head line, it *item, shown []span, d depth) []line {
	const briefShape, detailedShape = 800, 1900
	isCode := it.kind != named
	most, room := briefCode, briefShape
	if d == inDetail {
		most, room = detailedCode, detailedShape
	}
	switch {
	case d == inFull:
		return v.statements(head, it.value, isCode)
	case v.Shape == nil || !it.mayHoldJSON() || it.value.len() <= most || !slices.Equal(shown, []span{it.value}):
		return v.excerpt(head, shown, d, isCode)
	}
	shape, isJSON := v.Shape(it.inlined(), room)
	if !isJSON {
		return v.excerpt(head, shown, d, isCode)
	}
	folded := &viewer{body: shape, document: &document{source: shape.String()}, windows: map[int]window{}}
	lines := folded.excerpt(head, []span{{0, len(folded.source)}}, inDetail, true)
	for i, l := range lines {
		start := 0
		if i == 0 {
			start = len(head.pieces)
		}
		text := folded.render(line{pieces: l.pieces[start:]})
		lines[i].pieces = append(slices.Clone(l.pieces[:start]), own(text.Slice(0, size(text)-len("\n"))))
	}
	return lines
}

// freshCode returns the lines of a script that are not the frame's, and the size of the others.
func (d *document) freshCode(s span) (fresh []span, folded int) {
	for text := range strings.Lines(d.at(s)) {
		if code := d.trim(span{s.start, s.start + len(text)}); code.empty() || d.frameCode(d.at(code)) {
			folded += len(text)
		} else {
			fresh = append(fresh, code)
		}
		s.start += len(text)
	}
	return fresh, folded
}

// excerpt appends the start of some code or data to a line, and says where the rest is.
func (v *viewer) excerpt(head line, spans []span, d depth, isCode bool) []line {
	room := briefCode
	if d == inDetail {
		room = detailedCode
	}
	var groups [][]piece
	for i, s := range spans {
		if i > 0 {
			groups, room = append(groups, []piece{own(privacy.Fixed(" "))}), room-1
		}
		for !s.empty() {
			if room < briefName {
				rest := spans[len(spans)-1].end - s.start
				note := privacy.Format("…(%s more bytes @%s)", privacy.Number(rest), privacy.Number(v.Offset+s.start))
				return wrap(head, append(groups, []piece{own(note)}))
			}
			chunk := s
			if most := min(room, lineLength-briefValue); s.len() > most+briefName {
				chunk.end = v.cutBefore(s.start, s.start+most)
			}
			groups = append(groups, []piece{{span: chunk, isCode: isCode}})
			room, s.start = room-chunk.len(), chunk.end
		}
	}
	return wrap(head, groups)
}
