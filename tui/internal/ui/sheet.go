package ui

import (
	"belay/internal/screen"
	"belay/tui/internal/pager"
)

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
	return Key("Esc", "back to the chat; also q or Tab", GoTo(Composer)).Also("q", "tab").InFooter("back")
}
