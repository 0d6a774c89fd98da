package ui

import (
	"iter"
	"slices"

	"belay/internal/screen"
	"belay/tui/view"
)

// A List is rows of which one is selected, and how far they are scrolled. The zero value is empty.
type List[T any] struct {
	Rows []T
	At   int // the selected row; call Move after changing Rows
	top  int
}

// Move goes down by n rows, or up if n is negative, and stays within the list.
func (l *List[T]) Move(n int) { l.At = max(0, min(l.At+n, len(l.Rows)-1)) }

// Replace takes other rows, and keeps the selection on its row if one of them is the same.
func (l *List[T]) Replace(rows []T, same func(a, b T) bool) {
	if l.At >= 0 && l.At < len(l.Rows) {
		selected := l.Rows[l.At]
		if at := slices.IndexFunc(rows, func(row T) bool { return same(row, selected) }); at >= 0 {
			l.At = at
		}
	}
	l.Rows = rows
	l.Move(0)
}

// Keys returns the given keys, and after them those that move through the list.
func (l *List[T]) Keys(first ...Binding) []Binding {
	return append(first, Motion(func(_ State, n int) { l.Move(n) }, func(toEnd bool) {
		l.At = 0
		if toEnd {
			l.Move(len(l.Rows))
		}
	})...)
}

// OnSelected returns an action on the selected row, which does nothing while the list is empty.
func (l *List[T]) OnSelected(do func(State, T) Intent) Action {
	return func(s State) Intent {
		if len(l.Rows) == 0 {
			return nil
		}
		return do(s, l.Rows[l.At])
	}
}

// Visible yields the rows to draw when only fit of them fit, and whether each is selected.
// It scrolls no more than it must to show the selected row.
func (l *List[T]) Visible(fit int) iter.Seq2[T, bool] {
	fit = max(1, fit)
	l.top = max(0, min(l.top, l.At, len(l.Rows)-fit), l.At-fit+1)
	return func(yield func(T, bool) bool) {
		for i := l.top; i < min(len(l.Rows), l.top+fit); i++ {
			if !yield(l.Rows[i], i == l.At) {
				return
			}
		}
	}
}

// Pane returns a Pane that has the list's position and its rows, each made by row.
// No row is marked as selected while the chat has the keys.
func (l *List[T]) Pane(s State, columns []Column, row func(T) Row) Pane {
	return Pane{At: l.At + 1, Count: len(l.Rows), Rows: func(width, fit int) []screen.Text {
		var rows []Row
		for item, selected := range l.Visible(fit) {
			r := row(item)
			r.Selected = selected && s.Beside == ""
			rows = append(rows, r)
		}
		return Table(columns, rows, width)
	}}
}

// RowMark returns the margin of a row in a list, and the style of its text.
func RowMark(selected bool) (screen.Text, screen.Style) {
	if selected {
		return screen.Fixed("> ").Styled(screen.Cyan | screen.Bold), screen.Bold
	}
	return screen.Spaces(view.Indent), 0
}
