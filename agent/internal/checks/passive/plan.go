package passive

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
)

// maxShapes bounds the calls for an endpoint whose every response differs.
const maxShapes = 20

// An Item is an exchange that stands for all the exchanges with its endpoint and shape.
type Item struct {
	store.Summary
	template string
}

// Plan returns the queue for Scan, sorted by host: the exchanges that q selects, that want accepts, and that the model
// has yet to read.
func (s *Scanner) Plan(ctx context.Context, q store.Query, want func(store.Summary) bool) (queue []Item, err error) {
	q.Scope, err = s.Scope(ctx)
	if err != nil {
		return nil, err
	}
	scanned, err := s.Store.ModelScans.Scanned(ctx)
	if err != nil {
		return nil, err
	}
	all, err := s.candidates(ctx, q, want)
	if err != nil {
		return nil, err
	}
	for _, item := range s.representatives(all, scanned) {
		if s.finished[item.ID] {
			continue
		}
		_, unanswered, err := s.load(ctx, item)
		if err != nil {
			return nil, err
		}
		if unanswered {
			queue = append(queue, item)
		}
	}
	slices.SortFunc(queue, func(a, b Item) int {
		return cmp.Or(cmp.Compare(a.Target.String(), b.Target.String()), cmp.Compare(a.ID, b.ID))
	})
	return queue, nil
}

// candidates returns the exchanges that could be scanned. It reads each response only once in a Scanner's life, to find
// its shape.
func (s *Scanner) candidates(ctx context.Context, q store.Query, want func(store.Summary) bool) ([]store.Summary, error) {
	var all []store.Summary
	unread := func(x store.Summary) bool {
		if !worthReading(x) || x.Verdict(q.Scope) != scope.In || !want(x) {
			return false
		}
		all = append(all, x)
		_, read := s.shapes[x.ID]
		return !read
	}
	for x, err := range s.Store.Exchanges.Each(ctx, q, unread) {
		if err != nil {
			return nil, err
		}
		s.shapes[x.ID] = shapeOf(httpmsg.Parse(x.Response))
	}
	return slices.DeleteFunc(all, func(x store.Summary) bool { return s.shapes[x.ID] == noText }), nil
}

// worthReading leaves out responses that have no text to read, and what belay sent, in which a model could quote its
// own words.
func worthReading(x store.Summary) bool {
	if x.Source == httpmsg.FromBelay || x.Status < http.StatusOK || x.Status == http.StatusNotModified {
		return false
	}
	if x.Type == "text/css" || strings.HasPrefix(x.Type, "image/") {
		return false
	}
	return x.Type == "" || httpmsg.IsTextType(x.Type)
}

// representatives picks one exchange for each endpoint, method, type, status and shape. It prefers an exchange that has
// been scanned, so that newer ones like it cost no call, and then a complete exchange.
func (s *Scanner) representatives(all []store.Summary, scanned []int64) (items []Item) {
	requests := make([]endpoint.Request, len(all))
	for i, x := range all { // the index serves as the id, since it has the same order
		requests[i] = endpoint.Request{ID: int64(i), Method: x.Method, Origin: x.Target.String(), Path: x.Path, Status: x.Status}
	}
	type outcome struct {
		method, mediaType string
		status            int
	}
	rank := func(r endpoint.Request) int {
		if _, wasScanned := slices.BinarySearch(scanned, all[r.ID].ID); wasScanned {
			return 0
		}
		if all[r.ID].Partial.Any() {
			return 2
		}
		return 1
	}
	for _, e := range endpoint.Fold(requests) {
		slices.SortFunc(e.Requests, func(a, b endpoint.Request) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.ID, b.ID)) })
		seen := map[outcome][]shape{}
		for _, r := range e.Requests {
			x := all[r.ID]
			o := outcome{method: x.Method, mediaType: x.Type, status: x.Status}
			if len(seen[o]) < maxShapes && !slices.Contains(seen[o], s.shapes[x.ID]) {
				seen[o] = append(seen[o], s.shapes[x.ID])
				items = append(items, Item{Summary: x, template: e.Template()})
			}
		}
	}
	return items
}
