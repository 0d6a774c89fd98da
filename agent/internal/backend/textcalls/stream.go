package textcalls

import (
	"strings"

	"belay/agent/internal/backend/markup"
)

// maxOpening is how much of a reply's start is examined for a call without tags.
const maxOpening = 512

// A streamFilter lets through, while a reply arrives, the text that parser.split will keep whatever follows. From
// the first thing that may be a call it lets nothing through, because only a complete reply can be split.
type streamFilter struct {
	parser
	shown    strings.Builder // all that was let through
	held     string
	read     int // how many bytes of held the position has moved past
	position markup.Position

	hasProse bool // the reply is known to be more than untagged calls
	blocked  bool // a call may have started, so nothing more is let through
}

// next takes a piece of the reply, and returns the text that can be shown now.
func (s *streamFilter) next(chunk string) string {
	if s.blocked {
		return ""
	}
	s.held += chunk
	if !s.hasProse && s.mayBeUntagged(s.held[:min(len(s.held), maxOpening)]) {
		s.blocked = len(s.held) >= maxOpening
		return ""
	}
	s.hasProse = true
	s.readProse()
	end := fenceStart(s.held[:s.read])
	text := s.held[:end]
	s.held = s.held[end:]
	s.read -= end
	s.shown.WriteString(text)
	return text
}

// readProse advances to the first tag that starts a call, or that may do so once more text has come.
func (s *streamFilter) readProse() {
	for {
		at, t := nextTag(s.held[s.read:], &s.position)
		s.read += at
		if t.open == "" {
			return
		}
		after := s.held[s.read+len(t.open):]
		s.blocked = startsCall(after)
		if s.blocked || len(after) < lookAhead {
			return
		}
		s.position.Advance(t.open)
		s.read += len(t.open)
	}
}
