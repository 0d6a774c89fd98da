package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/screen"
)

// A sheet fills the pane: a request to the model, the diagnostics or the log.
type sheet struct {
	pager
	loads int    // numbers them, so that a late one is dropped
	ready bool   // it shows what the last load found
	index int    // among the sent ones
	input editor // a value to hide
}

func (m *model) drawSheet(width, height int) []screen.Text {
	return m.sheet.view(width, height, m.focus == onHide)
}

func (s *sheet) view(width, height int, typing bool) []screen.Text {
	if !typing {
		return s.pager.view(width, height)
	}
	prompt := append([]screen.Text{screen.Fixed("Hide this value, in every mode:").Styled(screen.Bold)}, s.input.view(screen.Fixed(">"), width, 1, true)...)
	rows := max(0, height-len(prompt))
	return append(fill(s.pager.view(width, rows), rows), prompt...)
}

// openSheet draws in the background, since redacting and encoding a chat can take a while.
func (m *model) openSheet(f focus, draw func() []block) tea.Cmd {
	m.focus = f
	m.sheet = sheet{loads: m.sheet.loads + 1, index: m.sheet.index, input: newEditor()}
	m.sheet.add(cached(screen.Fixed("Working…").Styled(screen.Faint).Wrap))
	load := m.sheet.loads
	return func() tea.Msg {
		blocks := draw()
		return result(act(func(m *model) {
			if m.sheet.loads == load {
				m.sheet.blocks, m.sheet.ready = blocks, true
			}
		}))
	}
}

func sheetKeys() []binding {
	return append([]binding{
		{[]string{"esc", "q"}, "Esc", "back to the chat; also q", "back", focusOn(onComposer)},
	}, sheetMotion()...)
}

func sheetMotion() []binding {
	return motion(
		func(m *model, n int) { m.sheet.scroll(n, m.width, m.bodyHeight()) },
		func(m *model, toEnd bool) { m.sheet.jump(toEnd) })
}
