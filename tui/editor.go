package tui

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/bubbles/textarea"
	tea "github.com/charmbracelet/bubbletea"
)

// chipMark stands for a chip in an editor's buffer. It is not UTF-8, so no text holds it.
const chipMark = "\xff"

// A chip is a paste that is drawn and edited as one character.
type chip struct {
	label  string
	text   string // what it adds to the draft
	opened string // what takes its place when it is opened
}

// An editor has textarea's keys but its own buffer, since textarea alters tabs
// and controls, and lays a whole line out again on each key. A copy is a snapshot.
type editor struct {
	buffer string
	chips  []*chip // one for each chipMark
	at     int     // the cursor, in bytes
	whole  string  // buffer with the text of its chips
	width  int     // of a row, as last drawn
}

func newEditor() editor { return editor{width: 80} } // until it is drawn

func (e *editor) text() string       { return e.whole }
func (e *editor) insert(text string) { e.replace(e.at, e.at, text) }
func (e *editor) set(text string)    { e.replace(0, len(e.buffer), text) }

func (e *editor) replace(from, to int, text string) {
	e.splice(from, to, spellInvalid(text))
}

// spellInvalid writes each byte that is not UTF-8 as \xNN, since a model takes only text.
func spellInvalid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var spelled strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&spelled, `\x%02x`, text[0])
		} else {
			spelled.WriteString(text[:size])
		}
		text = text[size:]
	}
	return spelled.String()
}

// splice leaves the cursor after the new piece, which has a chipMark for each of chips.
func (e *editor) splice(from, to int, piece string, chips ...*chip) {
	before, after := strings.Count(e.buffer[:from], chipMark), strings.Count(e.buffer[to:], chipMark)
	e.chips = slices.Concat(e.chips[:before], chips, e.chips[len(e.chips)-after:])
	e.buffer, e.at = e.buffer[:from]+piece+e.buffer[to:], from+len(piece)
	e.expand()
}

// expand must follow any change to the buffer or a chip.
func (e *editor) expand() {
	var pieces []string
	for i, piece := range strings.Split(e.buffer, chipMark) {
		if pieces = append(pieces, piece); i < len(e.chips) {
			pieces = append(pieces, e.chips[i].text)
		}
	}
	e.whole = strings.Join(pieces, "")
}

// prepend puts another draft on a line of its own before this one.
func (e *editor) prepend(other editor) {
	behind := len(e.buffer) - e.at
	if e.buffer != "" {
		other.buffer += "\n"
	}
	e.splice(0, 0, other.buffer, other.chips...)
	e.at = len(e.buffer) - behind
}

// revise is set, but keeps each chip whose text is still there.
func (e *editor) revise(text string) {
	var pieces []string
	var kept []*chip
	for _, c := range e.chips {
		if before, after, found := strings.Cut(text, c.text); found {
			pieces, kept, text = append(pieces, before), append(kept, c), after
		}
	}
	e.splice(0, len(e.buffer), strings.Join(append(pieces, text), chipMark), kept...)
}

// openChip opens the last chip before the cursor, or else the first after it. It returns nil if there is none.
func (e *editor) openChip() *chip {
	if len(e.chips) == 0 {
		return nil
	}
	at := max(strings.LastIndex(e.buffer[:e.at], chipMark), strings.Index(e.buffer, chipMark))
	c := e.chips[strings.Count(e.buffer[:at], chipMark)]
	e.replace(at, at+len(chipMark), c.opened)
	return c
}

// withLineFeeds gives pasted text LF for its line ends. Most terminals send CR.
func withLineFeeds(text string) string {
	if strings.Contains(text, "\n") {
		return strings.ReplaceAll(text, "\r\n", "\n")
	}
	return strings.ReplaceAll(text, "\r", "\n")
}

func (e *editor) key(msg tea.KeyMsg) {
	switch name := nameOf(msg); {
	case msg.Type == tea.KeyRunes && !msg.Alt: // before any binding, where the word "home" is a key
		e.insert(string(msg.Runes))
	case name == "alt+enter" || name == "ctrl+j":
		e.insert("\n")
	default:
		e.edit(msg)
	}
}

func (e *editor) edit(msg tea.KeyMsg) {
	keys := textarea.DefaultKeyMap
	for _, motion := range []struct {
		moves, deletes key.Binding
		to             func() int
	}{
		{keys.CharacterBackward, keys.DeleteCharacterBackward, e.left},
		{keys.CharacterForward, keys.DeleteCharacterForward, e.right},
		{keys.WordBackward, keys.DeleteWordBackward, e.wordLeft},
		{keys.WordForward, keys.DeleteWordForward, e.wordRight},
		{moves: key.NewBinding(key.WithKeys("ctrl+left")), to: e.wordLeft},
		{moves: key.NewBinding(key.WithKeys("ctrl+right")), to: e.wordRight},
		{moves: keys.LineStart, to: func() int { return e.lineStart(e.at) }},
		{moves: keys.LineEnd, to: func() int { return e.lineEnd(e.at) }},
		// At the edge of a line these take the line end, so that repeating one empties the draft.
		{deletes: keys.DeleteBeforeCursor, to: func() int { return min(e.lineStart(e.at), e.left()) }},
		{deletes: keys.DeleteAfterCursor, to: func() int { return max(e.lineEnd(e.at), e.right()) }},
		{moves: keys.LinePrevious, to: e.above},
		{moves: keys.LineNext, to: e.below},
		{moves: keys.InputBegin, to: func() int { return 0 }},
		{moves: keys.InputEnd, to: func() int { return len(e.buffer) }},
	} {
		switch {
		case key.Matches(msg, motion.moves):
			e.at = motion.to()
		case key.Matches(msg, motion.deletes):
			to := motion.to()
			e.replace(min(e.at, to), max(e.at, to), "")
		}
	}
}

func (e *editor) left() int {
	_, size := utf8.DecodeLastRuneInString(e.buffer[:e.at])
	return e.at - size
}

func (e *editor) right() int { return e.forward(e.at, 1, len(e.buffer)) }

// forward returns the place some characters on, or limit if that comes first.
func (e *editor) forward(from, characters, limit int) int {
	for offset := range e.buffer[from:limit] {
		if characters--; characters < 0 {
			return from + offset
		}
	}
	return limit
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }

func (e *editor) wordLeft() int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(e.buffer[:e.at], unicode.IsSpace), inWord))
}

func (e *editor) wordRight() int {
	return len(e.buffer) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(e.buffer[e.at:], unicode.IsSpace), inWord))
}

func (e *editor) lineStart(at int) int { return strings.LastIndexByte(e.buffer[:at], '\n') + 1 }

func (e *editor) lineEnd(at int) int {
	line, _, _ := strings.Cut(e.buffer[at:], "\n")
	return at + len(line)
}

// above returns the place one row up, counting each character as a column. On the top row it is the cursor's own.
func (e *editor) above() int {
	at, column := e.back(e.at, e.width)
	switch {
	case column == e.width:
		return at
	case at == 0:
		return e.at
	}
	end := at - 1
	at, _ = e.back(end, max(0, e.column(end)-column))
	return at
}

// back returns the place up to some characters earlier in the same line, and how many those were.
func (e *editor) back(from, characters int) (at, passed int) {
	for at = from; passed < characters && at > 0 && e.buffer[at-1] != '\n'; passed++ {
		_, size := utf8.DecodeLastRuneInString(e.buffer[:at])
		at -= size
	}
	return at, passed
}

func (e *editor) column(at int) int {
	return utf8.RuneCountInString(e.buffer[e.lineStart(at):at]) % e.width
}

// below is above's opposite.
func (e *editor) below() int {
	column, end := e.column(e.at), e.lineEnd(e.at)
	switch {
	case e.forward(e.at, e.width-column-1, end) < end:
		return e.forward(e.at, e.width, end)
	case end == len(e.buffer):
		return e.at
	}
	return e.forward(end+1, column, e.lineEnd(end+1))
}
