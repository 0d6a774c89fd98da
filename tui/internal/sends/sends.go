// Package sends lists the sends of a shared card, so that the tester can strike, read and edit single ones.
// Nothing here approves: the card comes again with the strikes. Start with List.
package sends

import (
	"fmt"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

const (
	listed ui.SceneID = "sends"
	opened ui.SceneID = "one send"
)

// IsScene reports whether a scene is one of a List's.
func IsScene(id ui.SceneID) bool { return id == listed || id == opened }

// Changes start a change to one send, given by its place on the card.
type Changes struct{ Edit, Pin func(send int) ui.Intent }

// A List is the component. Its zero value is ready for Open.
type List struct {
	card    *events.Card
	changes Changes
	from    ui.SceneID // where Esc goes
	struck  events.Strikes
	rows    ui.List[int]
	text    pager.Pager // of the selected send
	whole   bool        // it shows as its exact bytes
}

// Open lists a card's sends, and takes the focus.
func (l *List) Open(from ui.SceneID, card *events.Card, changes Changes) ui.Intent {
	*l = List{card: card, changes: changes, from: from, struck: card.Struck}
	for i := range card.Sends {
		l.rows.Rows = append(l.rows.Rows, i)
	}
	return ui.Focus(listed)
}

// Struck returns the sends that are struck by now.
func (l *List) Struck() events.Strikes { return l.struck }

// Close lets go of the card. It returns that card, or nil if none was open, and its strikes.
func (l *List) Close() (*events.Card, events.Strikes) {
	card, struck := l.card, l.struck
	*l = List{}
	return card, struck
}

// Scenes returns the list and the open send.
func (l *List) Scenes() []ui.Scene {
	toggle := ui.Act(func() { l.struck = l.struck.Toggled(l.rows.At) })
	strike := ui.Key(view.StrikeKey, "strike the send, or restore it; also x", toggle).Also("x").InFooter("strike")
	changes := []ui.Binding{
		ui.Key(view.EditKey, "edit its request in $EDITOR, and be asked again", l.edit).InFooter("edit"),
		ui.Key(view.PinKey, "pin its request as written, or have it repaired again", l.pin),
	}
	listKeys := l.rows.Keys(append([]ui.Binding{
		strike,
		ui.Key("Esc", "back to the card, with the strikes; also q", func(ui.State) ui.Intent { return ui.Focus(l.from) }).
			Also("q").InFooter("card"),
		ui.Key("Enter", "read the send whole", l.step(0)).InFooter("read"),
	}, changes...)...)
	readKeys := append([]ui.Binding{
		strike,
		ui.Key("Esc", "back to the list; also q", ui.GoTo(listed)).Also("q").InFooter("back"),
		ui.Key("J", "the next send; also →", l.step(1)).Also("right").InFooter("next"),
		ui.Key("K", "the send before; also ←", l.step(-1)).Also("left"),
		ui.Key(view.WholeKey, "show every byte, real secrets too, or only the changes", ui.Act(func() {
			l.whole = !l.whole
			l.read()
		})).InFooter("bytes"),
	}, changes...)
	readKeys = append(readKeys, ui.Motion(func(s ui.State, n int) { l.text.Scroll(n, s.Width, max(1, s.Height-1)) }, l.text.Jump)...)
	return []ui.Scene{
		{ID: listed, Draw: l.drawList, KeyGroup: ui.KeyGroup{Title: "The sends of one card", Keys: listKeys}},
		{ID: opened, Draw: l.drawOpen, KeyGroup: ui.KeyGroup{Title: "One of those sends", Keys: readKeys}},
	}
}

func (l *List) selected() *events.Card { return l.card.Sends[l.rows.At] }

func (l *List) edit(ui.State) ui.Intent {
	if l.selected().Editable == "" {
		return ui.Flash("only a send with one request can be edited")
	}
	return l.changes.Edit(l.rows.At)
}

func (l *List) pin(ui.State) ui.Intent {
	if !l.selected().Pinnable {
		return ui.Flash("this send has no repairs to undo")
	}
	return l.changes.Pin(l.rows.At)
}

// step returns the action that opens the selected send (0), the next (1) or the one before (-1).
func (l *List) step(by int) ui.Action {
	return func(ui.State) ui.Intent {
		l.rows.Move(by)
		l.read()
		return ui.Focus(opened)
	}
}

func (l *List) read() {
	send, whole := l.selected(), l.whole
	l.text = pager.Pager{}
	l.text.Add(pager.Cached(func(width int) []screen.Text { return view.CardContent(send, whole, width) }))
}

// drawList shows the selected send below the rows, as far as there is room.
func (l *List) drawList(_ ui.State, width, height int) []screen.Text {
	heading := fmt.Sprintf("%s · %d struck", screen.Count(len(l.card.Sends), "send"), l.struck.Count())
	lines := []screen.Text{ui.Heading(screen.Escape(heading), screen.Text{}, width)}
	for i, selected := range l.rows.Visible(max(height/2, height-10)) {
		mark, _ := ui.RowMark(selected)
		lines = append(lines, screen.Join(mark, view.SendRow(l.card, i, l.struck.Has(i), width-mark.Width())))
	}
	lines = append(lines, pager.Rule(l.title()).Draw(width)...)
	lines = append(lines, view.Hang(screen.Text{}, view.CardContent(l.selected(), false, width-view.Indent))...)
	if len(lines) > height && height > 0 {
		lines = append(lines[:height-1], screen.Fixed("↓ Enter shows the rest").Styled(screen.Faint).Truncate(width))
	}
	return lines
}

func (l *List) title() string {
	title := fmt.Sprintf("%d of %d", l.rows.At+1, len(l.card.Sends))
	if l.struck.Has(l.rows.At) {
		title += " · STRUCK"
	}
	return title + " · " + view.Title(l.selected())
}

func (l *List) drawOpen(_ ui.State, width, height int) []screen.Text {
	rows := max(1, height-1)
	var more screen.Text
	if l.text.HasMore(width, rows) {
		more = screen.Fixed(" ↓ more").Styled(screen.Yellow)
	}
	heading := screen.Escape(l.title()).Styled(screen.Bold).Truncate(width - more.Width())
	return append([]screen.Text{screen.Join(heading, more)}, l.text.View(width, rows)...)
}
