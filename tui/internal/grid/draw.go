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

// A look is how a verdict is drawn, and what it means.
type look struct {
	letter  string // stands for it in a narrow grid
	colour  screen.Style
	solid   bool // its cells are blocks of colour, since it needs the tester's attention
	meaning string
}

func lookOf(v access.Verdict) look {
	switch v {
	case access.Exposed:
		return look{"X", screen.Red, true, "gets the owner's content, and nothing shows that they should"}
	case access.Unsure:
		return look{"?", screen.Yellow, true, "the answers allow no verdict; compare them yourself"}
	case access.Shared:
		return look{"s", screen.Blue, false, "gets the owner's content, and is meant to"}
	case access.Public:
		return look{"p", screen.Blue, false, "gets it, and so does a request with no login"}
	case access.Own:
		return look{"o", screen.Green, false, "gets their own page at that address"}
	case access.Denied:
		return look{"-", screen.Green, false, "does not get it"}
	case access.Skipped:
	}
	return look{".", screen.Faint, false, "was not tested"}
}

func (k look) wordStyle() screen.Style {
	if k.solid {
		return k.colour | screen.Bold
	}
	return k.colour
}

func (k look) cellStyle() screen.Style {
	if k.solid {
		return k.wordStyle() | screen.Reverse
	}
	return k.colour
}

// aboutVerdicts is the legend with the verdicts' meanings, for the help.
func aboutVerdicts() (entries []ui.Binding) {
	for _, v := range access.Verdicts() {
		entries = append(entries, ui.Explain(lookOf(v).letter+" "+string(v), "a verdict: "+lookOf(v).meaning))
	}
	return append(entries, ui.Explain(ownerLetter+" owner", "the user whose request the row is"))
}

func (t *table) draw(s ui.State, width, height int) []screen.Text {
	const (
		fixedLines  = 3 // the summary, the heads and the rule
		stripHeight = 5
		fewestRows  = 3
		roomy       = 6 // so many spare lines allow for the bar
	)
	p := ui.Pane{Summary: t.summary(s), At: t.shown.At + 1, Count: len(t.shown.Rows), Empty: t.whyEmpty()}
	if len(t.rows) == 0 {
		return p.Draw(width, height)
	}
	l := layOut(t.users, t.addressWidth, width)
	legend := t.legend(l.inWords, width-view.Indent)
	switch spare := height - fixedLines - stripHeight - fewestRows - len(legend); {
	case spare >= roomy:
		p.Above = append(ui.Indented(append([]screen.Text{t.shares(width - view.Indent)}, legend...)), screen.Text{})
	case spare >= 0:
		p.Above = ui.Indented(legend)
	}
	p.Above = append(p.Above, t.filter.Lines(s, width)...)
	if p.Count > 0 {
		t.left = l.scrollTo(slices.Index(t.users, t.as), t.left)
		p.Above = append(p.Above, l.header())
	}
	p.Rows = func(_, fit int) (lines []screen.Text) {
		paths := ui.Around(t.shown.Rows, t.shown.At, fit, func(r *row) string { return r.cells[0].Path })
		for r, selected := range t.shown.Visible(fit) {
			lines = append(lines, t.drawRow(l, r, selected && s.Beside == "", paths))
		}
		return lines
	}
	if c, selected := t.selected(); selected {
		strip := stripOf(c, width-view.Indent, stripHeight)
		p.Strip, p.StripHeight = func(int) []screen.Text { return strip }, max(stripHeight, len(strip))
	}
	return p.Draw(width, height)
}

// summary starts with the test's outcome, or with how much of it is left.
func (t *table) summary(s ui.State) []screen.Text {
	if len(t.rows) == 0 {
		return nil
	}
	outcome := screen.Fixed("✓ Nothing is exposed").Styled(screen.Green | screen.Bold)
	switch {
	case t.exposedRows > 0:
		outcome = screen.Format("%s of %s addresses exposed", screen.Number(t.exposedRows), screen.Number(len(t.rows))).
			Styled(screen.Red | screen.Bold)
	case !t.finished || t.counts[access.Unsure]+t.counts[access.Skipped] > 0:
		outcome = screen.Fixed("Nothing found exposed").Styled(screen.Bold)
	}
	if t.finished {
		return []screen.Text{outcome, ui.Faint(view.MainHost(t.main))}
	}
	left := screen.Number(t.pending) + " to go"
	if !s.Replying {
		left += "; /access resumes"
	}
	return []screen.Text{screen.Escape(left).Styled(screen.Bold), outcome}
}

func (t *table) whyEmpty() string {
	switch {
	case !t.loaded:
		return ""
	case len(t.rows) > 0:
		return ui.NoMatch
	}
	return "No access test yet.\nThe grid shows who can read whose pages. Browse the application as two users, " +
		"then type /access in the chat.\nAfter one card, belay asks for each user's pages as every other user, and with no login. " +
		"It needs a scope and /unsafe on."
}

// shares draws the verdicts' shares of the cells as a bar, in the legend's order. Even a single cell gets a column.
func (t *table) shares(width int) (bar screen.Text) {
	cells, kinds := 0, 0
	for _, n := range t.counts {
		cells, kinds = cells+n, kinds+1
	}
	columns, before := max(0, width/screen.Fixed("━").Width()-kinds), 0
	for _, v := range access.Verdicts() {
		n, k, glyph := t.counts[v], lookOf(v), "━"
		if n == 0 {
			continue
		}
		if k.solid {
			glyph = "█"
		}
		bar = screen.Join(bar, screen.Escape(glyph).Styled(k.colour).Repeat(1+columns*(before+n)/cells-columns*before/cells))
		before += n
	}
	return bar
}

// legend counts the cells by verdict. In a narrow grid it has their letters too.
func (t *table) legend(inWords bool, width int) []screen.Text {
	var items []screen.Text
	for _, v := range access.Verdicts() {
		if t.counts[v] == 0 {
			continue
		}
		k := lookOf(v)
		item := screen.Join(screen.Escape(screen.Number(t.counts[v])+" "), screen.Escape(string(v)).Styled(k.wordStyle()))
		if !inWords {
			item = screen.Join(item, screen.Escape(" ("+k.letter+")").Styled(k.wordStyle()))
		}
		items = append(items, item)
	}
	if !inWords {
		items = append(items, ui.Faint("owner ("+ownerLetter+")"))
	}
	return view.Flow(items, width)
}

func (t *table) drawRow(l layout, r *row, selected bool, neighbours []string) screen.Text {
	mark, addressStyle := ui.RowMark(selected)
	address := r.drawAddress(l.address-1, neighbours...).Styled(addressStyle)
	if gap := l.address - address.Width() - 2; selected && gap > 1 { // dots lead the eye along the row
		address = screen.Join(address, screen.Spaces(1), screen.Fixed("·").Repeat(gap).Styled(screen.Faint))
	}
	return l.line(screen.Join(mark, address), func(c column) screen.Text {
		k, word := look{colour: screen.Faint}, ""
		if i := r.index(c.user); i >= 0 {
			k, word = lookOf(r.cells[i].Verdict), string(r.cells[i].Verdict)
		} else if c.user == r.cells[0].Owner {
			k.letter, word = ownerLetter, "owner"
		}
		open, end := " ", " "
		if selected && c.user == t.as { // the brackets show without colour
			open, end = "[", "]"
		}
		if l.inWords {
			bracket := func(text string) screen.Text { return screen.Escape(text).Styled(screen.Cyan | screen.Bold) }
			return screen.Join(bracket(open), screen.Escape(word).Styled(k.cellStyle()), bracket(end))
		}
		return screen.Escape(open + k.letter + end).Styled(k.cellStyle())
	})
}

// stripOf gives a cell's verdict with its reason, and then its URL. It keeps to the usual height if the reason lets it.
func stripOf(c access.Cell, width, usualHeight int) []screen.Text {
	lines, forURL := verdictLines(c, width), 1
	if len(c.Path) > width*2/3 && len(lines)+2 <= usualHeight {
		forURL = 2
	}
	return append(lines, ui.InLines(c.Method+" "+c.URL(), width, forURL)...)
}

// verdictLines say whose request a cell is and who sent it, and give the verdict with its reason in full.
func verdictLines(c access.Cell, width int) []screen.Text {
	who := fmt.Sprintf(" · %s's #%d as %s", c.Owner, c.Exchange, c.As)
	if c.As == access.Nobody {
		who = fmt.Sprintf(" · %s's #%d with no login", c.Owner, c.Exchange)
	}
	if c.Expected {
		who += " · expected"
	}
	if c.Finding != 0 {
		who += fmt.Sprint(" · finding f", c.Finding)
	}
	lines := screen.Join(screen.Escape(string(c.Verdict)).Styled(lookOf(c.Verdict).wordStyle()), screen.Escape(who)).Wrap(width)
	if c.Reason == "" {
		return lines
	}
	return append(lines, screen.Escape(c.Reason).Wrap(width)...)
}
