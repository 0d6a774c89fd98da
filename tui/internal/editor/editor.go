// Package editor is the text field of the composer, and of every filter and note.
//
// It has the keys of the textarea in bubbles, but a buffer of its own, since textarea
// alters tabs and controls, and lays a whole line out again on each key.
package editor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/bubbles/textarea"
	tea "github.com/charmbracelet/bubbletea"

	"belay/internal/screen"
	"belay/tui/internal/keyboard"
	"belay/tui/view"
)

// chipMark stands for a chip in the buffer. It is not UTF-8, so no text holds it.
const chipMark = "\xff"

// A Chip is a paste that is drawn and edited as one character. Call Editor.Refresh after changing its Text.
type Chip struct {
	Label  string
	Text   string // what it adds to the editor's text
	Opened string // what takes its place when it is opened
}

// An Editor holds a text and a cursor. The zero value is empty, and a copy is a snapshot.
type Editor struct {
	cursor Cursor
	chips  []*Chip // one for each chipMark
	text   string  // the buffer, with the text of its chips
	width  int     // of a row, as last drawn
}

// With returns an editor that holds text, with the cursor at its end.
func With(text string) Editor {
	var e Editor
	e.Set(text)
	return e
}

// Text returns the text, with that of its chips.
func (e *Editor) Text() string { return e.text }

// Cursor returns the buffer and the place in it. Two are equal only if neither the text nor the place has changed.
func (e *Editor) Cursor() Cursor { return e.cursor }

// Insert adds text at the cursor.
func (e *Editor) Insert(text string) { e.Replace(e.cursor.At, e.cursor.At, text) }

// InsertChip adds a chip at the cursor.
func (e *Editor) InsertChip(c *Chip) { e.splice(e.cursor.At, e.cursor.At, chipMark, c) }

// Set replaces everything.
func (e *Editor) Set(text string) { e.Replace(0, len(e.cursor.Buffer), text) }

// Replace puts text in place of a stretch of the Cursor's buffer, and the cursor after it.
func (e *Editor) Replace(from, to int, text string) { e.splice(from, to, SpellInvalid(text)) }

// splice leaves the cursor after the new piece, which has a chipMark for each of chips.
func (e *Editor) splice(from, to int, piece string, chips ...*Chip) {
	before, after := e.cursor.Buffer[:from], e.cursor.Buffer[to:]
	e.chips = slices.Concat(e.chips[:strings.Count(before, chipMark)], chips, e.chips[len(e.chips)-strings.Count(after, chipMark):])
	e.cursor = Cursor{Buffer: before + piece + after, At: from + len(piece)}
	e.Refresh()
}

// Refresh works out Text again.
func (e *Editor) Refresh() {
	var pieces []string
	for i, piece := range strings.Split(e.cursor.Buffer, chipMark) {
		pieces = append(pieces, piece)
		if i < len(e.chips) {
			pieces = append(pieces, e.chips[i].Text)
		}
	}
	e.text = strings.Join(pieces, "")
}

// Prepend puts another editor's text on a line of its own before this one's. The cursor stays with the text that it was in.
func (e *Editor) Prepend(other Editor) {
	piece, fromEnd := other.cursor.Buffer, len(e.cursor.Buffer)-e.cursor.At
	if e.cursor.Buffer != "" {
		piece += "\n"
	}
	e.splice(0, 0, piece, other.chips...)
	e.cursor.At = len(e.cursor.Buffer) - fromEnd
}

// Revise is Set, but keeps each chip whose text is still there.
func (e *Editor) Revise(text string) {
	var pieces []string
	var kept []*Chip
	for _, c := range e.chips {
		if before, after, found := strings.Cut(text, c.Text); found {
			pieces = append(pieces, before)
			kept = append(kept, c)
			text = after
		}
	}
	e.splice(0, len(e.cursor.Buffer), strings.Join(append(pieces, text), chipMark), kept...)
}

// OpenChip turns the last chip before the cursor, or else the first after it, into text. It returns nil if there is none.
func (e *Editor) OpenChip() *Chip {
	if len(e.chips) == 0 {
		return nil
	}
	buffer := e.cursor.Buffer
	at := max(strings.LastIndex(buffer[:e.cursor.At], chipMark), strings.Index(buffer, chipMark))
	c := e.chips[strings.Count(buffer[:at], chipMark)]
	e.Replace(at, at+len(chipMark), c.Opened)
	return c
}

// Up moves the cursor a row up, and reports false if it is on the top row.
func (e *Editor) Up() bool { return e.moveTo(e.cursor.above(e.rowWidth())) }

// Down moves the cursor a row down, and reports false if it is on the bottom row.
func (e *Editor) Down() bool { return e.moveTo(e.cursor.below(e.rowWidth())) }

// End moves the cursor to the end of the text.
func (e *Editor) End() { e.moveTo(len(e.cursor.Buffer)) }

func (e *Editor) moveTo(at int) (moved bool) {
	moved = at != e.cursor.At
	e.cursor.At = at
	return moved
}

func (e *Editor) rowWidth() int {
	const untilDrawn = 80
	return cmp.Or(e.width, untilDrawn)
}

// Key types, moves or deletes. It ignores the keys that it does not know.
func (e *Editor) Key(msg tea.KeyMsg) {
	switch name := keyboard.Name(msg); {
	case msg.Type == tea.KeyRunes && !msg.Alt: // first, since the typed word "home" would match the key Home
		e.Insert(string(msg.Runes))
	case name == "alt+enter" || name == "ctrl+j":
		e.Insert("\n")
	default:
		e.edit(msg)
	}
}

func (e *Editor) edit(msg tea.KeyMsg) {
	keys, c := textarea.DefaultKeyMap, &e.cursor
	for _, motion := range []struct {
		moves, deletes key.Binding
		to             func() int
	}{
		{moves: keys.CharacterBackward, deletes: keys.DeleteCharacterBackward, to: c.left},
		{moves: keys.CharacterForward, deletes: keys.DeleteCharacterForward, to: c.right},
		{moves: keys.WordBackward, deletes: keys.DeleteWordBackward, to: c.wordLeft},
		{moves: keys.WordForward, deletes: keys.DeleteWordForward, to: c.wordRight},
		{moves: key.NewBinding(key.WithKeys("ctrl+left")), to: c.wordLeft},
		{moves: key.NewBinding(key.WithKeys("ctrl+right")), to: c.wordRight},
		{moves: keys.LineStart, to: func() int { return c.lineStart(c.At) }},
		{moves: keys.LineEnd, to: func() int { return c.lineEnd(c.At) }},
		// At the edge of a line these two delete the line end, so that repeating one empties the text.
		{deletes: keys.DeleteBeforeCursor, to: func() int { return min(c.lineStart(c.At), c.left()) }},
		{deletes: keys.DeleteAfterCursor, to: func() int { return max(c.lineEnd(c.At), c.right()) }},
		{moves: keys.LinePrevious, to: func() int { return c.above(e.rowWidth()) }},
		{moves: keys.LineNext, to: func() int { return c.below(e.rowWidth()) }},
		{moves: keys.InputBegin, to: func() int { return 0 }},
		{moves: keys.InputEnd, to: func() int { return len(c.Buffer) }},
	} {
		switch {
		case key.Matches(msg, motion.moves):
			c.At = motion.to()
		case key.Matches(msg, motion.deletes):
			to := motion.to()
			e.Replace(min(c.At, to), max(c.At, to), "")
		}
	}
}

// View returns at most height lines, among them the cursor's.
func (e *Editor) View(prompt screen.Text, width, height int, focused bool) []screen.Text {
	e.width = max(1, width-view.Indent)
	at := e.cursor.At
	from, to := e.cursor.window(e.width * height * 3) // few scripts take more than three bytes to a column
	upTo, after := e.lines(from, at), e.lines(at, to)
	var cursor screen.Text
	if focused {
		cursor = screen.Fixed("▏") // at the end of a line, before a chip, or when the terminal takes no styles
		next := e.cursor.right()
		if under := e.lines(at, next)[0].Styled(screen.Reverse); under.Width() <= 2 && under.String() != under.Unstyled() {
			cursor = under
			after = e.lines(next, max(next, to))
		}
	}
	var rows []screen.Text
	for _, line := range upTo[max(0, len(upTo)-height) : len(upTo)-1] {
		rows = append(rows, line.Break(e.width)...)
	}
	start := screen.Join(upTo[len(upTo)-1], cursor)
	first := max(0, len(rows)+len(start.Break(e.width))-height)
	after[0] = screen.Join(start, after[0])
	for _, line := range after[:min(len(after), height)] {
		rows = append(rows, line.Break(e.width)...)
	}
	style := screen.Faint
	if focused {
		style = screen.Cyan | screen.Bold
	}
	return view.Hang(prompt.Styled(style), rows[first:min(len(rows), first+height)])
}

// lines returns a stretch of the buffer, with each chip as its label.
func (e *Editor) lines(from, to int) (lines []screen.Text) {
	chips := e.chips[strings.Count(e.cursor.Buffer[:from], chipMark):]
	for source := range strings.SplitSeq(e.cursor.Buffer[from:to], "\n") {
		var parts []screen.Text
		for i, piece := range strings.Split(source, chipMark) {
			if i > 0 {
				parts = append(parts, screen.Escape("["+chips[0].Label+"]").Styled(screen.Cyan))
				chips = chips[1:]
			}
			parts = append(parts, screen.Escape(piece))
		}
		lines = append(lines, screen.Join(parts...))
	}
	return lines
}

// SpellInvalid writes each byte that is not UTF-8 as \xNN, since a model takes only text.
func SpellInvalid(text string) string {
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

// WithLineFeeds gives pasted text LF for its line ends. Most terminals send CR.
func WithLineFeeds(text string) string {
	if strings.Contains(text, "\n") {
		return strings.ReplaceAll(text, "\r\n", "\n")
	}
	return strings.ReplaceAll(text, "\r", "\n")
}
