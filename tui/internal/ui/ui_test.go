package ui_test

import (
	"context"
	"maps"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"belay/tui/internal/editor"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

func TestALabelNamesItsKeys(t *testing.T) {
	for label, want := range map[string]string{
		"Ctrl+P": "ctrl+p", "↓ j": "down,j", "N": "N", "PgDn": "pgdown", "PgUp": "pgup", "Space": " ", "F2": "f2", "←": "left",
	} {
		if got := strings.Join(ui.Key(label, "", nil).Names, ","); got != want {
			t.Errorf("%s binds %q, want %q", label, got, want)
		}
	}
}

func TestATypedWordIsNotTheKeyOfThatName(t *testing.T) {
	var field editor.Editor
	scene := ui.Scene{Type: ui.TypeInto(&field, nil)}
	scene.Keys = []ui.Binding{ui.Key("Enter", "", ui.Emit(ui.Submit{}))}
	got := scene.Press(ui.State{}, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("enter")})
	if got != nil || field.Text() != "enter" {
		t.Errorf("the word gave %v, and the field holds %q", got, field.Text())
	}
	uitest.Only[ui.Submit](t, scene.Press(ui.State{}, tea.KeyMsg{Type: tea.KeyEnter}))

	uitest.Holds(t, uitest.Said(scene.TakePaste(ui.State{}, "\r\xe9")), "not all UTF-8")
	if field.Text() != "enter\n"+`\xe9` {
		t.Errorf("after a paste the field holds %q", field.Text())
	}
}

func TestCommandsAreToldFromMessages(t *testing.T) {
	echo := func(_ ui.State, argument string) (ui.Intent, error) { return ui.Flash(argument), nil }
	commands := ui.Commands{{Name: "say", Argument: "TEXT", Run: echo}, {Name: "quit", Run: echo}}
	if got, err := commands.Run(ui.State{}, "/SAY  one two "); got != ui.Flash("one two") || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	for _, draft := range []string{"/quit now", "/nope", "/"} {
		if _, err := commands.Run(ui.State{}, draft); err == nil {
			t.Errorf("%q ran", draft)
		}
	}
	for _, draft := range []string{"/api/orders", " /quit", "/v1", "quit"} {
		if ui.IsCommand(draft) {
			t.Errorf("%q passes for a command", draft)
		}
	}
}

func TestAListScrollsNoMoreThanItMust(t *testing.T) {
	l := ui.List[int]{Rows: []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}}
	for _, step := range []struct{ move, at, from int }{
		{move: 2, at: 2, from: 0}, {move: 2, at: 4, from: 2}, {move: -1, at: 3, from: 2},
		{move: 99, at: 9, from: 7}, {move: -99, at: 0, from: 0},
	} {
		l.Move(step.move)
		want := map[int]bool{step.from: false, step.from + 1: false, step.from + 2: false}
		want[step.at] = true
		if got := maps.Collect(l.Visible(3)); !maps.Equal(got, want) {
			t.Errorf("%+v: showing %v", step, got)
		}
	}
}

func TestASheetDropsALateLoad(t *testing.T) {
	var sheet ui.Sheet
	load := func(text string) ui.Intent { return sheet.Load(func() []pager.Block { return pager.Verbatim(text) }) }
	first, second := load("first"), load("second")
	r := uitest.New(t)
	r.Do(first)
	if sheet.Ready() {
		t.Error("the sheet took a load that was not its last")
	}
	r.Do(second)
	uitest.Holds(t, uitest.Text(sheet.View(20, 5)), "second", "!Working")
}

func TestAChangeHoldsMessagesUntilItEnds(t *testing.T) {
	r := uitest.New(t)
	r.Do(ui.Change(func() ui.Intent { return ui.Flash("done") }))
	r.Asks(ui.HoldMessages{}, ui.ReleaseMessages{}, ui.Flash("done"))
}

func TestAStreamDeliversInOrderAndItsResultLast(t *testing.T) {
	r := uitest.New(t)
	r.Do(ui.Stream(t.Context(), 2, func(send func(ui.Intent)) ui.Intent {
		for _, word := range []ui.Flash{"a", "b", "c", "d"} {
			send(word)
		}
		return ui.Flash("end")
	}))
	r.Asks(ui.Flash("a"), ui.Flash("b"), ui.Flash("c"), ui.Flash("d"), ui.Flash("end"))
}

func TestAnOutcomeThatIsNoLongerWantedIsDropped(t *testing.T) {
	job, cancel := context.WithCancel(t.Context())
	outcomes := ui.All(ui.IfWanted(job, ui.Emit(ui.Flash("wanted"))), ui.IfStillIn(ui.Composer, ui.Flash("still here")))
	r := uitest.New(t)
	r.Do(outcomes)
	r.Asks(ui.Flash("wanted"), ui.Flash("still here"))
	cancel()
	r.State.Focus = ui.History
	r.Do(outcomes)
	r.Asks()
}
