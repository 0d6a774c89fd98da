package readable

import (
	"cmp"
	"slices"

	"belay/privacy"
)

const (
	maxDepth = 12
	// oneLineDepth is the depth from which a value is written on one line.
	oneLineDepth = 2
	// longestString and longestList are what a string and an array of scalars get within something that is folded.
	longestString = 300
	longestList   = 400
	// closedRoom and moreRoom are about the sizes of {…12 keys} and of ,…(+12 items)].
	closedRoom = 14
	moreRoom   = 24
	// leastOpen is the least room in which an object or an array shows any of its values.
	leastOpen = 70
	// sampleKeys is how many keys show what an inner object is like, if there is no room for all.
	sampleKeys = 12
	// briefElement is the least that a later element of an array gets, which is enough to tell which it is.
	briefElement = 130
	// fullerElement is the most that it gets, unless the reader has asked for that array.
	fullerElement = 300
)

// A folder writes JSON into a given room. Each value shares its room fairly among its children, so what is small stays whole.
type folder struct {
	*excerpt
	path  []step // of the value that is being written
	depth int
	// asked says that the reader has named the value, so that its children may take all the room.
	asked bool
	// largest is the fold that hides the most bytes.
	largest struct {
		path []step
		size int
	}
	// column is a path to one member of each element, in the outermost array of objects that was folded.
	column []step
	// briefed says that an element was shown in brief.
	briefed bool
}

func newFolder(s *source, path []step) *folder {
	return &folder{excerpt: s.excerpt(), path: slices.Clone(path)}
}

// folded notes that size bytes were left out, at the current path and further steps.
func (f *folder) folded(size int, further ...step) {
	if size > f.largest.size {
		f.largest.path, f.largest.size = slices.Concat(f.path, further), size
	}
}

func (f *folder) write(v value, room int) {
	switch {
	case !v.isRun && f.compactSize(v.span, max(room, closedRoom)) <= max(room, closedRoom):
		f.copyCompact(v.span)
	case v.kind == '"':
		f.copyStart(span{v.start, v.end - 1}, room-1)
		f.add(privacy.Fixed(`"`))
		f.folded(v.size())
	case !v.isContainer():
		if f.copyStart(v.span, max(room, 2*foldRoom)) {
			f.folded(v.size())
		}
	case room < leastOpen || f.depth == maxDepth:
		f.writeClosed(v, room)
	case v.kind == '{':
		f.writeObject(v, room)
	default:
		f.writeArray(v, room)
	}
}

// writeClosed writes an object or an array without its values. It names an object's keys if they fit, and else counts them.
func (f *folder) writeClosed(v value, room int) {
	f.folded(v.size())
	count, names := f.keyNames(v)
	switch {
	case v.kind == '[':
		f.add(privacy.Format("[…%s items]", privacy.Number(count)))
	case names > max(room, closedRoom):
		f.add(privacy.Format("{…%s keys}", privacy.Number(count)))
	default:
		f.add(privacy.Fixed("{…keys "))
		for c := range f.children(v) {
			f.copy(span{c.key.start + 1, c.key.end - 1})
			count--
			if count > 0 {
				f.add(privacy.Fixed(","))
			}
		}
		f.add(privacy.Fixed("}"))
	}
}

// keyNames returns how many children a value has, and the size of the closed form that names them.
func (s *source) keyNames(v value) (count, size int) {
	for c := range s.children(v) {
		count++
		size += c.key.size() - len(`""`) + len(",")
	}
	return count, size + len("{…keys ")
}

// writeChild writes a child with its key, and what parts it from the one before.
func (f *folder) writeChild(c child, room int, first bool) {
	if !first {
		f.separate(c)
	}
	f.copyCompact(span{c.from(), c.start})
	f.path = append(f.path, c.step())
	f.depth++
	f.write(c.value, room)
	f.depth--
	f.path = f.path[:len(f.path)-1]
}

// separate writes a comma, and starts a line for each of the outer objects and arrays.
func (f *folder) separate(next child) {
	switch {
	case f.depth < oneLineDepth && next.isContainer():
		f.add(privacy.Fixed(",\n"))
	case f.text[next.from()-1] == ',':
		f.copy(span{next.from() - 1, next.from()})
	default:
		f.add(privacy.Fixed(","))
	}
}

// keyRoom returns the bytes of a child beside its value.
func (f *folder) keyRoom(c child) int {
	return f.compactSize(span{c.from(), c.start}, c.start) + len(",\n")
}

// wants returns how much room a value can use, up to a little over limit.
func (f *folder) wants(v value, limit int) int {
	if v.kind == '"' {
		limit = min(limit, longestString)
	}
	if v.kind == '[' && !opensContainer(f.at(f.trimmed(span{v.start + 1, v.end}))) {
		limit = min(limit, longestList)
	}
	return min(f.compactSize(v.span, limit), limit)
}

// needs returns the least room in which a value says something.
func (s *source) needs(v value, wants int) int {
	const fewNames = 32
	if !v.isContainer() {
		return min(wants, foldRoom+longestStandIn)
	}
	if _, size := s.keyNames(v); v.kind == '{' && size <= fewNames {
		return min(wants, max(size, closedRoom))
	}
	return min(wants, closedRoom)
}

// writeObject shows as many keys as fit, and then shares what is left among their values.
func (f *folder) writeObject(v value, room int) {
	var shown []child
	var needed, extra []int
	var unshown child
	left := 0
	spare := room - len("{}")
	for c := range f.children(v) {
		if left == 0 {
			wants := f.wants(c.value, room)
			least := f.needs(c.value, wants)
			if cost := f.keyRoom(c) + least; cost <= spare-moreRoom {
				spare -= cost
				shown, needed, extra = append(shown, c), append(needed, least), append(extra, wants-least)
				continue
			}
			unshown = c
			spare -= moreRoom
		}
		left++
	}
	if left > len(shown) && len(shown) > sampleKeys && f.depth > 0 {
		left, unshown = left+len(shown)-sampleKeys, shown[sampleKeys]
		shown, needed, extra = shown[:sampleKeys], needed[:sampleKeys], extra[:sampleKeys]
	}
	if len(shown) == 0 {
		f.writeClosed(v, room)
		return
	}
	f.add(privacy.Fixed("{"))
	share := FairShare(extra, spare)
	for _, wanted := range extra {
		spare -= min(wanted, share)
	}
	for i, c := range shown {
		// What an earlier value did not use goes to the next that wants it.
		own := needed[i] + min(extra[i], share)
		before := f.size
		f.writeChild(c, min(own+max(spare, 0), needed[i]+extra[i]), i == 0)
		spare += own + f.keyRoom(c) - (f.size - before)
	}
	if left > 0 {
		f.add(privacy.Format(",…(+%s keys)", privacy.Number(left)))
		f.folded(v.end-unshown.from(), step{kind: fromIndex, index: unshown.index})
	}
	f.add(privacy.Fixed("}"))
}

// writeArray shows the first element at length and the next ones in brief, then the keys that only later ones have.
func (f *folder) writeArray(v value, room int) {
	count := f.count(v)
	later := f.laterKeys(v, room/4)
	end := f.size + room - moreRoom - length(later)
	f.add(privacy.Fixed("["))
	var first child
	for c := range f.children(v) {
		left := count - (c.index - v.firstIndex)
		free := end - f.size - len(",\n")
		share := min(max(free/left, briefElement), free)
		if left == count {
			first = c
			share = max(share, free*2/5, free-(v.end-c.end), min(free, free-(left-1)*briefElement))
		}
		isRecord := left < count && c.kind == '{' && first.kind == '{'
		if isRecord && (!f.asked || f.depth > 0) {
			share = min(share, fullerElement)
		}
		wants := f.wants(c.value, max(share, 0)+1)
		if left < count && wants > share && share < briefElement {
			f.add(privacy.Format(",…(+%s items)", privacy.Number(left)))
			f.folded(v.end-c.start, step{kind: fromIndex, index: c.index})
			f.noteColumn(first)
			break
		}
		if isRecord && wants > share {
			f.separate(c)
			f.writeBrief(c, first, share)
			f.noteColumn(first)
		} else {
			f.writeChild(c, min(share, wants), left == count)
		}
	}
	f.add(later, privacy.Fixed("]"))
}

// maxBriefKeys is how many of an element's members are candidates for its brief form.
const maxBriefKeys = 200

// someMembers returns the first members of an object.
func (s *source) someMembers(v value) (members []child) {
	for c := range s.children(v) {
		if len(members) == maxBriefKeys {
			break
		}
		members = append(members, c)
	}
	return members
}

// rank orders members by how well they tell one record from another: names first, then what is short.
func (s *source) rank(c child) int {
	telling := []string{"id", "number", "name", "title", "login", "username", "slug", "key", "path", "type", "role", "email"}
	if i := slices.Index(telling, unquote(s.at(c.key))); i >= 0 {
		return i - len(telling)
	}
	return c.end - c.from()
}

// writeBrief shows those members of an element that differ from the first element's, as far as they fit.
func (f *folder) writeBrief(element, first child, room int) {
	const longestValue = 80
	usual := map[string]bool{}
	for _, c := range f.someMembers(f.opening(first.value)) {
		usual[f.at(span{c.from(), c.end})] = true
	}
	f.briefed = true
	members := slices.DeleteFunc(f.someMembers(element.value), func(c child) bool { return usual[f.at(span{c.from(), c.end})] })
	slices.SortStableFunc(members, func(a, b child) int { return cmp.Compare(f.rank(a), f.rank(b)) })
	room -= len("{…}")
	members = slices.DeleteFunc(members, func(c child) bool {
		size := f.compactSize(c.span, room)
		if c.kind == '"' {
			size = min(size, longestValue)
		}
		if f.keyRoom(c)+size > room {
			return true
		}
		room -= f.keyRoom(c) + size
		return false
	})
	slices.SortFunc(members, func(a, b child) int { return a.index - b.index })
	f.add(privacy.Fixed("{"))
	for _, c := range members {
		f.copyCompact(span{c.from(), c.start})
		if c.kind == '"' && c.size() > longestValue {
			f.copyStart(span{c.start, c.end - 1}, longestValue-1)
			f.add(privacy.Fixed(`"`))
		} else {
			f.copyCompact(c.span)
		}
		f.add(privacy.Fixed(","))
	}
	f.add(privacy.Fixed("…}"))
	f.folded(element.size(), element.step())
}

// opening returns an object if it is small enough to be read again for each later element, and else an empty one.
func (f *folder) opening(v value) value {
	const largest = 64 << 10
	if v.size() > largest {
		return value{}
	}
	return v
}

func (f *folder) noteColumn(first child) {
	if first.kind != '{' || len(f.column) > 0 && len(f.column) <= len(f.path)+2 {
		return
	}
	if members := f.someMembers(first.value); len(members) > 0 {
		best := slices.MinFunc(members, func(a, b child) int { return cmp.Compare(f.rank(a), f.rank(b)) })
		f.column = slices.Concat(f.path, []step{{kind: everyChild}, best.step()})
	}
}
