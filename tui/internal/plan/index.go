package plan

import (
	"fmt"

	"belay/internal/screen"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// stripRows is the height of the strip that shows the selected request, with its rule.
const stripRows = 5

func (r *Reader) drawIndex(s ui.State, width, height int) []screen.Text {
	lines := []screen.Text{r.heading(width)}
	if typing := s.Focus == filtering; typing || r.filter.Text() != "" {
		lines = append(lines, r.filter.View(screen.Fixed("/"), width, 1, typing)...)
	}
	var strip []screen.Text
	if height >= 3*stripRows && len(r.shown.Rows) > 0 {
		strip = ui.Fill(r.strip(r.shown.Rows[r.shown.At], width), stripRows)
	}
	for e, selected := range r.shown.Visible(height - len(lines) - len(strip)) {
		lines = append(lines, r.row(e, selected, width))
	}
	if strip == nil {
		return lines
	}
	return append(ui.Fill(lines, height-len(strip)), strip...)
}

// heading counts the requests, explains the mark of those that may not be sent, and ends with the position.
func (r *Reader) heading(width int) screen.Text {
	heading := screen.Escape(screen.Count(len(r.card.Requests)-r.optional, "request")).Styled(screen.Bold)
	var position screen.Text
	if r.filter.Text() != "" {
		position = screen.Format("%s shown", screen.Number(len(r.shown.Rows)))
	} else if e := r.shown.Rows[r.shown.At]; e.request != detailsEntry {
		position = screen.Format("%s/%s", screen.Number(e.request+1), screen.Number(len(r.card.Requests)))
	}
	if r.optional > 0 {
		legend := screen.Format(" · %s more %s (?)", screen.Number(r.optional), ifNeeded)
		if heading.Width()+legend.Width()+position.Width()+2*view.Indent > width {
			legend = screen.Escape(" · ? " + ifNeeded)
		}
		heading = screen.Join(heading, legend)
	}
	return ui.Heading(heading, position, width)
}

// row gives the label the room that it needs, as that tells a probe from the next. The address gets the rest.
func (r *Reader) row(e entry, selected bool, width int) screen.Text {
	const shortestAddress = 20
	start, style := ui.RowMark(selected)
	if e.request == detailsEntry {
		return screen.Join(start, screen.Escape(e.label).Styled(style|screen.Faint)).Truncate(width)
	}
	if e.ifNeeded {
		start = screen.Join(start, screen.Fixed("? ").Styled(screen.Faint))
	} else if r.optional > 0 {
		start = screen.Join(start, screen.Spaces(2))
	}
	room := width - start.Width()
	const longestLabel = 64
	labelWidth := min(r.labelWidth, longestLabel)
	if room-labelWidth < shortestAddress {
		return screen.Join(start, view.Elided(e.label, room).Styled(style))
	}
	label := view.Elided(e.label, labelWidth).Pad(labelWidth + 1)
	return screen.Join(start, screen.Join(label, view.Elided(e.summary, room-label.Width())).Styled(style))
}

func (r *Reader) strip(e entry, width int) []screen.Text {
	lines := []screen.Text{pager.RuleLine(screen.Text{}, width)}
	if e.request == detailsEntry {
		return append(lines, view.Hang(screen.Text{}, view.Details(r.card, width-view.Indent))...)
	}
	request, width := r.card.Requests[e.request], width-view.Indent
	about := screen.Escape(fmt.Sprintf("%.200s", request.Label)).Wrap(width)
	about = append(about[:min(len(about), 2)], view.Elided(view.RequestSummary(request, false), width),
		view.Elided("to "+request.Destination, width).Styled(screen.Faint))
	return append(lines, view.Hang(screen.Text{}, about)...)
}
