package ui

import (
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/screen"
	"belay/tui/internal/pager"
	"belay/tui/view"
)

// A Cursor is the selected row of a list, and how far the list is scrolled.
type Cursor struct {
	At  int
	top int
}

// Move goes down by n rows, or up if n is negative, and stays within a list of count rows.
func (c *Cursor) Move(n, count int) { c.At = max(0, min(c.At+n, count-1)) }

// Motion returns the keys that move the cursor through a list whose length count gives.
func (c *Cursor) Motion(count func() int) []Binding {
	return Motion(func(_ State, n int) { c.Move(n, count()) }, func(toEnd bool) {
		c.At = 0
		if toEnd {
			c.Move(count(), count())
		}
	})
}

// Window returns the rows to draw when only fit of them fit. It scrolls no more than it must to show the cursor.
func (c *Cursor) Window(count, fit int) (from, to int) {
	fit = max(1, fit)
	c.top = max(0, min(c.top, c.At, count-fit), c.At-fit+1)
	return c.top, min(count, c.top+fit)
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
	return screen.Escape(fmt.Sprintf("%.*s", 2*max(0, width)+1, text)).Truncate(width)
}

// Fill returns exactly rows lines.
func Fill(lines []screen.Text, rows int) []screen.Text {
	filled := make([]screen.Text, rows)
	copy(filled, lines)
	return filled
}

// A Sheet is a pager across the whole terminal. It can make its text in the background, since redacting
// and encoding a chat can take a while. The component that has one passes its messages on to Update.
type Sheet struct {
	pager.Pager
	loads int // numbers them, so that a late one is dropped
	ready bool
}

type sheetLoaded struct {
	sheet  *Sheet
	load   int
	blocks []pager.Block
}

// Load empties the sheet, and has draw fill it.
func (h *Sheet) Load(draw func() []pager.Block) Intent {
	*h = Sheet{loads: h.loads + 1}
	h.Add(pager.Prose(screen.Fixed("Working…").Styled(screen.Faint)))
	load := h.loads
	return Run(func() tea.Msg { return sheetLoaded{sheet: h, load: load, blocks: draw()} })
}

// Update takes the result of the last Load.
func (h *Sheet) Update(msg tea.Msg) {
	if loaded, ok := msg.(sheetLoaded); ok && loaded.sheet == h && loaded.load == h.loads {
		h.Blocks = loaded.blocks
		h.ready = true
	}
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
