package card

import (
	"strings"
	"time"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"

	"belay/tui/internal/keyboard"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// TimeToRead is how long a card must have been in view before a letter can answer it.
const TimeToRead = 500 * time.Millisecond

// A keystroke is a key that came alone, and so not in a paste. Any other input is the zero value.
type keystroke struct {
	name string
	at   time.Time
}

func keystrokeOf(burst keyboard.Burst) keystroke {
	if !burst.IsOneKey() {
		return keystroke{}
	}
	return keystroke{keyboard.Name(burst.Keys[0]), burst.At}
}

// follows reports whether the key came late enough to be meant for what has been in view since then.
func (k keystroke) follows(inViewSince time.Time) bool {
	return k.name != "" && !inViewSince.IsZero() && k.at.Sub(inViewSince) >= TimeToRead
}

// recentKeys is the input that is being handled, and the input before it.
type recentKeys struct{ current, previous keystroke }

func (r *recentKeys) record(burst keyboard.Burst) {
	r.previous = r.current
	r.current = keystrokeOf(burst)
}

// RecordInput must be called for all input before it is dispatched, whichever scene has the focus.
func (c *Cards) RecordInput(burst keyboard.Burst) { c.keys.record(burst) }

// SetInView must follow every message while a card is Shown. Its time in view starts again whenever it has been hidden.
func (c *Cards) SetInView(inView bool) {
	c.hadCard = true
	switch {
	case !inView:
		c.shown.inViewSince = time.Time{}
	case c.shown.inViewSince.IsZero():
		c.shown.inViewSince = time.Now()
	}
}

// MessageSent says that the tester has moved on, so a lone letter is no longer taken for a late answer.
func (c *Cards) MessageSent() { c.hadCard, c.bell.reworked = false, false }

// Focus handles Tab in the composer. A Tab that comes together with the card
// may be meant for the history, and so may the letter after it.
func (c *Cards) Focus() ui.Intent {
	switch tab := c.keys.current; {
	case tab.follows(c.shown.inViewSince):
	case tab.name == "" || c.shown.ofClient(): // a client chooses when its card comes
		return ui.Flash("a card waits; Tab again goes to it")
	default:
		c.shown.inViewSince = time.Time{}
	}
	return ui.Focus(ui.Card)
}

// typeOnCard takes the keys that no binding has, once Tab has moved to the card. What is no answer goes to the draft.
func (c *Cards) typeOnCard(_ ui.State, key tea.KeyMsg) ui.Intent {
	choice, offered := c.shown.choice(keyboard.Name(key))
	switch {
	case !offered:
		return ui.TypeInDraft(key)
	case !c.keys.current.follows(c.shown.inViewSince):
		return ui.All(ui.Flash("too soon to answer, so it went to the draft"), ui.TypeInDraft(key))
	}
	return c.choose(choice)
}

// typedChoice returns the answer that a letter stands for, if it is the whole draft and was typed with the card in view.
func (c *Cards) typedChoice(draft string, letter keystroke) (view.Choice, bool) {
	if c.shown == nil || draft != letter.name || !letter.follows(c.shown.inViewSince) {
		return view.Choice{}, false
	}
	return c.shown.choice(letter.name)
}

// Enter answers the card with a draft of one letter, or says why it does not.
// It reports false if the draft is something else, or if the letter cannot be meant for a card.
func (c *Cards) Enter(s ui.State) (intent ui.Intent, taken bool) {
	letter := strings.TrimSpace(s.Draft)
	if len(letter) != 1 || !unicode.IsLetter(rune(letter[0])) {
		return nil, false
	}
	choice, typed := c.typedChoice(s.Draft, c.keys.previous)
	switch {
	case typed && c.keys.current.name == "enter":
		return ui.All(ui.ClearDraft{}, c.choose(choice)), true
	case c.shown != nil:
		if _, offered := c.shown.choice(letter); offered {
			return ui.Flash("too soon, or pasted: delete it, and type it again"), true
		}
		return ui.Flash("not an answer: delete it, and type a card letter"), true
	case s.Replying:
		return ui.Flash("no card waits, so " + letter + " stays in the draft"), true
	case c.hadCard:
		c.hadCard = false
		return ui.Flash("no card waits; Enter again sends " + letter), true
	}
	return nil, false
}

// howToAnswer returns the hint in the card's bottom edge, in ever shorter wordings.
func (c *Cards) howToAnswer(s ui.State) []string {
	choice, typed := c.typedChoice(s.Draft, c.keys.current)
	switch {
	case s.Focus == ui.Card:
		return []string{"Press a letter"}
	case s.Focus == ui.Composer && typed:
		return []string{"Enter: " + choice.Label, "Enter answers"}
	case s.Focus == ui.Composer && s.Draft == "":
		return []string{"Type a letter, then Enter", "a letter, then Enter"}
	}
	return []string{"Tab to answer"}
}
