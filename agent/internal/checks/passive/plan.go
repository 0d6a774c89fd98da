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

// An Item is an exchange that stands for all of its endpoint and shape.
type Item struct {
	store.Summary
	template string
}

// Plan returns what the model has yet to read of the exchanges that q selects and want accepts, host by host.
func (s *Scanner) Plan(ctx context.Context, q store.Query, want func(store.Summary) bool) (queue []Item, err error) {
	if q.Scope, err = s.Scope(ctx); err != nil {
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
	for _, item := range s.oneOfEach(all, scanned) {
		if s.settled[item.ID] {
			continue
		}
		_, wanted, err := s.load(ctx, item)
		if err != nil {
			return nil, err
		}
		if wanted {
			queue = append(queue, item)
		}
	}
	slices.SortFunc(queue, func(a, b Item) int {
		return cmp.Or(cmp.Compare(a.Target.String(), b.Target.String()), cmp.Compare(a.ID, b.ID))
	})
	return queue, nil
}

// candidates reads each response once in a scanner's life, for its shape.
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

// worthReading leaves out what belay sent, where a model could quote its own words.
func worthReading(x store.Summary) bool {
	if x.Source == httpmsg.FromBelay || x.Status < http.StatusOK || x.Status == http.StatusNotModified {
		return false
	}
	if x.Type == "text/css" || strings.HasPrefix(x.Type, "image/") {
		return false
	}
	return x.Type == "" || httpmsg.IsTextType(x.Type)
}

// oneOfEach prefers an exchange that has been scanned, so that newer ones like it cost no call.
func (s *Scanner) oneOfEach(all []store.Summary, scanned []int64) (items []Item) {
	requests := make([]endpoint.Request, len(all))
	for i, x := range all { // the index stands in for the id, and has its order
		requests[i] = endpoint.Request{ID: int64(i), Method: x.Method, Origin: x.Target.String(), Path: x.Path, Status: x.Status}
	}
	type outcome struct {
		method, mediaType string
		status            int
	}
	rank := func(r endpoint.Request) int {
		if _, was := slices.BinarySearch(scanned, all[r.ID].ID); was {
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
			o := outcome{x.Method, x.Type, x.Status}
			if len(seen[o]) < maxShapes && !slices.Contains(seen[o], s.shapes[x.ID]) {
				seen[o], items = append(seen[o], s.shapes[x.ID]), append(items, Item{x, e.Template()})
			}
		}
	}
	return items
}
