package chat

import (
	"belay/internal/screen"
	"belay/tui/internal/pager"
)

// A drawing keeps the lines of something that can change and be unfolded, until they are outdated.
type drawing struct {
	lines    []screen.Text
	width    int // 0 while the lines are outdated
	unfolded bool
}

func (d *drawing) outdate() { d.width = 0 }

// block follows the transcript's switch, which unfolded points to.
func (d *drawing) block(unfolded *bool, draw func(width int, unfolded bool) []screen.Text) pager.Block {
	return pager.Block{Draw: func(width int) []screen.Text {
		if width != d.width || *unfolded != d.unfolded {
			*d = drawing{lines: draw(width, *unfolded), width: width, unfolded: *unfolded}
		}
		return d.lines
	}}
}
