// Package plan shows every request of a card that only sums them up: an index with a line for each, and each one's
// exact bytes. Nothing here answers the card. Start with Reader; Program is the same for a plain terminal.
package plan

import (
	"fmt"
	"strings"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/tui/internal/editor"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

const (
	listed    ui.SceneID = "plan"
	filtering ui.SceneID = "plan filter"
	opened    ui.SceneID = "planned request"
)

// IsScene reports whether a scene is one of a Reader's.
func IsScene(id ui.SceneID) bool { return id == listed || id == filtering || id == opened }

// An entry is a line of the index.
type entry struct {
	request  int // its index on the card, or detailsEntry
	label    string
	summary  string
	ifNeeded bool
}

// ifNeeded ends the label of a request that is sent only if an earlier answer calls for it.
const ifNeeded = "if needed"

// detailsEntry opens the tool's name, its arguments and the plan's secrets.
const detailsEntry = -1

// A Reader is the component. Its zero value is ready for Open.
type Reader struct {
	card       *events.Card
	from       ui.SceneID // where Esc goes
	all        []entry
	labelWidth int
	optional   int // how many requests are sent only if needed
	shown      ui.List[entry]
	filter     editor.Editor
	text       pager.Pager // of the open entry
}

// Open lists a card's requests, and takes the focus.
func (r *Reader) Open(from ui.SceneID, card *events.Card) ui.Intent {
	*r = Reader{card: card, from: from}
	r.all = []entry{{request: detailsEntry, label: "the tool, its arguments and " + screen.Count(len(card.Secrets), "secret")}}
	severalPlaces := len(view.Destinations(card)) > 1
	for i, request := range card.Requests {
		e := entry{request: i, label: strings.TrimSuffix(request.Label, ", "+ifNeeded), ifNeeded: request.IfNeeded}
		e.summary = view.RequestSummary(request, severalPlaces)
		r.all = append(r.all, e)
		r.labelWidth = max(r.labelWidth, screen.Escape(e.label).Width())
		if e.ifNeeded {
			r.optional++
		}
	}
	r.refilter()
	return ui.Focus(listed)
}

// Close lets go of the card, which can be large.
func (r *Reader) Close() { *r = Reader{} }

// Scenes returns the index, its filter and the open request.
func (r *Reader) Scenes() []ui.Scene {
	dropFilter := func(ui.State) ui.Intent {
		r.filter.Set("")
		r.refilter()
		return ui.Focus(listed)
	}
	listKeys := r.shown.Keys(
		ui.Key("Esc", "drop the filter, or go back to the card; also q", func(s ui.State) ui.Intent {
			if r.filter.Text() != "" {
				return dropFilter(s)
			}
			return ui.Focus(r.from)
		}).Also("q").InFooter("card"),
		ui.Key("Enter", "show every byte of the request, real secrets too", r.shown.OnSelected(r.read)).InFooter("bytes"),
		ui.Key("/", "filter by words of the line; !word leaves out", ui.GoTo(filtering)).InFooter("filter"),
	)
	readKeys := append([]ui.Binding{
		ui.Key("Esc", "back to the list; also q", ui.GoTo(listed)).Also("q").InFooter("back"),
		ui.Key("J", "the request below; also →", r.step(1)).Also("right").InFooter("next"),
		ui.Key("K", "the request above; also ←", r.step(-1)).Also("left"),
	}, ui.Motion(func(s ui.State, n int) { r.text.Scroll(n, s.Width, max(1, s.Height-1)) }, r.text.Jump)...)
	return []ui.Scene{
		{ID: listed, Draw: r.drawIndex, KeyGroup: ui.KeyGroup{Title: "The requests of a long plan", Keys: listKeys}},
		{
			ID: filtering, Draw: r.drawIndex, Type: ui.TypeInto(&r.filter, r.refilter),
			KeyGroup: ui.FilterKeys("Filtering a plan", ui.GoTo(listed), dropFilter, "tab", "down"),
		},
		{ID: opened, Draw: r.drawOpen, KeyGroup: ui.KeyGroup{Title: "One request of a plan", Keys: readKeys}},
	}
}

func (r *Reader) refilter() {
	words := ui.WordsOf(r.filter.Text())
	r.shown = ui.List[entry]{}
	for _, e := range r.all {
		text := e.label + " " + e.summary
		if e.ifNeeded {
			text += " " + ifNeeded
		}
		if words.Match(text) {
			r.shown.Rows = append(r.shown.Rows, e)
		}
	}
}

func (r *Reader) read(_ ui.State, e entry) ui.Intent {
	r.text = pager.Pager{}
	if e.request == detailsEntry {
		card := r.card
		r.text.Add(pager.Cached(func(width int) []screen.Text { return view.Details(card, width) }))
		return ui.Focus(opened)
	}
	request := r.card.Requests[e.request]
	label := request.Label
	if request.Baseline {
		label += " (the original)"
	}
	r.text.Add(
		pager.Prose(screen.Escape(label)),
		pager.Prose(screen.Escape("to "+request.Destination)),
		pager.Rule("exact bytes"),
		pager.Cached(func(width int) []screen.Text { return view.RequestInFull(request, width) }))
	return ui.Focus(opened)
}

// step returns the action that opens the entry below (1) or above (-1).
func (r *Reader) step(by int) ui.Action {
	return func(s ui.State) ui.Intent {
		if to := r.shown.At + by; to < 0 || to >= len(r.shown.Rows) {
			return ui.Flash("no more requests that way")
		}
		r.shown.Move(by)
		return r.read(s, r.shown.Rows[r.shown.At])
	}
}

func (r *Reader) drawOpen(_ ui.State, width, height int) []screen.Text {
	title := "Details"
	if e := r.shown.Rows[r.shown.At]; e.request != detailsEntry {
		title = fmt.Sprintf("Request %d of %d", e.request+1, len(r.card.Requests))
	}
	heading := screen.Escape(title).Styled(screen.Bold)
	rows := max(1, height-1)
	if r.text.HasMore(width, rows) {
		heading = screen.Join(heading, screen.Fixed(" ↓ more").Styled(screen.Yellow))
	}
	return append([]screen.Text{heading.Truncate(width)}, r.text.View(width, rows)...)
}
