package compare

import (
	"slices"

	"github.com/tidwall/gjson"
)

// maxDepth bounds the time, since each level reads its values again. Deeper values are compared as text.
const maxDepth = 24

// A member is a key with its value in an object, or an element of an array, which has an empty key.
type member struct{ key, value Span }

func membersOf(text string, s Span) (all []member) {
	gjson.Parse(s.in(text)).ForEach(func(key, value gjson.Result) bool {
		all = append(all, member{
			Span{s.Start + key.Index, s.Start + key.Index + len(key.Raw)},
			trim(text, Span{s.Start + value.Index, s.Start + value.Index + len(value.Raw)}),
		})
		return true
	})
	return all
}

func (c *comparison) values(path []Step, a, b Span) {
	x, y := a.in(c.a), b.in(c.b)
	switch alike := x[0] == y[0] && len(path) < maxDepth; {
	case x == y, x[0] == '"' && y[0] == '"' && gjson.Parse(x).Str == gjson.Parse(y).Str:
	case alike && x[0] == '{':
		c.objects(path, membersOf(c.a, a), membersOf(c.b, b))
	case alike && x[0] == '[':
		c.arrays(path, membersOf(c.a, a), membersOf(c.b, b))
	default:
		c.add(Change{JSON: true, Path: path, A: a, B: b})
	}
}

func keysOf(members []member, key func(member) string) []string {
	keys := make([]string, len(members))
	for i, m := range members {
		keys[i] = key(m)
	}
	return keys
}

func (c *comparison) objects(path []Step, a, b []member) {
	names := func(text string, members []member) []string {
		return keysOf(members, func(m member) string { return gjson.Parse(m.key.in(text)).Str })
	}
	partners, added := matchKeys(names(c.a, a), names(c.b, b))
	c.members(path, a, b, partners, added)
}

// arrays matches elements by their id or their content, wherever they are, and the remaining elements by their order.
func (c *comparison) arrays(path []Step, a, b []member) {
	keysA, idsA := elementKeys(c.a, a)
	keysB, idsB := elementKeys(c.b, b)
	partners, left := matchKeys(keysA, keysB)
	matched := slices.DeleteFunc(slices.Clone(partners), func(j int) bool { return j < 0 })
	if !slices.IsSorted(matched) {
		c.add(Change{Kind: Reordered, JSON: true, Path: path})
	}
	// If the lists share some ids, an element with another id is another record, and stays unpaired. If they share
	// none, they may be two users' lists, which are best compared side by side.
	if !idsA || !idsB || len(matched) == 0 {
		for i := range partners {
			if partners[i] < 0 && len(left) > 0 {
				partners[i], left = left[0], left[1:]
			}
		}
	}
	c.members(path, a, b, partners, left)
}

// elementKeys returns the key by which each element is matched: its id, or else its text. ByID says that all have an id.
func elementKeys(text string, elements []member) (keys []string, byID bool) {
	byID = true
	keys = keysOf(elements, func(m member) string {
		value := m.value.in(text)
		if value[0] == '{' {
			for _, name := range []string{"id", "_id", "uuid", "sku", "key"} {
				if id := gjson.Get(value, name); id.Exists() {
					return name + id.Raw
				}
			}
		}
		byID = false
		return value
	})
	return keys, byID
}

func (c *comparison) members(path []Step, a, b []member, partners, added []int) {
	path = append(path, Step{})
	for i, j := range partners {
		path[len(path)-1] = Step{Key: a[i].key, Index: i}
		if j < 0 {
			c.add(Change{Kind: Removed, JSON: true, Path: path, A: a[i].value})
		} else {
			c.values(path, a[i].value, b[j].value)
		}
	}
	for _, j := range added {
		path[len(path)-1] = Step{Key: b[j].key, Index: j, InB: true}
		c.add(Change{Kind: Added, JSON: true, Path: path, B: b[j].value})
	}
}
