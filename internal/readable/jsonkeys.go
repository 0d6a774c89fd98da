package readable

import "belay/privacy"

// A shape is the keys that the elements of an array have had so far, at one place within them.
type shape struct {
	keys   map[string]*shape
	filled bool // some element has had more than null or nothing here
}

// A keyFinder goes through the elements of an array for the members that no earlier element has had.
type keyFinder struct {
	*source
	room     int
	known    int
	found    []privacy.Clean
	unlisted int
}

// laterKeys lists the members that the first element of an array lacks or leaves empty, each with the first element that has it.
func (s *source) laterKeys(array value, room int) privacy.Clean {
	f := keyFinder{source: s, room: room - len(" only later items have: …(+1234)")}
	all := &shape{keys: map[string]*shape{}}
	path := make([]step, 1, deepestKey+1)
	for element := range s.children(array) {
		if element.kind == '{' {
			path[0] = element.step()
			f.learn(all, element.value, path, element.index > array.firstIndex)
		}
	}
	if len(f.found) == 0 {
		return privacy.Clean{}
	}
	if f.unlisted > 0 {
		f.found = append(f.found, privacy.Format(" …(+%s)", privacy.Number(f.unlisted)))
	}
	return privacy.Format(" only later items have:%s", privacy.Join(f.found...))
}

// deepestKey and mostKeys bound the search.
const deepestKey, mostKeys = 3, 2000

// learn adds an object's members to a shape, and lists the new ones if report is set.
func (f *keyFinder) learn(at *shape, object value, path []step, report bool) {
	for c := range f.children(object) {
		below := at.keys[f.at(c.key)]
		text := f.at(c.span)
		filled := text != "null" && text != "[]" && text != "{}"
		isNew := below == nil || filled && !below.filled
		if below == nil && f.known == mostKeys {
			continue
		}
		if below == nil {
			f.known++
			below = &shape{keys: map[string]*shape{}}
			at.keys[f.at(c.key)] = below
		}
		below.filled = below.filled || filled
		if isNew && report {
			f.list(append(path, c.step()), c.value)
		}
		if c.kind == '{' && len(path) < deepestKey {
			f.learn(below, c.value, append(path, c.step()), report && !isNew)
		}
	}
}

func (f *keyFinder) list(path []step, v value) {
	const valueRoom = 50
	if f.unlisted == 0 {
		inner := newFolder(f.source, nil)
		inner.write(v, valueRoom)
		if entry := privacy.Format(" %s=%s", f.spell(path), inner.result()); length(entry) <= f.room {
			f.room -= length(entry)
			f.found = append(f.found, entry)
			return
		}
	}
	f.unlisted++
}
