package findings

import (
	"maps"
	"slices"

	"belay/internal/finding"
	"belay/internal/store"
	"belay/tui/internal/ui"
)

// A list is the findings, gravest first, and which of them are shown. It has no texts but their titles and paths.
type list struct {
	all   []*row
	byID  map[int64]*row
	tally tally
	shown ui.List[*row]
	next  int64 // where the store's changes go on; 0 until the list is loaded

	loaded        bool
	filter        ui.Filter
	withDismissed bool
	withoutInfo   bool
}

// selected returns the zero Finding if no row is shown.
func (l *list) selected() finding.Finding {
	if len(l.shown.Rows) == 0 {
		return finding.Finding{}
	}
	return *l.shown.Rows[l.shown.At].Finding
}

// apply follows the store; changed are the rows of its changes. A few are each put in their place,
// so that a verdict takes no longer in a long list.
func (l *list) apply(changes store.FindingChanges, changed []*row) {
	const few = 64
	selected := l.selected()
	l.next, l.loaded = changes.Next, true
	if !changes.Whole && len(changed)+len(changes.Deleted) <= few {
		for _, f := range changed {
			l.remove(f.ID)
			l.insert(f)
		}
		for _, id := range changes.Deleted {
			l.remove(id)
		}
		l.moveTo(selected.ID)
		return
	}
	if changes.Whole {
		l.byID = make(map[int64]*row, len(changed))
	}
	for _, f := range changed {
		l.byID[f.ID] = f
	}
	for _, id := range changes.Deleted {
		delete(l.byID, id)
	}
	l.all, l.tally = changed, newTally()
	if !changes.Whole {
		l.all = slices.SortedFunc(maps.Values(l.byID), gravestFirst)
	}
	for _, f := range l.all {
		l.tally.count(f, 1)
	}
	l.refilter(selected.ID)
}

// amend gives a finding of the list the verdict and the severity of f.
func (l *list) amend(f finding.Finding) {
	if listed := l.byID[f.ID]; listed != nil {
		l.remove(f.ID)
		listed.State, listed.Severity, listed.Adopted = f.State, f.Severity, f.Adopted
		*listed = rowOf(listed.Finding)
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
	l.tally.count(f, -1)
	for _, rows := range []*[]*row{&l.all, &l.shown.Rows} {
		if at, found := slices.BinarySearchFunc(*rows, f, gravestFirst); found {
			*rows = slices.Delete(*rows, at, at+1)
		}
	}
}

func (l *list) insert(f *row) {
	into := func(rows []*row) []*row {
		at, _ := slices.BinarySearchFunc(rows, f, gravestFirst)
		return slices.Insert(rows, at, f)
	}
	l.byID[f.ID] = f
	l.tally.count(f, 1)
	l.all = into(l.all)
	if l.shows(f, l.filter.Words()) {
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

// filterChanged goes to the first hit of a filter. With the filter gone, the cursor stays on its finding.
func (l *list) filterChanged() {
	if l.filter.Text() == "" {
		l.refilter(l.selected().ID)
		return
	}
	l.shown.At = 0
	l.refilter(0)
}

func (l *list) toggle(option *bool) ui.Action {
	return ui.Act(func() {
		*option = !*option
		l.refilter(l.selected().ID)
	})
}

// refilter keeps the cursor on the finding with the id keep.
func (l *list) refilter(keep int64) {
	words := l.filter.Words()
	l.shown.Rows = l.shown.Rows[:0]
	for _, f := range l.all {
		if l.shows(f, words) {
			l.shown.Rows = append(l.shown.Rows, f)
		}
	}
	l.moveTo(keep)
}

func (l *list) shows(f *row, words ui.Words) bool {
	return (!f.dismissed || l.withDismissed) && (!f.info || !l.withoutInfo) && f.matches(words)
}
