package listing

import (
	"belay/internal/sitemap"
	"belay/tui/view"
)

// endpointLines adds a line for each endpoint that has a hit so far, and for each unvisited one that the filter selects.
// The map is of the whole engagement, so a filter changes which templates are listed but never what they are.
func (w *Walk) endpointLines(list *List) (err error) {
	entries := w.siteMap.Entries
	if query := w.pass.Query(); !query.Filter.Empty() {
		entries, err = w.siteMap.Narrow(query, w.hits)
	}
	list.Coverage = sitemap.Tally(entries)
	hosts := view.Hosts{}
	for i := range entries {
		switch e := &entries[i]; {
		case w.shape.HideStatic && e.IsStatic():
			list.Static += e.Seen()
		case !w.shape.OnlyLeft || e.Left():
			list.Lines = append(list.Lines, Line{Entry: e, Count: e.Seen()})
			hosts[e.Target]++
		}
	}
	list.Main = hosts.Main()
	return err
}

// isWithin reports whether an exchange is at the endpoint that the walk is confined to.
func (w *Walk) isWithin(exchange int64) bool {
	wanted, exists := w.siteMap.EntryOf(w.shape.Within)
	own, found := w.siteMap.EntryOf(exchange)
	return exists && found && own == wanted
}

// Unvisited reports whether the line is an endpoint that no request has reached.
func (l Line) Unvisited() bool { return l.Entry != nil && l.Count == 0 }
