// Package history shows the traffic. List is the exchanges, newest first, or their endpoints, with a filter.
// Detail is one exchange.
package history

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"belay/internal/screen"
	"belay/internal/store"
	"belay/internal/store/filter"
	"belay/internal/store/memindex"
	"belay/tui/internal/editor"
	"belay/tui/internal/listing"
	"belay/tui/internal/ui"
)

const filtering ui.SceneID = "history filter"

// A List is the history's list. Its lines are loaded a little at a time, in the background: see load.go.
type List struct {
	ctx    context.Context
	source *listing.Source
	makers store.Makers
	marks  marks

	filter      editor.Editor
	filterError error
	applied     string // the filter that search was made from
	search      *memindex.Search
	sought      string // the plain text that the filter looks for in the messages

	shape     listing.Shape
	entered   listing.Line // the endpoint whose exchanges are listed, if any
	otherLine listing.Line // selected in the history while this is the map, and the other way round

	load      loadState
	citations citations
	rows
}

// NewList returns a list that has loaded nothing yet.
func NewList(ctx context.Context, source *listing.Source, makers store.Makers) *List {
	return &List{
		ctx: ctx, source: source, makers: makers, marks: marks{}, search: source.Search(filter.Filter{}),
		load: loadState{outdated: true},
	}
}

// Scenes returns the history, the map and their filter.
func (l *List) Scenes() []ui.Scene {
	motion := ui.Motion(func(_ ui.State, n int) { l.move(n) }, l.jump)
	for i := range motion { // Space marks a row here
		motion[i].Names = slices.DeleteFunc(motion[i].Names, func(name string) bool { return name == " " })
	}
	find := ui.Key("/", "filter as you type", ui.GoTo(filtering)).InFooter("filter")
	mark := ui.Key("Space", "mark or unmark the row; also m", ui.Act(func() {
		l.marks.toggle(l.selectedID())
		l.move(1)
	})).Also("m")
	hideStatic := ui.Key("Z", "hide or show static files: scripts, styles, images, fonts", l.toggle(&l.shape.HideStatic))
	leave := []ui.Binding{
		ui.Key("Esc", "stop the search, drop the filter or go back; also q", l.backOut).Also("q"),
		ui.ToChat(),
		ui.Key("F3", "go to the findings", ui.Emit(ui.OpenFindings{})),
	}
	inHistory := []ui.Binding{
		ui.Key("Enter", "open the exchange", l.open).InFooter("open"), find, mark.InFooter("mark"),
		ui.Key("v", "go to the map of endpoints", ui.Emit(ui.OpenView(ui.Map))),
		ui.Key("z", "fold or unfold repeats: the same method, URL, status, type and size", l.toggle(&l.shape.FoldRepeats)),
		hideStatic,
	}
	onMap := []ui.Binding{
		ui.Key("Enter", "list the endpoint's exchanges, or open the page that names it", l.open).InFooter("open"), find,
		ui.Key("s", "send a request to the endpoint, after a card", l.visit).InFooter("send"),
		ui.Key("d", "mark the endpoint as done, or as not done", l.toggleDone).InFooter("done"),
		ui.Key("l", "list only what is left to test, or all", l.toggle(&l.shape.OnlyLeft)).InFooter("left"),
		mark, ui.Key("v", "go to the history", ui.Emit(ui.OpenView(ui.History))), hideStatic,
	}
	onRow := l.marks.keys(l.testedID, func() []int64 { return l.marks.orElse(l.selectedID()) })
	return []ui.Scene{{
		ID: ui.History, Draw: l.draw, Beside: true, Shared: onRow,
		KeyGroup: ui.KeyGroup{Title: "History", Keys: slices.Concat(inHistory, leave, aboutMarks(), motion)},
	}, {
		ID: ui.Map, Draw: l.draw, Beside: true, Shared: onRow,
		KeyGroup: ui.KeyGroup{Title: "Map", Keys: slices.Concat(onMap, leave, aboutCoverage(), motion)},
	}, {
		ID: filtering, Draw: l.draw, Beside: true, Type: ui.TypeInto(&l.filter, l.applyFilter),
		KeyGroup: ui.FilterKeys(ui.TypingAFilter, l.keepFilter, l.dropFilter, "tab", "down"),
	}}
}

// scene returns the scene that the list has the shape of.
func (l *List) scene() ui.SceneID {
	if l.shape.Endpoints {
		return ui.Map
	}
	return ui.History
}

// Filter applies a filter as if the tester had typed it, and takes the focus.
func (l *List) Filter(text string) ui.Intent {
	l.filter.Set(text)
	l.applyFilter()
	return ui.Focus(ui.History)
}

// Unmark clears the marks.
func (l *List) Unmark() { clear(l.marks) }

// selected returns the selected line, or the zero Line if there is none.
func (l *List) selected() listing.Line {
	if len(l.loaded.Lines) == 0 || l.load.outdated {
		return listing.Line{}
	}
	return l.loaded.Lines[l.at()]
}

// selectedID returns the exchange that the selected line stands for, or 0.
func (l *List) selectedID() int64 { return l.selected().ID() }

// searchText returns what to look for in the selected exchange: what the filter looked for, or the endpoint that it names.
func (l *List) searchText() string {
	if line := l.selected(); line.Unvisited() {
		return line.Entry.LastName()
	}
	return l.sought
}

func (l *List) open(ui.State) ui.Intent {
	switch line := l.selected(); {
	case line.ID() == 0:
		return nil
	case line.Entry != nil && !line.Unvisited():
		l.shape.Endpoints = false
		l.shape.Within = line.ID()
		l.entered = line
		l.restart(listing.Line{})
		return ui.Focus(ui.History)
	}
	return ui.OpenExchange{ID: l.selectedID(), Search: l.searchText()}
}

// applyFilter searches with what the tester has typed. A faulty filter leaves the lines as they are.
func (l *List) applyFilter() {
	text := l.filter.Text()
	parsed, err := filter.Parse(text)
	l.filterError = err
	if err != nil || text == l.applied {
		return
	}
	var keep listing.Line
	if text == "" && l.cursor > 0 { // the tester now sees the chosen hit among its neighbours
		keep = l.selected()
	}
	l.applied, l.otherLine = text, listing.Line{}
	l.search = l.source.Search(parsed)
	l.sought = parsed.Sought()
	l.restart(keep)
}

// keepFilter also lets a stopped search go on. A faulty filter is not kept, since the rows are those of an earlier one.
func (l *List) keepFilter(ui.State) ui.Intent {
	if l.filterError != nil {
		return nil
	}
	l.load.stopped = false
	return ui.Focus(l.scene())
}

func (l *List) dropFilter(ui.State) ui.Intent {
	l.filter.Set("")
	l.applyFilter()
	return ui.Focus(l.scene())
}

// toggle returns an action that flips a switch of the shape, and keeps the selection.
func (l *List) toggle(option *bool) ui.Action {
	return ui.Act(func() {
		*option = !*option
		l.restart(cmp.Or(l.wanted, l.selected()))
	})
}

// switchView goes between exchanges and endpoints, and to the line that was selected there.
func (l *List) switchView() {
	keep := cmp.Or(l.entered, l.otherLine)
	l.otherLine = listing.Line{}
	if l.cursor > 0 && l.entered.Entry == nil {
		l.otherLine = l.selected()
	}
	l.shape.Endpoints = !l.shape.Endpoints
	l.shape.Within = 0
	l.restart(keep)
	l.entered = listing.Line{}
}

// backOut undoes one thing at a time.
func (l *List) backOut(s ui.State) ui.Intent {
	switch {
	case l.StopSearch(s.Focus):
		return nil
	case l.entered.Entry != nil:
		return ui.Focus(ui.Map)
	case l.filter.Text() != "":
		return l.dropFilter(s)
	}
	return ui.Focus(ui.Composer)
}

// rows is the lines that have been loaded, and the tester's place among them.
type rows struct {
	loaded listing.List
	cursor int          // may lie past the lines while they load
	wanted listing.Line // to be selected when it has been loaded
	top    int
	fit    int // how many lines are in view
}

func (r *rows) at() int { return max(0, min(r.cursor, len(r.loaded.Lines)-1)) }

// move goes a page at most. The caller's page does not allow for the strip.
func (r *rows) move(n int) {
	page := max(1, r.fit-1)
	r.moveTo(max(0, r.at()+max(-page, min(n, page))))
}

func (r *rows) jump(toEnd bool) {
	if toEnd {
		r.moveTo(math.MaxInt32)
	} else {
		r.moveTo(0)
	}
}

func (r *rows) moveTo(cursor int) {
	r.cursor = cursor
	r.wanted = listing.Line{}
}

// marks are the ids of the exchanges that the tester has marked, for the keys of the List and the Detail to act on.
type marks map[int64]bool

func (m marks) toggle(id int64) {
	if m[id] {
		delete(m, id)
	} else if id != 0 {
		m[id] = true
	}
}

// orElse returns the marked exchanges or, if there are none, id unless that is 0.
func (m marks) orElse(id int64) []int64 {
	if len(m) > 0 || id == 0 {
		return slices.Sorted(maps.Keys(m))
	}
	return []int64{id}
}

func (m marks) count() screen.Text {
	if len(m) == 0 {
		return screen.Text{}
	}
	return screen.Escape(screen.Number(len(m)) + " marked").Styled(screen.Cyan)
}

// keys returns the keys that work on a row of the list and in an open exchange alike.
// inView returns that exchange, or 0, and chosen the exchanges that a key acts on.
func (m marks) keys(inView func() int64, chosen func() []int64) ui.KeyGroup {
	onChosen := func(intent func(ids []int64) ui.Intent) ui.Action {
		return func(ui.State) ui.Intent {
			if ids := chosen(); len(ids) > 0 {
				return intent(ids)
			}
			return nil
		}
	}
	ask := func(prompt string) ui.Action {
		return onChosen(func(ids []int64) ui.Intent { return ui.SendPrompt{Name: prompt, IDs: ids} })
	}
	copyAs := func(curl bool) ui.Action {
		return onChosen(func(ids []int64) ui.Intent { return ui.CopyRequests{IDs: ids, AsCurl: curl} })
	}
	attach := onChosen(func(ids []int64) ui.Intent {
		clear(m)
		return ui.Attach{Exchanges: ids}
	})
	choosePrompt := onChosen(func(ids []int64) ui.Intent { return ui.OpenPrompts(ids) })
	check := func(ui.State) ui.Intent { // whatever is marked
		if id := inView(); id != 0 {
			return ui.CheckExchange(id)
		}
		return nil
	}
	return ui.KeyGroup{Title: "On an exchange, listed or open", Keys: []ui.Binding{
		ui.Key("@", "attach it, or all that are marked, to your message", attach).InFooter("attach"),
		ui.Key("u", "unmark all", ui.Act(func() { clear(m) })),
		ui.Key("t", "test it: plan the active checks, and ask before sending", check).InFooter("test"),
		ui.Key("c", "copy the request as curl, with its real secrets", copyAs(true)),
		ui.Key("C", "copy the request's bytes", copyAs(false)),
		ui.Key("e", "ask the model to explain it", ask("explain")).InFooter("explain"),
		ui.Key("f", "ask the model for its flaws", ask("flaws")).InFooter("flaws"),
		ui.Key("a", "ask the model how to test its access control", ask("access")),
		ui.Key("w", "ask the model for a write-up", ask("writeup")),
		ui.Key("p", "choose among all prompts, your own too", choosePrompt).InFooter("prompts"),
	}}
}
