package tui

import (
	"cmp"
	"math"

	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/internal/store/memindex"
	"belay/tui/internal/listing"
)

const lastRow = math.MaxInt32

// history is the list of exchanges, newest first, or of their endpoints.
type history struct {
	index     *memindex.Index
	endpoints *listing.Endpoints

	input   editor
	fault   error  // with the input
	applied string // the text that search was made from
	search  *memindex.Search
	inside  string // plain text that it looks for in the messages
	shape   listing.Shape
	entered listing.Line // the endpoint whose exchanges are listed, if any

	loading
	list listing.List

	cursor int          // may lie past the lines while they load
	sought listing.Line // to be selected when it turns up
	top    int
	fit    int // lines in view
	marks  map[int64]bool
}

func newHistory(st *store.Store) history {
	index := memindex.New(st.Exchanges)
	return history{
		index: index, endpoints: listing.NewEndpoints(st, index), input: newEditor(), search: index.Search(filter.Filter{}),
		loading: loading{outdated: true}, marks: map[int64]bool{},
	}
}

func (h *history) at() int { return max(0, min(h.cursor, len(h.list.Lines)-1)) }

// line returns the selected line, or the zero one if there is none.
func (h *history) line() listing.Line {
	if len(h.list.Lines) == 0 || h.outdated {
		return listing.Line{}
	}
	return h.list.Lines[h.at()]
}

// selected returns the newest exchange of the selected line, or 0.
func (h *history) selected() int64 {
	if row := h.line().Row; row != nil {
		return row.ID()
	}
	return 0
}

// clue returns what to look for in the selected exchange: what was searched for, or the endpoint in its script.
func (h *history) clue() string {
	if line := h.line(); line.Unvisited() {
		return line.Group.Clue()
	}
	return h.inside
}

// move takes any long step for a page, since a line can be two rows high.
func (h *history) move(n int) {
	page := max(1, h.fit-1)
	h.cursor, h.sought = max(0, h.at()+max(-page, min(n, page))), listing.Line{}
}

func (h *history) jump(toEnd bool) {
	if h.cursor, h.sought = 0, (listing.Line{}); toEnd {
		h.cursor = lastRow
	}
}

func (h *history) toggleMark(id int64) {
	if h.marks[id] {
		delete(h.marks, id)
	} else if id != 0 {
		h.marks[id] = true
	}
}

func (h *history) markAndMove() {
	h.toggleMark(h.selected())
	h.move(1)
}

// refilter applies the input. A faulty one leaves the lines as they are.
func (h *history) refilter() {
	text := h.input.text()
	parsed, err := filter.Parse(text)
	if h.fault = err; err != nil || text == h.applied {
		return
	}
	var keep listing.Line
	if text == "" && h.cursor > 0 { // the tester now sees the chosen hit among its neighbours
		keep = h.line()
	}
	h.applied, h.search, h.inside = text, h.index.Search(parsed), parsed.Sought()
	h.restart(keep)
}

func (h *history) foldRepeats() {
	h.shape.FoldRepeats = !h.shape.FoldRepeats
	h.restart(cmp.Or(h.sought, h.line()))
}

func (h *history) hideStatic() {
	h.shape.HideStatic = !h.shape.HideStatic
	h.restart(cmp.Or(h.sought, h.line()))
}

// switchView goes from an endpoint's exchanges back to that endpoint.
func (h *history) switchView() {
	h.shape.Endpoints, h.shape.Within = !h.shape.Endpoints, listing.Endpoint{}
	h.restart(h.entered)
	h.entered = listing.Line{}
}

func (h *history) enter(endpoint listing.Line) {
	h.shape.Endpoints, h.shape.Within, h.entered = false, endpoint.Group.Endpoint, endpoint
	h.restart(listing.Line{})
}
