package keyboard

import (
	"bytes"
	"time"
)

// How long a pause must be to end a burst. The more the input looks like a paste, the longer its rest may take.
const (
	pauseAfterKey   = 5 * time.Millisecond
	pauseAfterText  = 50 * time.Millisecond
	pauseAfterPaste = 200 * time.Millisecond
	pauseInMarks    = 2 * time.Second
)

// A gathering is the input of a burst that may not have ended yet.
type gathering struct {
	input   []byte
	began   time.Time
	inMarks bool // a marked paste has started, and not ended
	from    int  // where the input after the last marked paste starts
}

// add looks only at the new bytes, so that a long paste costs linear time.
func (g *gathering) add(more []byte) {
	if len(g.input) == 0 {
		g.began = time.Now()
	}
	seen := max(0, len(g.input)-len(pasteStart)+1) // a mark may span two reads
	g.input = append(g.input, more...)
	start, end := bytes.LastIndex(g.input[seen:], []byte(pasteStart)), bytes.LastIndex(g.input[seen:], []byte(pasteEnd))
	switch {
	case start > end:
		g.inMarks = true
	case end > start:
		g.inMarks, g.from = false, seen+end+len(pasteEnd)
	}
}

// pause returns how long to wait for more.
func (g *gathering) pause() time.Duration {
	switch rest := g.input[g.from:]; {
	case g.inMarks:
		return pauseInMarks
	case len(rest) > maxTyped || isPaste(rest) || cutSequence.Match(rest):
		return pauseAfterPaste
	case isBunchOfText(rest):
		return pauseAfterText
	}
	return pauseAfterKey
}
