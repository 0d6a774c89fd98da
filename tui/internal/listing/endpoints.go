package listing

import (
	"context"
	"slices"
	"sync"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/internal/store/memindex"
)

// Endpoint names a template, such as /orders/{id}, at an origin.
type Endpoint struct{ Origin, Template string }

type ranked struct {
	Endpoint
	rank int
}

// A Group is what a line says of the hits at one endpoint. It never changes.
type Group struct {
	*ranked
	Methods  []string
	Statuses []int
}

// with returns a group that covers s too. g may be nil.
func (g *Group) with(at *ranked, s store.Summary) *Group {
	const most = 16 // more than a line can show
	if g == nil {
		return &Group{at, []string{s.Method}, []int{s.Status}}
	}
	if len(g.Methods) < most && !slices.Contains(g.Methods, s.Method) {
		g = &Group{at, slices.Sorted(slices.Values(append(slices.Clip(g.Methods), s.Method))), g.Statuses}
	}
	if len(g.Statuses) < most && !slices.Contains(g.Statuses, s.Status) {
		g = &Group{at, g.Methods, slices.Sorted(slices.Values(append(slices.Clip(g.Statuses), s.Status)))}
	}
	return g
}

// Endpoints knows the endpoint of each exchange. It folds the whole engagement,
// so that a filter changes which templates are listed but never what they are.
// It is safe for concurrent use.
type Endpoints struct {
	store *store.Store
	all   *memindex.Search

	mu       sync.Mutex
	revision int64
	folded   folded
}

// folded is the endpoints at one revision. It never changes.
type folded struct {
	of        map[int64]*ranked
	unvisited unvisited
}

// NewEndpoints folds nothing until a walk needs it.
func NewEndpoints(st *store.Store, index *memindex.Index) *Endpoints {
	return &Endpoints{store: st, all: index.Search(filter.Filter{})}
}

func (e *Endpoints) current(ctx context.Context) (folded, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	revision, err := e.store.Revision(ctx)
	if err != nil || e.folded.of != nil && revision == e.revision {
		return e.folded, err
	}
	mentions, err := e.store.Checks.Mentions(ctx)
	if err != nil {
		return folded{}, err
	}
	scripts := map[int64]*memindex.Row{}
	for _, m := range mentions {
		scripts[m.Script] = nil
	}
	requests, err := e.requests(ctx, scripts)
	if err != nil {
		return folded{}, err
	}
	e.revision = revision
	e.folded = folded{make(map[int64]*ranked, len(requests)), unvisited{endpoint.Unvisited(mentions, slices.Values(requests)), scripts}}
	for rank, one := range endpoint.Fold(requests) {
		at := &ranked{Endpoint{one.Origin, one.Template()}, rank}
		for _, request := range one.Requests {
			e.folded.of[request.ID] = at
		}
	}
	return e.folded, nil
}

// requests also fills in the rows that are wanted.
func (e *Endpoints) requests(ctx context.Context, wanted map[int64]*memindex.Row) (requests []endpoint.Request, err error) {
	count, err := e.store.Exchanges.Count(ctx)
	if err != nil {
		return nil, err
	}
	requests = make([]endpoint.Request, 0, count)
	origins := map[httpmsg.Target]string{}
	pass, err := e.all.Begin(ctx, scope.Scope{})
	for err == nil && !pass.Done() {
		var rows []*memindex.Row
		rows, err = pass.Next(ctx)
		for _, row := range rows {
			s := row.Summary()
			if _, ok := wanted[s.ID]; ok {
				wanted[s.ID] = row
			}
			if origins[s.Target] == "" {
				origins[s.Target] = s.Target.URL("")
			}
			requests = append(requests, endpoint.Request{ID: s.ID, Method: s.Method, Origin: origins[s.Target], Path: s.Path, Status: s.Status})
		}
	}
	return requests, err
}
