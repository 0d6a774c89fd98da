// Package markdown draws a model's reply as it arrives. Replies quote payloads,
// so only unmistakable formatting is formatted: tags, entities, backslashes and
// underscores all show as written.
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
	source []byte
	page   page          // source up to page.read, which no later delta can change
	lines  []screen.Text // the last result; nil after an Append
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
	if width = max(width, 1); width != s.page.width {
		s.page, s.lines = page{width: width}, nil
	}
	if s.lines != nil {
		return s.lines
	}
	unread := s.source[s.page.read:]
	s.page.lines = slices.Grow(s.page.lines, bytes.Count(unread, []byte("\n"))+len(unread)/width)
	for n := settled(unread); n > 0; n = settled(unread) {
		s.page.add(string(unread[:n]), unread[n-1] == '\n')
		unread = unread[n:]
	}
	draft := s.page
	if len(unread) > 0 {
		draft.add(string(unread), true)
	}
	draft.closeBlock()
	s.page.lines = draft.lines[:len(s.page.lines)] // keep any room that the draft grew
	s.lines = slices.Clip(draft.lines)
	return s.lines
}

// settled returns the length of the first line of text, or of the first piece
// of an overlong one, or 0 if that depends on what comes next.
func settled(text []byte) int {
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
