package findings

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/screen"
	"belay/internal/vault"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// A reader shows one finding, redacted as a report would have it.
type reader struct {
	finding finding.Finding
	pager   pager.Pager
}

// start shows a finding's title line while its texts are being read.
func (r *reader) start(f finding.Finding) {
	*r = reader{finding: f}
	r.pager.Add(pager.Prose(screen.Fixed("Reading…").Styled(screen.Faint)))
}

// fill shows the texts, and keeps the tester's place in them.
func (r *reader) fill(f finding.Finding, texts vault.RedactedFinding) {
	r.pager.AtEnd = r.pager.AtEnd && len(r.pager.Blocks) > 1 // scrolling in "Reading…" does not ask for the end
	r.pager.Blocks = nil
	r.finding = f
	r.prose(texts.Title.String(), screen.Bold)
	r.prose(texts.URL.String(), screen.Cyan)
	facts := []string{fmt.Sprintf("%d%% confident", f.Confidence), screen.Count(f.Count, "exchange")}
	if f.CWE != 0 {
		facts = slices.Insert(facts, 0, fmt.Sprint("CWE-", f.CWE))
	}
	r.prose(strings.Join(facts, " · "), screen.Faint)
	r.section("observed", texts.Observed.String())
	r.section("supposed by a model, not verified", texts.Supposed.String())
	var steps []string
	for i, step := range texts.Steps {
		steps = append(steps, fmt.Sprintf("%d. %s", i+1, step))
	}
	r.section("steps", strings.Join(steps, "\n"))
	for i, x := range texts.Excerpts {
		r.pager.Add(pager.Rule(fmt.Sprintf("evidence %d: %s of #%d", i+1, x.Part, x.Exchange)))
		r.pager.Add(pager.Cached(func(width int) []screen.Text { return excerptLines(x, width) }))
	}
	if len(texts.Excerpts) == 0 {
		r.section("evidence", "None is attached.")
	}
	r.section("fix", texts.Fix.String())
}

// prose is indented, so that no text can pass for a heading.
func (r *reader) prose(text string, style screen.Style) {
	block := pager.Cached(func(width int) []screen.Text { return screen.WrapLines(text, style, width) })
	block.Indent = view.Indent
	r.pager.Add(block)
}

func (r *reader) section(title, text string) {
	if text != "" {
		r.pager.Add(pager.Rule(title))
		r.prose(text, 0)
	}
}

// excerptLines brackets the quote and marks its lines, since a colour alone may not show.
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

func (r *reader) motion() []ui.Binding {
	return ui.Motion(func(s ui.State, n int) { r.pager.Scroll(n, s.SideWidth, max(1, s.Height-1)) }, r.pager.Jump)
}

func (r *reader) draw(_ ui.State, width, height int) []screen.Text {
	f, dot := &r.finding, screen.Fixed(" · ").Styled(screen.Faint)
	id := screen.Format("f%d ", f.ID).Styled(screen.Bold)
	title := screen.Join(id, severityLabel(f.Severity), dot, stateLabel(f.State), dot, screen.Escape("by "+string(f.Source)))
	return append([]screen.Text{title.Truncate(width)}, r.pager.View(width, max(0, height-1))...)
}
