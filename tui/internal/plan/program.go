package plan

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/privacy"
	"belay/tui/internal/keyboard"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// A Program is a Reader as a Bubble Tea program of its own, for a card that was printed on a plain terminal.
// Printed, the requests would outrun the terminal's scrollback.
type Program struct {
	reader Reader
	scenes []ui.Scene
	state  ui.State
	mode   privacy.Mode
	flash  ui.Flash
}

// NewProgram returns a program that ends when the tester goes back to the card.
func NewProgram(card *events.Card, mode privacy.Mode) *Program {
	p := &Program{mode: mode, state: ui.State{Width: 80, Height: 22}}
	p.scenes = p.reader.Scenes()
	p.do(p.reader.Open(ui.Card, card))
	return p
}

// Init is for tea.Model.
func (p *Program) Init() tea.Cmd { return nil }

// Update is for tea.Model.
func (p *Program) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if msg.Width > 0 { // otherwise the terminal does not know its size
			p.state.Width, p.state.Height = msg.Width, max(0, msg.Height-2)
		}
	case keyboard.Burst:
		p.input(msg)
	}
	if p.ended() {
		return p, tea.Quit
	}
	return p, nil
}

func (p *Program) input(burst keyboard.Burst) {
	p.flash = ""
	for _, key := range burst.Keys {
		if keyboard.Name(key) == "ctrl+c" {
			p.do(ui.Focus(ui.Card))
		}
		if !p.ended() {
			p.do(p.scene().Press(p.state, key))
		}
	}
}

func (p *Program) ended() bool { return !IsScene(p.state.Focus) }

func (p *Program) scene() ui.Scene {
	return p.scenes[slices.IndexFunc(p.scenes, func(scene ui.Scene) bool { return scene.ID == p.state.Focus })]
}

func (p *Program) do(intent ui.Intent) {
	switch intent := intent.(type) {
	case ui.Focus:
		p.state.Focus = ui.SceneID(intent)
	case ui.Flash:
		p.flash = intent
	}
}

// View is for tea.Model.
func (p *Program) View() string {
	if p.ended() {
		return ""
	}
	s := p.state
	top := screen.Join(view.Pill(p.mode), screen.Escape(" "+view.Title(p.reader.card)))
	lines := append([]screen.Text{top}, ui.Fill(p.scene().Draw(s, s.Width, s.Height), s.Height)...)
	return screen.Frame(append(lines, p.footer()), s.Width, s.Height+2)
}

func (p *Program) footer() (line screen.Text) {
	if p.flash != "" {
		return screen.Escape(string(p.flash)).Styled(screen.Yellow)
	}
	for _, b := range p.scene().Keys {
		if b.Footer != "" {
			line = screen.Join(line, ui.Hint(b.Label, b.Footer), screen.Spaces(2))
		}
	}
	return line
}
