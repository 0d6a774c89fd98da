package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent"
	"belay/internal/screen"
	"belay/internal/view"
	"belay/privacy"
)

// A key answers a card only if it stands alone in time, so that someone who is
// typing "yes, but" or "and" when a card appears is writing to the composer.
const (
	quietBefore = 500 * time.Millisecond
	quietAfter  = 250 * time.Millisecond
)

// noteKey denies with a note.
const noteKey = "r"

type card struct {
	*agent.Card
	content block
	offset  int // lines scrolled out at the top
	keys    int // counts key presses; a timer set before the latest is void
	armed   bool
	held    string // a key that counts if no other follows
	note    editor
	whole   bool // requests show as their exact bytes

	approved  result    // for a card that no turn waits for
	shown     time.Time // when it came into view
	notBefore time.Time // it arms no earlier
	withdrawn bool      // by its client, and the tester has been told
	needsTab  bool      // it takes no keys from the composer, even an empty one
}

func newCard(question *agent.Card) *card {
	c := &card{Card: question, note: newEditor()}
	c.draw()
	return c
}

func (c *card) ofClient() bool { return c.Client != "" }

func (c *card) draw() {
	c.content = cached(func(width int) []screen.Text { return view.CardContent(c.Card, c.whole, width) })
}

func (m *model) cardHasKeys() bool {
	return m.card != nil && (m.focus == onCard || m.focus == onComposer && m.composer.text() == "" && !m.card.needsTab)
}

// cardInView is false in a pane too small to show what is being asked.
func (m *model) cardInView() bool {
	const narrowest = 24
	return m.chatWidth() >= narrowest && len(m.belowTranscript()) <= m.bodyHeight()
}

// afterQuiet runs do if the card still waits and no key has come in the meantime.
func (c *card) afterQuiet(quiet time.Duration, do func(*model) tea.Cmd) tea.Cmd {
	keys := c.keys
	return tea.Tick(quiet, func(time.Time) tea.Msg {
		return result(func(m *model) tea.Cmd {
			if m.card != c || c.keys != keys {
				return nil
			}
			return do(m)
		})
	})
}

func (c *card) arm() tea.Cmd {
	return c.afterQuiet(max(quietBefore, time.Until(c.notBefore)), act(func(*model) { c.armed = true }))
}

// cardKey sees every key while a card waits, and reports whether it took this one.
func (m *model) cardKey(key tea.KeyMsg) (cmd tea.Cmd, taken bool) {
	c := m.card
	armed := c.armed && m.cardHasKeys() && m.cardInView()
	c.armed = false
	c.keys++
	if c.held != "" {
		m.composer.insert(c.held)
		c.held, m.focus = "", onComposer
	}
	choices := c.choices()
	i := slices.IndexFunc(choices, func(choice view.Choice) bool { return choice.Key == nameOf(key) })
	if !armed || i < 0 {
		return c.arm(), false
	}
	c.held = choices[i].Key
	return c.afterQuiet(quietAfter, func(m *model) tea.Cmd { return m.choose(choices[i]) }), true
}

func (c *card) choices() []view.Choice {
	choices := view.Choices(c.Card)
	if c.Subject == agent.RunTool {
		choices = append(choices, view.Choice{Key: noteKey, Label: "reason"})
	}
	return append(choices, view.Changes(c.Card, c.whole)...)
}

func (m *model) choose(choice view.Choice) tea.Cmd {
	c := m.card
	c.held = ""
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
		return c.arm()
	case view.EditKey:
		return editOutside(c.Editable, "request.http", func(m *model, text string, err error) tea.Cmd { return m.edited(c, text, err) })
	case view.PinKey:
		c.Pin()
		m.awaitRevision(c)
		return nil
	}
	return m.decide(choice.Decision, "")
}

// edited hands the tester's text to the turn, which puts a new card.
func (m *model) edited(c *card, text string, err error) tea.Cmd {
	switch {
	case m.card != c || m.noteWithdrawal(c):
		return nil
	case err != nil:
		m.say(view.Failure(err))
	case text == c.Editable || strings.TrimSpace(text) == "":
		m.flash = "the request is unchanged"
	default:
		c.Edit(text)
		m.awaitRevision(c)
		m.sayOf(c, view.Notice("you edited the request"))
		return nil
	}
	return c.arm()
}

func (m *model) awaitRevision(c *card) {
	m.closeCard(c)
	m.order.revised = c.Card
}

func (m *model) decide(d agent.Decision, note string) tea.Cmd {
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
	if c.approved == nil || d != agent.Approve {
		return nil
	}
	return c.approved(m)
}

// view fits the card into height lines, and says how many are out of view.
func (c *card) view(mode privacy.Mode, width, height int, hasKeys, noting bool) []screen.Text {
	inner := width - view.CardMargin
	keys := view.ChoiceLines(c.choices(), inner)
	if !hasKeys {
		keys = []screen.Text{screen.Fixed("Tab to answer")}
	}
	if !hasKeys || !c.armed && c.held == "" {
		for i := range keys {
			keys[i] = keys[i].Styled(screen.Faint)
		}
	}
	if noting {
		reader := map[bool]string{false: "model", true: "client"}[c.ofClient()]
		keys = append([]screen.Text{screen.Escape("Deny, and tell the " + reader + ":").Styled(screen.Bold)}, c.note.view(screen.Fixed(">"), inner, 2, true)...)
	}
	if c.withdrawn && noting {
		keys[0] = screen.Fixed("Withdrawn; Enter or Esc closes it").Styled(screen.Yellow | screen.Bold)
	}
	asker, content := view.Asker(c.Card, inner), c.content.lines(inner)
	rows := min(len(content), max(1, height-2-len(asker)-len(keys)))
	c.offset = max(0, min(c.offset, len(content)-rows))
	var note screen.Text
	if rows < len(content) {
		note = screen.Escape(fmt.Sprintf(" lines out of view: ↑ %d ↓ %d ", c.offset, len(content)-rows-c.offset)).Styled(screen.Yellow | screen.Bold)
	}
	return view.CardBox(c.Card, mode, slices.Concat(asker, content[c.offset:c.offset+rows], keys), note, width)
}

func cardKeys() []binding {
	return []binding{
		// cardKey takes these, since they count only when pressed alone.
		{label: "y n", help: "approve once, or deny. Press one alone, with the draft empty or after Tab"},
		{label: "a d", help: "the same for this whole chat, or this client; never for a tool that sends"},
		{label: noteKey, help: "deny with a reason, which the model or the client gets"},
		{label: view.WholeKey, help: "show every byte that is sent, real secrets too"},
		{label: view.EditKey, help: "edit the request in $EDITOR, and be asked again"},
		{label: view.PinKey, help: "pin the request as written, without belay's repairs"},
		{label: "h s n", help: "on the tripwire: hide the value, send it, or cancel"},
		{[]string{"up"}, "↑", "scroll a long card up", "", act(func(m *model) { m.card.offset-- })},
		{[]string{"down"}, "↓", "scroll a long card down", "", act(func(m *model) { m.card.offset++ })},
		{[]string{"tab"}, "Tab", "go to the history", "history", focusOn(onHistory)},
	}
}
