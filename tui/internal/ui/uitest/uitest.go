// Package uitest stands in for the root model, so that a component can be tested without the others or an agent.
package uitest

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// A Root gives keys to one component. It moves the focus and runs jobs as the real root does,
// and records every other intent. A job runs when the key that started it has been handled, and must end.
type Root struct {
	State   ui.State    // tests may change it
	Intents []ui.Intent // since the last Press or Do
	// After, if set, follows every message, for a component that has a method such as Load.
	After func() ui.Intent

	t      *testing.T
	scenes []ui.Scene
	jobs   []func() ui.Intent
}

// New returns a root with a terminal of 80 columns, and the focus in the composer.
func New(t *testing.T, scenes ...ui.Scene) *Root {
	state := ui.State{Focus: ui.Composer, Width: 80, SideWidth: 80, Height: 22}
	return &Root{State: state, t: t, scenes: scenes}
}

// Do carries out an intent, and all that follows from it.
func (r *Root) Do(intent ui.Intent) {
	r.Intents = nil
	r.finish(intent)
}

// Run runs a command that must succeed.
func (r *Root) Run(handler ui.Handler, argument string) {
	r.t.Helper()
	intent, err := handler(r.State, argument)
	if err != nil {
		r.t.Fatalf("%q: %v", argument, err)
	}
	r.Do(intent)
}

// Refuses runs a command that must fail with an error that holds want.
func (r *Root) Refuses(handler ui.Handler, argument, want string) {
	r.t.Helper()
	if _, err := handler(r.State, argument); err == nil || !strings.Contains(err.Error(), want) {
		r.t.Fatalf("%q: got the error %v, want %q", argument, err, want)
	}
}

// Press gives keys to the scene that has the focus. Each is a name such as "enter", or else letters that are typed one by one.
func (r *Root) Press(names ...string) {
	r.Intents = nil
	for _, name := range names {
		for _, key := range Keys(name) {
			r.finish(r.scene().Press(r.State, key))
		}
	}
}

// Keys returns the key with a name such as "enter", or else a key for each letter.
func Keys(name string) (keys []tea.KeyMsg) {
	for keyType := tea.KeyF20; keyType <= tea.KeyBackspace; keyType++ {
		if keyType != tea.KeyRunes && keyType != tea.KeySpace && keyType.String() == name {
			return []tea.KeyMsg{{Type: keyType}}
		}
	}
	for _, letter := range name {
		keys = append(keys, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{letter}})
	}
	return keys
}

func (r *Root) scene() ui.Scene {
	i := slices.IndexFunc(r.scenes, func(scene ui.Scene) bool { return scene.ID == r.State.Focus })
	if i < 0 {
		r.t.Fatalf("the focus is in %q, which is not one of the component's scenes", r.State.Focus)
	}
	return r.scenes[i]
}

func (r *Root) finish(intent ui.Intent) {
	for {
		r.handle(intent)
		if r.After != nil {
			r.handle(r.After())
		}
		if len(r.jobs) == 0 {
			return
		}
		job := r.jobs[0]
		r.jobs = r.jobs[1:]
		intent = job()
	}
}

func (r *Root) handle(intent ui.Intent) {
	switch intent := intent.(type) {
	case nil:
	case ui.Sequence:
		for _, step := range intent {
			r.handle(step)
		}
	case ui.Run:
		r.jobs = append(r.jobs, intent)
	case ui.InOrder:
		r.jobs = append(r.jobs, func() ui.Intent { return intent(r.t.Context()) })
	case ui.Go:
		go intent()
	case ui.Action:
		r.handle(intent(r.State))
	case ui.Focus:
		r.State.Focus = ui.SceneID(intent)
	case ui.OpenView:
		r.State.Focus = ui.SceneID(intent)
	default:
		r.Intents = append(r.Intents, intent)
	}
}

// Shows checks the drawing of the scene that has the focus, as Holds does.
func (r *Root) Shows(phrases ...string) {
	r.t.Helper()
	Holds(r.t, Text(r.scene().Draw(r.State, r.State.SideWidth, r.State.Height)), phrases...)
}

// Says checks the recorded lines, flashes and pages, as Holds does.
func (r *Root) Says(phrases ...string) {
	r.t.Helper()
	Holds(r.t, Said(ui.Sequence(r.Intents)), phrases...)
}

// Asks checks that these are all of the recorded intents.
func (r *Root) Asks(want ...ui.Intent) {
	r.t.Helper()
	if !reflect.DeepEqual(r.Intents, want) {
		r.t.Fatalf("got the intents %#v, want %#v", r.Intents, want)
	}
}

// Said returns the text of the lines, flashes and pages in an intent.
func Said(intent ui.Intent) string {
	const width = 200
	var lines []screen.Text
	for _, step := range Steps(intent) {
		switch step := step.(type) {
		case ui.Say:
			lines = append(lines, view.Line(step).Wrap(width)...)
		case ui.Decided:
			lines = append(lines, view.Decision(events.Decided(step)).Wrap(width)...)
		case ui.Flash:
			lines = append(lines, screen.Escape(string(step)))
		case ui.OpenPage:
			for _, block := range step.Draw() {
				lines = append(lines, block.Lines(width)...)
			}
		}
	}
	return Text(lines)
}

// Steps returns the intents in an intent, with no ui.Sequence and no nil among them.
func Steps(intent ui.Intent) (steps []ui.Intent) {
	sequence, isSequence := intent.(ui.Sequence)
	if !isSequence && intent != nil {
		return []ui.Intent{intent}
	}
	for _, step := range sequence {
		steps = append(steps, Steps(step)...)
	}
	return steps
}

// Only returns the step of type T, of which the intents must hold exactly one.
func Only[T ui.Intent](t *testing.T, intents ...ui.Intent) T {
	t.Helper()
	var found []T
	for _, step := range Steps(ui.Sequence(intents)) {
		if one, ok := step.(T); ok {
			found = append(found, one)
		}
	}
	if len(found) != 1 {
		t.Fatalf("want one %T in %#v", *new(T), intents)
	}
	return found[0]
}

// Text returns lines as one string, without styles.
func Text(lines []screen.Text) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.Unstyled() + "\n")
	}
	return text.String()
}

// Holds checks text for each phrase, or for its absence if the phrase starts with "!".
func Holds(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if words, absent := strings.CutPrefix(phrase, "!"); strings.Contains(text, words) == absent {
			t.Fatalf("want %q in:\n%s", phrase, text)
		}
	}
}
