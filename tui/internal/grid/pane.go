package grid

import (
	"context"
	"fmt"
	"slices"

	"belay/internal/httpmsg"
	"belay/internal/screen"
	"belay/tui/internal/document"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// A size is the room for a pane, with its title and its margin.
type size struct{ width, height int }

func (z size) textWidth() int  { return max(1, z.width-view.Indent) }
func (z size) textHeight() int { return max(1, z.height-1) }

// A pane is one answer in one form.
type pane struct {
	user  string
	facts string // the exchange's id and status
	doc   document.Document
	marks []document.Mark

	top     document.Place
	current *document.Mark // nil unless the tester is at one
}

// readPanes returns an exchange's response as text and as it came, with the shared content marked. id is 0 if nothing was sent.
func readPanes(ctx context.Context, from Exchanges, user string, id int64, shared []string) (text, raw pane) {
	text.user = user
	if id == 0 {
		text.doc.Note("This request was not sent.", screen.Faint)
		return text, text
	}
	x, err := from.Get(ctx, id)
	if err != nil {
		text.doc.Note(err.Error(), screen.Red)
		return text, text
	}
	text.facts = fmt.Sprintf(" #%d %s", id, view.Status(httpmsg.Parse(x.Response).Status()))
	if x.Partial.Response {
		text.facts += " partial"
	}
	raw = text
	text.fill(document.Content(x.Response), shared)
	raw.fill(document.Response(x.Response), shared)
	return text, raw
}

func (p *pane) fill(doc document.Document, shared []string) {
	p.doc = doc
	p.marks = p.doc.Mark(shared)
	if p.doc.End() == (document.Place{}) {
		p.doc.Note("There is nothing to read.", screen.Faint)
	}
}

// firstMarkOf returns the index of the first mark of a shared text, or -1.
func (p *pane) firstMarkOf(text int) int {
	return slices.IndexFunc(p.marks, func(m document.Mark) bool { return m.Text == text })
}

// marksMoreThan reports whether a shared text is marked here, and not in another pane.
func (p *pane) marksMoreThan(other *pane) bool {
	marked := map[int]bool{}
	for _, m := range other.marks {
		marked[m.Text] = true
	}
	return slices.ContainsFunc(p.marks, func(m document.Mark) bool { return !marked[m.Text] })
}

// repeatsBefore counts the earlier marks that are of the same text as the nth.
func (p *pane) repeatsBefore(n int) (repeats int) {
	for _, m := range p.marks[:n] {
		if m.Text == p.marks[n].Text {
			repeats++
		}
	}
	return repeats
}

// reveal scrolls to a mark, and keeps a little of what leads up to it in view.
func (p *pane) reveal(m document.Mark, z size) {
	p.current = &m
	p.top = p.doc.RowAbove(m.Start, z.textHeight()/4, z.textWidth())
}

// revealSame scrolls to the mark of a text that follows some repeats of it, or else to its last.
func (p *pane) revealSame(text, repeats int, z size) {
	p.current = nil
	same := slices.DeleteFunc(slices.Clone(p.marks), func(m document.Mark) bool { return m.Text != text })
	if len(same) > 0 {
		p.reveal(same[min(repeats, len(same)-1)], z)
	}
}

func (p *pane) visibleTop(z size) document.Place {
	return p.doc.Settle(p.top, z.textWidth(), z.textHeight())
}

func (p *pane) scroll(n int, z size) {
	page := max(1, z.textHeight()-1)
	p.top = p.doc.Scroll(p.visibleTop(z), max(-page, min(n, page)), z.textWidth())
}

func (p *pane) jump(toEnd bool) {
	p.top = document.Place{}
	if toEnd {
		p.top = p.doc.End()
	}
}

// draw returns the pane's title, which ends in remark, and its rows. The marks have signs in the margin too, which
// show without colour, and which no answer's text can reach.
func (p *pane) draw(remark string, z size) []screen.Text {
	facts := screen.Escape(p.facts + remark)
	user := screen.Escape(p.user).Styled(screen.Bold).Truncate(max(z.width/4, z.width-facts.Width()-4))
	lines := []screen.Text{pager.RuleLine(screen.Join(user, facts), z.width)}

	page := p.doc.Page(p.visibleTop(z), z.textWidth(), z.textHeight(), document.Found{})
	for i, row := range page.Rows {
		var sign screen.Text
		if p.current != nil && slices.Contains(page.Marks[i], *p.current) {
			sign = screen.Fixed(">")
		} else if len(page.Marks[i]) > 0 {
			sign = screen.Fixed("=")
		}
		lines = append(lines, screen.Join(sign.Styled(screen.Yellow|screen.Bold).Pad(view.Indent), row))
	}
	return ui.Fill(lines, max(0, z.height))
}
