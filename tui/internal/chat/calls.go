package chat

import (
	"belay/internal/screen"
	"belay/tui/view"
)

// foldFrom is how many reads in a row make one line.
const foldFrom = 3

// A callRun is the tool calls that follow one another in a chat. Only the last can be under way.
type callRun struct {
	calls []view.ToolCall
	drawing
}

// open returns the call that has no result yet, or nil. The caller may change it.
func (r *callRun) open() *view.ToolCall {
	if r == nil || r.calls[len(r.calls)-1].Result != nil {
		return nil
	}
	r.outdate()
	return &r.calls[len(r.calls)-1]
}

// add takes a call, unless the run has more than reads. So no run grows long that cannot fold.
func (r *callRun) add(call view.ToolCall) (taken bool) {
	if !r.calls[len(r.calls)-1].IsRead() {
		return false
	}
	r.outdate()
	r.calls = append(r.calls, call)
	return true
}

func (r *callRun) draw(width int, unfolded bool) (lines []screen.Text) {
	rest := r.calls
	reads := len(rest)
	if !rest[reads-1].IsRead() {
		reads--
	}
	if reads >= foldFrom && !unfolded {
		lines, rest = view.Reads(rest[:reads], width).Wrap(width), rest[reads:]
	}
	for _, call := range rest {
		if unfolded {
			lines = append(lines, call.Details(width)...)
		} else {
			lines = append(lines, call.Line(width).Wrap(width)...)
		}
	}
	return lines
}
