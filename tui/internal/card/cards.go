// Package card shows the questions that wait for the tester, one at a time, and decides which keys answer them.
//
// A card is answered by a letter that was typed alone once the card had been in view for TimeToRead, and that is
// followed by Enter or came after Tab. A paste never answers. Those rules are in answer.go.
package card

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/events"
	"belay/tui/internal/plan"
	"belay/tui/internal/sends"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// Note is the scene in which the tester writes the reason for a denial.
const Note ui.SceneID = "denial note"

// noteKey denies with a note.
const noteKey = "r"

// Clients is where the cards of MCP clients come from.
type Clients interface {
	Cards(context.Context) <-chan *events.Card
	CardsWaiting() int
}

// Cards holds the card in view and the one behind it.
type Cards struct {
	queue
	clients clientFeed
	keys    recentKeys
	plan    plan.Reader // of the card in view
	sends   sends.List  // of the card in view, if it is shared
	hadCard bool        // a card was shown since the last message, so a lone letter may be a late answer

	bell bell
}

// New returns a component with no card. With rings, it uses the bell.
func New(ctx context.Context, clients Clients, rings bool) *Cards {
	return &Cards{clients: clientFeed{ctx: ctx, source: clients}, bell: bell{on: rings}}
}

// Scenes returns the card, which has the keys inChat too, its note, the requests of a long plan, and the sends of a shared card.
func (c *Cards) Scenes(inChat ui.KeyGroup) []ui.Scene {
	return slices.Concat([]ui.Scene{{
		ID: ui.Card, Shared: inChat, Type: c.typeOnCard,
		Paste: func(_ ui.State, text string) ui.Intent { return ui.PasteInDraft(text) },
		KeyGroup: ui.KeyGroup{Title: "Cards", Keys: []ui.Binding{
			// Each card has its own letters, which typeOnCard and Enter take.
			ui.Explain("y n", "approve once, or deny. Type a card's letter alone and Enter, or press it after Tab"),
			ui.Explain("a d", "the same for this whole chat, or this client; one covers all reads, and none a send"),
			ui.Explain(noteKey, "deny with a reason, which the model or the client gets"),
			ui.Explain(view.WholeKey, "show the tool, its arguments and every byte, real secrets too; for a long plan, list its requests"),
			ui.Explain(view.EditKey, "edit the request in $EDITOR, and be asked again"),
			ui.Explain(view.PinKey, "pin the request as written, without belay's repairs"),
			ui.Explain(view.StrikeKey, "on a card for several sends: list them, to strike, read or edit single ones"),
			ui.Explain("h s n", "on the tripwire: hide the value, send it, or cancel"),
			ui.Key("↑", "scroll a long card up", ui.Act(func() { c.Scroll(-1) })),
			ui.Key("↓", "scroll a long card down", ui.Act(func() { c.Scroll(1) })),
			ui.Key("Enter", "alone, it answers nothing", ui.Emit(ui.Flash("press one of the card's letters"))),
			ui.Key("Tab", "go to the history", ui.GoTo(ui.History)).InFooter("history"),
		}},
	}, {
		ID: Note,
		Type: func(_ ui.State, key tea.KeyMsg) ui.Intent {
			c.shown.note.Key(key)
			return nil
		},
		KeyGroup: ui.KeyGroup{Title: "A reason for a denial", Keys: []ui.Binding{
			// Whatever is typed in a note, it can only deny.
			ui.Key("Enter", "deny, and say why", func(ui.State) ui.Intent {
				return c.decide(events.Deny, strings.TrimSpace(c.shown.note.Text()))
			}).InFooter("deny"),
			ui.Key("Esc", "back to the card", ui.GoTo(ui.Card)).InFooter("back"),
		}},
	}}, c.plan.Scenes(), c.sends.Scenes())
}

// IsScene reports whether a scene belongs to the card in view, and so must lose the focus when that card goes.
func IsScene(id ui.SceneID) bool {
	return id == ui.Card || id == Note || plan.IsScene(id) || sends.IsScene(id)
}

// Show queues a card. It never takes the place of the card that the tester is reading.
func (c *Cards) Show(question *events.Card) ui.Intent {
	next := newCard(question)
	var closed ui.Intent
	if !next.ofClient() {
		closed = c.CloseOwn()
	}
	c.behind = next
	return ui.All(closed, c.bell.forCard(next))
}

// Ask shows a command's question. It goes ahead of a client's card, since the tester is waiting for it.
func (c *Cards) Ask(ask ui.Ask) ui.Intent {
	client := c.clientCard()
	gone := c.hideShown()
	c.shown = newCard(ask.Card)
	c.shown.approved = ask.Approved
	c.behind = client
	return gone
}

// Count returns how many cards wait, including the clients' that are still in the gateway's queue.
func (c *Cards) Count() int {
	count := c.clients.waiting
	if c.clientCard() != nil {
		count = max(count, 1)
	}
	if c.HasOwn() {
		count++
	}
	return count
}

// Scroll scrolls the card in view, which there must be.
func (c *Cards) Scroll(lines int) { c.shown.offset += lines }

// Deny denies the card in view, which there must be.
func (c *Cards) Deny() ui.Intent { return c.decide(events.Deny, "") }

// Advance must follow every message. It drops a card that its client has withdrawn,
// asks for the clients' next one, and brings forward the card that stands behind.
func (c *Cards) Advance(s ui.State) ui.Intent {
	var withdrawal, closed ui.Intent
	if client := c.clientCard(); client != nil && client.isWithdrawn() {
		withdrawal = client.reportWithdrawal()
		// A note that is being typed keeps its card, or the rest of the note would land in the chat.
		if client != c.shown || s.BeneathHelp != Note {
			closed = c.close(client)
		}
	}
	var struck ui.Intent
	if !sends.IsScene(s.BeneathHelp) { // however the tester has left the list, its strikes hold
		struck = c.takeStrikes()
	}
	next := c.clients.next(c.clientCard() != nil, c.Show)
	if c.shown == nil {
		c.plan.Close()
		c.shown = c.behind
		c.behind = nil
	}
	return ui.All(withdrawal, closed, struck, next)
}

// choose carries out one of the letters of the card in view.
func (c *Cards) choose(choice view.Choice) ui.Intent {
	shown := c.shown
	if shown.isWithdrawn() {
		return shown.reportWithdrawal()
	}
	switch choice.Key {
	case noteKey:
		return ui.Focus(Note)
	case view.WholeKey:
		if view.IsLongPlan(shown.Card) {
			return ui.Then(func(s ui.State) ui.Intent { return c.plan.Open(s.Focus, shown.Card) })
		}
		shown.toggleWhole()
		return nil
	case view.EditKey:
		return c.edit(shown, shown.Editable, shown.Edit)
	case view.PinKey:
		shown.Pin()
		return c.awaitAgain(shown)
	case view.StrikeKey:
		return ui.Then(func(s ui.State) ui.Intent { return c.listSends(s, shown) })
	}
	return c.decide(choice.Decision, "")
}

func (c *Cards) listSends(s ui.State, shared *card) ui.Intent {
	return c.sends.Open(s.Focus, shared.Card, sends.Changes{
		Edit: func(send int) ui.Intent {
			return c.edit(shared, shared.Sends[send].Editable, func(text string) { shared.EditSend(c.sends.Struck(), send, text) })
		},
		Pin: func(send int) ui.Intent {
			shared.PinSend(c.sends.Struck(), send)
			return c.awaitAgain(shared)
		},
	})
}

// takeStrikes closes the list of sends, and has the card come again if other sends are struck now.
func (c *Cards) takeStrikes() ui.Intent {
	listed, struck := c.sends.Close()
	if c.shown == nil || c.shown.Card != listed || struck == listed.Struck {
		return nil
	}
	listed.Strike(struck)
	return c.awaitAgain(c.shown)
}

// awaitAgain closes a card that the tester has changed. The one that replaces it needs its own time in view.
func (c *Cards) awaitAgain(changed *card) ui.Intent {
	c.bell.reworked = true
	return c.close(changed)
}

// edit opens a request in the tester's editor.
func (c *Cards) edit(asked *card, request string, hand func(text string)) ui.Intent {
	done := func(text string, err error) ui.Intent { return c.edited(asked, request, text, err, hand) }
	return ui.EditText{Text: request, FileName: "request.http", Done: done}
}

// edited hands the tester's text to whoever put the card, who then puts a new one.
func (c *Cards) edited(asked *card, was, text string, err error, hand func(text string)) ui.Intent {
	switch {
	case asked != c.shown:
		return nil
	case asked.isWithdrawn():
		return asked.reportWithdrawal()
	case err != nil:
		return ui.Fail(err)
	case text == was || strings.TrimSpace(text) == "":
		return ui.Flash("the request is unchanged")
	}
	hand(text)
	return ui.All(c.awaitAgain(asked), ui.Notice("you edited the request"))
}

func (c *Cards) decide(d events.Decision, note string) ui.Intent {
	shown := c.shown
	closed := c.close(shown)
	c.bell.answeredAt = time.Now()
	if shown.isWithdrawn() {
		return ui.All(closed, shown.reportWithdrawal())
	}
	if note != "" {
		shown.DenyWith(note)
	} else {
		shown.Decide(d)
	}
	answered := shown.reportAnswer(d, note)
	if d != events.Approve {
		return ui.All(closed, answered)
	}
	return ui.All(closed, answered, shown.approved)
}
