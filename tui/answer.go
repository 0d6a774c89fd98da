package tui

import (
	"strings"
	"time"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"

	"belay/tui/view"
)

// timeToRead is how long a card must have been in view before a letter can answer it.
const timeToRead = 500 * time.Millisecond

// A keystroke is a key that came alone, and so not in a paste. Any other input is the zero value.
type keystroke struct {
	name string
	at   time.Time
}

// follows reports whether the key came late enough to be meant for what has been in view since then.
func (k keystroke) follows(inViewSince time.Time) bool {
	return k.name != "" && !inViewSince.IsZero() && k.at.Sub(inViewSince) >= timeToRead
}

// answering holds what decides whether a key answers a card.
type answering struct {
	key, keyBefore keystroke // the one that is being handled, and the one before it
	away           bool      // the terminal is with the shell or an editor
	hadCard        bool      // since the last message, so a lone letter may be a late answer
}

// timeCard follows every message. The card's time in view starts again whenever something has hidden it.
func (m *model) timeCard() {
	c := m.card
	if c == nil {
		return
	}
	m.answering.hadCard = true
	switch {
	case !m.cardInView():
		c.inViewSince = time.Time{}
	case c.inViewSince.IsZero():
		c.inViewSince = time.Now()
	}
}

// cardInView is false behind another view, and in a pane too small to show what is being asked.
func (m *model) cardInView() bool {
	const narrowest = 24
	chatShows := m.inChat() || m.wide() && sceneOf(m.focus).beside
	return chatShows && !m.answering.away && m.chatWidth() >= narrowest && len(m.belowTranscript()) <= m.bodyHeight()
}

// goToCard is Tab. One that comes with the card may be meant for the history, and so may the letter after it.
func (m *model) goToCard() {
	switch c, tab := m.card, m.answering.key; {
	case tab.follows(c.inViewSince):
		m.focus = onCard
	case tab.name == "" || c.ofClient(): // a client chooses when its card comes
		m.flash = "a card waits; Tab again goes to it"
	default:
		m.focus, c.inViewSince = onCard, time.Time{}
	}
}

// typeOnCard takes the keys that no binding has, once Tab has moved to the card. What is no answer goes to the draft.
func (m *model) typeOnCard(key tea.KeyMsg) tea.Cmd {
	choice, offered := m.card.choice(nameOf(key))
	if offered && m.answering.key.follows(m.card.inViewSince) {
		return m.choose(choice)
	}
	if offered {
		m.flash = "too soon to answer, so it went to the draft"
	}
	return m.typeInDraft(key)
}

// loneLetter returns the draft if that is one letter, whatever space is around it.
func (m *model) loneLetter() string {
	if text := strings.TrimSpace(m.composer.text()); len(text) == 1 && unicode.IsLetter(rune(text[0])) {
		return text
	}
	return ""
}

// typedChoice returns the answer that a letter stands for, if it is the whole draft and was typed with the card in view.
func (m *model) typedChoice(letter keystroke) (view.Choice, bool) {
	c := m.card
	if c == nil || m.composer.text() != letter.name || !letter.follows(c.inViewSince) {
		return view.Choice{}, false
	}
	return c.choice(letter.name)
}

// enterOnLetter answers the card with the draft's one letter, or says why not. It reports
// false if no card is in play, so that the letter is a message like any other.
func (m *model) enterOnLetter(letter string) (tea.Cmd, bool) {
	a := &m.answering
	if choice, typed := m.typedChoice(a.keyBefore); typed && a.key.name == "enter" {
		m.composer.set("")
		m.returned = ""
		return m.choose(choice), true
	}
	switch {
	case m.card != nil:
		m.flash = "not an answer: delete it, type a letter, Enter"
		if _, offered := m.card.choice(letter); offered {
			m.flash = "too soon, or pasted: delete it, and type it again"
		}
	case m.turn != nil:
		m.flash = "no card waits, so " + letter + " stays in the draft"
	case a.hadCard:
		a.hadCard, m.flash = false, "no card waits; Enter again sends "+letter
	default:
		return nil, false
	}
	return nil, true
}

// howToAnswer returns the card's last line, in a long and a short wording.
func (m *model) howToAnswer() (long, short string) {
	choice, typed := m.typedChoice(m.answering.key)
	switch {
	case m.focus == onCard:
		return "Press a letter; Tab goes on to the history", "Press a letter"
	case m.focus == onComposer && typed:
		return "Enter: " + choice.Label, "Enter answers"
	case m.focus == onComposer && m.composer.text() == "":
		return "Type a letter and Enter, or Tab and a letter", "Type a letter, then Enter"
	}
	return "Tab to answer", "Tab to answer"
}
