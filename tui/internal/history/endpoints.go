package history

import (
	"cmp"
	"context"
	"strings"

	"belay/internal/store/filter"
	"belay/tui/internal/listing"
	"belay/tui/internal/ui"
)

// This file is the list as the map of endpoints.

// MapCommand is /map.
func (l *List) MapCommand(_ ui.State, argument string) (ui.Intent, error) {
	first, rest, _ := strings.Cut(argument, " ")
	onlyLeft := strings.EqualFold(first, "left")
	if onlyLeft {
		argument = strings.TrimSpace(rest)
	}
	if _, err := filter.Parse(argument); err != nil {
		return nil, err
	}
	l.Filter(argument)
	keep := cmp.Or(l.entered, l.wanted, l.selected())
	if keep.Entry == nil {
		keep = listing.Line{}
	}
	l.shape.Endpoints, l.shape.OnlyLeft, l.shape.Within, l.entered = true, onlyLeft, 0, listing.Line{}
	l.restart(keep)
	return ui.Focus(ui.Map), nil
}

func (l *List) visit(ui.State) ui.Intent {
	e := l.selected().Entry
	if e == nil {
		return nil
	}
	return ui.VisitEndpoint(e.Key())
}

// toggleDone shows the mark at once, so that a second press undoes it even before the map has been read again.
func (l *List) toggleDone(ui.State) ui.Intent {
	selected := l.selected().Entry
	if selected == nil {
		return nil
	}
	e := *selected
	e.Done = !e.Done
	l.loaded.Lines[l.at()].Entry = &e
	l.load.abandonWalk() // its lines would lack the mark
	return ui.InOrder(func(ctx context.Context) ui.Intent {
		if err := l.source.MarkDone(ctx, e, e.Done); err != nil {
			return ui.All(ui.Flash(err.Error()), ui.Act(l.TrafficChanged))
		}
		return ui.Act(l.TrafficChanged)
	})
}

// testedID returns the exchange for the active checks, or 0. An unvisited endpoint has none: its line stands for another's page.
func (l *List) testedID() int64 {
	if l.selected().Unvisited() {
		return 0
	}
	return l.selectedID()
}
