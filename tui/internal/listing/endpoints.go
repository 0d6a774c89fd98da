package listing

import (
	"context"
	"math"
	"slices"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/scope"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/internal/store/memindex"
	"belay/internal/wait"
)

// Endpoint names a template, such as /orders/{id}, at an origin.
type Endpoint struct{ Origin, Template string }

// ranked is an endpoint and its place in the list of endpoints.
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
		return &Group{ranked: at, Methods: []string{s.Method}, Statuses: []int{s.Status}}
	}
	if len(g.Methods) < most && !slices.Contains(g.Methods, s.Method) {
		g = &Group{ranked: at, Methods: slices.Sorted(slices.Values(append(slices.Clip(g.Methods), s.Method))), Statuses: g.Statuses}
	}
	if len(g.Statuses) < most && !slices.Contains(g.Statuses, s.Status) {
		g = &Group{ranked: at, Methods: g.Methods, Statuses: slices.Sorted(slices.Values(append(slices.Clip(g.Statuses), s.Status)))}
	}
	return g
}

// A Source is the engagement's traffic, for searches and walks to read. It is safe for concurrent use.
type Source struct {
	store *store.Store
	scope scope.Current
	index *memindex.Index
	all   *memindex.Search

	folding  wait.Lock // guards the fields below
	revision int64
	folded   folded
}

// NewSource reads nothing until a walk needs it.
func NewSource(st *store.Store, current scope.Current) *Source {
	index := memindex.New(st.Exchanges)
	return &Source{store: st, scope: current, index: index, all: index.Search(filter.Filter{}), folding: wait.NewLock()}
}

// Search returns the search for a filter. It remembers its hits from one walk to the next.
func (s *Source) Search(f filter.Filter) *memindex.Search { return s.index.Search(f) }

// Walk returns a walk over the hits of a search.
func (s *Source) Walk(search *memindex.Search, shape Shape) *Walk {
	return &Walk{source: s, search: search, shape: shape}
}

// folded is the endpoints at one revision. It never changes.
type folded struct {
	of        map[int64]*ranked
	unvisited unvisited
}

// endpoints returns the endpoint of each exchange. It folds the whole engagement,
// so that a filter changes which templates are listed but never what they are.
func (s *Source) endpoints(ctx context.Context) (folded, error) {
	if err := s.folding.Lock(ctx); err != nil {
		return folded{}, err
	}
	defer s.folding.Unlock()
	revision, err := s.store.Revision(ctx)
	if err != nil || s.folded.of != nil && revision == s.revision {
		return s.folded, err
	}
	mentions, err := s.store.Checks.Mentions(ctx)
	if err != nil {
		return folded{}, err
	}
	scripts := map[int64]*memindex.Row{}
	for _, m := range mentions {
		scripts[m.Script] = nil
	}
	requests, err := s.requests(ctx, scripts)
	if err != nil {
		return folded{}, err
	}
	s.revision = revision
	s.folded = folded{
		of:        make(map[int64]*ranked, len(requests)),
		unvisited: unvisited{endpoint.Unvisited(mentions, slices.Values(requests)), scripts},
	}
	for rank, one := range endpoint.Fold(requests) {
		at := &ranked{Endpoint{one.Origin, one.Template()}, rank}
		for _, request := range one.Requests {
			s.folded.of[request.ID] = at
		}
	}
	return s.folded, nil
}

// requests returns every request. It also fills in wanted, with the row of each id that is a key there.
func (s *Source) requests(ctx context.Context, wanted map[int64]*memindex.Row) (requests []endpoint.Request, err error) {
	count, err := s.store.Exchanges.Count(ctx)
	if err != nil {
		return nil, err
	}
	requests = make([]endpoint.Request, 0, count)
	origins := map[httpmsg.Target]string{}
	pass, err := s.all.Begin(ctx, scope.Scope{})
	for err == nil && !pass.Done() {
		var rows []*memindex.Row
		rows, err = pass.Next(ctx)
		for _, row := range rows {
			x := row.Summary()
			if _, ok := wanted[x.ID]; ok {
				wanted[x.ID] = row
			}
			if origins[x.Target] == "" {
				origins[x.Target] = x.Target.URL("")
			}
			request := endpoint.Request{ID: x.ID, Method: x.Method, Origin: origins[x.Target], Path: x.Path, Status: x.Status}
			requests = append(requests, request)
		}
	}
	return requests, err
}

// unvisited is the endpoints that only scripts name, and the rows of those scripts.
type unvisited struct {
	mentions []endpoint.Mention
	scripts  map[int64]*memindex.Row
}

// addUnvisited lists the endpoints that only scripts name, after the others. The row of each line is its script.
func (w *Walk) addUnvisited() error {
	u := w.unvisited
	w.unvisited = unvisited{}
	mentions, err := w.pass.FilterMentions(u.mentions)
	for i, m := range endpoint.Gather(mentions) {
		if script := u.scripts[m.Script]; script != nil {
			at := &ranked{Endpoint{m.Target.URL(""), m.Template}, math.MaxInt32/2 + i}
			w.list.Lines = append(w.list.Lines, Line{Row: script, Group: &Group{ranked: at, Methods: m.Methods}})
			w.list.Unvisited++
		}
	}
	return err
}

// Unvisited reports whether the line is an endpoint that only a script names.
func (l Line) Unvisited() bool { return l.Group != nil && l.Count == 0 }

// LastName returns the template's last plain name, which its script must spell out.
func (e Endpoint) LastName() (name string) {
	for segment := range strings.SplitSeq(e.Template, "/") {
		if segment != "" && !strings.HasPrefix(segment, "{") {
			name = segment
		}
	}
	return name
}
