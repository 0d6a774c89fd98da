package grid

import (
	"fmt"
	"slices"

	"belay/internal/access"
	"belay/internal/screen"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// ownerLetter stands in the owner's column of a row, where a verdict's letter would.
const ownerLetter = "*"

// look returns the letter that stands for a verdict in a narrow grid, and its style at any width.
func look(v access.Verdict) (letter string, style screen.Style) {
	switch v {
	case access.Exposed:
		return "X", screen.Red | screen.Bold
	case access.Unsure:
		return "?", screen.Yellow | screen.Bold
	case access.Shared:
		return "s", screen.Cyan
	case access.Public:
		return "p", screen.Blue
	case access.Own:
		return "o", screen.Green
	case access.Denied:
		return "-", screen.Green
	}
	return ".", screen.Faint
}

func (t *table) draw(s ui.State, width, height int) []screen.Text {
	lines := []screen.Text{t.heading(s).Truncate(width)}
	if len(t.rows) == 0 {
		return append(lines, t.whyEmpty().Styled(screen.Faint).Wrap(width)...)
	}
	l := layOut(t.users, t.addressWidth, width)
	const fewestRows = 3
	about := t.aboutSelected(width)
	if tally := t.tally(l.inWords, width); 2+len(tally)+fewestRows+len(about) <= height {
		lines = append(lines, tally...)
	}
	if typing := s.Focus == filtering; typing || t.filter.Text() != "" {
		lines = append(lines, t.filter.View(screen.Fixed("/"), width, 1, typing)...)
	}
	if len(t.shown.Rows) == 0 {
		return append(lines, screen.Fixed("Nothing matches. Esc drops the filter.").Styled(screen.Faint).Wrap(width)...)
	}
	t.left = l.scrollTo(slices.Index(t.users, t.as), t.left)
	lines = append(lines, l.header())
	fit := max(1, height-len(lines)-len(about))
	var rows []screen.Text
	for r, selected := range t.shown.Visible(fit) {
		rows = append(rows, t.drawRow(l, r, selected))
	}
	return slices.Concat(lines, ui.Fill(rows, min(fit, len(t.rows))), about)
}

func (t *table) heading(s ui.State) screen.Text {
	heading := screen.Fixed("Access").Styled(screen.Bold)
	if len(t.shown.Rows) > 0 {
		heading = screen.Join(heading, screen.Format(" %d/%d", t.shown.At+1, len(t.shown.Rows)).Styled(screen.Faint))
	}
	if len(t.rows) == 0 || t.finished {
		return heading
	}
	left := fmt.Sprintf(" · %d to go", t.pending)
	if !s.Replying {
		left += "; /access resumes"
	}
	return screen.Join(heading, screen.Escape(left).Styled(screen.Yellow))
}

func (t *table) whyEmpty() screen.Text {
	if !t.loaded {
		return screen.Fixed("Reading…")
	}
	return screen.Fixed("No access test yet. Browse the application as two users, then type /access in the chat. " +
		"After one card, belay asks for each user's pages as every other user and with no login, and shows here who gets what. " +
		"It needs a scope and /unsafe on.")
}

// tally counts the cells by verdict. In a narrow grid it is the legend too.
func (t *table) tally(inWords bool, width int) []screen.Text {
	var items []screen.Text
	for _, v := range access.Verdicts() {
		if t.counts[v] == 0 {
			continue
		}
		letter, style := look(v)
		item := fmt.Sprintf("%d %s", t.counts[v], v)
		if !inWords {
			item += " (" + letter + ")"
		}
		items = append(items, screen.Escape(item).Styled(style))
	}
	if !inWords {
		items = append(items, screen.Fixed("owner ("+ownerLetter+")").Styled(screen.Faint))
	}
	return view.Flow(items, width)
}

func (t *table) drawRow(l layout, r *row, selected bool) screen.Text {
	mark, addressStyle := ui.RowMark(selected)
	address := view.Elided(r.address, l.address).Styled(addressStyle)
	if gap := l.address - address.Width() - 1; selected && gap > 1 { // dots lead the eye along the row
		address = screen.Join(address, screen.Spaces(1), screen.Fixed("·").Repeat(gap).Styled(screen.Faint))
	}
	return l.line(screen.Join(mark, address), func(c column) screen.Text {
		letter, word, style := "", "", screen.Faint
		if i := r.index(c.user); i >= 0 {
			word = string(r.cells[i].Verdict)
			letter, style = look(r.cells[i].Verdict)
		} else if c.user == r.cells[0].Owner {
			letter, word = ownerLetter, "owner"
		}
		if !l.inWords {
			word = letter
		}
		if selected && c.user == t.as { // the brackets show without colour
			return screen.Escape("[" + word + "]").Styled(style | screen.Reverse)
		}
		return screen.Escape(" " + word).Styled(style)
	})
}

// aboutSelected keeps to one height for most cells, so that the rows above it stay still.
func (t *table) aboutSelected(width int) []screen.Text {
	const usualHeight = 5
	c, selected := t.selected()
	if !selected {
		return nil
	}
	rule := screen.Fixed("─").Repeat(width).Styled(screen.Faint)
	address := view.Elided(c.Method+" "+c.URL(), 2*width-2).Styled(screen.Faint).Break(width)
	lines := slices.Concat([]screen.Text{rule}, verdictLines(c, width), address)
	return ui.Fill(lines, max(usualHeight, len(lines)))
}

// verdictLines say whose request a cell is and who sent it, and give the verdict with its reason in full.
func verdictLines(c access.Cell, width int) []screen.Text {
	_, style := look(c.Verdict)
	who := fmt.Sprintf(" · %s's #%d as %s", c.Owner, c.Exchange, c.As)
	if c.As == access.Nobody {
		who = fmt.Sprintf(" · %s's #%d with no login", c.Owner, c.Exchange)
	}
	if c.Expected {
		who += " · expected"
	}
	if c.Finding != 0 {
		who += fmt.Sprint(" · f", c.Finding)
	}
	lines := screen.Join(screen.Escape(string(c.Verdict)).Styled(style), screen.Escape(who)).Wrap(width)
	if c.Reason == "" {
		return lines
	}
	return append(lines, screen.Escape(c.Reason).Wrap(width)...)
}
