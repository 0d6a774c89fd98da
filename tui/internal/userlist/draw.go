package userlist

import (
	"slices"
	"strings"

	"belay/internal/screen"
	"belay/internal/users"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

const (
	rowHeight    = 3
	detailHeight = 8 // at most, of a pane that has room for a few rows too
)

func (l *List) draw(_ ui.State, width, height int) []screen.Text {
	heading := screen.Fixed("Users").Styled(screen.Bold)
	if n := len(l.rows.Rows); n > 0 {
		heading = screen.Join(heading, screen.Format(" %d/%d", l.rows.At+1, n).Styled(screen.Faint))
	}
	lines := []screen.Text{heading}
	switch {
	case l.failure != nil:
		return append(lines, view.Failure(l.failure).Wrap(width)...)
	case l.roster == nil:
		return append(lines, screen.Fixed("Reading…").Styled(screen.Faint))
	case len(l.rows.Rows) == 0:
		const advice = "No users yet. Log in through Burp, or import a capture that has a login. " +
			"If belay has missed one, /users assign ID NAME says whose an exchange is."
		return append(lines, screen.Fixed(advice).Styled(screen.Faint).Wrap(width)...)
	}
	room := min(detailHeight, max(0, height-1-2*rowHeight))
	for u, selected := range l.rows.Visible((height - 1 - room) / rowHeight) {
		lines = append(lines, rowsOf(u, selected, width)...)
	}
	detail := detailOf(l.rows.Rows[l.rows.At], width)
	return append(lines, detail[:max(0, min(len(detail), height-len(lines)))]...)
}

func rowsOf(u users.User, selected bool, width int) []screen.Text {
	mark, style := ui.RowMark(selected)
	count := screen.Escape(" " + screen.Count(u.Exchanges, "exchange")).Styled(screen.Faint)
	title := screen.Join(mark, ui.Clipped(u.Name, width).Styled(style))
	if u.Role != "" {
		title = screen.Join(title, screen.Spaces(2), ui.Clipped(u.Role, width).Styled(screen.Magenta))
	}
	indent := screen.Spaces(2 * view.Indent)
	return []screen.Text{
		screen.Join(title.Pad(min(width, 80)-count.Width()), count).Truncate(width),
		screen.Join(indent, stateOf(u.Best())).Truncate(width),
		screen.Join(indent, ui.Clipped(strings.Join(u.Kinds(), ", "), width).Styled(screen.Faint)).Truncate(width),
	}
}

func stateOf(s users.Session) screen.Text {
	styles := map[users.State]screen.Style{users.Live: screen.Green, users.Dead: screen.Red, users.Unknown: screen.Yellow}
	return screen.Join(screen.Escape(string(s.State)).Styled(styles[s.State]), screen.Escape(": "+s.Why))
}

// detailOf lists a user's other names and newest sessions.
func detailOf(u users.User, width int) []screen.Text {
	const most = 50
	lines := []screen.Text{{}}
	if len(u.Aliases) > 0 {
		lines = append(lines, ui.Clipped("Also known as "+strings.Join(u.Aliases, ", "), width))
	}
	heading := screen.Escape(screen.Count(len(u.Sessions), "session") + ", newest first")
	lines = append(lines, heading.Styled(screen.Bold).Truncate(width))
	for _, s := range slices.Backward(u.Sessions[max(0, len(u.Sessions)-most):]) {
		head := screen.Join(screen.Format("#%d ", s.ID).Styled(screen.Faint), stateOf(s))
		kinds := ui.Clipped(strings.Join(s.Kinds, ", "), width).Styled(screen.Faint)
		if head.Width()+2+kinds.Width() <= width {
			lines = append(lines, screen.Join(head, screen.Spaces(2), kinds))
		} else {
			lines = append(lines, head.Truncate(width), screen.Join(screen.Spaces(view.Indent), kinds).Truncate(width))
		}
	}
	return lines
}
