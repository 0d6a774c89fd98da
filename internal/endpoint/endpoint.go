// Package endpoint folds requests into templates such as /orders/{id}. It works on the text that it is given, captured
// or redacted. Fold groups many requests, Template handles a single path, and Unvisited finds the endpoints that
// scripts mention but no request has reached.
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

// An Endpoint is a group of requests that share an origin and a template.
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

// Methods returns the newest request of each method, sorted by method.
func (e Endpoint) Methods() []Request {
	return newestPerKey(e.Requests, func(r Request) string { return r.Method })
}

// Statuses returns the newest request of each status, sorted by status.
func (e Endpoint) Statuses() []Request {
	return newestPerKey(e.Requests, func(r Request) int { return r.Status })
}

func newestPerKey[K cmp.Ordered](requests []Request, key func(Request) K) []Request {
	newest := map[K]Request{}
	for _, r := range slices.Backward(requests) {
		newest[key(r)] = r
	}
	return slices.SortedFunc(maps.Values(newest), func(a, b Request) int { return cmp.Compare(key(a), key(b)) })
}

// Fold groups requests into endpoints, sorted by origin and template. Endpoints that only ever answered 404 come last.
func Fold(requests []Request) []Endpoint {
	byOrigin := map[string][]pendingRequest{}
	for i, r := range requests {
		texts, _ := Split(r.Path)
		byOrigin[r.Origin] = append(byOrigin[r.Origin], pendingRequest{&requests[i], texts})
	}
	var b treeBuilder
	for _, origin := range slices.Sorted(maps.Keys(byOrigin)) {
		b.fold(nil, byOrigin[origin])
	}
	return append(b.found, b.missing...)
}

// A pendingRequest is a request with the segments that are still to be folded.
type pendingRequest struct {
	*Request
	rest []string
}

func (m pendingRequest) found() bool { return m.Status != 404 }

// A treeBuilder walks the paths of one origin segment by segment, and collects the endpoints. Those in missing only
// ever answered 404.
type treeBuilder struct{ found, missing []Endpoint }

func (b *treeBuilder) fold(prefix []Segment, requests []pendingRequest) {
	var here []pendingRequest
	below := map[Segment][]pendingRequest{}
	for _, m := range requests {
		if len(m.rest) == 0 {
			here = append(here, m)
		} else {
			next := classify(m.rest[0])
			below[next] = append(below[next], pendingRequest{m.Request, m.rest[1:]})
		}
	}
	b.add(prefix, here)
	for _, name := range slugSiblings(prefix, below) {
		slug := Segment{Slug, extensionOf(name.Text)}
		below[slug] = append(below[slug], below[name]...)
		delete(below, name)
	}
	byKindAndText := func(x, y Segment) int { return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Text, y.Text)) }
	for _, next := range slices.SortedFunc(maps.Keys(below), byKindAndText) {
		b.fold(append(slices.Clip(prefix), next), below[next])
	}
}

func (b *treeBuilder) add(segments []Segment, requests []pendingRequest) {
	if len(requests) == 0 {
		return
	}
	e := Endpoint{Origin: requests[0].Origin, Segments: segments}
	slices.SortFunc(requests, func(x, y pendingRequest) int { return cmp.Compare(y.ID, x.ID) })
	for _, m := range requests {
		e.Requests = append(e.Requests, *m.Request)
		if m.found() {
			e.Found++
		}
	}
	if e.Found > 0 {
		b.found = append(b.found, e)
	} else {
		b.missing = append(b.missing, e)
	}
}

// slugSiblings returns the literal segments under one prefix that are too many to be routes, and so become {slug}. A
// wrong fold hides an endpoint from the tester, so more siblings are needed where routes are likely. The 404s of a word
// list are counted separately.
func slugSiblings(prefix []Segment, siblings map[Segment][]pendingRequest) (folded []Segment) {
	var parent Segment
	if len(prefix) > 0 {
		parent = prefix[len(prefix)-1]
	}
	var words, titles, misses []Segment
	for s, requests := range siblings {
		switch {
		case s.Kind != Literal:
		case !slices.ContainsFunc(requests, pendingRequest.found):
			misses = append(misses, s)
		case isRoute(s.Text):
		case strings.Count(s.Text, "-") >= 2:
			titles = append(titles, s)
		default:
			words = append(words, s)
		}
	}
	const few, many, veryMany = 5, 20, 150
	enoughWords, enoughTitles := many, few
	switch {
	case parent.Kind != Literal || isRoot(parent.Text):
		enoughWords, enoughTitles = veryMany, many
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

// Template returns the template of a single path. It never has a {slug}, because only a path's siblings can show one.
func Template(pathAndQuery string) string {
	texts, _ := Split(pathAndQuery)
	for i, text := range texts {
		texts[i] = classify(text).String()
	}
	return "/" + strings.Join(texts, "/")
}
