package tui

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/screen"
	"belay/tui/view"
)

// maxWord bounds the look for a word to complete, in bytes.
const maxWord = 200

// A completion can take the place of the word before the cursor.
type completion struct{ text, label, about string }

// An offer holds the completions of one draft, with its cursor in one place.
type offer struct {
	buffer   string
	from, at int // the word

	all      []completion
	selected int
	moved    bool               // the tester has used the arrows
	cancel   context.CancelFunc // of the search, while that runs; all is then the last one's
	sought   bool               // the word is of a kind that has completions
	wanted   bool               // Tab came during the search
}

func (o *offer) close() {
	if o.cancel != nil {
		o.cancel()
	}
	*o = offer{}
}

func (m *model) offerStands() bool {
	return m.focus == onComposer && m.offer.at == m.composer.at && m.offer.buffer == m.composer.buffer
}

func (m *model) offering() bool { return len(m.offer.all) > 0 && m.offerStands() }

func offerKeys() []binding {
	return []binding{
		{[]string{"tab"}, "Tab", "complete", "complete", (*model).tab},
		{[]string{"down", "ctrl+n"}, "↓", "the next completion", "next", act(func(m *model) { m.offer.move(1) })},
		{[]string{"up"}, "↑", "the one before", "", act(func(m *model) { m.offer.move(-1) })},
		{[]string{"enter"}, "Enter", "complete after an arrow or half a command; otherwise send", "", (*model).enterOnOffer},
		{[]string{"esc"}, "Esc", "close the list", "", act(func(m *model) { m.offer.close() })},
	}
}

// typePastOffer gives every other key its usual job.
func (m *model) typePastOffer(key tea.KeyMsg) tea.Cmd {
	for _, b := range append(composerKeys(), chatKeys()...) {
		if slices.Contains(b.keys, nameOf(key)) {
			return b.do(m)
		}
	}
	return m.typeInDraft(key)
}

func (o *offer) move(n int) { o.selected, o.moved = (o.selected+n+len(o.all))%len(o.all), true }

func (m *model) enterOnOffer() tea.Cmd {
	if _, known := commandIn(m.composer.text()); !m.offer.moved && (known || !isCommand(m.composer.text())) {
		return m.submit()
	}
	return m.tab()
}

// tab completes if it can, and otherwise leaves the composer. A running search decides which when it ends.
func (m *model) tab() tea.Cmd {
	switch o := &m.offer; {
	case o.cancel != nil && m.offerStands():
		o.wanted = true
	case m.offering():
		m.composer.replace(o.from, o.at, o.all[o.selected].text+" ")
		return m.offerCompletions() // of the next word
	case m.card != nil && o.sought && m.offerStands(): // the next letter is meant for the draft
		o.close()
		m.flash = "nothing to complete; Tab again goes to the card"
	case m.card != nil:
		m.goToCard()
	default:
		m.focus = onHistory
	}
	return nil
}

// offerCompletions follows each edit. Whatever must be looked up is, in the background.
func (m *model) offerCompletions() tea.Cmd {
	e, last := &m.composer, m.offer
	m.offer.close()
	near := e.buffer[max(0, e.at-maxWord):e.at]
	from := e.at - len(near) + strings.LastIndexAny(near, " \t\n(,;") + 1
	if e.at < len(e.buffer) && !strings.ContainsAny(e.buffer[e.at:e.at+1], " \t\n),;") || e.at-from == maxWord {
		return nil
	}
	known, search := m.completions(e.buffer[:from], e.buffer[from:e.at])
	m.offer = offer{buffer: e.buffer, from: from, at: e.at, all: known, sought: search != nil || isCommand(e.text())}
	if search == nil {
		return nil
	}
	if last.from == from && known == nil { // so that the list does not flicker
		m.offer.all = last.all
	}
	ctx, cancel := context.WithCancel(m.ctx)
	m.offer.cancel = cancel
	return func() tea.Msg {
		found := search(ctx)
		return result(func(m *model) tea.Cmd {
			if ctx.Err() != nil { // the draft has moved on
				return nil
			}
			cancel()
			o := &m.offer
			o.all, o.cancel = slices.Concat(known, found), nil
			if o.selected = min(o.selected, max(0, len(o.all)-1)); o.wanted && m.offerStands() {
				return m.tab()
			}
			return nil
		})
	}
}

// suggestions lists the completions or, with none, how the command in the draft is used.
func (m *model) suggestions(width, height int) (lines []screen.Text) {
	line := func(mark screen.Text, label, about string) screen.Text {
		return screen.Join(mark.Pad(view.Indent), screen.Escape(label).Styled(screen.Cyan), screen.Escape("  "+about).Styled(screen.Faint)).Truncate(width)
	}
	if !m.offering() {
		if c, known := commandIn(m.composer.text()); known && height > 0 {
			return []screen.Text{line(screen.Text{}, c.usage(), c.help)}
		}
		return nil
	}
	o := &m.offer
	for i := max(0, o.selected-height+1); i < len(o.all) && len(lines) < height; i++ {
		var mark screen.Text
		if i == o.selected {
			mark = screen.Fixed("▸").Styled(screen.Cyan | screen.Bold)
		}
		lines = append(lines, line(mark, o.all[i].label, o.all[i].about))
	}
	return lines
}
