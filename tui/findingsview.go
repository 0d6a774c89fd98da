package tui

import (
	"fmt"

	"belay/internal/finding"
	"belay/internal/screen"
	"belay/tui/view"
)

func (m *model) drawFindings(width, height int) []screen.Text {
	l := &m.findings
	lines := []screen.Text{l.heading().Truncate(width)}
	if typing := m.focus == onSift; typing || l.filter.text() != "" {
		lines = append(lines, l.filter.view(screen.Fixed("/"), width, 1, typing)...)
	}
	if len(l.shown) == 0 {
		return append(lines, l.emptiness().Styled(screen.Faint).Wrap(width)...)
	}
	fit := max(1, (height-len(lines))/2)
	l.top = max(0, min(l.top, l.cursor, len(l.shown)-fit), l.cursor-fit+1)
	for i := l.top; i < min(len(l.shown), l.top+fit); i++ {
		lines = append(lines, findingRows(l.shown[i], i == l.cursor, width)...)
	}
	return lines
}

func (l *findingList) heading() screen.Text {
	var counts string
	if len(l.shown) > 0 {
		counts = fmt.Sprintf(" %d/%d", l.cursor+1, len(l.shown))
	}
	var dismissed, info int
	for i := range l.all {
		if f := &l.all[i]; f.State == finding.Dismissed && !l.withDismissed {
			dismissed++
		} else if f.Severity == finding.Info && l.withoutInfo {
			info++
		}
	}
	if dismissed > 0 {
		counts += fmt.Sprintf(" · %d dismissed (D)", dismissed)
	}
	if l.withoutInfo {
		counts += fmt.Sprintf(" · %d info (I)", info)
	}
	return screen.Join(screen.Fixed("Findings").Styled(screen.Bold), screen.Escape(counts).Styled(screen.Faint))
}

func (l *findingList) emptiness() screen.Text {
	switch {
	case !l.loaded:
		return screen.Fixed("Reading…")
	case len(l.all) == 0:
		return screen.Fixed("No findings yet. Browse through Burp or import traffic, and local checks add theirs. " +
			"In the chat, /scan asks the model to look, and /finding @12 TITLE records your own.")
	case l.filter.text() != "":
		return screen.Fixed("Nothing shown matches. / changes the filter and Esc drops it; D and I show what is hidden.")
	}
	return screen.Fixed("All are hidden. D shows what is dismissed, and I what is only info.")
}

func severityLabel(s finding.Severity) screen.Text {
	return screen.Escape(s.String()).Styled([]screen.Style{screen.Faint, screen.Cyan, screen.Yellow, screen.Red | screen.Bold}[s])
}

func stateLabel(s finding.State) screen.Text {
	return screen.Escape(string(s)).Styled(map[finding.State]screen.Style{finding.Confirmed: screen.Green, finding.Dismissed: screen.Faint}[s])
}

// findingRows puts belay's own words first in each row, where no title or path reaches.
func findingRows(f *finding.Finding, selected bool, width int) []screen.Text {
	const column = 7
	mark, style := screen.Spaces(view.Indent), screen.Style(0)
	if selected {
		mark, style = screen.Fixed("> ").Styled(screen.Cyan|screen.Bold), screen.Bold
	}
	facts := screen.Escape(fmt.Sprintf("f%d ", f.ID)).Styled(screen.Faint)
	facts = screen.Join(facts.Pad(max(column, facts.Width())), screen.Escape(string(f.Source)+" ").Styled(screen.Faint))
	if f.State != finding.Open {
		facts = screen.Join(facts, stateLabel(f.State), screen.Spaces(1))
	}
	if f.Count > 1 {
		facts = screen.Join(facts, screen.Escape(fmt.Sprintf("×%d ", f.Count)).Styled(screen.Faint))
	}
	return []screen.Text{
		screen.Join(mark, severityLabel(f.Severity).Pad(column), clipped(f.Title, width).Styled(style)).Truncate(width),
		screen.Join(screen.Spaces(view.Indent), facts, clipped(f.Target.Host+f.Path, width).Styled(screen.Faint)).Truncate(width),
	}
}

// withCount adds the open findings to the status line, if there is room.
func (l *findingList) withCount(line screen.Text, width int) screen.Text {
	for _, count := range []string{view.Count(l.open, "finding") + " (F3)", fmt.Sprint(l.open, " open")} {
		if longer := screen.Join(line, screen.Fixed(" · ").Styled(screen.Faint), screen.Escape(count)); l.open > 0 && longer.Width() <= width {
			return longer
		}
	}
	return line
}
