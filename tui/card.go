package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/tui/view"
)

// noteKey denies with a note.
const noteKey = "r"

type card struct {
	*events.Card
	content block
	offset  int // lines scrolled out at the top
	note    editor
	whole   bool // requests show as their exact bytes

	approved    result    // for a card that no turn waits for
	inViewSince time.Time // zero while it is out of view
	withdrawn   bool      // by its client, and the tester has been told
}

func newCard(question *events.Card) *card {
	c := &card{Card: question, note: newEditor()}
	c.draw()
	return c
}

func (c *card) ofClient() bool { return c.Client != "" }

func (c *card) draw() {
	c.content = cached(func(width int) []screen.Text { return view.CardContent(c.Card, c.whole, width) })
}

func (c *card) choices() []view.Choice {
	choices := view.Choices(c.Card)
	if c.Subject == events.RunTool {
		choices = append(choices, view.Choice{Key: noteKey, Label: "reason"})
	}
	return append(choices, view.Changes(c.Card, c.whole)...)
}

func (c *card) choice(letter string) (view.Choice, bool) { return view.ChoiceOf(c.choices(), letter) }

func (m *model) choose(choice view.Choice) tea.Cmd {
	c := m.card
	if m.noteWithdrawal(c) {
		return nil
	}
	switch choice.Key {
	case noteKey:
		m.focus = onNote
		return nil
	case view.WholeKey:
		c.whole, c.offset = !c.whole, 0
		c.draw()
		return nil
	case view.EditKey:
		return m.editOutside(c.Editable, "request.http", func(m *model, text string, err error) tea.Cmd { return m.edited(c, text, err) })
	case view.PinKey:
		c.Pin()
		m.closeCard(c)
		return nil
	}
	return m.decide(choice.Decision, "")
}

// edited hands the tester's text to the turn, which puts a new card.
func (m *model) edited(c *card, text string, err error) tea.Cmd {
	switch {
	case m.card != c || m.noteWithdrawal(c):
	case err != nil:
		m.say(view.Failure(err))
	case text == c.Editable || strings.TrimSpace(text) == "":
		m.flash = "the request is unchanged"
	default:
		c.Edit(text)
		m.closeCard(c)
		m.sayOf(c, view.Notice("you edited the request"))
	}
	return nil
}

func (m *model) decide(d events.Decision, note string) tea.Cmd {
	c := m.card
	defer m.closeCard(c)
	if m.noteWithdrawal(c) {
		return nil
	}
	if note != "" {
		c.DenyWith(note)
	} else {
		c.Decide(d)
	}
	m.sayOf(c, view.Answered(c.Card, d, note))
	if c.approved == nil || d != events.Approve {
		return nil
	}
	return c.approved(m)
}

// drawCard fits the card into height lines, and says how many are out of view.
func (m *model) drawCard(width, height int) []screen.Text {
	c, inner := m.card, width-view.CardMargin
	asker, content := view.Asker(c.Card, inner), c.content.lines(inner)
	// In a low pane the question comes first, and the footer still says how to answer.
	keys := m.cardKeyLines(inner, height-2-len(asker)-min(len(content), 3))
	rows := min(len(content), max(1, height-2-len(asker)-len(keys)))
	c.offset = max(0, min(c.offset, len(content)-rows))
	var note screen.Text
	if rows < len(content) {
		note = screen.Escape(fmt.Sprintf(" lines out of view: ↑ %d ↓ %d ", c.offset, len(content)-rows-c.offset)).Styled(screen.Yellow | screen.Bold)
	}
	return view.CardBox(c.Card, m.status.Mode, slices.Concat(asker, content[c.offset:c.offset+rows], keys), note, width)
}

// cardKeyLines returns the card's letters and, if there is room, how to use them; or the note that is being written.
func (m *model) cardKeyLines(width, room int) []screen.Text {
	c := m.card
	if m.focus == onNote {
		reader := map[bool]string{false: "model", true: "client"}[c.ofClient()]
		heading := screen.Escape("Deny, and tell the " + reader + ":").Styled(screen.Bold)
		if c.withdrawn {
			heading = screen.Fixed("Withdrawn; Enter or Esc closes it").Styled(screen.Yellow | screen.Bold)
		}
		return append([]screen.Text{heading}, c.note.view(screen.Fixed(">"), width, 2, true)...)
	}
	lines := view.ChoiceLines(c.choices(), width)
	if len(lines) >= room {
		return lines
	}
	how, short := m.howToAnswer()
	if len(how) > width {
		how = short
	}
	style := screen.Magenta
	if m.focus == onCard {
		style = screen.Cyan | screen.Bold
	}
	return append(lines, screen.Escape(how).Styled(style).Truncate(width))
}

func cardKeys() []binding {
	return []binding{
		// Each card has its own letters, which typeOnCard and enterOnLetter take.
		{label: "y n", help: "approve once, or deny. Type a card's letter alone and Enter, or press it after Tab"},
		{label: "a d", help: "the same for this whole chat, or this client; never for a tool that sends"},
		{label: noteKey, help: "deny with a reason, which the model or the client gets"},
		{label: view.WholeKey, help: "show every byte that is sent, real secrets too"},
		{label: view.EditKey, help: "edit the request in $EDITOR, and be asked again"},
		{label: view.PinKey, help: "pin the request as written, without belay's repairs"},
		{label: "h s n", help: "on the tripwire: hide the value, send it, or cancel"},
		{[]string{"up"}, "↑", "scroll a long card up", "", act(func(m *model) { m.card.offset-- })},
		{[]string{"down"}, "↓", "scroll a long card down", "", act(func(m *model) { m.card.offset++ })},
		{[]string{"enter"}, "Enter", "alone, it answers nothing", "", act(func(m *model) { m.flash = "press one of the card's letters" })},
		{[]string{"tab"}, "Tab", "go to the history", "history", focusOn(onHistory)},
	}
}
