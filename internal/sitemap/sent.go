package sitemap

import (
	"net/http"
	"slices"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
)

// addSent gives belay's own requests to the entries that they fit. They teach no template, since a probe can have any path.
// One that fits none gets an entry only if it found something.
func (a *assembler) addSent() {
	var paths *pathIndex
	for i, r := range a.routes {
		if !r.Key.Sent || a.visited[i] == nil {
			continue
		}
		if paths == nil {
			paths = indexPaths(a.drafts)
		}
		key := Key{r.Key.Target, r.Key.Method, r.Key.Shape, r.Key.Operation}
		key.Template = paths.templateOf(key)
		d := a.entryOfSent(key, paths)
		if d == nil && !r.Key.Probe && isPlain(r.Key.Shape) && slices.ContainsFunc(a.visited[i], foundSomething) {
			d = a.newDraft(key, Belay)
		}
		if d != nil {
			d.sent = append(d.sent, a.visited[i]...)
			a.ofRoute[i] = d
		}
	}
}

func (a *assembler) entryOfSent(key Key, paths *pathIndex) *draft {
	if d := a.find(key); d != nil {
		return d
	}
	if d := a.find(Key{Target: key.Target, Template: key.Template}); d != nil && d.Method == "" {
		d.Method = key.Method // which no script had said
		return d
	}
	// A probe may stand in the very parameter that picks the page or the action.
	path, _, _ := strings.Cut(key.Template, "?")
	for _, d := range paths.drafts[locationOf(key.Target, path)] {
		if d.Method == key.Method && d.captured != nil && !isGraphQL(key.Operation) {
			return d
		}
	}
	return nil
}

// A pathIndex finds entries by their paths alone.
type pathIndex struct {
	patterns map[httpmsg.Target]*endpoint.Patterns
	drafts   map[location][]*draft
}

func indexPaths(drafts []*draft) *pathIndex {
	x := &pathIndex{patterns: map[httpmsg.Target]*endpoint.Patterns{}, drafts: map[location][]*draft{}}
	for _, d := range drafts {
		if x.patterns[d.Target] == nil {
			x.patterns[d.Target] = &endpoint.Patterns{}
		}
		path, _, _ := strings.Cut(d.Template, "?")
		x.patterns[d.Target].Add(path)
		at := locationOf(d.Target, path)
		x.drafts[at] = append(x.drafts[at], d)
	}
	return x
}

// templateOf returns the template that the shape in a key fits, or else that shape.
func (x *pathIndex) templateOf(key Key) string {
	if known := x.patterns[key.Target]; known != nil {
		if matched := known.Match(key.Template); matched != "" {
			return matched + endpoint.Selector(key.Template)
		}
	}
	return key.Template
}

func foundSomething(v visit) bool {
	return !slices.Contains([]int32{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, v.Status)
}

// isPlain reports whether an address has none of the signs of a probe. The markers of the active checks start with "belay".
func isPlain(address string) bool {
	return !strings.ContainsAny(address, "%'\"<>()\\ ") && !containsAny(address+"/", "/../", "/./", "///", "belay")
}
