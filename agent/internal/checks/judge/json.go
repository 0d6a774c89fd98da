package judge

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const maxDepth = 16

// An object is the strings and numbers that stand directly in a JSON object.
type object struct {
	members []member
	depth   int
}

type member struct {
	name, value hash
	isText      bool // a string that is no date, and so is not expected to change
}

// readJSON adds the values of a document. A slot is a value's path, without the indexes of arrays.
func (r reader) readJSON(node gjson.Result, slot hash, depth int) {
	r.slots.add(slot)
	switch {
	case node.Type == gjson.String:
		r.readJSONString(node.Str, slot)
	case node.Type == gjson.Number:
		// A number means little apart from its name.
		r.split(node.Raw, func(p phrase) {
			p.text, p.slot, p.piece = slot.followedBy(p.text), slot, int32(len(r.pieces))
			p.traits |= isValue
			r.add(p)
			r.pieces = append(r.pieces, node.Raw)
		})
	case depth == maxDepth:
	case node.IsArray():
		for _, child := range node.ForEach {
			r.readJSON(child, slot, depth+1)
		}
	case node.IsObject():
		r.readJSONObject(node, slot, depth)
	}
}

func (r reader) readJSONObject(node gjson.Result, slot hash, depth int) {
	var members []member
	for name, child := range node.ForEach {
		r.readJSON(child, slot.followedBy(hashOf(name.Str)), depth+1)
		if text := child.String(); text != "" && (child.Type == gjson.String || child.Type == gjson.Number) {
			isText := child.Type == gjson.String && !isDateOrTime(text)
			members = append(members, member{name: hashOf(name.Str), value: hashOf(text), isText: isText})
		}
	}
	if len(members) > 1 {
		r.objects = append(r.objects, object{members, depth})
	}
}

func (r reader) readJSONString(text string, slot hash) {
	isAddress := strings.HasPrefix(text, "/") || strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
	if !isAddress || strings.ContainsAny(text, " \n") {
		traits := isValue
		if strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_-") == "" {
			traits |= isTerm
		}
		r.addText(text, slot, traits)
		return
	}
	r.addLink(text, isValue)
	link := phrase{text: hashOf(text), slot: slot, piece: int32(len(r.pieces)), length: 1, traits: isValue | isTerm}
	switch u := r.resolve(text); {
	case u == nil:
	case u.Path == r.base.Path && (u.RawQuery == "" || u.RawQuery == r.base.RawQuery):
		link.traits |= isEcho
	case strings.ContainsAny(u.Path+u.RawQuery, "0123456789"): // any other is just a route
		link.length = uint16(min(len(text), 100))
	}
	r.add(link)
	r.pieces = append(r.pieces, text)
}

// describesSame reports whether two objects are views of one record: they agree on some text, and disagree on none.
func (o object) describesSame(other object) bool {
	agreed := 0
	for _, a := range o.members {
		for _, b := range other.members {
			switch {
			case a.name != b.name:
			case a.value != b.value && a.isText:
				return false
			case a.value == b.value && a.isText:
				agreed++
			}
		}
	}
	return agreed > 0
}

// outerObjects returns the objects that lie no deeper than the outermost one with some number of members.
func (a *answer) outerObjects(members int) []object {
	deepest := maxDepth
	for _, o := range a.objects {
		if len(o.members) >= members {
			deepest = min(deepest, o.depth)
		}
	}
	return slices.DeleteFunc(slices.Clone(a.objects), func(o object) bool { return o.depth > deepest })
}

// hasOutermost reports whether one of some words is a value of an outermost JSON object.
func (a *answer) hasOutermost(words set) bool {
	return slices.ContainsFunc(a.outerObjects(0), func(o object) bool {
		return slices.ContainsFunc(o.members, func(m member) bool { return words.has(m.value) })
	})
}
