package tui

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"belay/internal/screen"
	"belay/tui/internal/document"
	"belay/tui/internal/listing"
	"belay/tui/view"
)

// rowHeight gives a line of the history two rows in a narrow pane.
func rowHeight(width int) int {
	if width >= 100 {
		return 1
	}
	return 2
}

// columns is what the lines in view share, so that they align.
type columns struct{ width, digits, method int }

func columnsFor(lines []listing.Line, width int) columns {
	c := columns{width: width, method: 1}
	for _, line := range lines {
		number, method := line.Row.ID(), line.Row.Summary().Method
		if line.Group != nil {
			number, method = int64(line.Count), strings.Join(line.Group.Methods, ",")
		}
		c.digits, c.method = max(c.digits, len(strconv.FormatInt(number, 10))), max(c.method, min(len(method), width/5))
	}
	return c
}

// clipped escapes no more of text than can be seen.
func clipped(text string, width int) screen.Text {
	return screen.Escape(fmt.Sprintf("%.*s", 2*max(0, width)+1, text)).Truncate(width)
}

// cells is a line before it is fitted to the pane.
type cells struct {
	lead, facts          screen.Text
	method, origin, path string
}

func (c columns) draw(line listing.Line, selected, marked bool) []screen.Text {
	cursor, mark, emphasis := screen.Spaces(1), screen.Spaces(1), screen.Style(0)
	if marked {
		mark, emphasis = screen.Fixed("*").Styled(screen.Magenta|screen.Bold), screen.Magenta
	}
	if selected {
		cursor, emphasis = screen.Fixed(">").Styled(screen.Cyan|screen.Bold), emphasis|screen.Bold
	}
	of := c.exchange
	if line.Group != nil {
		of = c.endpoint
	}
	row := of(line)
	start := screen.Join(cursor, mark, row.lead, screen.Spaces(1), clipped(row.method, c.method).Pad(c.method).Styled(emphasis), screen.Spaces(1))
	origin, path := clipped(row.origin, c.width).Styled(screen.Faint), clipped(row.path, c.width).Styled(emphasis)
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
	row.lead = screen.Join(screen.Escape(fmt.Sprintf("#%-*d ", c.digits, s.ID)).Styled(screen.Faint), statusCode(s.Status))
	_, subtype, _ := strings.Cut(s.Type, "/")
	facts := fmt.Sprintf(" %.12s %s", subtype, view.BodySize(s))
	if rowHeight(c.width) == 1 {
		facts = fmt.Sprintf(" %.12s %8s  %s", subtype, view.BodySize(s), s.Time.Format(time.TimeOnly))
	}
	row.facts = screen.Escape(facts).Styled(screen.Faint)
	for _, caveat := range view.Caveats(s) {
		row.facts = screen.Join(screen.Escape(" "+caveat).Styled(screen.Yellow), row.facts)
	}
	if line.Count > 1 {
		row.facts = screen.Join(screen.Escape(fmt.Sprintf(" ×%d", line.Count)).Styled(screen.Cyan), row.facts)
	}
	s.Path = ""
	row.origin = view.URL(s)
	return row
}

func (c columns) endpoint(line listing.Line) cells {
	g := line.Group
	row := cells{method: strings.Join(g.Methods, ","), origin: g.Origin, path: g.Template}
	row.lead = screen.Escape(fmt.Sprintf("%*d×", c.digits, line.Count)).Styled(screen.Cyan)
	if line.Unvisited() {
		row.lead, row.method = screen.Escape(fmt.Sprintf("%*s", c.digits+1, "js")).Styled(screen.Yellow), cmp.Or(row.method, "?")
		row.facts = screen.Escape(fmt.Sprintf(" not yet visited · #%d", line.Row.ID())).Styled(screen.Yellow)
		return row
	}
	for _, code := range g.Statuses {
		row.facts = screen.Join(row.facts, screen.Spaces(1), statusCode(code))
	}
	row.facts = row.facts.Truncate(c.width / 2)
	return row
}

func statusCode(status int) screen.Text {
	return screen.Escape(view.Status(status)).Styled(document.StatusColour(status))
}
