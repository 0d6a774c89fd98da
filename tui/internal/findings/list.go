package findings

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"belay/internal/finding"
	"belay/internal/screen"
	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// A list is the findings, gravest first, and which of them are shown.
type list struct {
	all    []finding.Finding
	shown  ui.List[*finding.Finding] // point into all
	loaded bool

	filter        editor.Editor
	withDismissed bool
	withoutInfo   bool
}

// selected returns the zero Finding if no row is shown.
func (l *list) selected() finding.Finding {
	if len(l.shown.Rows) == 0 {
		return finding.Finding{}
	}
	return *l.shown.Rows[l.shown.At]
}

func (l *list) replace(all []finding.Finding) {
	selected := l.selected().ID
	l.all = all
	l.loaded = true
	l.refilter(selected)
}

// amend gives a finding of the list the state and the severity of f.
func (l *list) amend(f finding.Finding) {
	for i := range l.all {
		if l.all[i].ID == f.ID {
			l.all[i].State, l.all[i].Severity = f.State, f.Severity
		}
	}
	slices.SortFunc(l.all, gravestFirst)
	l.refilter(f.ID)
}

func gravestFirst(a, b finding.Finding) int {
	return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Confidence, a.Confidence), cmp.Compare(a.ID, b.ID))
}

func (l *list) toggle(option *bool) ui.Action {
	return ui.Act(func() {
		*option = !*option
		l.refilter(l.selected().ID)
	})
}

// refilter keeps the cursor on the finding with the id keep if that is still shown,
// so that a scan does not change what a key acts on.
func (l *list) refilter(keep int64) {
	words := strings.Fields(strings.ToLower(l.filter.Text()))
	l.shown.Rows = l.shown.Rows[:0]
	for i := range l.all {
		f := &l.all[i]
		if f.State == finding.Dismissed && !l.withDismissed || f.Severity == finding.Info && l.withoutInfo || !matches(f, words) {
			continue
		}
		if f.ID == keep {
			l.shown.At = len(l.shown.Rows)
		}
		l.shown.Rows = append(l.shown.Rows, f)
	}
	l.shown.Move(0)
}

// matches compares a word that names a severity, a state or a source only with those, so "low" does not match "allows".
func matches(f *finding.Finding, words []string) bool {
	if len(words) == 0 {
		return true
	}
	labels := []string{f.Severity.String(), string(f.State), string(f.Source)}
	text := strings.ToLower("f" + strconv.FormatInt(f.ID, 10) + " " + strings.Join(labels, " ") + " " +
		f.Title + " " + f.Target.Host + f.Path + " cwe-" + strconv.Itoa(f.CWE))
	for _, word := range words {
		word, negated := strings.CutPrefix(word, "!")
		has := strings.Contains(text, word)
		switch word {
		case "high", "medium", "low", "info", "open", "confirmed", "dismissed", "check", "model", "burp", "tester":
			has = slices.Contains(labels, word)
		}
		if has == negated && word != "" {
			return false
		}
	}
	return true
}

func (l *list) draw(s ui.State, width, height int) []screen.Text {
	lines := []screen.Text{l.heading().Truncate(width)}
	if typing := s.Focus == filtering; typing || l.filter.Text() != "" {
		lines = append(lines, l.filter.View(screen.Fixed("/"), width, 1, typing)...)
	}
	if len(l.shown.Rows) == 0 {
		return append(lines, l.whyEmpty().Styled(screen.Faint).Wrap(width)...)
	}
	for f, selected := range l.shown.Visible((height - len(lines)) / 2) {
		lines = append(lines, rowsOf(f, selected, width)...)
	}
	return lines
}

func (l *list) heading() screen.Text {
	var counts string
	if len(l.shown.Rows) > 0 {
		counts = fmt.Sprintf(" %d/%d", l.shown.At+1, len(l.shown.Rows))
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

func (l *list) whyEmpty() screen.Text {
	switch {
	case !l.loaded:
		return screen.Fixed("Reading…")
	case len(l.all) == 0:
		return screen.Fixed("No findings yet. Browse through Burp or import traffic, and local checks add theirs. " +
			"In the chat, /scan asks the model to look, and /finding @12 TITLE records your own.")
	case l.filter.Text() != "":
		return screen.Fixed("Nothing shown matches. / changes the filter and Esc drops it; D and I show what is hidden.")
	}
	return screen.Fixed("All are hidden. D shows what is dismissed, and I what is only info.")
}

func severityLabel(s finding.Severity) screen.Text {
	styles := [...]screen.Style{
		finding.Info: screen.Faint, finding.Low: screen.Cyan, finding.Medium: screen.Yellow, finding.High: screen.Red | screen.Bold,
	}
	return screen.Escape(s.String()).Styled(styles[s])
}

func stateLabel(s finding.State) screen.Text {
	label := screen.Escape(string(s))
	switch s {
	case finding.Confirmed:
		return label.Styled(screen.Green)
	case finding.Dismissed:
		return label.Styled(screen.Faint)
	}
	return label
}

// rowsOf puts belay's own words first in both rows of a finding, where no title or path can imitate them.
func rowsOf(f *finding.Finding, selected bool, width int) []screen.Text {
	const column = 7
	mark, style := ui.RowMark(selected)
	facts := screen.Format("f%d ", f.ID).Styled(screen.Faint)
	facts = screen.Join(facts.Pad(max(column, facts.Width())), screen.Escape(string(f.Source)+" ").Styled(screen.Faint))
	if f.State != finding.Open {
		facts = screen.Join(facts, stateLabel(f.State), screen.Spaces(1))
	}
	if f.Count > 1 {
		facts = screen.Join(facts, screen.Format("×%d ", f.Count).Styled(screen.Faint))
	}
	return []screen.Text{
		screen.Join(mark, severityLabel(f.Severity).Pad(column), ui.Clipped(f.Title, width).Styled(style)).Truncate(width),
		screen.Join(screen.Spaces(view.Indent), facts, ui.Clipped(f.Target.Host+f.Path, width).Styled(screen.Faint)).Truncate(width),
	}
}
