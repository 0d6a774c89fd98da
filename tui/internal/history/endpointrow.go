package history

import (
	"cmp"
	"fmt"
	"strings"

	"belay/internal/screen"
	"belay/tui/internal/listing"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// aboutCoverage is the legend of the map, for the help.
func aboutCoverage() []ui.Binding {
	return []ui.Binding{
		ui.Explain(findingMark, "a mark: the endpoint has a finding"),
		ui.Explain("12×", "it was requested so many times"),
		ui.Explain("link", "it is not visited yet, and was found in a link; likewise form, script, openapi and graphql"),
		ui.Explain("✓", "a mark: a check or an access test has covered it, or you have marked it as done"),
	}
}

// endpointColumns are in the order of endpointCells.
func endpointColumns() []ui.Column {
	return []ui.Column{
		{Least: len("POST")}, {Main: true}, {From: 90, Most: 2 * longestUser}, {From: 66, Most: len("200 302 403")},
		{Least: 1}, {Right: true}, {},
	}
}

func endpointCells(line listing.Line) []screen.Text {
	e := line.Entry
	var statuses, hasFindings, progress screen.Text
	for i, code := range e.Statuses {
		statuses = screen.Join(statuses, screen.Spaces(min(i, 1)), statusCode(code))
	}
	if len(e.Findings) > 0 {
		hasFindings = screen.Fixed(findingMark).Styled(screen.Yellow | screen.Bold)
	}
	seen := screen.Number(e.Seen()) + "×"
	if !e.Visited() {
		seen = string(e.Source)
	}
	if e.Done || len(e.Tested) > 0 {
		progress = screen.Fixed("✓").Styled(screen.Green)
	}
	return []screen.Text{
		methodWord(cmp.Or(e.Method, "?")), view.Clipped(strings.Join(e.Users, " "), 2*longestUser), statuses,
		hasFindings, ui.Faint(seen), progress,
	}
}

// endpointStrip has the whole URL, and says how far the endpoint is covered.
func endpointStrip(line listing.Line, width int) []screen.Text {
	e := line.Entry
	var facts []string
	add := func(label string, names []string) {
		if len(names) > 0 {
			facts = append(facts, label+strings.Join(names[:min(len(names), width)], ", "))
		}
	}
	var statuses, findings []string
	for _, status := range e.Statuses {
		statuses = append(statuses, view.Status(status))
	}
	for _, id := range e.Findings[:min(len(e.Findings), width)] {
		findings = append(findings, fmt.Sprint("f", id))
	}
	if e.Done {
		facts = append(facts, "marked as done")
	}
	if !e.Visited() {
		facts = append(facts, fmt.Sprintf("not yet visited; found in #%d (%s)", e.Example(), e.Source))
	}
	add("answers ", statuses)
	add("used by ", e.Users)
	add("tested for ", e.Tested)
	add("findings ", findings)
	add("takes ", e.FieldNames())
	url := targetOf(line)
	if e.Target.Host != "" {
		url = e.Target.URL(url)
	}
	lines := ui.InLines(url, width, 2)
	about := view.Clipped(strings.Join(facts, " · "), stripHeight*width).Styled(screen.Faint)
	return append(lines, ui.Paragraph(about, width, stripHeight-len(lines))...)
}
