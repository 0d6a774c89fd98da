package tui

import (
	"fmt"

	"belay/internal/screen"
	"belay/tui/internal/listing"
	"belay/tui/view"
)

func (m *model) drawHistory(width, height int) []screen.Text {
	h := &m.history
	lines := h.heading(width, m.focus == onFilter)
	if len(h.list.Lines) == 0 {
		return append(lines, h.emptiness(m.link.Count).Styled(screen.Faint).Wrap(width)...)
	}
	h.fit = max(1, (height-len(lines))/rowHeight(width))
	h.top = max(0, min(h.top, h.at(), len(h.list.Lines)-h.fit), h.at()-h.fit+1)
	shown := h.list.Lines[h.top:min(len(h.list.Lines), h.top+h.fit)]
	columns := columnsFor(shown, width)
	for i, line := range shown {
		lines = append(lines, columns.draw(line, h.top+i == h.at() && m.focus == onHistory, h.marks[line.Row.ID()])...)
	}
	return lines
}

func (h *history) heading(width int, typing bool) []screen.Text {
	title := screen.Fixed("History")
	if h.shape.Endpoints {
		title = screen.Fixed("Endpoints")
	}
	// One line, so that the rows stay where they are as the counts change.
	lines := []screen.Text{screen.Join(title.Styled(screen.Bold), h.position(), h.progress(), h.marked(), h.leftOut()).Truncate(width)}
	if at := h.shape.Within; at != (listing.Endpoint{}) {
		back := screen.Fixed(" Esc leaves").Styled(screen.Faint)
		lines = append(lines, screen.Join(clipped(at.Template, width).Styled(screen.Cyan).Truncate(width-back.Width()), back))
	}
	if typing || h.input.text() != "" {
		lines = append(lines, h.input.view(screen.Fixed("/"), width, 2, typing)...)
	}
	if typing && h.input.text() == "" {
		last := &lines[len(lines)-1]
		*last = screen.Join(*last, screen.Fixed("URL, ~d host, ~m method, ~c status, ~b body").Styled(screen.Faint)).Truncate(width)
	}
	for _, err := range []error{h.fault, h.failure} {
		if err != nil {
			lines = append(lines, view.Failure(err).Wrap(width)...)
		}
	}
	return lines
}

func (h *history) position() screen.Text {
	if !h.visited || len(h.list.Lines) == 0 || h.list.Shape.Endpoints != h.shape.Endpoints {
		return screen.Text{}
	}
	return screen.Escape(fmt.Sprintf(" %d/%d", h.at()+1, len(h.list.Lines))).Styled(screen.Faint)
}

func (h *history) leftOut() screen.Text {
	var counts string
	if h.list.Shape.FoldRepeats && !h.list.Shape.Endpoints {
		counts = fmt.Sprintf(" · %d folded", h.list.Hits-len(h.list.Lines))
	}
	if h.list.Unvisited > 0 {
		counts += fmt.Sprintf(" · %d only in scripts", h.list.Unvisited)
	}
	if h.list.Shape.HideStatic {
		counts += fmt.Sprintf(" · %d static hidden", h.list.Static)
	}
	return screen.Escape(counts).Styled(screen.Faint)
}

func (h *history) marked() screen.Text {
	if len(h.marks) == 0 {
		return screen.Text{}
	}
	return screen.Escape(fmt.Sprintf(" · %d marked", len(h.marks))).Styled(screen.Magenta)
}

func (h *history) progress() screen.Text {
	var doing string
	switch {
	case h.outdated && h.shape.Endpoints:
		doing = " · folding…"
	case h.stopped:
		doing = fmt.Sprintf(" · stopped at %d%%, / Enter resumes", h.list.Percent)
	case h.searching():
		doing = fmt.Sprintf(" · searching %d%%, Esc stops", h.list.Percent)
	case h.visited && !h.outdated && !h.list.Done && h.failure == nil:
		doing = fmt.Sprintf(" · reading %d%%", h.list.Percent)
	}
	return screen.Escape(doing).Styled(screen.Yellow)
}

func (h *history) emptiness(stored int) screen.Text {
	switch {
	case h.failure != nil:
		return screen.Fixed("The list is read again when the filter or the traffic changes.")
	case h.stopped:
		return screen.Fixed("No hit so far. Esc drops the filter.")
	case !h.list.Done:
		return screen.Fixed("Searching…")
	case stored == 0:
		return screen.Fixed("No traffic yet. Browse through Burp, or run belay import FILE.")
	case h.list.Static > 0:
		return screen.Fixed("Only static files are left. Z shows them.")
	case h.entered.Row != nil:
		return screen.Fixed("Nothing here matches. Esc goes back to the endpoints.")
	}
	return screen.Fixed("Nothing matches. / changes the filter, Esc drops it, and F1 explains filters.")
}
