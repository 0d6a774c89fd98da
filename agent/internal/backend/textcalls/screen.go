package textcalls

import (
	"strings"

	"belay/agent/internal/backend/markup"
)

// maxOpening is how much of a reply's start is examined for a call without tags.
const maxOpening = 512

// A screen lets through the text that split will keep whatever follows. From the first
// thing that may be a call it lets nothing through, as only a whole reply can be split.
type screen struct {
	reader
	shown strings.Builder
	held  string
	read  int // the bytes of held that place is past
	place markup.Position

	hasProse bool // the reply is not only calls without tags
	shut     bool
}

func (s *screen) pass(chunk string) string {
	if s.shut {
		return ""
	}
	s.held += chunk
	if !s.hasProse && s.mayBeUntagged(s.held[:min(len(s.held), maxOpening)]) {
		s.shut = len(s.held) >= maxOpening
		return ""
	}
	s.hasProse = true
	s.readProse()
	end := fenceStart(s.held[:s.read])
	text := s.held[:end]
	s.held, s.read = s.held[end:], s.read-end
	s.shown.WriteString(text)
	return text
}

// readProse moves on to the first tag that starts a call, or may yet.
func (s *screen) readProse() {
	for {
		at, t := nextTag(s.held[s.read:], &s.place)
		s.read += at
		if t.open == "" {
			return
		}
		after := s.held[s.read+len(t.open):]
		s.shut = startsCall(after)
		if s.shut || len(after) < lookAhead {
			return
		}
		s.place.Advance(t.open)
		s.read += len(t.open)
	}
}
