package history

import (
	"context"

	"belay/internal/screen"
	"belay/tui/internal/document"
	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// cancelWork drops the reading and the searching in the background, whose outcome is no longer wanted.
func (x *openExchange) cancelWork() {
	if x.cancelLoad != nil {
		x.cancelLoad()
	}
	x.cancelLoad = nil
	x.search.forgetMatch()
}

// show takes a document that has been read, and scrolls to where the tester wanted it to open.
func (x *openExchange) show(doc document.Document, target string) {
	x.cancelWork()
	x.doc = doc
	x.target = target
	switch {
	case x.toEnd:
		x.top = doc.End()
	case x.atResponse:
		x.top = doc.Response()
	default:
		x.top = document.Place{}
	}
}

// lineShown reports whether there is a line under the title: a search, or the arguments for a view.
func (x *openExchange) lineShown(s ui.State) bool {
	return s.Focus == searching || s.Focus == askingForPart || x.search.input.Text() != ""
}

// textArea returns the room that the title, the margin and a search's line leave to the document.
func (x *openExchange) textArea(s ui.State) (width, height int) {
	width, height = s.SideWidth-view.Indent, s.Height-1
	if x.lineShown(s) {
		height--
	}
	return max(1, width), max(1, height)
}

// visibleTop is top, except that the end of the document never rises above the last row.
func (x *openExchange) visibleTop(s ui.State) document.Place {
	width, height := x.textArea(s)
	return x.doc.Settle(x.top, width, height)
}

func (x *openExchange) scroll(s ui.State, n int) {
	width, height := x.textArea(s)
	page := max(1, height-1)
	x.top = x.doc.Scroll(x.visibleTop(s), max(-page, min(n, page)), width)
}

func (x *openExchange) jump(toEnd bool) {
	x.toEnd = toEnd
	x.top = document.Place{}
	if toEnd {
		x.top = x.doc.End()
	}
}

func (x *openExchange) otherMessage() {
	switch {
	case x.cancelLoad != nil:
		x.atResponse = !x.atResponse
	case x.doc.InResponse(x.top):
		x.top = document.Place{}
	default:
		x.top = x.doc.Response()
	}
}

// reveal scrolls to a match, unless it is in view already.
func (x *openExchange) reveal(s ui.State, found document.Found) {
	x.search.stop()
	x.search.found = found
	width, height := x.textArea(s)
	if found.Count > 0 && x.doc.Page(x.visibleTop(s), width, max(1, height-1), found).Match < 0 {
		x.top = x.doc.RowAbove(found.Start(), height/3, width)
	}
}

// A search is the search within an open exchange.
type search struct {
	input editor.Editor
	typed bool           // the tester typed it, and the exchange did not open with it
	began document.Place // the top of the view when the tester started to type
	found document.Found

	cancel context.CancelFunc // set while it runs
	from   document.Place     // with skip, what the running search was asked for
	skip   int
}

func (s *search) stop() {
	if s.cancel != nil {
		s.cancel()
	}
	s.cancel = nil
}

func (s *search) forgetMatch() {
	s.stop()
	s.found = document.Found{}
}

func (s *search) clear() {
	s.forgetMatch()
	s.input.Set("")
}

func (s *search) line(width int, typing bool) screen.Text {
	var outcome screen.Text
	switch {
	case s.cancel != nil:
		outcome = screen.Fixed(" searching…").Styled(screen.Faint)
	case s.found.Count > 0 && typing:
		outcome = screen.Format(" %d/%d", s.found.Number, s.found.Count)
	case s.found.Count > 0:
		outcome = screen.Format(" %d/%d, n next", s.found.Number, s.found.Count)
	case s.input.Text() != "":
		outcome = screen.Fixed(" no match").Styled(screen.Yellow)
	}
	room := width - outcome.Width()
	return screen.Join(s.input.View(screen.Fixed("/"), room, 1, typing)[0].Pad(room), outcome)
}
