package findings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"belay/internal/finding"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// A list is the findings, gravest first, and which of them are shown. It has no texts but their titles and paths.
type list struct {
	all   []*finding.Finding
	byID  map[int64]*finding.Finding
	shown ui.List[*finding.Finding]
	next  int64 // where the store's changes go on; 0 until the list is loaded

	loaded        bool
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

// apply follows the store. A few changes are each put in their place, so that a verdict takes no longer in a long list.
func (l *list) apply(changes store.FindingChanges) {
	const few = 64
	selected := l.selected()
	if changes.Whole {
		l.byID = make(map[int64]*finding.Finding, len(changes.Changed))
	}
	l.next, l.loaded = changes.Next, true
	if !changes.Whole && len(changes.Changed)+len(changes.Deleted) <= few {
		for _, f := range changes.Changed {
			l.remove(f.ID)
			l.insert(f)
		}
		for _, id := range changes.Deleted {
			l.remove(id)
		}
		l.moveTo(selected.ID)
		return
	}
	for _, f := range changes.Changed {
		l.byID[f.ID] = f
	}
	for _, id := range changes.Deleted {
		delete(l.byID, id)
	}
	l.all = slices.SortedFunc(maps.Values(l.byID), gravestFirst)
	l.refilter(selected.ID)
}

// amend gives a finding of the list the verdict and the severity of f.
func (l *list) amend(f finding.Finding) {
	if listed := l.byID[f.ID]; listed != nil {
		l.remove(f.ID)
		listed.State, listed.Severity, listed.Adopted = f.State, f.Severity, f.Adopted
		l.insert(listed)
		l.moveTo(f.ID)
	}
}

func (l *list) remove(id int64) {
	f := l.byID[id]
	if f == nil {
		return
	}
	delete(l.byID, id)
	for _, rows := range []*[]*finding.Finding{&l.all, &l.shown.Rows} {
		if at, found := slices.BinarySearchFunc(*rows, f, gravestFirst); found {
			*rows = slices.Delete(*rows, at, at+1)
		}
	}
}

func (l *list) insert(f *finding.Finding) {
	into := func(rows []*finding.Finding) []*finding.Finding {
		at, _ := slices.BinarySearchFunc(rows, f, gravestFirst)
		return slices.Insert(rows, at, f)
	}
	l.byID[f.ID] = f
	l.all = into(l.all)
	if l.shows(f, l.words()) {
		l.shown.Rows = into(l.shown.Rows)
	}
}

// moveTo puts the cursor on a finding if that is shown, so that a scan does not change what a key acts on.
func (l *list) moveTo(id int64) {
	if f := l.byID[id]; f != nil {
		if at, found := slices.BinarySearchFunc(l.shown.Rows, f, gravestFirst); found {
			l.shown.At = at
		}
	}
	l.shown.Move(0)
}

func gravestFirst(a, b *finding.Finding) int {
	return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Confidence, a.Confidence), cmp.Compare(a.ID, b.ID))
}

func (l *list) toggle(option *bool) ui.Action {
	return ui.Act(func() {
		*option = !*option
		l.refilter(l.selected().ID)
	})
}

// refilter keeps the cursor on the finding with the id keep.
func (l *list) refilter(keep int64) {
	words := l.words()
	l.shown.Rows = l.shown.Rows[:0]
	for _, f := range l.all {
		if l.shows(f, words) {
			l.shown.Rows = append(l.shown.Rows, f)
		}
	}
	l.moveTo(keep)
}

func (l *list) words() []string { return strings.Fields(strings.ToLower(l.filter.Text())) }

func (l *list) shows(f *finding.Finding, words []string) bool {
	return (f.State != finding.Dismissed || l.withDismissed) && (f.Severity != finding.Info || !l.withoutInfo) && matches(f, words)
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
	includedIn := l.includedIn()
	for f, selected := range l.shown.Visible((height - len(lines)) / 2) {
		lines = append(lines, rowsOf(f, includedIn[f.ID], l.retestLabel(f), selected, width)...)
	}
	return lines
}

// includedIn returns, for each finding that a report has as a part of another, the id of that one.
func (l *list) includedIn() map[int64]int64 {
	wholes := map[int64]int64{}
	for _, whole := range l.all {
		for _, id := range whole.Includes {
			if part := l.byID[id]; part != nil && part.IsPartOf(*whole) {
				wholes[id] = cmp.Or(wholes[id], whole.ID)
			}
		}
	}
	return wholes
}

// retestLabel returns the outcome of a finding's last retest and a space, or nothing if it has had none.
func (l *list) retestLabel(f *finding.Finding) screen.Text {
	isOpenPart := func(id int64) bool {
		part := l.byID[id]
		return part != nil && part.IsPartOf(*f) && !part.IsFixed()
	}
	switch {
	case len(f.Retests) == 0:
		return screen.Text{}
	case !f.IsFixed():
		return screen.Fixed("still there ").Styled(screen.Red)
	case slices.ContainsFunc(f.Includes, isOpenPart):
		return screen.Fixed("partly fixed ").Styled(screen.Yellow)
	}
	return screen.Fixed("fixed ").Styled(screen.Green)
}

func (l *list) heading() screen.Text {
	var counts string
	if len(l.shown.Rows) > 0 {
		counts = fmt.Sprintf(" %d/%d", l.shown.At+1, len(l.shown.Rows))
	}
	var dismissed, info int
	for _, f := range l.all {
		if f.State == finding.Dismissed && !l.withDismissed {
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
func rowsOf(f *finding.Finding, includedIn int64, retest screen.Text, selected bool, width int) []screen.Text {
	const column = 7
	mark, style := ui.RowMark(selected)
	facts := screen.Format("f%d ", f.ID).Styled(screen.Faint)
	facts = screen.Join(facts.Pad(max(column, facts.Width())), screen.Escape(string(f.Source)+" ").Styled(screen.Faint))
	if f.State != finding.Open {
		facts = screen.Join(facts, stateLabel(f.State), screen.Spaces(1))
	}
	facts = screen.Join(facts, retest)
	if includedIn != 0 {
		facts = screen.Join(facts, screen.Format("in f%d ", includedIn))
	}
	if f.Count > 1 {
		facts = screen.Join(facts, screen.Format("×%d ", f.Count).Styled(screen.Faint))
	}
	// Findings with one title differ at the ends of their paths, so the host goes first where there is no room for both.
	address, room := f.Target.Host+f.Path, width-view.Indent-facts.Width()
	if len(address) > room && f.Path != "" {
		address = f.Path
	}
	return []screen.Text{
		screen.Join(mark, severityLabel(f.Severity).Pad(column), ui.Clipped(f.Title, width).Styled(style)).Truncate(width),
		screen.Join(screen.Spaces(view.Indent), facts, view.Elided(address, max(0, room)).Styled(screen.Faint)).Truncate(width),
	}
}
