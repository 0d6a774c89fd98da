// Package listing turns the hits of a search into the lines of the history:
// one for each exchange, run of repeats or endpoint. Start with Source.
package listing

import (
	"cmp"
	"context"
	"slices"
	"time"

	"belay/internal/endpoint"
	"belay/internal/store"
	"belay/internal/store/memindex"
)

// Shape says how hits become lines. The zero value gives each hit a line of its own.
type Shape struct {
	FoldRepeats bool
	HideStatic  bool
	Endpoints   bool
	Within      Endpoint // if set, only its exchanges are listed
}

// A Line stands for one or more exchanges.
type Line struct {
	Row   *memindex.Row // the newest, or the script that names an unvisited endpoint
	Count int
	Group *Group // nil unless the line is an endpoint
}

// A List is the lines that a walk has found so far. It never changes.
type List struct {
	Lines     []Line
	Shape     Shape
	Hits      int // exchanges that the lines stand for
	Static    int // and those left out as static files
	Unvisited int // lines for endpoints that only scripts name
	Percent   int // of the engagement that has been searched
	Done      bool
}

// Locate finds a line of an earlier list in this one. It returns -1 if the line is gone.
func (l List) Locate(old Line) int {
	return slices.IndexFunc(l.Lines, func(line Line) bool {
		switch {
		case line.Group != nil && old.Group != nil:
			return line.Group.Endpoint == old.Group.Endpoint
		case line.Count > 1 && line.Group == nil:
			return line.Row.RepeatKey() == old.Row.RepeatKey()
		}
		return line.Row.ID() == old.Row.ID()
	})
}

// A Walk builds a list a little at a time. It is for one goroutine at a time.
type Walk struct {
	source *Source
	search *memindex.Search
	shape  Shape

	pass       *memindex.Pass
	list       List
	endpointOf map[int64]*ranked
	unvisited  unvisited            // until they are listed
	repeats    map[memindex.Row]int // indexes of lines
	groups     map[*ranked]int
}

// Advance works until the list has enough lines or is done, but for no more than about 40 ms.
func (w *Walk) Advance(ctx context.Context, enough int) (List, error) {
	const moment = 40 * time.Millisecond
	if w.pass == nil {
		if err := w.begin(ctx); err != nil {
			return List{}, err
		}
	}
	for start := time.Now(); !w.pass.Done() && len(w.list.Lines) < enough && time.Since(start) < moment; {
		rows, err := w.pass.Next(ctx)
		if err != nil {
			return List{}, err
		}
		for _, row := range rows {
			w.add(row)
		}
	}
	if w.pass.Done() && w.shape.Endpoints {
		if err := w.addUnvisited(); err != nil {
			return List{}, err
		}
	}
	list := w.list
	list.Shape = w.shape
	list.Percent = w.pass.Percent()
	list.Done = w.pass.Done()
	if len(w.repeats)+len(w.groups) > 0 { // their counts may yet rise
		list.Lines = slices.Clone(list.Lines)
	}
	if len(w.groups) > 0 {
		slices.SortFunc(list.Lines, func(a, b Line) int { return cmp.Compare(a.Group.rank, b.Group.rank) })
	}
	return list, nil
}

func (w *Walk) begin(ctx context.Context) error {
	rules, err := w.source.scope(ctx)
	if err != nil {
		return err
	}
	w.repeats = map[memindex.Row]int{}
	w.groups = map[*ranked]int{}
	// The pass comes first, so that the endpoints cover all that it will see.
	w.pass, err = w.search.Begin(ctx, rules)
	if err != nil || !w.shape.Endpoints && w.shape.Within == (Endpoint{}) {
		return err
	}
	now, err := w.source.endpoints(ctx)
	w.endpointOf = now.of
	w.unvisited = now.unvisited
	return err
}

func (w *Walk) add(row *memindex.Row) {
	at := w.endpointOf[row.ID()]
	switch {
	case w.endpointOf != nil && at == nil: // it was deleted meanwhile
		return
	case w.shape.Within != Endpoint{} && at.Endpoint != w.shape.Within:
		return
	case w.shape.HideStatic && isStatic(row.Summary()):
		w.list.Static++
		return
	case w.shape.Endpoints:
		line := lineFor(&w.list, w.groups, at, row)
		line.Group = line.Group.with(at, row.Summary())
	case w.shape.FoldRepeats:
		lineFor(&w.list, w.repeats, row.RepeatKey(), row)
	default:
		w.list.Lines = append(w.list.Lines, Line{Row: row, Count: 1})
	}
	w.list.Hits++
}

func isStatic(s store.Summary) bool {
	return endpoint.Static(endpoint.Request{Method: s.Method, Path: s.Path})
}

// lineFor counts row on the line of its key, which it adds if need be.
func lineFor[K comparable](list *List, lines map[K]int, key K, row *memindex.Row) *Line {
	i, known := lines[key]
	if !known {
		i = len(list.Lines)
		lines[key] = i
		list.Lines = append(list.Lines, Line{Row: row})
	}
	list.Lines[i].Count++
	return &list.Lines[i]
}
