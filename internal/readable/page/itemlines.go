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
		l = l.with(v.clipped(it.name, briefName)...).with(own(privacy.Fixed("=")))
	}
	if it.part == Data {
		return v.excerpt(l, []span{it.value}, d, false)
	}
	l = l.with(v.destination(it)...)
	if !it.label.empty() {
		l = l.with(v.label(it.label)...)
	}
	return []line{l}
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
	shown := []span{it.value}
	if it.kind == inline && d == inBrief && v.frameCode != nil {
		if fresh, folded := v.freshCode(it.value); folded > it.value.len()/2 {
			shown = fresh
			l = l.with(own(privacy.Format(" %s bytes, as on other pages but for", privacy.Number(it.value.len()))))
		}
	}
	return v.excerpt(l.with(own(privacy.Fixed(": "))), shown, d, true)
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
