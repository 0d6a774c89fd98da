package tui

import (
	"fmt"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/tui/view"
)

func composerKeys() []binding {
	return []binding{
		{[]string{"enter"}, "Enter", "send, or wait for the running reply; Shift+Enter, Alt+Enter or Ctrl+J adds a line", "", (*model).submit},
		{[]string{"tab"}, "Tab", "go to a waiting card, or the history", "history", (*model).tab},
		{nil, "/", "commands", "commands", nil},
		{[]string{"ctrl+p"}, "Ctrl+P", "preview exactly what would be sent", "preview", (*model).pinAndPreview},
		{[]string{"up"}, "↑", "a row up; from the top, take back a waiting message or recall earlier input", "", act((*model).up)},
		{[]string{"down"}, "↓", "a row down; from the bottom, later input and then the draft", "", act((*model).down)},
		{[]string{"ctrl+x"}, "Ctrl+X", "edit the draft in $EDITOR", "", (*model).editDraft},
		{[]string{"ctrl+r"}, "Ctrl+R", "open a folded paste, or a pasted request, as plain text", "", act((*model).openChip)},
		{nil, "Ctrl+U", "delete to the start of the line; readline's other keys work too", "", nil},
		{nil, "@12", "attach exchange 12", "", nil},
		{nil, "@f3", "attach finding 3", "", nil},
		{nil, "@orders", "offer the exchanges with that in their URL; + joins words", "", nil},
		{nil, "@last", "poll Burp, and attach the newest exchange in scope", "", nil},
		{nil, "@inbox", "attach the newest request sent to Burp's Organizer", "", nil},
	}
}

// attach puts exchanges into the draft.
func (m *model) attach(ids []int64) {
	var mentions strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&mentions, " @%d", id)
	}
	if len(ids) > 0 {
		m.composer.insert(mentions.String() + " ")
		m.focus = onComposer
	}
}

// typeInDraft takes the keys that no binding has.
func (m *model) typeInDraft(key tea.KeyMsg) tea.Cmd {
	return m.changeDraft(string(key.Runes), func() tea.Cmd {
		m.composer.key(key)
		return nil
	})
}

// changeDraft runs an edit that adds some text, or none.
func (m *model) changeDraft(added string, edit func() tea.Cmd) tea.Cmd {
	m.focus = onComposer
	m.setAside(added)
	before := m.composer
	cmd := edit()
	if m.composer.buffer == before.buffer {
		return nil
	}
	if m.composer.text() == "" && !isCommand(before.text()) {
		m.returned = ""
	}
	return tea.Batch(cmd, m.offerCompletions())
}

// submit runs the composer's command, or sends its message.
func (m *model) submit() tea.Cmd {
	draft := m.composer
	text := draft.text()
	m.offer.close()
	if cmd, cited := m.openCited(text); cited {
		return cmd
	}
	if letter := m.loneLetter(); letter != "" {
		if cmd, taken := m.enterOnLetter(letter); taken {
			return cmd
		}
	}
	switch {
	case isCommand(text):
		return m.runCommand(text)
	case strings.TrimSpace(text) == "":
		return nil
	case m.card != nil && !m.card.ofClient(): // the words may be meant as its answer
		m.flash = "a card waits: Tab goes to it, Esc stops"
		return nil
	case m.settling > 0:
		m.flash = "one moment, then press Enter again"
		return nil
	case m.pastes.storing > 0:
		m.pastes.thenSend = true
		return nil
	}
	m.recall.add(draft)
	m.composer.set("")
	m.returned, m.answering.hadCard = "", false
	return m.post(draft)
}

// setAside makes way for a command, which is what often follows a failure. The message comes back after it.
func (m *model) setAside(added string) {
	if m.returned != "" && m.composer.text() == m.returned && strings.HasPrefix(added, "/") {
		m.composer.set("")
	}
}

// editDraft never sends what comes back.
func (m *model) editDraft() tea.Cmd {
	before := m.composer.text()
	return m.editOutside(before, "message.md", func(m *model, text string, err error) tea.Cmd {
		if err != nil {
			return failed(err)(m)
		}
		if text != before {
			m.composer.set(withLineFeeds(text))
		}
		return nil
	})
}

// pinAndPreview first gives @last and @inbox their ids, or Enter could send another exchange than the one shown.
func (m *model) pinAndPreview() tea.Cmd {
	draft := m.composer.text()
	if lower := strings.ToLower(draft); isCommand(draft) || !strings.Contains(lower, "@last") && !strings.Contains(lower, "@inbox") {
		return m.preview()
	}
	m.flash = "asking Burp…"
	return func() tea.Msg {
		var notices []string
		pinned, err := m.Agent.Mentions.Pin(m.ctx, draft, func(text string) { notices = append(notices, text) })
		return result(func(m *model) tea.Cmd {
			for _, text := range notices {
				m.say(view.Notice(text))
			}
			if m.flash = ""; err != nil {
				return failed(err)(m)
			}
			if m.composer.text() != draft || m.focus != onComposer {
				return nil
			}
			m.composer.revise(pinned)
			return m.preview()
		})
	}
}
