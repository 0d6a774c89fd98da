package history

import (
	"cmp"
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/readable"
	"belay/internal/screen"
	"belay/tui/internal/document"
	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
)

const askingForPart ui.SceneID = "exchange part"

// A Viewer makes the view of an exchange that a model reads.
type Viewer interface {
	View(ctx context.Context, id int64, arguments readable.Arguments) (string, error)
}

// modelView is the state of an open exchange's view.
type modelView struct {
	shown       bool
	typed       string // the arguments of what is shown, as the tester typed them
	arguments   readable.Arguments
	suggestions []string // the arguments that it names
	input       editor.Editor
}

func (d *Detail) toggleView(ui.State) ui.Intent {
	d.view = modelView{shown: !d.view.shown}
	return d.load()
}

func (d *Detail) partScene() ui.Scene {
	return ui.Scene{
		ID: askingForPart, Draw: d.draw, Beside: true,
		Type: func(_ ui.State, key tea.KeyMsg) ui.Intent {
			d.view.input.Key(key)
			return nil
		},
		KeyGroup: ui.KeyGroup{Title: "Asking for a part of a view", Keys: []ui.Binding{
			ui.Key("Enter", "show what the arguments ask for; with none, the whole view", d.showPart).InFooter("show"),
			ui.Key("Tab", "fill in the next arguments that the view names", ui.Act(d.view.suggest)).InFooter("suggest"),
			ui.Key("Esc", "go back", ui.GoTo(reading)).InFooter("back"),
		}},
	}
}

func (d *Detail) askForPart(s ui.State) ui.Intent {
	d.view.input.Set("")
	if !d.view.shown {
		return ui.All(ui.Focus(askingForPart), d.toggleView(s))
	}
	return ui.Focus(askingForPart)
}

// suggest goes round the suggestions, and the empty line after them.
func (v *modelView) suggest() {
	round := append(slices.Clone(v.suggestions), "")
	v.input.Set(round[(slices.Index(round, v.input.Text())+1)%len(round)])
}

func (d *Detail) showPart(ui.State) ui.Intent {
	arguments, err := readable.ParseArguments(d.view.input.Text())
	if err != nil {
		return ui.Flash(err.Error())
	}
	d.view = modelView{shown: true, typed: d.view.input.Text(), arguments: arguments}
	return ui.All(ui.Focus(reading), d.load())
}

// loadView makes the view in the background, since that redacts the exchange and some pages before it.
func (d *Detail) loadView(ctx context.Context) ui.Intent {
	id, arguments := d.id, d.view.arguments
	return ui.Run(func() ui.Intent {
		text, err := d.viewer.View(ctx, id, arguments)
		doc, suggestions := document.View(text), readable.Suggestions(text, arguments)
		if err != nil {
			doc.Note(err.Error(), screen.Red)
		}
		return ui.IfWanted(ctx, func(ui.State) ui.Intent {
			d.show(doc, cmp.Or(d.view.typed, "overview"))
			d.view.suggestions = suggestions
			return d.find(d.top, 0)
		})
	})
}

// line is where the tester types the arguments.
func (v *modelView) line(width int) screen.Text {
	var hint screen.Text
	if v.input.Text() == "" {
		hint = screen.Fixed("such as part=forms or offset=120").Styled(screen.Faint)
	}
	label := screen.Fixed("show")
	return screen.Join(label, v.input.View(screen.Fixed(":"), width-label.Width(), 1, true)[0], hint).Truncate(width)
}
