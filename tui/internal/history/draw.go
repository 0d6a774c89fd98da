package history

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"belay/internal/screen"
	"belay/internal/store"
	"belay/tui/internal/document"
	"belay/tui/internal/listing"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

func (l *List) draw(s ui.State, width, height int) []screen.Text {
	lines := l.heading(width, s.Focus == filtering)
	all := l.loaded.Lines
	if len(all) == 0 {
		return append(lines, l.whyEmpty(s.Burp.Count).Styled(screen.Faint).Wrap(width)...)
	}
	details := l.details(s.Focus, width, height)
	l.fit = max(1, (height-len(lines)-len(details))/rowHeight(width))
	l.top = max(0, min(l.top, l.at(), len(all)-l.fit), l.at()-l.fit+1)
	shown := all[l.top:min(len(all), l.top+l.fit)]
	columns := columnsFor(shown, width, l.makers)
	for i, line := range shown {
		lines = append(lines, columns.draw(line, l.top+i == l.at() && s.Focus == l.scene(), l.marks[line.ID()])...)
	}
	return append(lines, details...)
}

func (l *List) heading(width int, typing bool) []screen.Text {
	title := screen.Fixed("History")
	if l.shape.Endpoints {
		title = screen.Fixed("Endpoints")
		if l.shape.OnlyLeft {
			title = screen.Fixed("Endpoints left")
		}
	}
	title = title.Styled(screen.Bold)
	if l.load.visited && len(l.loaded.Lines) > 0 && l.loaded.Shape.Endpoints == l.shape.Endpoints {
		title = screen.Join(title, screen.Format(" %d/%d", l.at()+1, len(l.loaded.Lines)).Styled(screen.Faint))
	}
	// The counts take one line, so that the rows stay where they are as the counts change.
	lines := []screen.Text{screen.Join(title, l.progress(), l.marks.count(), leftOut(l.loaded)).Truncate(width)}
	if at := l.entered.Entry; at != nil {
		back := screen.Fixed(" Esc leaves").Styled(screen.Faint)
		lines = append(lines, screen.Join(ui.Clipped(at.Template, width).Styled(screen.Cyan).Truncate(width-back.Width()), back))
	}
	if typing || l.filter.Text() != "" {
		lines = append(lines, l.filter.View(screen.Fixed("/"), width, 2, typing)...)
	}
	if typing && l.filter.Text() == "" {
		last := &lines[len(lines)-1]
		*last = screen.Join(*last, screen.Fixed("URL, ~d host, ~m method, ~c status, ~b body").Styled(screen.Faint)).Truncate(width)
	}
	for _, err := range []error{l.filterError, l.load.failure} {
		if err != nil {
			lines = append(lines, view.Failure(err).Wrap(width)...)
		}
	}
	return lines
}

// leftOut counts what has no line of its own.
func leftOut(list listing.List) screen.Text {
	var counts string
	if list.Shape.FoldRepeats && !list.Shape.Endpoints {
		counts = fmt.Sprintf(" · %d folded", list.Hits-len(list.Lines))
	}
	if c := list.Coverage; list.Shape.Endpoints {
		counts += fmt.Sprintf(" · %d left · %d not visited", c.Left, c.Endpoints-c.Visited)
	}
	if list.Shape.HideStatic {
		counts += fmt.Sprintf(" · %d static hidden", list.Static)
	}
	return screen.Escape(counts).Styled(screen.Faint)
}

func (l *List) progress() screen.Text {
	var doing string
	switch load := &l.load; {
	case load.outdated && l.shape.Endpoints:
		doing = " · mapping…"
	case load.stopped:
		doing = fmt.Sprintf(" · stopped at %d%%, / Enter resumes", l.loaded.Percent)
	case l.searching():
		doing = fmt.Sprintf(" · searching %d%%, Esc stops", l.loaded.Percent)
	case load.visited && !load.outdated && !l.loaded.Done && load.failure == nil:
		doing = fmt.Sprintf(" · reading %d%%", l.loaded.Percent)
	}
	return screen.Escape(doing).Styled(screen.Yellow)
}

func (l *List) whyEmpty(stored int) screen.Text {
	switch {
	case l.load.failure != nil:
		return screen.Fixed("The list is read again when the filter or the traffic changes.")
	case l.load.stopped:
		return screen.Fixed("No hit so far. Esc drops the filter.")
	case !l.loaded.Done:
		return screen.Fixed("Searching…")
	case l.shape.OnlyLeft && l.loaded.Coverage.Endpoints > 0:
		return screen.Fixed("Nothing is left here. l lists all the endpoints.")
	case stored == 0:
		return screen.Fixed("No traffic yet. Browse through Burp, or run belay import FILE.")
	case l.loaded.Static > 0:
		return screen.Fixed("Only static files are left. Z shows them.")
	case l.entered.Entry != nil:
		return screen.Fixed("Nothing here matches. Esc goes back to the endpoints.")
	}
	return screen.Fixed("Nothing matches. / changes the filter, Esc drops it, and F1 explains filters.")
}

// rowHeight gives a line of the history two rows in a narrow pane.
func rowHeight(width int) int {
	if width >= 100 {
		return 1
	}
	return 2
}

// columns is the widths that the lines in view share, so that they align.
type columns struct {
	width, digits, method int
	user                  int // 0 if no line in view has one
	burpNumber            int // likewise
	makers                store.Makers
	oneOrigin             bool // the endpoints in view all have the same
}

func columnsFor(lines []listing.Line, width int, makers store.Makers) columns {
	const longestUser = 14
	c := columns{width: width, method: 1, makers: makers, oneOrigin: true}
	for _, line := range lines {
		if e := line.Entry; e != nil {
			c.digits = max(c.digits, utf8.RuneCountInString(countOrSource(e))-1)
			c.method = max(c.method, min(len(e.Method), width/5))
			c.oneOrigin = c.oneOrigin && e.Target == lines[0].Entry.Target
			continue
		}
		number, method := line.Row.ID(), line.Row.Summary().Method
		c.user = max(c.user, ui.Clipped(makers.NameOfMaker(line.Row.ID()), longestUser).Width())
		if inBurp := line.Row.Summary().Number; inBurp != 0 {
			c.burpNumber = max(c.burpNumber, len(view.BurpNumber(inBurp)))
		}
		c.digits = max(c.digits, len(strconv.FormatInt(number, 10)))
		c.method = max(c.method, min(len(method), width/5))
	}
	return c
}

// cells is a line before it is fitted to the pane.
type cells struct {
	lead, facts          screen.Text
	method, origin, path string
}

func (c columns) draw(line listing.Line, selected, marked bool) []screen.Text {
	cursor, mark := screen.Spaces(1), screen.Spaces(1)
	var emphasis screen.Style
	if marked {
		mark = screen.Fixed("*").Styled(screen.Magenta | screen.Bold)
		emphasis = screen.Magenta
	}
	if selected {
		cursor = screen.Fixed(">").Styled(screen.Cyan | screen.Bold)
		emphasis |= screen.Bold
	}
	cellsOf := c.exchange
	if line.Entry != nil {
		cellsOf = c.endpoint
	}
	row := cellsOf(line)
	method := ui.Clipped(row.method, c.method).Pad(c.method).Styled(emphasis)
	start := screen.Join(cursor, mark, row.lead, screen.Spaces(1), method, screen.Spaces(1))
	origin := ui.Clipped(row.origin, c.width).Styled(screen.Faint)
	path := ui.Clipped(row.path, c.width).Styled(emphasis)
	if rowHeight(c.width) == 1 {
		return []screen.Text{screen.Join(screen.Join(start, origin, path).Pad(c.width-row.facts.Width()), row.facts)}
	}
	return []screen.Text{
		screen.Join(start, path).Truncate(c.width),
		screen.Join(screen.Join(screen.Spaces(c.digits+4), origin).Pad(c.width-row.facts.Width()), row.facts).Truncate(c.width),
	}
}

func (c columns) exchange(line listing.Line) cells {
	s := line.Row.Summary()
	row := cells{method: s.Method, path: s.Path}
	row.lead = screen.Join(screen.Format("#%-*d ", c.digits, s.ID).Styled(screen.Faint), statusCode(s.Status))
	_, subtype, _ := strings.Cut(s.Type, "/")
	facts := fmt.Sprintf(" %.12s %s", subtype, view.BodySize(s))
	if rowHeight(c.width) == 1 {
		facts = fmt.Sprintf(" %.12s %8s  %s", subtype, view.BodySize(s), s.Time.Format(time.TimeOnly))
	}
	if s.Number != 0 {
		facts += fmt.Sprintf("  %*s", c.burpNumber, view.BurpNumber(s.Number))
	} else if c.burpNumber > 0 {
		facts += strings.Repeat(" ", 2+c.burpNumber)
	}
	row.facts = screen.Escape(facts).Styled(screen.Faint)
	if c.user > 0 {
		user := ui.Clipped(c.makers.NameOfMaker(s.ID), c.user).Pad(c.user).Styled(screen.Cyan)
		row.facts = screen.Join(row.facts, screen.Spaces(1), user)
	}
	for _, caveat := range view.Caveats(s) {
		row.facts = screen.Join(screen.Escape(" "+caveat).Styled(screen.Yellow), row.facts)
	}
	if line.Count > 1 {
		row.facts = screen.Join(screen.Format(" ×%d", line.Count).Styled(screen.Cyan), row.facts)
	}
	s.Path = ""
	row.origin = view.URL(s)
	return row
}

func statusCode(status int) screen.Text {
	return screen.Escape(view.Status(status)).Styled(document.StatusColour(status))
}
