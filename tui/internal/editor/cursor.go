package editor

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Cursor is a place in an editor's buffer. Its methods return the other places that keys can move it to.
type Cursor struct {
	Buffer string // the text, with one byte that is not UTF-8 for each chip
	At     int    // in bytes
}

func (c *Cursor) left() int {
	_, size := utf8.DecodeLastRuneInString(c.Buffer[:c.At])
	return c.At - size
}

func (c *Cursor) right() int { return c.forward(c.At, 1, len(c.Buffer)) }

// forward returns the place some characters on, or limit if that comes first.
func (c *Cursor) forward(from, characters, limit int) int {
	for offset := range c.Buffer[from:limit] {
		if characters <= 0 {
			return from + offset
		}
		characters--
	}
	return limit
}

// back returns the place up to some characters earlier in the same line, and how many those were.
func (c *Cursor) back(from, characters int) (at, passed int) {
	for at = from; passed < characters && at > 0 && c.Buffer[at-1] != '\n'; passed++ {
		_, size := utf8.DecodeLastRuneInString(c.Buffer[:at])
		at -= size
	}
	return at, passed
}

func inWord(r rune) bool { return !unicode.IsSpace(r) }

func (c *Cursor) wordLeft() int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(c.Buffer[:c.At], unicode.IsSpace), inWord))
}

func (c *Cursor) wordRight() int {
	return len(c.Buffer) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(c.Buffer[c.At:], unicode.IsSpace), inWord))
}

func (c *Cursor) lineStart(at int) int { return strings.LastIndexByte(c.Buffer[:at], '\n') + 1 }

func (c *Cursor) lineEnd(at int) int {
	line, _, _ := strings.Cut(c.Buffer[at:], "\n")
	return at + len(line)
}

func (c *Cursor) column(at, width int) int {
	return utf8.RuneCountInString(c.Buffer[c.lineStart(at):at]) % width
}

// above returns the place one row up, counting each character as a column. On the top row it returns c.At.
func (c *Cursor) above(width int) int {
	at, column := c.back(c.At, width)
	switch {
	case column == width:
		return at
	case at == 0:
		return c.At
	}
	end := at - 1
	at, _ = c.back(end, max(0, c.column(end, width)-column))
	return at
}

// below returns the place one row down. On the bottom row it returns c.At.
func (c *Cursor) below(width int) int {
	column, end := c.column(c.At, width), c.lineEnd(c.At)
	switch {
	case c.forward(c.At, width-column-1, end) < end:
		return c.forward(c.At, width, end)
	case end == len(c.Buffer):
		return c.At
	}
	return c.forward(end+1, column, c.lineEnd(end+1))
}

// window returns the bytes around the cursor that can be in view. Within a long
// line it starts at a multiple of span, so that the rows keep still as the cursor moves.
func (c *Cursor) window(span int) (from, to int) {
	from, to = max(0, c.At-span), min(len(c.Buffer), c.At+span)
	from -= (from - c.lineStart(from)) % max(1, span)
	for from > 0 && !utf8.RuneStart(c.Buffer[from]) {
		from--
	}
	for to < len(c.Buffer) && !utf8.RuneStart(c.Buffer[to]) {
		to++
	}
	return from, to
}
