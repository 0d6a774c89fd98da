package userlist

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/screen"
	"belay/internal/users"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

const (
	longestName = 20
	longestRole = 10
)

func (l *List) draw(s ui.State, width, height int) []screen.Text {
	columns := []ui.Column{{Most: min(longestName, width/3)}, {Most: longestRole}, {}, {Main: true}, {Right: true, From: 50}}
	p := l.rows.Pane(s, columns, rowOf)
	p.Summary, p.Above, p.Empty = l.summary(), l.filter.Lines(s, width), l.whyEmpty()
	if l.failure != nil {
		p.Above = append(p.Above, view.Failure(l.failure).Wrap(width)...)
	}
	p.StripHeight = max(3, min(height/3, 9))
	p.Strip = func(width int) []screen.Text { return stripOf(l.rows.Rows[l.rows.At], width, p.StripHeight) }
	return p.Draw(width, height)
}

func (l *List) summary() []screen.Text {
	if len(l.all) == 0 {
		return nil
	}
	facts := []screen.Text{screen.Escape(screen.Count(len(l.all), "user")).Styled(screen.Bold)}
	counts := map[users.State]int{}
	for _, u := range l.all {
		counts[u.State]++
	}
	if n := counts[users.Live]; n > 0 {
		facts = append(facts, ui.Faint(screen.Number(n)+" logged in"))
	}
	if n := counts[users.Dead]; n > 0 {
		facts = append(facts, ui.Faint(screen.Number(n)+" logged out"))
	}
	return facts
}

func (l *List) whyEmpty() string {
	switch {
	case l.roster == nil:
		return ""
	case len(l.all) > 0:
		return ui.NoMatch
	}
	return "No users yet.\nLog in through Burp, or import a capture that has a login.\n" +
		"If belay has missed one, /users assign ID NAME in the chat says whose an exchange is."
}

func rowOf(u users.User) ui.Row {
	best := u.Best()
	return ui.Row{
		Main: func(width int) screen.Text { return ui.Faint(reasonOf(best)).Truncate(width) },
		Cells: []screen.Text{
			view.Clipped(u.Name, longestName).Styled(screen.Bold), view.Clipped(u.Role, longestRole).Styled(screen.Blue),
			stateOf(best), ui.Faint(screen.Count(u.Exchanges, "exchange")),
		},
	}
}

func stateOf(s users.Session) screen.Text {
	switch s.State {
	case users.Live:
		return screen.Fixed("✓ live").Styled(screen.Green)
	case users.Dead:
		return screen.Fixed("✗ ended").Styled(screen.Red)
	case users.Unknown:
	}
	if s.Worked != 0 {
		return screen.Fixed("? idle").Styled(screen.Yellow)
	}
	return screen.Fixed("? untried").Styled(screen.Yellow)
}

func reasonOf(s users.Session) string {
	if s.State == users.Dead || s.Worked == 0 {
		return s.Why
	}
	return fmt.Sprint("last worked at #", s.Worked)
}

// stripOf says what to do about a user's login, and lists their other names and newest sessions.
func stripOf(u users.User, width, height int) []screen.Text {
	about := "has a login that works."
	switch best := u.Best(); {
	case best.State == users.Dead:
		about = "is logged out. Log in again in the browser, or with /login."
	case best.State == users.Unknown && best.Worked != 0:
		about = "has not been active for an hour, so the login may have expired."
	case best.State == users.Unknown:
		about = "has no login that was seen to work."
	}
	lines := ui.Paragraph(screen.Join(view.Clipped(u.Name, width).Styled(screen.Bold), screen.Escape(" "+about)), width, 2)
	if len(u.Aliases) > 0 {
		lines = append(lines, view.Clipped("Also known as "+strings.Join(u.Aliases, ", "), width).Styled(screen.Faint))
	}
	for i, s := range slices.Backward(u.Sessions) {
		if len(lines)+2 > height || i > 0 && len(lines)+3 > height {
			return append(lines, ui.Faint("and "+screen.Count(i+1, "more session")))
		}
		lines = append(lines,
			ui.Facts(width, screen.Join(screen.Format("Session from #%d ", s.ID), stateOf(s)), ui.Faint(reasonOf(s))),
			view.Clipped("  "+strings.Join(s.Kinds, ", "), width).Styled(screen.Faint))
	}
	return lines
}
