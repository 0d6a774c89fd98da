package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/finding"
	"belay/internal/screen"
	"belay/internal/vault"
	"belay/tui/view"
)

// An openFinding is the one that is being read, redacted as a report would have it.
type openFinding struct {
	finding.Finding
	pager
}

func findingKeys() []binding {
	nth := func(n int) func(*model) tea.Cmd {
		return func(m *model) tea.Cmd { return m.openEvidence(m.findings.reading.ID, n) }
	}
	keys := []binding{
		{[]string{"esc", "q"}, "Esc", "back to the list; also q", "back", focusOn(onFindings)},
		{[]string{"J", "right"}, "J", "the finding below; also →", "next", act(func(m *model) { m.stepFinding(1) })},
		{[]string{"K", "left"}, "K", "the finding above; also ←", "", act(func(m *model) { m.stepFinding(-1) })},
		{[]string{"1", "enter"}, "1", "open the first piece of evidence; also Enter", "", nth(0)},
	}
	for i, place := range []string{"second", "third", "fourth", "fifth"} {
		digit := fmt.Sprint(i + 2)
		keys = append(keys, binding{[]string{digit}, digit, "the " + place, "", nth(i + 1)})
	}
	return append(keys, motion(
		func(m *model, n int) { m.findings.reading.scroll(n, m.sideWidth(), max(1, m.bodyHeight()-1)) },
		func(m *model, toEnd bool) { m.findings.reading.jump(toEnd) })...)
}

func (m *model) readFinding() {
	if l := &m.findings; len(l.shown) > 0 {
		m.focus, l.reading = onFinding, openFinding{Finding: l.selected()}
		l.reading.add(cached(screen.Fixed("Reading…").Styled(screen.Faint).Wrap))
		l.changes++ // it may be the one that was read last
	}
}

func (m *model) stepFinding(step int) {
	l := &m.findings
	// One that has left the list has left the cursor on the one below, or above if it was the last.
	if next := l.selected(); next.ID != l.reading.ID && (gravestFirst(next, l.reading.Finding) > 0) == (step > 0) {
		step = 0
	}
	if to := l.cursor + step; to < 0 || to >= len(l.shown) {
		m.flash = "there is no more that way"
		return
	}
	l.move(step)
	m.readFinding()
}

// fill keeps the reader's place.
func (o *openFinding) fill(f finding.Finding, texts vault.RedactedFinding) {
	o.tail = o.tail && len(o.blocks) > 1 // the end of "Reading…" is no place
	o.Finding, o.blocks = f, nil
	o.prose(texts.Title.String(), screen.Bold)
	o.prose(texts.URL.String(), screen.Cyan)
	facts := []string{fmt.Sprintf("%d%% confident", f.Confidence), view.Count(f.Count, "exchange")}
	if f.CWE != 0 {
		facts = slices.Insert(facts, 0, fmt.Sprint("CWE-", f.CWE))
	}
	o.prose(strings.Join(facts, " · "), screen.Faint)
	o.section("observed", texts.Observed.String())
	o.section("supposed by a model, not verified", texts.Supposed.String())
	var steps []string
	for i, step := range texts.Steps {
		steps = append(steps, fmt.Sprintf("%d. %s", i+1, step))
	}
	o.section("steps", strings.Join(steps, "\n"))
	for i, x := range texts.Excerpts {
		o.add(ruled(screen.Escape(fmt.Sprintf("evidence %d: %s of #%d", i+1, x.Part, x.Exchange))))
		o.add(cached(func(width int) []screen.Text { return excerptLines(x, width) }))
	}
	if len(texts.Excerpts) == 0 {
		o.section("evidence", "None is attached.")
	}
	o.section("fix", texts.Fix.String())
}

// prose is indented, so that no text can pass for a heading.
func (o *openFinding) prose(text string, style screen.Style) {
	b := cached(func(width int) (rows []screen.Text) {
		for _, line := range screen.Lines(text) {
			rows = append(rows, line.Styled(style).Wrap(width)...)
		}
		return rows
	})
	b.indent = view.Indent
	o.add(b)
}

func (o *openFinding) section(title, text string) {
	if text != "" {
		o.add(ruled(screen.Escape(title)))
		o.prose(text, 0)
	}
}

// excerptLines brackets the quote and flags its lines, since a colour alone may not show.
func excerptLines(x vault.Excerpt, width int) (rows []screen.Text) {
	const style = screen.Yellow | screen.Bold
	lines := screen.Lines(x.Before.String())
	extend := func(more []screen.Text, style screen.Style) {
		lines[len(lines)-1] = screen.Join(lines[len(lines)-1], more[0].Styled(style))
		for _, line := range more[1:] {
			lines = append(lines, line.Styled(style))
		}
	}
	first := len(lines) - 1
	extend(screen.Lines("«"+x.Marked.String()+"»"), style)
	last := len(lines) - 1
	extend(screen.Lines(strings.TrimRight(x.After.String(), "\r\n")), 0)
	for i, line := range lines {
		margin := screen.Spaces(view.Indent)
		if first <= i && i <= last {
			margin = screen.Fixed("> ").Styled(style)
		}
		for _, row := range line.Break(width - view.Indent) {
			rows = append(rows, screen.Join(margin, row))
		}
	}
	return rows
}

func (m *model) drawFinding(width, height int) []screen.Text {
	o, dot := &m.findings.reading, screen.Fixed(" · ").Styled(screen.Faint)
	title := screen.Join(screen.Escape(fmt.Sprintf("f%d ", o.ID)).Styled(screen.Bold), severityLabel(o.Severity), dot, stateLabel(o.State), dot, screen.Escape("by "+string(o.Source)))
	return append([]screen.Text{title.Truncate(width)}, o.view(width, max(0, height-1))...)
}
