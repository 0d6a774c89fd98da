package sitemap

import (
	"cmp"
	"context"
	"strings"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

// Through returns the map as a model may see it: without what q's scope hides, and put together again from the addresses as
// q's view shows them. So whether two requests share an entry, and the order of the entries, tell nothing of a hidden value.
//
// An endpoint that was never visited stays only if shown accepts its mention. The entries' texts are good for sorting and
// matching, but are not cleared to leave.
func (m *Map) Through(ctx context.Context, st *store.Store, q store.Query, shown func(Mention) (bool, error)) (*Map, error) {
	v := viewer{from: m, view: q.View, seen: &Map{templates: m.templates, records: m.records}, routes: map[int32]int32{}}
	for s, err := range st.Exchanges.Summaries(ctx, store.Range{}) {
		if at, found := findVisit(m.visits, s.ID); found && err == nil && !q.Hides(s) {
			err = v.add(m.visits[at], s)
		}
		if err != nil {
			return nil, err
		}
	}
	seen := v.seen
	seen.records.makers = capturedMakers{m}
	seen.records.marks = nil
	a := newAssembler(seen)
	a.addRoutes(func(r route) string { return m.Template(r.Key.Target, r.Key.Shape) })
	for _, e := range m.Entries {
		if e.Done {
			seen.records.marks = append(seen.records.marks, e.newMarks()...)
		}
		if len(e.Exchanges) > 0 || e.Mention.Exchange == 0 || e.namedBySent || q.Hides(e.unsent()) {
			continue
		}
		ok, err := shown(e.Mention)
		if err != nil {
			return nil, err
		}
		if ok {
			a.addMention(&named{Mention: e.Mention, Fields: e.Fields}, Key{e.Target, e.Mention.Method, e.Template, e.Operation})
		}
	}
	a.finish()
	return seen, nil
}

// A viewer gives visits the routes that a view shows.
type viewer struct {
	from, seen *Map
	view       store.View
	routes     map[int32]int32 // from the captured routes of one map to those of the other
}

// add looks at a captured route once. Each of belay's own requests shows as its author wrote it, so it gets a route to itself.
func (v *viewer) add(one visit, s store.Summary) error {
	original := v.from.routes[one.Route]
	at, known := v.routes[one.Route]
	if !known {
		method, methodErr := v.view.Method(s)
		url, urlErr := v.view.URL(s)
		host, hostErr := v.view.Host(store.Summary{Target: s.Target})
		if err := cmp.Or(methodErr, urlErr, hostErr); err != nil {
			return err
		}
		_, rest, _ := strings.Cut(url, "://")
		r := route{Key: original.Key, Fields: original.Fields}
		r.Key.Method, r.Key.Shape = method, endpoint.Shape(rest[strings.IndexByte(rest+"/", '/'):])
		if written, _, err := httpmsg.SplitURL(url); r.Key.Sent && err == nil && !strings.EqualFold(written.Host, host) {
			r.Key.Target = written // a guess at the host behind an alias
		}
		at = int32(len(v.seen.routes))
		v.seen.routes = append(v.seen.routes, r)
		if !r.Key.Sent {
			v.routes[one.Route] = at
		}
	}
	one.Route = at
	v.seen.visits = append(v.seen.visits, one)
	return nil
}

// capturedMakers knows no maker of belay's own requests, since a model may have chosen that name.
type capturedMakers struct{ *Map }

func (c capturedMakers) NameOfMaker(exchange int64) string {
	if at, found := findVisit(c.visits, exchange); !found || c.routes[c.visits[at].Route].Key.Sent {
		return ""
	}
	return c.records.makers.NameOfMaker(exchange)
}
