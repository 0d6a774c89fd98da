package tui

import (
	"fmt"
	"strings"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/httpmsg"
	"belay/internal/ingest"
	"belay/tui/view"
)

// A paste beyond either bound folds into a chip.
const (
	maxPasteLines = 10
	maxPasteBytes = 1000
)

// pastes counts the pasted requests that are not stored yet.
type pastes struct {
	storing  int
	thenSend bool // Enter came meanwhile
}

// paste puts text into the draft, or into the field that has the keys.
func (m *model) paste(text string) tea.Cmd {
	if m.focus == onComposer || m.focus == onCard {
		return m.changeDraft(text, func() tea.Cmd { return m.pasteInDraft(text) })
	}
	return m.scene().typed(m, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(m.asText(text))})
}

// asText gives a paste LF for its line ends, and says so if it had to spell out bytes.
func (m *model) asText(paste string) string {
	if !utf8.ValidString(paste) {
		m.flash = "not UTF-8: some bytes are written as \\xNN"
		m.say(view.Notice(`the paste is not all UTF-8, so some of its bytes are written out, as in \xe9`))
	}
	return spellInvalid(withLineFeeds(paste))
}

func (m *model) pasteInDraft(text string) tea.Cmd {
	e := &m.composer
	if ingest.IsRequest(text) && !isCommand(e.text()) {
		return m.pasteRequest(text)
	}
	text = m.asText(text)
	if strings.Count(text, "\n") < maxPasteLines && len(text) <= maxPasteBytes {
		e.insert(text)
		return nil
	}
	e.splice(e.at, e.at, chipMark, folded(text))
	m.flash = "Ctrl+R opens the paste"
	return nil
}

func folded(text string) *chip {
	lines := view.Count(strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1, "line")
	return &chip{label: "paste: " + lines + ", " + view.Size(len(text)), text: text, opened: text}
}

// pasteRequest folds the paste at once, and makes the chip a mention when the exchange has its id.
func (m *model) pasteRequest(text string) tea.Cmd {
	restored, sure := httpmsg.RestoreLineEnds(text)
	c := folded(spellInvalid(withLineFeeds(restored)))
	m.composer.splice(m.composer.at, m.composer.at, chipMark, c)
	m.pastes.storing++
	return func() tea.Msg {
		stored, err := ingest.Paste(m.ctx, m.Store, text)
		return result(func(m *model) tea.Cmd {
			if m.pastes.storing--; err != nil {
				m.pastes.thenSend = false
				return failed(fmt.Errorf("the paste stays text, which Ctrl+R opens: %w", err))(m)
			}
			s := stored[0]
			c.label, c.text = fmt.Sprintf("@%d %.10s %.30s", s.ID, s.Method, s.Path), fmt.Sprintf(" @%d ", s.ID)
			for _, further := range stored[1:] {
				c.text += fmt.Sprintf("@%d ", further.ID)
			}
			if len(stored) > 1 {
				c.label += fmt.Sprintf(" and %d more", len(stored)-1)
			}
			m.composer.expand()
			m.history.stale = true
			m.flash = "request attached; Ctrl+R makes it text"
			if !sure {
				m.say(view.Notice(fmt.Sprintf("the line ends in the body of #%d are a guess, as terminals change them; belay import reads a file exactly", s.ID)))
			}
			if m.pastes != (pastes{thenSend: true}) {
				return nil
			}
			m.pastes.thenSend, m.flash = false, ""
			return m.submit()
		})
	}
}

func (m *model) openChip() {
	switch c := m.composer.openChip(); {
	case c == nil:
		m.flash = "the draft has no folded paste to open"
	case c.text != c.opened:
		m.flash = "it is text now; the history keeps a copy"
	}
}
