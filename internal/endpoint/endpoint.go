// Package endpoint folds requests into templates such as /orders/{id}. It works
// on the text that it is given, captured or redacted.
package endpoint

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Request is what folding needs of an exchange.
type Request struct {
	ID             int64
	Method, Origin string
	Path           string // the query is ignored
	Status         int    // 0 with no response
}

// Endpoint is the requests that share a template.
type Endpoint struct {
	Origin   string
	Segments []Segment
	Requests []Request // newest first
	Found    int       // how many of them got no 404
}

// Template returns the path with its placeholders.
func (e Endpoint) Template() string {
	var b strings.Builder
	for _, s := range e.Segments {
		b.WriteString("/" + s.String())
	}
	return b.String()
}

// Example returns the newest request that succeeded, or else the newest.
func (e Endpoint) Example() Request {
	return e.Requests[max(0, slices.IndexFunc(e.Requests, func(r Request) bool { return r.Status/100 == 2 }))]
}

// Methods returns the newest request of each method, in the methods' order.
func (e Endpoint) Methods() []Request {
	return distinct(e.Requests, func(r Request) string { return r.Method })
}

// Statuses returns the newest request of each status, in the statuses' order.
func (e Endpoint) Statuses() []Request {
	return distinct(e.Requests, func(r Request) int { return r.Status })
}

func distinct[K cmp.Ordered](requests []Request, key func(Request) K) []Request {
	newest := map[K]Request{}
	for _, r := range slices.Backward(requests) {
		newest[key(r)] = r
	}
	return slices.SortedFunc(maps.Values(newest), func(a, b Request) int { return cmp.Compare(key(a), key(b)) })
}

// Fold returns the endpoints by origin and template. Those that were never found come last.
func Fold(requests []Request) []Endpoint {
	byOrigin := map[string][]member{}
	for i, r := range requests {
		texts, _ := Split(r.Path)
		byOrigin[r.Origin] = append(byOrigin[r.Origin], member{&requests[i], texts})
	}
	var f folder
	for _, origin := range slices.Sorted(maps.Keys(byOrigin)) {
		f.fold(nil, byOrigin[origin])
	}
	return append(f.found, f.missing...)
}

// A member is a request with the segments that are still to be folded.
type member struct {
	*Request
	rest []string
}

func (m member) found() bool { return m.Status != 404 }

type folder struct{ found, missing []Endpoint }

func (f *folder) fold(prefix []Segment, members []member) {
	var here []member
	below := map[Segment][]member{}
	for _, m := range members {
		if len(m.rest) == 0 {
			here = append(here, m)
		} else {
			next := classify(m.rest[0])
			below[next] = append(below[next], member{m.Request, m.rest[1:]})
		}
	}
	f.add(prefix, here)
	for _, name := range slugs(prefix, below) {
		slug := Segment{Slug, extensionOf(name.Text)}
		below[slug] = append(below[slug], below[name]...)
		delete(below, name)
	}
	for _, next := range slices.SortedFunc(maps.Keys(below), func(a, b Segment) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Text, b.Text)) }) {
		f.fold(append(slices.Clip(prefix), next), below[next])
	}
}

func (f *folder) add(segments []Segment, members []member) {
	if len(members) == 0 {
		return
	}
	e := Endpoint{Origin: members[0].Origin, Segments: segments}
	slices.SortFunc(members, func(a, b member) int { return cmp.Compare(b.ID, a.ID) })
	for _, m := range members {
		if e.Requests = append(e.Requests, *m.Request); m.found() {
			e.Found++
		}
	}
	if e.Found > 0 {
		f.found = append(f.found, e)
	} else {
		f.missing = append(f.missing, e)
	}
}

// slugs returns the siblings that are too many to be routes. A wrong fold hides an endpoint from
// the tester, so it takes more of them where routes are likely, and a word list's misses count apart.
func slugs(prefix []Segment, siblings map[Segment][]member) (folded []Segment) {
	var parent Segment
	if len(prefix) > 0 {
		parent = prefix[len(prefix)-1]
	}
	var words, titles, misses []Segment
	for s, members := range siblings {
		switch {
		case s.Kind != Literal:
		case !slices.ContainsFunc(members, member.found):
			misses = append(misses, s)
		case isRoute(s.Text):
		case strings.Count(s.Text, "-") >= 2:
			titles = append(titles, s)
		default:
			words = append(words, s)
		}
	}
	const few, many, crowd = 5, 20, 150
	enoughWords, enoughTitles := many, few
	switch {
	case parent.Kind != Literal || isRoot(parent.Text):
		enoughWords, enoughTitles = crowd, many
	case strings.HasSuffix(parent.Text, "s"): // a collection
		enoughWords = few
	}
	if len(words)+len(titles) >= enoughWords {
		folded = slices.Concat(words, titles)
	} else if len(titles) >= enoughTitles {
		folded = titles
	}
	if len(misses) >= many || folded != nil {
		folded = append(folded, misses...)
	}
	return folded
}
