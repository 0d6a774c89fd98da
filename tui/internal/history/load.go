package history

import (
	"context"
	"math"

	"belay/tui/internal/listing"
	"belay/tui/internal/ui"
)

// screenful is more lines than a pane shows.
const screenful = 200

// loadState is how far the loading of the list has come.
type loadState struct {
	walk    *listing.Walk      // nil when none is under way
	cancel  context.CancelFunc // of the walk's step that is running
	failure error

	inUse    bool // the tester is in the list, or in an exchange that was opened from it
	visited  bool // until the tester first comes to the list, it holds only its first lines
	outdated bool // the lines are those of an earlier filter or shape
	stale    bool // the store has changed
	renewing bool // the walk replaces the lines only when it is done
	stopped  bool // by the tester
}

func (l *loadState) abandonWalk() {
	if l.cancel != nil {
		l.cancel()
	}
	l.walk = nil
	l.cancel = nil
}

// TrafficChanged has the lines loaded again, when they are next in view.
func (l *List) TrafficChanged() { l.load.stale = true }

// restart gives up the lines for those of a new filter or shape, and selects keep among them if it turns up.
func (l *List) restart(keep listing.Line) {
	l.load.abandonWalk()
	l.load = loadState{visited: true, outdated: true}
	l.cursor, l.top = 0, 0
	l.wanted = keep
}

// searching reports whether the tester is waiting for more hits.
func (l *List) searching() bool {
	return l.applied != "" && !l.load.stopped && !l.load.outdated && !l.loaded.Done && l.load.failure == nil
}

// StopSearch keeps the hits so far. It reports false unless the list has the focus and there was a search to stop.
func (l *List) StopSearch(focus ui.SceneID) bool {
	if !l.searching() || focus != l.scene() && focus != filtering {
		return false
	}
	l.load.abandonWalk()
	l.load.stopped = true
	l.load.stale = true
	return true
}

// Load must follow every message. It takes the next step of loading if the list is needed and lacks something.
// behindDetail is true while an exchange from the list is open.
func (l *List) Load(s ui.State, behindDetail bool) ui.Intent {
	if s.Shows(ui.History, ui.Map) && !s.Shows(l.scene()) {
		l.switchView()
	}
	return ui.All(l.loadLines(s, behindDetail), l.loadCitations(s))
}

func (l *List) loadLines(s ui.State, behindDetail bool) ui.Intent {
	load := &l.load
	load.inUse = s.Focus == l.scene() || s.Focus == filtering || behindDetail
	load.visited = load.visited || load.inUse
	if !load.inUse && !s.Shows(l.scene()) || load.cancel != nil || load.stopped {
		return nil
	}
	if resting := load.walk == nil || !load.visited && len(l.loaded.Lines) >= screenful; resting {
		if !load.stale && !load.outdated {
			return nil
		}
		load.walk = l.source.Walk(l.search, l.shape)
		load.stale = false
		load.renewing = load.visited && !load.outdated && l.loaded.Done
	}
	walk, enough := load.walk, math.MaxInt
	if load.outdated && l.wanted.ID() == 0 || !load.visited {
		enough = screenful
	}
	ctx, cancel := context.WithCancel(l.ctx)
	load.cancel = cancel
	return ui.Run(func() ui.Intent {
		list, err := walk.Advance(ctx, enough)
		return ui.IfWanted(ctx, ui.Act(func() { l.afterStep(list, err) }))
	})
}

// afterStep takes the lines that a step of loading has found.
func (l *List) afterStep(list listing.List, err error) {
	load := &l.load
	load.cancel()
	load.cancel = nil
	load.failure = err
	if err != nil || list.Done {
		load.walk = nil
	}
	switch {
	case err != nil && load.outdated:
		l.loaded = listing.List{Shape: l.shape}
		load.outdated = false
	case err == nil && (list.Done || !load.renewing):
		l.replace(list)
	}
}

// replace keeps the selection on its exchange while the tester is in the list,
// so that new traffic does not change what Enter opens.
func (l *List) replace(list listing.List) {
	sorting := list.Shape.Endpoints && !l.loaded.Done // endpoints that are still to come may sort above the first line
	if l.wanted.ID() == 0 && l.cursor < len(l.loaded.Lines) && (l.load.inUse && !sorting || l.cursor > 0) {
		l.wanted = l.selected()
	}
	if l.wanted.ID() != 0 {
		if i := list.Locate(l.wanted); i >= 0 {
			if l.load.outdated {
				l.top = i - l.fit/2
			} else if l.top > 0 {
				l.top += i - l.cursor
			}
			l.moveTo(i)
		}
	}
	l.loaded = list
	l.load.outdated = false
	if list.Done {
		l.moveTo(l.at())
	}
}
