package card

import (
	"context"
	"strings"
	"time"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/tui/internal/editor"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// A card is one question, and how the screen shows it.
type card struct {
	*events.Card
	body   pager.Block
	offset int // how many lines are scrolled out at the top
	note   editor.Editor
	whole  bool // it shows its details, and its requests as their exact bytes

	approved           ui.Intent // carried out if the tester agrees to a command's question
	inViewSince        time.Time // zero while it is out of view
	withdrawalReported bool
}

func newCard(question *events.Card) *card {
	c := &card{Card: question}
	c.redraw()
	return c
}

func (c *card) ofClient() bool { return c.Client != "" }

func (c *card) redraw() {
	c.body = pager.Cached(func(width int) []screen.Text { return view.CardBody(c.Card, c.whole, width) })
}

func (c *card) toggleWhole() {
	c.whole = !c.whole
	c.offset = 0
	c.redraw()
}

func (c *card) choices() []view.Choice {
	choices := view.Choices(c.Card)
	if c.Subject == events.RunTool {
		choices = append(choices, view.Choice{Key: noteKey, Label: "reason"})
	}
	return append(choices, view.Changes(c.Card, c.whole)...)
}

// answersInWords returns the choices, with labels only on those that answer the card.
func (c *card) answersInWords() []view.Choice {
	answers := view.Choices(c.Card)
	var others []string
	for _, choice := range c.choices()[len(answers):] {
		others = append(others, choice.Key)
	}
	if others != nil {
		answers = append(answers, view.Choice{Key: strings.Join(others, " ")})
	}
	return answers
}

func (c *card) choice(letter string) (view.Choice, bool) { return view.ChoiceOf(c.choices(), letter) }

// isWithdrawn reports whether the turn or client that put the card has stopped waiting for it.
func (c *card) isWithdrawn() bool {
	select {
	case <-c.Withdrawn():
		return true
	default:
		return false
	}
}

// reportWithdrawal tells the tester, the first time that it is called.
func (c *card) reportWithdrawal() ui.Intent {
	if c.withdrawalReported {
		return nil
	}
	c.withdrawalReported = true
	return ui.Say(view.Withdrawn(c.Card))
}

// reportAnswer marks the chat's own call, or gives a client's call a line.
func (c *card) reportAnswer(d events.Decision, note string) ui.Intent {
	if c.ofClient() {
		return ui.Say(view.Answered(c.Card, d, note))
	}
	return ui.Decided(c.Decided(d, note))
}

func (c *card) noteLines(width int) []screen.Text {
	heading := screen.Fixed("Deny, and tell the model:")
	switch {
	case c.withdrawalReported:
		heading = screen.Fixed("Withdrawn; Enter or Esc closes it").Styled(screen.Yellow)
	case c.ofClient():
		heading = screen.Fixed("Deny, and tell the client:")
	}
	return append([]screen.Text{heading.Styled(screen.Bold)}, c.note.View(screen.Fixed(">"), width, 2, true)...)
}

// A queue holds at most two cards: one of the chat's, and one of the MCP clients'.
// A card of the chat or of a command is called the tester's own.
type queue struct{ shown, behind *card }

func (q *queue) ownCard() *card    { return q.find(false) }
func (q *queue) clientCard() *card { return q.find(true) }

func (q *queue) find(ofClient bool) *card {
	for _, c := range []*card{q.shown, q.behind} {
		if c != nil && c.ofClient() == ofClient {
			return c
		}
	}
	return nil
}

// Shown reports whether there is a card to draw.
func (q *queue) Shown() bool { return q.shown != nil }

// OwnShown reports whether the card to draw is the tester's own.
func (q *queue) OwnShown() bool { return q.shown != nil && !q.shown.ofClient() }

// HasOwn reports whether the chat or a command has a card, shown or not.
func (q *queue) HasOwn() bool { return q.ownCard() != nil }

// CloseOwn takes away the tester's own card, if there is one, without answering it.
func (q *queue) CloseOwn() ui.Intent { return q.close(q.ownCard()) }

func (q *queue) close(c *card) ui.Intent {
	switch c {
	case nil:
	case q.shown:
		return q.hideShown()
	case q.behind:
		q.behind = nil
	}
	return nil
}

func (q *queue) hideShown() ui.Intent {
	if q.shown != nil {
		q.shown.inViewSince = time.Time{}
	}
	q.shown = nil
	return ui.CardGone{}
}

// A clientFeed takes the cards of MCP clients one at a time, so that the rest wait in the gateway's queue, which is bounded.
type clientFeed struct {
	ctx    context.Context
	source Clients

	cards    <-chan *events.Card // nil until Listen
	awaiting bool                // a background job waits for the next card
	unwatch  context.CancelFunc  // ends the watch on the last one
	waiting  int
}

// Listen has the clients' cards come to this screen from now on.
func (c *Cards) Listen() { c.clients.cards = c.clients.source.Cards(c.clients.ctx) }

// next waits for another card and has show take it, unless the screen still has one.
func (f *clientFeed) next(hasOne bool, show func(*events.Card) ui.Intent) ui.Intent {
	if f.cards == nil {
		return nil
	}
	f.waiting = f.source.CardsWaiting()
	if f.awaiting || hasOne {
		return nil
	}
	f.awaiting = true
	if f.unwatch != nil {
		f.unwatch()
	}
	cards := f.cards
	return ui.Run(func() ui.Intent {
		if question, open := <-cards; open {
			return ui.Then(func(ui.State) ui.Intent { return ui.All(show(question), f.watch(question)) })
		}
		return nil
	})
}

// watch wakes the screen if the card that has just come is withdrawn.
func (f *clientFeed) watch(question *events.Card) ui.Intent {
	ctx, cancel := context.WithCancel(f.ctx)
	f.awaiting = false
	f.unwatch = cancel
	return ui.Run(func() ui.Intent {
		select {
		case <-question.Withdrawn():
			return ui.All() // it asks for nothing, but like any message it is followed by Advance
		case <-ctx.Done():
			return nil
		}
	})
}
