// Package ui is what the root model and the components of the screen have in common.
//
// A component owns its state. It offers the root one or more Scenes, each a set of key Bindings and a way to
// draw. When a key or the outcome of one of its jobs reaches it, the component reads a State, changes only itself,
// and returns an Intent for the root to carry out. Start with Scene, and then read intent.go and jobs.go.
package ui

import (
	"errors"
	"slices"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent"
	"belay/internal/ingest"
	"belay/internal/screen"
	"belay/tui/internal/editor"
)

// A SceneID names a scene. A component declares the ids that only it uses.
type SceneID string

// The scenes that other components send the focus to.
const (
	Composer SceneID = "composer"
	Card     SceneID = "card"
	History  SceneID = "history"
	Users    SceneID = "users"
	Grid     SceneID = "grid"
	Map      SceneID = "map"
	Findings SceneID = "findings"
	Notes    SceneID = "notes"
	Help     SceneID = "help"
)

// A Scene is a part of the screen that can have the focus, such as a list, or the filter of that list.
type Scene struct {
	ID SceneID
	KeyGroup
	Shared   KeyGroup  // keys that other scenes have too, and that the help lists once
	Fallback []Binding // keys that work as they do in another scene, and that are not listed for this one

	// Type takes the keys that no binding has. It is nil if the scene takes no text.
	Type func(State, tea.KeyMsg) Intent
	// Paste takes a paste as it came. If it is nil, Type gets the paste as text.
	Paste func(State, string) Intent

	// Draw is nil for the scenes that are drawn as a part of the chat.
	Draw   func(s State, width, height int) []screen.Text
	Beside bool // in a wide terminal it stands beside the chat, and is State.SideWidth wide
}

// Press gives a key to the binding that has it, or else to Type.
func (c Scene) Press(s State, key tea.KeyMsg) Intent {
	if do := Find(key, c.Keys, c.Shared.Keys, c.Fallback); do != nil {
		return do(s)
	}
	if c.Type != nil {
		return c.Type(s, key)
	}
	return nil
}

// TakePaste gives a paste to a scene that takes text.
func (c Scene) TakePaste(s State, paste string) Intent {
	if c.Paste != nil {
		return c.Paste(s, paste)
	}
	text, warning := PasteAsText(paste)
	return All(warning, c.Type(s, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text)}))
}

// PasteAsText gives a paste LF for its line ends, and spells out the bytes that are not UTF-8, with a warning.
func PasteAsText(paste string) (text string, warning Intent) {
	if !utf8.ValidString(paste) {
		warning = All(
			Flash(`not UTF-8: some bytes are written as \xNN`),
			Notice(`the paste is not all UTF-8, so some of its bytes are written out, as in \xe9`),
		)
	}
	return editor.SpellInvalid(editor.WithLineFeeds(paste)), warning
}

// State is what a component may know of the rest of the screen. It is a copy, taken just before the call.
type State struct {
	Focus       SceneID
	BeneathHelp SceneID // the scene that the help will return to; the same as Focus while the help is closed
	Beside      SceneID // the list that is drawn beside the chat while the chat has the keys, if any

	Width     int // of the terminal
	SideWidth int // of a scene that stands beside the chat; the same as Width in a narrow terminal
	Height    int // between the bar of views and the footer

	Draft    string // the composer's text
	Replying bool   // a turn is running
	Waiting  int    // how many messages wait for that turn to end
	Changing bool   // a change is under way that the next message must wait for; see HoldMessages

	CardShown    bool // a card stands above the composer
	OwnCard      bool // the chat or a command has a card, which may stand behind an MCP client's
	OwnCardShown bool

	Status agent.Status
	Burp   ingest.Update // the state of the connection, and the size and revision of the store
}

// Shows reports whether one of the scenes has the focus, or stands beside the chat.
func (s State) Shows(scenes ...SceneID) bool {
	return slices.Contains(scenes, s.Focus) || slices.Contains(scenes, s.Beside)
}

// Busy reports whether a turn or a command's question occupies the chat. An MCP client's card never does.
func (s State) Busy() bool { return s.Replying || s.OwnCard }

// ErrReplying refuses what cannot be done while the chat is busy.
var ErrReplying = errors.New("a reply is running; wait for it, or stop it with Esc")

// TroubleHint is shown when the backend has failed.
const TroubleHint Flash = "/diagnostics says more; /restart tries afresh"
