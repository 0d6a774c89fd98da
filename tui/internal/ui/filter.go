package ui

import (
	"strings"

	"belay/internal/screen"
	"belay/tui/internal/editor"
)

// A Filter is the line that narrows a list as the tester types. Make one with NewFilter.
type Filter struct {
	editor.Editor
	list    SceneID
	hint    string
	changed func()
}

// NewFilter returns the filter of the list with this scene. hint stands in the empty line, and changed follows every change.
func NewFilter(list SceneID, hint string, changed func()) Filter {
	return Filter{list: list, hint: hint, changed: changed}
}

// ID returns the scene in which the filter is typed.
func (f *Filter) ID() SceneID { return f.list + " filter" }

// Scene returns the scene in which the filter is typed. draw is the list's.
func (f *Filter) Scene(draw func(s State, width, height int) []screen.Text) Scene {
	return Scene{
		ID: f.ID(), Draw: draw, Beside: true, Type: TypeInto(&f.Editor, f.changed),
		KeyGroup: FilterKeys(TypingAFilter, GoTo(f.list), f.drop, "tab", "down"),
	}
}

// TypingAFilter is the title that the lists' filters share, so that the help has their keys once.
const TypingAFilter = "While typing a filter"

// Key returns the key that starts the filter.
func (f *Filter) Key(help string) Binding { return Key("/", help, GoTo(f.ID())).InFooter("filter") }

// Esc returns the key that drops the filter or, with none, does what leave does.
func (f *Filter) Esc(leave Action) Binding {
	return Key("Esc", "drop the filter, or go back; also q", func(s State) Intent {
		if f.Text() != "" {
			return f.drop(s)
		}
		return leave(s)
	}).Also("q")
}

func (f *Filter) drop(State) Intent {
	f.Set("")
	f.changed()
	return Focus(f.list)
}

// Words returns the words that have been typed.
func (f *Filter) Words() Words { return WordsOf(f.Text()) }

// Lines draws the filter, unless it is empty and not being typed.
func (f *Filter) Lines(s State, width int) []screen.Text {
	return FilterLines(&f.Editor, f.hint, s.Focus == f.ID(), width)
}

// FilterLines is Filter.Lines for a list that keeps its own field.
func FilterLines(field *editor.Editor, hint string, typing bool, width int) []screen.Text {
	if !typing && field.Text() == "" {
		return nil
	}
	lines := field.View(screen.Fixed("/"), width, 2, typing)
	if field.Text() == "" {
		lines[0] = screen.Join(lines[0], screen.Escape(hint).Styled(screen.Faint)).Truncate(width)
	}
	return lines
}

// NoMatch is what a list says when its filter lets nothing through.
const NoMatch = "Nothing matches.\n/ changes the filter, and Esc drops it."

// Words are a filter of plain words. A text must hold each of them in any letter case, and none that starts with "!".
type Words []string

// WordsOf returns the words of what the tester typed.
func WordsOf(filter string) Words { return strings.Fields(strings.ToLower(filter)) }

// Match reports whether a text passes the filter.
func (w Words) Match(text string) bool { return w.MatchLowerCase(strings.ToLower(text)) }

// MatchLowerCase is Match for a long list, which keeps its texts in lower case.
func (w Words) MatchLowerCase(text string) bool {
	for _, word := range w {
		if word, negated := strings.CutPrefix(word, "!"); word != "" && strings.Contains(text, word) == negated {
			return false
		}
	}
	return true
}
