package findings

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/evidence"
	"belay/internal/finding"
	"belay/internal/prose"
	"belay/internal/report"
	"belay/internal/screen"
	"belay/internal/writeup"
	"belay/tui/internal/markdown"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// A reader shows one finding, redacted as a report would have it.
type reader struct {
	finding finding.Finding
	entry   report.Entry
	pager   pager.Pager

	proof  int   // the piece of evidence that Enter opens
	proofs []int // the block at which each piece starts
}

// start shows a finding's title line while its texts are being read.
func (r *reader) start(f finding.Finding) {
	*r = reader{finding: f}
	r.prose("Reading…", screen.Faint)
}

// fill shows the texts, and keeps the tester's place in them.
func (r *reader) fill(f finding.Finding, e report.Entry) {
	r.pager.AtEnd = r.pager.AtEnd && len(r.pager.Blocks) > 1 // scrolling in "Reading…" does not ask for the end
	r.pager.Blocks, r.proofs = nil, nil
	r.proof = max(0, min(r.proof, len(e.Proofs)-1))
	r.finding, r.entry = f, e
	r.prose(e.Title, screen.Bold)
	r.prose(strings.Join(append([]string{e.URL}, e.AlsoAt...), "\n"), screen.Blue)
	r.prose(factsOf(e), screen.Faint)
	for _, retest := range e.Retests {
		r.prose("retest: "+retest.String(), screen.Bold)
	}
	if remainder := e.Remainder(); remainder != "" {
		r.prose("but "+remainder, screen.Bold)
	}
	r.section("observed", e.Observed)
	r.section("how to prove it", offerOf(f))
	r.section("supposed by a model, not verified", e.Supposed)
	r.section(e.Heading("impact"), e.Impact)
	r.section(e.Heading("steps"), writeup.NumberedList(e.Steps))
	for i, proof := range e.Proofs {
		r.pager.Add(pager.Prose(screen.Text{}))
		r.proofs = append(r.proofs, len(r.pager.Blocks))
		r.pager.Add(r.proofRule(i, proof.Exchange))
		r.prose(strings.TrimSuffix(proof.Asked+" · "+proof.Caption, " · "), screen.Bold)
		r.pager.Add(pager.Cached(func(width int) []screen.Text {
			return slices.Concat(messageLines(proof.Request, width), []screen.Text{{}}, messageLines(proof.Response, width))
		}))
	}
	if len(e.Proofs) == 0 {
		r.section("evidence", "None is attached.")
	}
	r.section(e.Heading("fix"), e.Fix)
}

// proofRule heads a piece of evidence, and says which key leads to it.
func (r *reader) proofRule(i int, exchange int64) pager.Block {
	return pager.Block{Draw: func(width int) []screen.Text {
		title := fmt.Sprintf("evidence %d: #%d", i+1, exchange)
		switch i {
		case r.proof:
			title += " · Enter opens it"
		case r.proof + 1:
			title += " · n goes to it"
		}
		return pager.Rule(title).Draw(width)
	}}
}

// stepProof returns the action that goes to the next piece of evidence (1) or to the one before (-1), round at either end.
func (r *reader) stepProof(by int) ui.Action {
	return ui.Act(func() {
		if n := len(r.proofs); n > 0 {
			r.proof = (r.proof + by + n) % n
			r.pager.ScrollTo(r.proofs[r.proof])
		}
	})
}

func factsOf(e report.Entry) string {
	var facts []string
	if e.CWE != nil {
		facts = append(facts, fmt.Sprint("CWE-", *e.CWE))
	}
	if e.CVSS != nil {
		facts = append(facts, "CVSS "+e.CVSS.String())
	}
	facts = append(facts, fmt.Sprintf("%d%% confident", e.Confidence), screen.Count(e.Count, "exchange"))
	if e.Edited {
		facts = append(facts, "edited")
	}
	if len(e.Includes) > 0 {
		facts = append(facts, "includes "+screen.Count(len(e.Includes), "finding"), "reported as "+e.Severity)
	}
	return strings.Join(facts, " · ")
}

// prose is indented, so that no text can pass for a heading.
func (r *reader) prose(text string, style screen.Style) {
	block := pager.Cached(func(width int) []screen.Text { return screen.WrapLines(text, style, width) })
	block.Indent = view.Indent
	r.pager.Add(block)
}

func (r *reader) section(title, text string) {
	if text == "" {
		return
	}
	r.pager.Add(pager.Prose(screen.Text{}), pager.Rule(title))
	if !r.entry.IsMarkdown {
		r.prose(text, 0)
		return
	}
	var rendered markdown.Stream
	rendered.Append(prose.WithPlainNumbers(text))
	r.pager.Add(pager.Block{Draw: rendered.Lines, Indent: view.Indent})
}

// messageLines brackets each quote and marks its lines, since a colour alone may not show.
func messageLines(message evidence.Message, width int) (rows []screen.Text) {
	const marked = screen.Yellow | screen.Bold
	var line screen.Text
	margin := screen.Spaces(view.Indent)
	endLine := func() {
		for _, row := range line.Break(width - view.Indent) {
			rows = append(rows, screen.Join(margin, row))
		}
		line, margin = screen.Text{}, screen.Spaces(view.Indent)
	}
	for _, stretch := range message {
		var style screen.Style
		if stretch.Marked {
			stretch.Text, style = "«"+stretch.Text+"»", marked
		}
		for i, part := range screen.Lines(stretch.Text) {
			if i > 0 {
				endLine()
			}
			line = screen.Join(line, part.Styled(style))
			if stretch.Marked {
				margin = screen.Fixed("> ").Styled(marked)
			}
		}
	}
	endLine()
	return rows
}

func (r *reader) motion() []ui.Binding {
	return ui.Motion(func(s ui.State, n int) { r.pager.Scroll(n, s.SideWidth, max(1, s.Height-1)) }, r.pager.Jump)
}

func (r *reader) draw(_ ui.State, width, height int) []screen.Text {
	f := &r.finding
	state := screen.Escape(string(f.State))
	if f.State == finding.Confirmed {
		state = state.Styled(screen.Green)
	}
	id := screen.Join(screen.Format("f%d ", f.ID).Styled(screen.Bold), severityLabel(f.Severity))
	title := ui.Heading(ui.Facts(width-view.Indent-1, id, state, ui.Faint(foundBy(f.Source))), screen.Text{}, width)
	return append([]screen.Text{title}, r.pager.View(width, max(0, height-1))...)
}
