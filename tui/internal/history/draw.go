package history

import (
	"fmt"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/screen"
	"belay/tui/internal/listing"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

func (l *List) draw(s ui.State, width, height int) []screen.Text {
	p := ui.Pane{Summary: l.summary(width), Count: len(l.loaded.Lines), Above: l.above(s, width), Empty: l.whyEmpty(s.Burp.Count)}
	if l.load.visited {
		p.At = l.at() + 1
	}
	columns, cellsOf, strip := exchangeColumns(), l.exchangeCells, l.exchangeStrip
	if l.loaded.Shape.Endpoints {
		columns, cellsOf, strip = endpointColumns(), endpointCells, endpointStrip
	}
	p.Rows = func(width, fit int) []screen.Text {
		var rows []ui.Row
		lines := l.inView(fit)
		targets := ui.Around(lines, 0, fit, targetOf)
		for i, line := range lines {
			rows = append(rows, ui.Row{
				Cells: cellsOf(line), Main: func(width int) screen.Text { return l.address(line, width, targets) },
				Selected: l.top+i == l.at() && s.Focus == l.scene(), Marked: l.marks[line.ID()],
			})
		}
		return ui.Table(columns, rows, width)
	}
	if s.Beside == "" {
		p.StripHeight = stripHeight
		p.Strip = func(width int) []screen.Text { return strip(l.loaded.Lines[l.at()], width) }
	}
	return p.Draw(width, height)
}

const stripHeight = 4

// targetOf returns an exchange's path, or an endpoint's template.
func targetOf(line listing.Line) string {
	if e := line.Entry; e != nil {
		return strings.TrimSpace(e.Template + " " + e.Operation)
	}
	return line.Row.Summary().Path
}

func (l *List) address(line listing.Line, width int, neighbours []string) screen.Text {
	var host httpmsg.Target
	if line.Entry != nil {
		host = line.Entry.Target
	} else {
		host = line.Row.Summary().Target
	}
	address := ui.Address(view.OtherHost(host, l.loaded.Main), targetOf(line), width, neighbours...)
	if line.Unvisited() {
		return address.Styled(screen.Faint)
	}
	return address
}

// inView scrolls no more than it must to show the selected line.
func (r *rows) inView(fit int) []listing.Line {
	all := r.loaded.Lines
	r.fit = fit
	r.top = max(0, min(r.top, r.at(), len(all)-fit), r.at()-fit+1)
	return all[r.top:min(len(all), r.top+fit)]
}

// summary names the main host, which the rows then leave out.
func (l *List) summary(width int) []screen.Text {
	list := &l.loaded
	if progress := l.progress(); progress != "" {
		return []screen.Text{screen.Escape(progress), l.marks.count()}
	}
	if list.Hits+list.Static+len(list.Lines) == 0 && len(l.marks) == 0 {
		return nil
	}
	facts := []screen.Text{view.Elided(view.MainHost(list.Main), width/2).Styled(screen.Bold), l.marks.count()}
	add := func(applies bool, n int, what string) {
		if applies {
			facts = append(facts, ui.Faint(screen.Number(n)+" "+what))
		}
	}
	c, isMap := list.Coverage, list.Shape.Endpoints
	add(isMap && list.Shape.OnlyLeft, c.Endpoints-c.Left, "hidden")
	add(!isMap && list.Shape.FoldRepeats, list.Hits-len(list.Lines), "folded")
	add(list.Shape.HideStatic, list.Static, "static hidden")
	add(isMap, c.Left, "untested")
	add(isMap && c.Visited < c.Endpoints, c.Endpoints-c.Visited, "not visited")
	if !isMap && list.Done {
		facts = append(facts, ui.Faint(screen.Count(list.Hits, "exchange")))
	}
	return facts
}

func (l *List) progress() string {
	switch load := &l.load; {
	case load.outdated && l.shape.Endpoints:
		return "Drawing the map…"
	case load.stopped:
		return fmt.Sprintf("Stopped at %d%% · / Enter resumes", l.loaded.Percent)
	case l.searching():
		return fmt.Sprintf("Searching, %d%% · Esc stops", l.loaded.Percent)
	case load.visited && !load.outdated && !l.loaded.Done && load.failure == nil:
		return fmt.Sprintf("Reading, %d%%", l.loaded.Percent)
	}
	return ""
}

func (l *List) above(s ui.State, width int) (lines []screen.Text) {
	if at := l.entered.Entry; at != nil {
		const lead, back = "Only ", "Esc goes back"
		only := screen.Join(ui.Faint(lead), view.Elided(at.Template, width-view.Indent-len(lead)-len(back)-1))
		lines = append(lines, ui.Heading(only, ui.Faint(back), width))
	}
	const hint = "URL, ~d host, ~m method, ~c status, ~b body"
	lines = append(lines, ui.FilterLines(&l.filter, hint, s.Focus == filtering, width)...)
	for _, err := range []error{l.filterError, l.load.failure} {
		if err != nil {
			lines = append(lines, view.Failure(err).Wrap(width)...)
		}
	}
	return lines
}

func (l *List) whyEmpty(stored int) string {
	switch {
	case l.load.failure != nil:
		return "The list could not be read.\nbelay tries again when the filter or the traffic changes."
	case l.load.stopped:
		return "Nothing was found so far.\nEsc drops the filter."
	case !l.loaded.Done:
		return ""
	case l.shape.OnlyLeft && l.shape.Endpoints && l.loaded.Coverage.Endpoints > 0:
		return "Nothing is left to test.\nl lists all the endpoints."
	case stored == 0 && l.shape.Endpoints:
		return "No endpoints yet.\nThe map is made from the traffic. Browse through Burp, or type /import FILE in the chat."
	case stored == 0:
		return "No traffic yet.\nBrowse through Burp, or type /import FILE in the chat."
	case l.loaded.Static > 0:
		return "Only static files are left.\nZ shows them."
	case l.entered.Entry != nil:
		return "Nothing here matches.\nEsc goes back to the map."
	}
	return ui.NoMatch
}
