package tui

import (
	"context"
	"math"

	tea "github.com/charmbracelet/bubbletea"

	"belay/tui/internal/listing"
)

const screenful = 200 // more lines than a pane shows

// loading is how far the history's list has come.
type loading struct {
	walk    *listing.Walk      // nil when none is under way
	cancel  context.CancelFunc // of the step that is running
	failure error

	visited  bool // until the tester comes to the list, it holds only its first lines
	outdated bool // the lines are those of an earlier filter or shape
	stale    bool // the store has changed
	renewing bool // the walk replaces the lines only when it is done
	stopped  bool
}

// restart gives up the lines for those of a new filter or shape.
func (h *history) restart(keep listing.Line) {
	h.halt()
	h.loading = loading{visited: true, outdated: true}
	h.cursor, h.top, h.sought = 0, 0, keep
}

func (l *loading) halt() {
	if l.cancel != nil {
		l.cancel()
	}
	l.walk, l.cancel = nil, nil
}

// searching reports whether the tester is waiting for more hits.
func (h *history) searching() bool {
	return h.applied != "" && !h.stopped && !h.outdated && !h.list.Done && h.failure == nil
}

// stopSearch keeps the hits so far, and reports whether there was a search to stop.
func (m *model) stopSearch() bool {
	h := &m.history
	if !h.searching() || m.focus != onHistory && m.focus != onFilter {
		return false
	}
	h.halt()
	h.stopped, h.stale = true, true
	return true
}

func (m *model) inHistory() bool {
	return m.focus == onHistory || m.focus == onFilter || (m.focus == onDetail || m.focus == onSeek) && m.detail.from == onHistory
}

// loadHistory takes the next step if the list is in use and lacks something.
func (m *model) loadHistory() tea.Cmd {
	h := &m.history
	h.visited = h.visited || m.inHistory()
	if shown := m.inHistory() || m.wide() && m.inChat(); !shown || h.cancel != nil || h.stopped {
		return nil
	}
	resting := h.walk == nil || !h.visited && len(h.list.Lines) >= screenful
	if resting && (h.stale || h.outdated) {
		h.walk = &listing.Walk{Search: h.search, Endpoints: h.endpoints, Scope: m.Scope, Shape: h.shape}
		h.stale, h.renewing = false, h.visited && !h.outdated && h.list.Done
	} else if resting {
		return nil
	}
	walk, enough := h.walk, math.MaxInt
	if h.outdated && h.sought.Row == nil || !h.visited {
		enough = screenful
	}
	ctx, cancel := context.WithCancel(m.ctx)
	h.cancel = cancel
	return func() tea.Msg {
		list, err := walk.Advance(ctx, enough)
		return result(act(func(m *model) {
			if ctx.Err() == nil { // otherwise the tester has moved on
				m.history.loaded(list, err, m.inHistory())
			}
			cancel()
		}))
	}
}

func (h *history) loaded(list listing.List, err error, inUse bool) {
	h.cancel, h.failure = nil, err
	if err != nil || list.Done {
		h.walk = nil
	}
	switch {
	case err != nil && h.outdated:
		h.list, h.outdated = listing.List{Shape: h.shape}, false
	case err == nil && (list.Done || !h.renewing):
		h.replace(list, inUse)
	}
}

// replace keeps the selection on its exchange while the tester is in the list,
// so that new traffic does not change what Enter opens.
func (h *history) replace(list listing.List, inUse bool) {
	sorting := list.Shape.Endpoints && !h.list.Done // the first line is not yet the first
	if h.sought.Row == nil && h.cursor < len(h.list.Lines) && (inUse && !sorting || h.cursor > 0) {
		h.sought = h.line()
	}
	if h.sought.Row != nil {
		if i := list.Locate(h.sought); i >= 0 {
			if h.outdated {
				h.top = i - h.fit/2
			} else if h.top > 0 {
				h.top += i - h.cursor
			}
			h.cursor, h.sought = i, listing.Line{}
		}
	}
	if h.list, h.outdated = list, false; list.Done {
		h.cursor, h.sought = h.at(), listing.Line{}
	}
}
