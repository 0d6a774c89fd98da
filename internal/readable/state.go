package readable

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"belay/internal/readable/page"
	"belay/privacy"
)

// An inlineJSON is an object or an array that a page holds in a script or an attribute, as many keep their whole state.
type inlineJSON struct {
	span  // in the raw exchange; a path names it by its start
	text  privacy.Clean
	isCut bool
}

// stateIn returns the JSON in some places of a page. A script may assign it, or pass it to a function.
func (b body) stateIn(places ...page.Inline) (all []inlineJSON) {
	const most = 200
	for _, in := range places {
		s, part := b.source, span{b.start + in.Start, b.start + in.End}
		if !in.InAttribute {
			all = append(all, s.findJSON(part)...)
		} else if opensContainer(b.at(part)) {
			s = newSource(b.slice(part).DecodeEntities())
			if found := s.findJSON(span{0, len(s.text)}); len(found) > 0 && found[0].start == 0 {
				found[0].span = part
				all = append(all, found[0])
			}
		}
		if len(all) >= most {
			return all[:most]
		}
	}
	return all
}

// findJSON returns the outermost objects and arrays in some code that are valid JSON with a string, or would be if not cut.
func (s *source) findJSON(code span) (all []inlineJSON) {
	const mostTries, lead = 2000, 40
	for tries := 0; tries < mostTries; {
		i := strings.IndexAny(s.at(code), "{[")
		if i < 0 {
			break
		}
		code.start += i
		isIndex := s.text[code.start] == '[' && i > 0 && isNameByte(s.text[code.start-1])
		if isIndex || !strings.HasPrefix(strings.TrimLeft(s.text[code.start:min(code.end, code.start+lead)], "{["+blanks), `"`) {
			code.start++
			continue
		}
		tries++
		decoder := json.NewDecoder(strings.NewReader(s.at(code)))
		err := decoder.Decode(new(json.RawMessage))
		fault, isInvalid := errors.AsType[*json.SyntaxError](err)
		switch {
		case isInvalid:
			code.start += max(int(fault.Offset)-1, 1)
		case errors.Is(err, io.ErrUnexpectedEOF):
			cut := s.closeJSON(code)
			if text := privacy.Join(s.slice(cut.valid), cut.closers); json.Valid([]byte(text.String())) {
				all = append(all, inlineJSON{code, text, true})
			}
			return all
		default:
			found := span{code.start, code.start + int(decoder.InputOffset())}
			all = append(all, inlineJSON{span: found, text: s.slice(found)})
			code.start = found.end
		}
	}
	return all
}

// asOneObject returns a body with each piece of JSON under its offset, and the object that it holds.
func asOneObject(state []inlineJSON) (body, value) {
	var parts []privacy.Clean
	before := privacy.Fixed("{")
	for _, one := range state {
		parts = append(parts, privacy.Format(`%s"@%s":%s`, before, privacy.Number(one.start), one.text))
		before = privacy.Fixed(",")
	}
	s := newSource(privacy.Join(append(parts, privacy.Fixed("}"))...))
	whole := span{0, len(s.text)}
	return body{source: s, span: whole}, value{span: whole, kind: '{'}
}

// shapeOfState folds the JSON in one place of a page, if that is most of what stands there.
func (b body) shapeOfState(in page.Inline, room int) (privacy.Clean, bool) {
	state := b.stateIn(in)
	size := 0
	for _, one := range state {
		size += one.size()
	}
	if len(state) == 0 || size < (in.End-in.Start)*9/10 {
		return privacy.Clean{}, false
	}
	// The code around the JSON says what it is for, and a payload that has left the JSON stands there.
	const codeRoom = 120
	at := b.start + in.Start
	e := b.excerpt()
	for _, one := range state {
		e.copyStart(span{at, one.start}, codeRoom)
		at = one.start
		if room-e.size < codeRoom {
			break
		}
		at = one.end
		if one.size() <= codeRoom {
			e.copy(one.span)
			continue
		}
		e.add(privacy.Format("(path=@%s reads this JSON", privacy.Number(one.start)))
		if one.isCut {
			e.add(privacy.Fixed(", which breaks off"))
		}
		f := newFolder(newSource(one.text), nil)
		f.depth = oneLineDepth
		f.write(value{span: span{0, len(f.text)}, kind: f.text[0]}, (room-e.size)*one.size()/size)
		e.add(privacy.Format(") %s", f.result()))
		size -= one.size()
	}
	e.copyStart(span{at, b.start + in.End}, codeRoom)
	return e.result(), true
}

// showState shows what a path leads to in a page's JSON. A path that starts with no offset is followed in each piece.
func showState(state []inlineJSON, w wish) (out output) {
	var ending output
	if state[len(state)-1].isCut {
		ending.note(privacy.Format("@%s: "+cutNote, privacy.Number(state[len(state)-1].start)))
	}
	path := strings.TrimLeft(w.path, "$./")
	all, object := asOneObject(state)
	switch {
	case path == "" || strings.HasPrefix(strings.TrimLeft(path, `['"`), "@"):
	case len(state) == 1:
		w.path = "[0]." + path
	default:
		w.path = "[*]." + path
	}
	out = all.showPath(object, nil, w.in(w.room-ending.size))
	out.append(ending)
	return out
}
