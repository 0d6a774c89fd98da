package findings

import (
	"fmt"
	"slices"

	"belay/internal/finding"
	"belay/internal/screen"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

const stripHeight = 5

// aboutMarks is the legend of the list, for the help.
func aboutMarks() []ui.Binding {
	return []ui.Binding{
		ui.Explain("✓ ✗", "marks: you have confirmed it, or dismissed it"),
		ui.Explain("○ !", "marks: its last retest found it fixed, or still there"),
		ui.Explain("↳", "a mark: the report has it as a part of another finding"),
	}
}

func (l *list) draw(s ui.State, width, height int) []screen.Text {
	main, includedIn := l.tally.hosts.Main(), l.includedIn()
	paths := ui.Around(l.shown.Rows, l.shown.At, height, func(f *row) string { return f.Path })
	var titleAbove string
	p := l.shown.Pane(s, []ui.Column{{}, {}, {Main: true}, {Right: true, From: 50}}, func(f *row) ui.Row {
		mark, _ := l.standing(f, includedIn[f.ID])
		repeated := f.Title == titleAbove
		titleAbove = f.Title
		place := func(width int) screen.Text {
			return ui.Address(view.OtherHost(f.Target, main), f.Path, width, paths...)
		}
		return ui.Row{
			Main:  func(width int) screen.Text { return l.titleAndPlace(f.Title, place, repeated, width) },
			Cells: []screen.Text{severityLabel(f.Severity), mark, ui.Faint(fmt.Sprint("f", f.ID))},
		}
	})
	p.Summary, p.Above, p.Empty = l.summary(), l.filter.Lines(s, width), l.whyEmpty()
	p.StripHeight = stripHeight
	p.Strip = func(width int) []screen.Text {
		f := l.shown.Rows[l.shown.At]
		return l.strip(f, includedIn[f.ID], width)
	}
	return p.Draw(width, height)
}

// titleAndPlace ends with where a finding is. That gets the room which the title leaves, more if another finding has the
// same title, and most of the row if the title is repeated from the row above.
func (l *list) titleAndPlace(text string, place func(width int) screen.Text, repeated bool, width int) screen.Text {
	const gap, shortestPlace = 2, 10
	title := view.Clipped(text, width)
	room := width - title.Width() - gap
	switch {
	case repeated:
		title, room = title.Styled(screen.Faint), max(room, width*7/10)
	case l.tally.titles[text] > 1:
		room = max(room, width*2/5)
	}
	where := place(max(room, shortestPlace))
	switch {
	case where.Width() == 0 || where.Width() > room:
		return title
	case !repeated:
		where = where.Styled(screen.Faint)
		room = where.Width()
	}
	return screen.Join(title.Pad(width-room-gap), screen.Spaces(gap), where)
}

func (l *list) strip(f *row, includedIn int64, width int) []screen.Text {
	_, words := l.standing(f, includedIn)
	facts := slices.Concat([]screen.Text{ui.Faint(fmt.Sprint("f", f.ID))}, words, []screen.Text{ui.Faint(foundBy(f.Source))})
	if f.Count > 1 {
		facts = append(facts, ui.Faint("in "+screen.Count(f.Count, "exchange")))
	}
	if f.CWE != 0 {
		facts = append(facts, ui.Faint(fmt.Sprint("CWE-", f.CWE)))
	}
	lines := ui.Paragraph(view.Clipped(f.Title, 2*width).Styled(screen.Bold), width, 2)
	if f.Target.Host != "" {
		lines = append(lines, ui.InLines(f.Target.URL(f.Path), width, 2)...)
	}
	return append(lines, ui.Facts(width, facts...))
}

// standing returns what has happened to a finding since it was found: the mark for the most telling, and all of it in words.
func (l *list) standing(f *row, includedIn int64) (mark screen.Text, words []screen.Text) {
	add := func(symbol, text string, style screen.Style) {
		mark = screen.Escape(symbol).Styled(style)
		words = slices.Insert(words, 0, screen.Join(mark, screen.Escape(" "+text)))
	}
	isOpenPart := func(id int64) bool {
		part := l.byID[id]
		return part != nil && part.IsPartOf(*f.Finding) && !part.IsFixed()
	}
	if f.State == finding.Confirmed {
		add("✓", "confirmed", screen.Green)
	}
	if includedIn != 0 {
		add("↳", fmt.Sprint("part of f", includedIn), screen.Blue)
	}
	switch {
	case len(f.Retests) == 0:
	case !f.IsFixed():
		add("!", "still there", screen.Red)
	case slices.ContainsFunc(f.Includes, isOpenPart):
		add("!", "partly fixed", screen.Yellow)
	default:
		add("○", "fixed", screen.Green)
	}
	if f.State == finding.Dismissed {
		add("✗", "dismissed", screen.Faint)
	}
	return mark, words
}

// includedIn returns, for each finding that a report has as a part of another, the id of the first such one.
func (l *list) includedIn() map[int64]int64 {
	wholes := map[int64]int64{}
	for whole := range l.tally.wholes {
		for _, id := range whole.Includes {
			first := wholes[id] == 0 || gravestFirst(whole, l.byID[wholes[id]]) < 0
			if part := l.byID[id]; first && part != nil && part.IsPartOf(*whole.Finding) {
				wholes[id] = whole.ID
			}
		}
	}
	return wholes
}

// summary counts the findings by severity, and says which key shows those that are hidden.
func (l *list) summary() (facts []screen.Text) {
	add := func(n int, what string, style screen.Style) {
		if n > 0 {
			facts = append(facts, screen.Escape(screen.Number(n)+" "+what).Styled(style))
		}
	}
	counts := &l.tally.bySeverity
	add(counts[finding.High], finding.High.String(), view.SeverityStyle(finding.High))
	add(counts[finding.Medium], finding.Medium.String(), view.SeverityStyle(finding.Medium))
	if !l.withDismissed {
		add(l.tally.dismissed, "dismissed (D)", screen.Faint)
	}
	if l.withoutInfo {
		add(counts[finding.Info], "info hidden (I)", screen.Faint)
	}
	add(counts[finding.Low], finding.Low.String(), view.SeverityStyle(finding.Low))
	if !l.withoutInfo {
		add(counts[finding.Info], finding.Info.String(), view.SeverityStyle(finding.Info))
	}
	return facts
}

func (l *list) whyEmpty() string {
	switch {
	case !l.loaded:
		return ""
	case len(l.all) == 0:
		return "No findings yet.\nBrowse through Burp or import traffic, and belay's own checks add what they find.\n" +
			"In the chat, /scan asks the model to look, and /finding @12 TITLE records one of your own."
	case l.filter.Text() != "":
		return ui.NoMatch + " D and I show what is hidden."
	}
	return "All the findings are hidden.\nD shows those that are dismissed, and I those that are only info."
}

func severityLabel(s finding.Severity) screen.Text {
	return screen.Escape(s.String()).Styled(view.SeverityStyle(s))
}

func foundBy(source finding.Source) string {
	switch source {
	case finding.Check:
		return "found by a check"
	case finding.Model:
		return "found by a model"
	case finding.Burp:
		return "found by Burp"
	case finding.Tester:
	}
	return "found by you"
}
