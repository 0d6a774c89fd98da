package tui

import (
	"errors"
	"fmt"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/privacy"
	"belay/tui/view"
)

func (m *model) preview() tea.Cmd {
	text, chat := m.composer.text(), m.chat
	switch {
	case m.busy():
		m.flash = "a reply is running: /sent shows what left"
		return nil
	case strings.TrimSpace(text) == "" || isCommand(text):
		m.flash = "write a message first, then preview it"
		return nil
	}
	return m.openSheet(onPreview, func() []block {
		o, err := chat.Preview(m.ctx, text)
		if err != nil {
			return []block{cached(view.Failure(err).Wrap)}
		}
		return outgoingBlocks("Preview", o)
	})
}

func (m *model) sendPreviewed() tea.Cmd {
	if !m.sheet.ready || m.settling > 0 {
		return nil
	}
	m.focus = onComposer
	return m.submit()
}

func (m *model) typeHidden(key tea.KeyMsg) tea.Cmd {
	m.sheet.input.key(key)
	return nil
}

func (m *model) hideTyped() tea.Cmd {
	m.focus = onPreview
	return m.hide(m.sheet.input.text(), func(m *model) tea.Cmd {
		if m.focus != onPreview {
			return nil
		}
		return m.preview()
	})
}

func (m *model) showSent(string) (tea.Cmd, error) {
	count := len(m.chat.Sent())
	if count == 0 {
		return nil, errors.New("nothing has been sent in this chat; Ctrl+P previews a message")
	}
	m.sentBy = m.chat
	return m.openSent(count - 1), nil
}

func (m *model) openSent(index int) tea.Cmd {
	sent := m.sentBy.Sent()
	if index < 0 || index >= len(sent) {
		return nil
	}
	m.sheet.index = index
	return m.openSheet(onSent, func() []block {
		o := sent[index]
		return outgoingBlocks(fmt.Sprintf("Sent %d of %d at %s", o.Number, sent[len(sent)-1].Number, o.Time.Format(time.TimeOnly)), o)
	})
}

func outgoingBlocks(title string, o events.Outgoing) []block {
	body := o.Bytes()
	size := screen.Join(screen.Escape(fmt.Sprintf("%d bytes to ", len(body))), view.Backend(o.To))
	if body == nil {
		size = screen.Fixed("the rules answer here, so nothing leaves")
	}
	blocks := []block{cached(screen.Join(screen.Escape(title+" ").Styled(screen.Bold), view.Pill(o.Mode), screen.Spaces(1), size).Wrap)}
	if o.LeftOut != "" {
		blocks = append(blocks, cached(view.Notice("to fit the model's context, this leaves out "+o.LeftOut).Wrap))
	}
	if len(o.Suspects) > 0 {
		blocks = append(blocks, ruled(screen.Fixed("the tripwire will ask")), cached(func(width int) []screen.Text { return view.Suspects(o.Suspects, width) }))
	}
	blocks = append(append(blocks, ruled(screen.Fixed("hidden"))), hiddenBlocks(o.Messages)...)
	// What came before the last reply has been shown with an earlier request.
	first := len(o.Messages) - 1
	for first > 0 && o.Messages[first-1].Role == o.Messages[first].Role {
		first--
	}
	for _, message := range o.Messages[first:] {
		blocks = append(blocks, ruled(screen.Escape("new "+message.Role+" message")))
		for _, line := range screen.Lines(message.Text.String()) {
			blocks = append(blocks, cached(line.Break))
		}
	}
	if body != nil {
		blocks = append(blocks, ruled(screen.Fixed("the whole request, byte for byte")), cached(screen.Escape(string(body)).Break))
	}
	return blocks
}

// hiddenBlocks lists each stand-in once, those of the newest message first.
func hiddenBlocks(messages []events.Message) (blocks []block) {
	listed := map[string]bool{}
	for i := range messages {
		for _, hidden := range messages[len(messages)-1-i].Text.Hidden() {
			if !listed[hidden.StandIn] {
				listed[hidden.StandIn] = true
				blocks = append(blocks, cached(view.Line{Mark: screen.Fixed("·"), Text: hiddenLine(hidden)}.Wrap))
			}
		}
	}
	if blocks == nil {
		return []block{cached(screen.Fixed("nothing").Styled(screen.Faint).Wrap)}
	}
	return blocks
}

func hiddenLine(hidden privacy.Hidden) screen.Text {
	what := hidden.Rule
	switch {
	case hidden.Kind == privacy.Host:
		what = hidden.Spelling
	case hidden.Place.Part != "":
		what += " · " + hidden.Place.String()
	}
	if hidden.Exchange != 0 {
		what += fmt.Sprintf(" of #%d", hidden.Exchange)
	}
	return screen.Join(screen.Escape(hidden.StandIn).Styled(screen.Cyan), screen.Escape(" "+what))
}

func previewKeys() []binding {
	return append([]binding{
		{[]string{"enter"}, "Enter", "send it", "send", (*model).sendPreviewed},
		{[]string{"h"}, "h", "hide one more value", "hide a value", focusOn(onHide)},
	}, sheetKeys()...)
}

func hideKeys() []binding {
	return []binding{
		{[]string{"enter"}, "Enter", "hide the value", "hide", (*model).hideTyped},
		{[]string{"esc"}, "Esc", "back to the preview", "back", focusOn(onPreview)},
	}
}

func sentKeys() []binding {
	return append([]binding{
		{[]string{"left", "p"}, "←", "the request before; also p", "earlier", func(m *model) tea.Cmd { return m.openSent(m.sheet.index - 1) }},
		{[]string{"right", "n"}, "→", "the request after; also n", "later", func(m *model) tea.Cmd { return m.openSent(m.sheet.index + 1) }},
	}, sheetKeys()...)
}
