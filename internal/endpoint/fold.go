package endpoint

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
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
func (e Endpoint) Template() string { return join(e.Segments) }

// Fold groups requests into endpoints by their paths alone, sorted by origin and template. Endpoints that only ever
// answered 404 come last.
func Fold(requests []Request) []Endpoint {
	byOrigin := map[string][]Request{}
	for _, r := range requests {
		byOrigin[r.Origin] = append(byOrigin[r.Origin], r)
	}
	var found, missing []Endpoint
	for _, origin := range slices.Sorted(maps.Keys(byOrigin)) {
		for _, e := range foldOrigin(byOrigin[origin]) {
			if e.Found > 0 {
				found = append(found, e)
			} else {
				missing = append(missing, e)
			}
		}
	}
	return append(found, missing...)
}

func foldOrigin(requests []Request) (all []Endpoint) {
	slices.SortFunc(requests, func(a, b Request) int { return cmp.Compare(b.ID, a.ID) })
	paths := make([]Path, len(requests))
	for i, r := range requests {
		paths[i] = Path{Text: Template(r.Path), Found: r.Status != http.StatusNotFound}
	}
	learned := Learn(paths, Clues{})
	places := map[string]int{}
	for i, r := range requests {
		segments := learned.segments(paths[i].Text)
		at, known := places[join(segments)]
		if !known {
			at = len(all)
			places[join(segments)] = at
			all = append(all, Endpoint{Origin: r.Origin, Segments: segments})
		}
		all[at].Requests = append(all[at].Requests, r)
		if paths[i].Found {
			all[at].Found++
		}
	}
	slices.SortFunc(all, func(a, b Endpoint) int { return cmp.Compare(a.Template(), b.Template()) })
	return all
}
