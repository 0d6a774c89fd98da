package judge

import (
	"slices"

	"belay/internal/httpmsg"
)

// shortestChosen is the fewest letters in which a typed text is unlikely to stand on a page by chance.
const shortestChosen = 4

// A visit is the last time that a user's own browser asked for an address.
type visit struct {
	id     int64
	served bool
	whole  bool // its answer was stored to the end
}

// browsing is what a user has done and seen without belay. It is the only evidence of what they are meant to get.
type browsing struct {
	visits  map[hash]visit
	links   map[hash]int64    // the first exchange that showed each
	seen    map[hash]int64    // likewise, for the texts of phrases
	typed   set               // the phrases that the user has sent, and that no answer had offered them
	objects map[hash][]object // JSON objects, under each of their values

	adminArea int64 // an exchange in which the user was served a page of an administration area
}

func newBrowsing() *browsing {
	return &browsing{
		visits: map[hash]visit{}, links: map[hash]int64{}, seen: map[hash]int64{}, typed: set{}, objects: map[hash][]object{},
	}
}

// addRequest notes what the user typed. Guests is what anybody is offered.
func (b *browsing) addRequest(request httpmsg.Message, s splitter, guests *browsing) {
	const longest = 64 << 10
	for p := range request.Params() {
		if p.Type == httpmsg.InCookie || p.Type == httpmsg.InURL || len(p.Value) > longest {
			continue
		}
		s.split(p.Value, func(typed phrase) {
			offered := b.seen[typed.text] != 0 || guests.seen[typed.text] != 0
			if typed.length >= shortestChosen && !typed.is(isName) && !offered {
				b.typed.add(typed.text)
			}
		})
	}
}

func (b *browsing) addAnswer(a *answer) {
	const mostAlike = 50 // objects that are kept under one value, which is then no id
	for link := range a.links {
		if b.links[link] == 0 {
			b.links[link] = a.id
		}
	}
	for text := range a.texts {
		if b.seen[text] == 0 {
			b.seen[text] = a.id
		}
	}
	for _, o := range a.objects {
		for _, m := range o {
			if len(b.objects[m.value]) < mostAlike {
				b.objects[m.value] = append(b.objects[m.value], o)
			}
		}
	}
}

// wasShown reports whether the application has shown the user a text that they did not write themselves.
func (b *browsing) wasShown(text hash) bool { return b.seen[text] != 0 && !b.typed.has(text) }

// linkTo returns an exchange that linked to an address, or 0.
func (b *browsing) linkTo(a address) int64 {
	if id := b.links[a.key]; id != 0 || !a.isVariant() {
		return id
	}
	return b.links[a.bare]
}

// listed reports whether an answer to the user has described the JSON record that an address names.
func (b *browsing) listed(a address, record *answer) bool {
	if !a.namesSomething() || len(record.objects) == 0 {
		return false
	}
	id := hashOf(a.identifiers[len(a.identifiers)-1])
	for _, o := range slices.Backward(record.objects) {
		at := slices.IndexFunc(o, func(m member) bool { return m.value == id })
		if at < 0 {
			continue
		}
		// The outermost object with the id is the record. Those inside it, such as its author, may be seen anywhere.
		return slices.ContainsFunc(b.objects[id], func(other object) bool {
			return slices.Contains(other, o[at]) && o.describesSame(other)
		})
	}
	return false
}
