package judge

import (
	"slices"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/users"
)

// shortestChosen is the fewest letters in which a typed text is unlikely to stand on a page by chance.
const shortestChosen = 4

// A visit is the last time that a user's own browser asked for an address.
type visit struct {
	id     int64
	served bool
	whole  bool // its answer was stored to the end
}

// A link is the first time that a user was shown an address.
type link struct {
	id     int64
	absent int64 // an earlier answer at the same place, which lacked it; 0 if there is none
}

// browsing is what a user has done and seen without belay. It is the only evidence of what they are meant to get.
type browsing struct {
	visits  map[hash]visit
	links   map[hash]link
	seen    map[hash]int64    // the first exchange that showed each text of a phrase
	typed   set               // the phrases that the user has sent, and that no answer had offered them
	objects map[hash][]object // JSON objects, under each of their values

	changes    []int64        // the exchanges that changed something other than the login
	adminPages map[hash]int64 // the addresses in an administration area that the user was served, each with its exchange
}

func newBrowsing() *browsing {
	return &browsing{
		visits: map[hash]visit{}, links: map[hash]link{}, seen: map[hash]int64{}, typed: set{}, objects: map[hash][]object{},
		adminPages: map[hash]int64{},
	}
}

// addChange notes a request that changes state, and what the user typed in it. Guests is what anybody is offered.
func (b *browsing) addChange(id int64, request httpmsg.Message, s splitter, guests *browsing) {
	const longest = 64 << 10
	saysAnything := endpoint.Template(request.Path()) != strings.Split(request.Path(), "?")[0] // a logout does not
	for p := range request.Params() {
		if p.Type == httpmsg.InCookie || p.Type == httpmsg.InURL || len(p.Value) > longest || users.IsCSRF(p.Name) {
			continue
		}
		saysAnything = true
		s.split(p.Value, func(typed phrase) {
			offered := b.seen[typed.text] != 0 || guests.seen[typed.text] != 0
			if typed.length >= shortestChosen && !typed.is(isName) && !offered {
				b.typed.add(typed.text)
			}
		})
	}
	if saysAnything {
		b.changes = append(b.changes, id)
	}
}

// addAnswer notes what the user was shown. Earlier is their last visit to the same address.
func (b *browsing) addAnswer(a *answer, earlier visit) {
	const mostAlike = 50 // objects that are kept under one value, which is then no id
	shown := link{id: a.id}
	if earlier.whole {
		shown.absent = earlier.id
	}
	for to := range a.links {
		if b.links[to].id == 0 {
			b.links[to] = shown
		}
	}
	for text := range a.texts {
		if b.seen[text] == 0 {
			b.seen[text] = a.id
		}
	}
	for _, o := range a.objects {
		for _, m := range o.members {
			if len(b.objects[m.value]) < mostAlike {
				b.objects[m.value] = append(b.objects[m.value], o)
			}
		}
	}
}

// wasShown reports whether the application has shown the user a text that they did not write themselves.
func (b *browsing) wasShown(text hash) bool { return b.seen[text] != 0 && !b.typed.has(text) }

// linkTo returns the first link to an address that the user was given. The zero value is none.
func (b *browsing) linkTo(a address) link {
	if first, found := b.links[a.key]; found || !a.isVariant() {
		return first
	}
	return b.links[a.bare]
}

// listed reports whether an answer to the user has described the JSON record whose id ends an address.
func (b *browsing) listed(a address, record *answer) bool {
	if len(record.objects) == 0 {
		return false
	}
	id := hashOf(a.last)
	if a.inQuery && a.namesSomething() {
		id = hashOf(a.identifiers[len(a.identifiers)-1])
	}
	// The record is the outermost object, or is in an envelope. Those inside it, such as its author, may be seen anywhere.
	const largestEnvelope = 3
	for _, o := range slices.Backward(record.outerObjects(largestEnvelope + 1)) {
		if at := slices.IndexFunc(o.members, func(m member) bool { return m.value == id }); at >= 0 {
			return slices.ContainsFunc(b.objects[id], func(other object) bool {
				return slices.Contains(other.members, o.members[at]) && o.describesSame(other)
			})
		}
	}
	return false
}

// changedBetween reports whether the user changed anything between two exchanges.
func (b *browsing) changedBetween(from, to int64) bool {
	next, _ := slices.BinarySearch(b.changes, from)
	return next < len(b.changes) && b.changes[next] < to
}
