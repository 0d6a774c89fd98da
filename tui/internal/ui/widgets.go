package ui

import (
	"iter"
	"strings"

	"belay/internal/screen"
	"belay/tui/internal/pager"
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

// RowMark returns the margin of a row in a list, and the style of its text.
func RowMark(selected bool) (screen.Text, screen.Style) {
	if selected {
		return screen.Fixed("> ").Styled(screen.Cyan | screen.Bold), screen.Bold
	}
	return screen.Spaces(view.Indent), 0
}

// Clipped escapes no more of text than can be seen.
func Clipped(text string, width int) screen.Text {
	return screen.Format("%.*s", 2*max(0, width)+1, text).Truncate(width)
}

// Words are a filter of plain words. A text must hold each of them in any letter case, and none that starts with "!".
type Words []string

// WordsOf returns the words of what the tester typed.
func WordsOf(filter string) Words { return strings.Fields(strings.ToLower(filter)) }

// Match reports whether a text passes the filter.
func (w Words) Match(text string) bool {
	text = strings.ToLower(text)
	for _, word := range w {
		if word, negated := strings.CutPrefix(word, "!"); word != "" && strings.Contains(text, word) == negated {
			return false
		}
	}
	return true
}

// Fill returns exactly rows lines.
func Fill(lines []screen.Text, rows int) []screen.Text {
	filled := make([]screen.Text, rows)
	copy(filled, lines)
	return filled
}

// A Sheet is a pager across the whole terminal. It can make its text in the background, since redacting
// and encoding a chat can take a while.
type Sheet struct {
	pager.Pager
	loads int // numbers them, so that a late one is dropped
	ready bool
}

// Load empties the sheet, and has draw fill it.
func (h *Sheet) Load(draw func() []pager.Block) Intent {
	*h = Sheet{loads: h.loads + 1}
	h.Add(pager.Prose(screen.Fixed("Working…").Styled(screen.Faint)))
	load := h.loads
	return Run(func() Intent {
		blocks := draw()
		return Act(func() {
			if load == h.loads {
				h.Blocks = blocks
				h.ready = true
			}
		})
	})
}

// Ready reports whether the sheet shows what the last Load made.
func (h *Sheet) Ready() bool { return h.ready }

// Keys returns the given keys, and after them those that scroll the sheet.
func (h *Sheet) Keys(first ...Binding) []Binding {
	return append(first, Motion(func(s State, n int) { h.Scroll(n, s.Width, s.Height) }, h.Jump)...)
}

// Draw is for Scene.Draw.
func (h *Sheet) Draw(_ State, width, height int) []screen.Text { return h.View(width, height) }

// BackToChat is the key that closes a sheet.
func BackToChat() Binding {
	return Key("Esc", "back to the chat; also q", GoTo(Composer)).Also("q").InFooter("back")
}
