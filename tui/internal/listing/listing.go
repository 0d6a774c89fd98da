// Package listing turns the hits of a search into the lines of the history:
// one for each exchange, run of repeats or endpoint. Start with Source.
package listing

import (
	"context"
	"slices"
	"time"

	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/sitemap"
	"belay/internal/store"
	"belay/internal/store/memindex"
	"belay/tui/view"
)

// Shape says how hits become lines. The zero value gives each hit a line of its own.
type Shape struct {
	FoldRepeats bool
	HideStatic  bool
	Endpoints   bool
	OnlyLeft    bool  // of the endpoints, those that are neither tested nor done
	Within      int64 // if set, only the exchanges at the endpoint of this one are listed
}

// A Line stands for one or more exchanges.
type Line struct {
	Row   *memindex.Row  // the newest; nil for an endpoint
	Entry *sitemap.Entry // nil unless the line is an endpoint
	Count int
}

// ID returns the exchange that the line stands for, or 0 for the zero Line.
func (l Line) ID() int64 {
	switch {
	case l.Entry != nil:
		return l.Entry.Example()
	case l.Row != nil:
		return l.Row.ID()
	}
	return 0
}

// A List is the lines that a walk has found so far. It never changes.
type List struct {
	Lines    []Line
	Shape    Shape
	Main     httpmsg.Target // that most of the lines have
	Hits     int            // exchanges that the lines stand for
	Static   int            // and those left out as static files
	Coverage sitemap.Counts // of the endpoints that the filter selects
	Percent  int            // of the engagement that has been searched
	Done     bool
}

// Locate finds a line of an earlier list in this one. It returns -1 if the line is gone.
func (l List) Locate(old Line) int {
	return slices.IndexFunc(l.Lines, func(line Line) bool {
		switch {
		case line.Entry != nil && old.Entry != nil:
			return line.Entry.Key() == old.Entry.Key()
		case line.Count > 1 && line.Row != nil && old.Row != nil:
			return line.Row.RepeatKey() == old.Row.RepeatKey()
		}
		return line.ID() == old.ID()
	})
}

// A Walk builds a list a little at a time. It is for one goroutine at a time.
type Walk struct {
	source *Source
	search *memindex.Search
	shape  Shape

	pass    *memindex.Pass
	list    List
	hosts   view.Hosts
	siteMap *sitemap.Map         // nil unless the shape needs it
	hits    map[int64]bool       // for a list of endpoints
	repeats map[memindex.Row]int // indexes of lines
}

// Advance works until the list has enough lines or is done, but for no more than about 40 ms.
func (w *Walk) Advance(ctx context.Context, enough int) (List, error) {
	const moment = 40 * time.Millisecond
	if w.pass == nil {
		if err := w.begin(ctx); err != nil {
			return List{}, err
		}
	}
	isWholeMap := w.shape.Endpoints && w.pass.Query().Filter.Empty() // which needs no search
	for start := time.Now(); !isWholeMap && !w.pass.Done() && len(w.list.Lines) < enough && time.Since(start) < moment; {
		rows, err := w.pass.Next(ctx)
		if err != nil {
			return List{}, err
		}
		for _, row := range rows {
			w.add(row)
		}
	}
	list := w.list
	list.Shape, list.Main = w.shape, w.hosts.Main()
	list.Percent = w.pass.Percent()
	list.Done = w.pass.Done() || isWholeMap
	if len(w.repeats) > 0 { // their counts may yet rise
		list.Lines = slices.Clone(list.Lines)
	}
	if w.shape.Endpoints {
		err := w.endpointLines(&list)
		return list, err
	}
	return list, nil
}

func (w *Walk) begin(ctx context.Context) error {
	rules, err := w.source.scope(ctx)
	if err != nil {
		return err
	}
	w.repeats = map[memindex.Row]int{}
	w.hits, w.hosts = map[int64]bool{}, view.Hosts{}
	// The pass comes first, so that the map covers all that it will see.
	pass, err := w.search.Begin(ctx, rules)
	if err == nil && (w.shape.Endpoints || w.shape.Within != 0) {
		w.siteMap, err = w.source.siteMap.Current(ctx)
	}
	if err == nil {
		w.pass = pass
	}
	return err
}

func (w *Walk) add(row *memindex.Row) {
	switch {
	case w.shape.Endpoints:
		w.hits[row.ID()] = true
	case w.shape.Within != 0 && !w.isWithin(row.ID()):
		return
	case w.shape.HideStatic && isStatic(row.Summary()):
		w.list.Static++
		return
	case w.shape.FoldRepeats:
		w.addRepeat(row)
	default:
		w.list.Lines = append(w.list.Lines, Line{Row: row, Count: 1})
	}
	w.list.Hits++
	w.hosts[row.Summary().Target]++
}

func isStatic(s store.Summary) bool {
	return endpoint.Static(endpoint.Request{Method: s.Method, Path: s.Path})
}

// addRepeat counts a row on the line of its repeats, which it adds if need be.
func (w *Walk) addRepeat(row *memindex.Row) {
	i, known := w.repeats[row.RepeatKey()]
	if !known {
		i = len(w.list.Lines)
		w.repeats[row.RepeatKey()] = i
		w.list.Lines = append(w.list.Lines, Line{Row: row})
	}
	w.list.Lines[i].Count++
}
