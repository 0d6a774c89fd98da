// Package markdown draws a model's reply as it arrives. Replies quote payloads,
// so only unmistakable formatting is formatted: tags, entities, backslashes and
// underscores all show as written. Start with Stream.
package markdown

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"belay/internal/screen"
)

// Past these limits, in bytes, text is drawn as written. They bound what one
// call parses again, and what a change of width does.
const (
	maxLine      = 8 << 10
	maxBlock     = 16 << 10
	maxFormatted = 256 << 10
	maxMarkers   = 64 // the quote and list markers that start one line
	maxBlank     = 16 // blank lines in a row inside one block
)

// Stream is a reply that may still grow. The zero value is an empty one.
type Stream struct {
	source   []byte
	rendered renderer      // source up to rendered.read, which no later delta can change
	lines    []screen.Text // the last result; nil after an Append
}

// Append adds to the reply. A delta may end anywhere, even inside a character.
func (s *Stream) Append(delta string) {
	s.source = append(s.source, delta...)
	s.lines = nil
}

// Lines returns the whole reply so far, in lines no wider than width (or 1).
// The caller must not modify the result. The first call after an Append reuses
// its memory, so that the cost of a call does not grow with the reply.
func (s *Stream) Lines(width int) []screen.Text {
	width = max(width, 1)
	if width != s.rendered.width {
		s.rendered = renderer{width: width}
		s.lines = nil
	}
	if s.lines != nil {
		return s.lines
	}
	unread := s.source[s.rendered.read:]
	s.rendered.lines = slices.Grow(s.rendered.lines, bytes.Count(unread, []byte("\n"))+len(unread)/width)
	for n := finishedLength(unread); n > 0; n = finishedLength(unread) {
		s.rendered.add(string(unread[:n]), unread[n-1] == '\n')
		unread = unread[n:]
	}
	unfinished := s.rendered
	if len(unread) > 0 {
		unfinished.add(string(unread), true)
	}
	unfinished.closeBlock()
	s.rendered.lines = unfinished.lines[:len(s.rendered.lines)] // keep any room that drawing the unfinished end added
	s.lines = slices.Clip(unfinished.lines)
	return s.lines
}

// finishedLength returns the length of the first line of text, or of the first piece
// of an overlong one, or 0 if that depends on what comes next.
func finishedLength(text []byte) int {
	if i := bytes.IndexByte(text[:min(len(text), maxLine+1)], '\n'); i >= 0 {
		return i + 1
	}
	if len(text) <= maxLine {
		return 0
	}
	n := maxLine
	for n > maxLine-utf8.UTFMax && !utf8.RuneStart(text[n]) {
		n--
	}
	return n
}

// Source returns the reply so far, as it was written.
func (s *Stream) Source() string { return string(s.source) }
