package grid

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"belay/internal/access"
	"belay/internal/screen"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

const (
	sideBySideFrom = 100 // columns
	dividerWidth   = 3
)

// answers shows a cell's two responses: the owner's, and the other user's.
type answers struct {
	cell      access.Cell
	loads     int // numbers them, so that a late one is dropped
	ready     bool
	forms     [2]pair // in the order of the constants below
	form      int
	moreInRaw bool // the markup holds shared content that the text does not
	current   int  // the mark that the tester is at, among those of the other user's answer
}

// The forms in which the answers can be read.
const (
	asText = iota
	asRaw
)

// A pair is the two answers in one form.
type pair struct{ owner, other pane }

// ownersAnswer returns the id of the owner's exchange: the replay, or until that is sent, the captured one.
func ownersAnswer(c access.Cell) int64 { return cmp.Or(c.Baseline, c.Exchange) }

// open reads a cell's answers in the background, and shows them at the first mark.
func (a *answers) open(ctx context.Context, from Exchanges, c access.Cell) ui.Intent {
	*a = answers{cell: c, loads: a.loads + 1}
	load := a.loads
	return ui.Run(func() ui.Intent {
		var forms [2]pair
		shared := worthMarking(c.Shown)
		forms[asText].owner, forms[asRaw].owner = readPanes(ctx, from, c.Owner+" (owner)", ownersAnswer(c), shared)
		forms[asText].other, forms[asRaw].other = readPanes(ctx, from, view.Requester(c.As), c.Sent, shared)
		return ui.Then(func(s ui.State) ui.Intent {
			if load != a.loads {
				return nil
			}
			a.forms, a.ready = forms, true
			a.moreInRaw = forms[asRaw].other.marksMoreThan(&forms[asText].other)
			if len(forms[asText].other.marks) == 0 && len(forms[asRaw].other.marks) > 0 { // as in a script or an attribute
				a.form = asRaw
			}
			a.showMark(s, 0)
			return nil
		})
	})
}

// worthMarking leaves out texts such as "0", which stand all over an answer, unless there are no others.
func worthMarking(shared []string) []string {
	const shortest = 4
	if longer := slices.DeleteFunc(slices.Clone(shared), func(text string) bool { return len(text) < shortest }); len(longer) > 0 {
		return longer
	}
	return shared
}

func (a *answers) shown() *pair { return &a.forms[a.form] }

func (a *answers) switchForm(s ui.State) ui.Intent {
	var text int
	if marks := a.shown().other.marks; len(marks) > 0 {
		text = marks[a.current].Text
	}
	a.form = (a.form + 1) % len(a.forms)
	a.showMark(s, max(0, a.shown().other.firstMarkOf(text)))
	return nil
}

// stepMark returns the action that goes to the next mark (1) or to the one before (-1), round at either end.
func (a *answers) stepMark(by int) ui.Action {
	return func(s ui.State) ui.Intent {
		count := len(a.shown().other.marks)
		if count == 0 {
			return ui.Flash("the two answers have no content in common here")
		}
		a.showMark(s, (a.current+by+count)%count)
		return nil
	}
}

// showMark scrolls to a mark of the other user's answer, if there is any, and to the same content in the owner's.
func (a *answers) showMark(s ui.State, n int) {
	a.current = n
	p, size := a.shown(), a.paneSize(s.Width, s.Height)
	if len(p.other.marks) == 0 {
		return
	}
	mark := p.other.marks[n]
	p.other.reveal(mark, size)
	p.owner.revealSame(mark.Text, p.other.repeatsBefore(n), size)
}

func (a *answers) scroll(s ui.State, n int) {
	p, size := a.shown(), a.paneSize(s.Width, s.Height)
	p.owner.scroll(n, size)
	p.other.scroll(n, size)
}

func (a *answers) jump(toEnd bool) {
	a.shown().owner.jump(toEnd)
	a.shown().other.jump(toEnd)
}

// heading says which cell is open. In a low terminal the answers come first, and the grid has the rest.
func (a *answers) heading(width, height int) []screen.Text {
	address := ui.Address("", a.cell.Method+" "+a.cell.Path, width-view.Indent).Styled(screen.Bold)
	lines := ui.Indented(append([]screen.Text{address}, verdictLines(a.cell, width-view.Indent)...))
	return lines[:min(len(lines), max(1, height/3))]
}

func (a *answers) paneSize(width, height int) size {
	height -= len(a.heading(width, height))
	if width >= sideBySideFrom {
		return size{width: (width - dividerWidth) / 2, height: height}
	}
	return size{width: width, height: height / 2}
}

func (a *answers) draw(_ ui.State, width, height int) []screen.Text {
	lines := a.heading(width, height)
	if !a.ready {
		return append(lines, screen.Fixed("  Reading…").Styled(screen.Faint))
	}
	p, size := a.shown(), a.paneSize(width, height)
	var form string
	if a.form == asRaw {
		form = " · raw"
	}
	owner, other := p.owner.draw(form, size), p.other.draw(form+a.aboutMarks(), size)
	if width < sideBySideFrom {
		return slices.Concat(lines, owner, other)
	}
	for i := range owner {
		lines = append(lines, screen.Join(owner[i].Pad(size.width), screen.Fixed(" │ ").Styled(screen.Faint), other[i]))
	}
	return lines
}

// aboutMarks says which mark the tester is at, and whether the other form has more.
func (a *answers) aboutMarks() (about string) {
	other := &a.shown().other
	if len(other.marks) > 0 {
		about = fmt.Sprintf(" · match %d/%d", a.current+1, len(other.marks))
	}
	if a.moreInRaw && a.form == asText {
		about += " · more in raw"
	}
	return about
}
