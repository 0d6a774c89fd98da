package history

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"belay/internal/screen"
	"belay/internal/sitemap"
	"belay/internal/store/filter"
	"belay/tui/internal/listing"
	"belay/tui/internal/ui"
	"belay/tui/view"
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

func countOrSource(e *sitemap.Entry) string {
	if e.Visited() {
		return fmt.Sprint(e.Seen(), "×")
	}
	return string(e.Source)
}

func (c columns) endpoint(line listing.Line) cells {
	e := line.Entry
	row := cells{method: cmp.Or(e.Method, "?"), path: strings.TrimSpace(e.Template + " " + e.Operation)}
	room := c.width / 2
	if c.oneOrigin && rowHeight(c.width) > 1 { // the second row is better spent on the coverage
		room = c.width - c.digits - 4
	} else if e.Target.Host != "" {
		row.origin = e.Target.URL("")
	}
	add := func(text string, style screen.Style) {
		row.facts = screen.Join(row.facts, screen.Escape(" "+text).Styled(style))
	}
	if e.Done {
		add("done", screen.Green)
	}
	if len(e.Findings) > 0 {
		add(fmt.Sprint("findings:", len(e.Findings)), screen.Red)
	}
	if len(e.Tested) > 0 {
		add("tested", screen.Green)
	}
	colour := screen.Cyan
	if !e.Visited() {
		colour = screen.Yellow
		add("not yet visited", screen.Faint)
	}
	row.lead = screen.Escape(fmt.Sprintf("%*s", c.digits+1, countOrSource(e))).Styled(colour)
	for _, code := range e.Statuses {
		row.facts = screen.Join(row.facts, screen.Spaces(1), statusCode(code))
	}
	if len(e.Users) > 0 {
		add(strings.Join(e.Users[:min(len(e.Users), 4)], " "), screen.Cyan)
	}
	row.facts = row.facts.Truncate(room)
	return row
}

// details returns the lines below the map, on the selected endpoint. Their number is fixed, so that the rows stay where they are.
func (l *List) details(focus ui.SceneID, width, height int) []screen.Text {
	const leastHeight = 14
	e := l.selected().Entry
	if e == nil || focus != ui.Map || height < leastHeight {
		return nil
	}
	keys := screen.Join(screen.Fixed("── ").Styled(screen.Faint),
		ui.Hint("s", "send  "), ui.Hint("d", "done  "), ui.Hint("l", "left"))
	facts := append([]string{e.URL(), fmt.Sprint("#", e.Example())}, view.EndpointFacts(*e)...)
	lines := make([]screen.Text, 1+2*rowHeight(width))
	lines[0] = keys.Truncate(width)
	copy(lines[1:], ui.Clipped(strings.Join(facts, " · "), width*len(lines)).Wrap(width))
	return lines
}
