package ui

import (
	"cmp"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/screen"
	"belay/tui/internal/editor"
	"belay/tui/internal/keyboard"
)

// An Action is what a key does, or what follows a job in the background.
type Action func(State) Intent

// Act returns an action that only changes its own component.
func Act(do func()) Action {
	return func(State) Intent {
		do()
		return nil
	}
}

// Emit returns an action that always has the same intent.
func Emit(intent Intent) Action { return func(State) Intent { return intent } }

// GoTo returns an action that moves the focus.
func GoTo(scene SceneID) Action { return Emit(Focus(scene)) }

// A Binding is one row of the key table, which feeds dispatch, the footer, the help and docs/keys.md.
type Binding struct {
	Names  []string // of its keys, as Bubble Tea spells them
	Label  string   // the keys as the tester reads them
	Help   string
	Footer string // if set, the footer shows it after the label
	Do     Action
	Motion bool // every list has it, so the help lists it once
}

// A KeyGroup is one section of the help.
type KeyGroup struct {
	Title string
	Keys  []Binding
}

// Key binds the keys that label spells, such as "Ctrl+P" or "↓ j".
func Key(label, help string, do Action) Binding {
	b := Binding{Label: label, Help: help, Do: do}
	for _, word := range strings.Fields(label) {
		b.Names = append(b.Names, keyName(word))
	}
	return b
}

func keyName(label string) string {
	names := map[string]string{"↑": "up", "↓": "down", "←": "left", "→": "right", "PgDn": "pgdown", "Space": " "}
	if len(label) == 1 {
		return label
	}
	return cmp.Or(names[label], strings.ToLower(label))
}

// Explain returns a row of the help that binds no key.
func Explain(label, help string) Binding { return Binding{Label: label, Help: help} }

// Also adds keys that the label does not show.
func (b Binding) Also(names ...string) Binding {
	b.Names = slices.Concat(b.Names, names)
	return b
}

// InFooter has the footer show the key, with this word.
func (b Binding) InFooter(word string) Binding {
	b.Footer = word
	return b
}

// Find returns the action of the first binding that has the key, or nil.
func Find(key tea.KeyMsg, groups ...[]Binding) Action {
	name := keyboard.Name(key)
	for _, group := range groups {
		for _, b := range group {
			if slices.Contains(b.Names, name) {
				return b.Do
			}
		}
	}
	return nil
}

// NoFurther answers a key that steps past the first or the last of something.
const NoFurther Flash = "there is no more that way"

// ToChat is the key that every list has for going to the chat.
func ToChat() Binding { return Key("Tab", "go to the chat", GoTo(Composer)).InFooter("chat") }

// Hint draws a key as the footer does.
func Hint(label, word string) screen.Text {
	return screen.Join(screen.Escape(label).Styled(screen.Cyan), screen.Escape(" "+word).Styled(screen.Faint))
}

// Motion returns the keys that every list and page has. move goes down by a number of lines, or up if that is negative.
func Motion(move func(s State, lines int), jump func(toEnd bool)) []Binding {
	by := func(lines, pages int) Action {
		return func(s State) Intent {
			move(s, lines+pages*max(1, s.Height-2))
			return nil
		}
	}
	keys := []Binding{
		Key("↓ j", "down", by(1, 0)),
		Key("↑ k", "up", by(-1, 0)),
		Key("PgDn", "a page down", by(0, 1)).Also(" "),
		Key("PgUp", "a page up", by(0, -1)),
		Key("g", "to the top", Act(func() { jump(false) })).Also("home"),
		Key("G", "to the end", Act(func() { jump(true) })).Also("end"),
		Key("?", "this help", Emit(ToggleHelp{})),
	}
	for i := range keys {
		keys[i].Motion = true
	}
	return keys
}

// TypeInto returns a Scene.Type that edits a field, and then calls changed unless that is nil.
func TypeInto(field *editor.Editor, changed func()) func(State, tea.KeyMsg) Intent {
	return func(_ State, key tea.KeyMsg) Intent {
		field.Key(key)
		if changed != nil {
			changed()
		}
		return nil
	}
}

// FilterKeys returns the keys that end the typing of a filter. also are further keys that keep it.
func FilterKeys(title string, keep, drop Action, also ...string) KeyGroup {
	return KeyGroup{Title: title, Keys: []Binding{
		Key("Enter", "keep the filter", keep).Also(also...).InFooter("keep"),
		Key("Esc", "drop the filter", drop).InFooter("drop"),
	}}
}
