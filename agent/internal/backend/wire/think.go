package wire

import (
	"strings"

	"belay/agent/internal/backend"
)

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

// thinkTags takes reasoning out of the text, where a server leaves it when its
// template does not know the tags. Only a tag that opens the reply counts.
type thinkTags struct {
	inside, past bool
	held         string // may be the start of a tag, which chunks can split
}

func (t *thinkTags) split(text string, pass func(backend.Delta)) {
	text, t.held = t.held+text, ""
	if !t.inside && !t.past {
		start := strings.TrimLeft(text, " \r\n")
		switch {
		case strings.HasPrefix(start, thinkOpen):
			text, t.inside = start[len(thinkOpen):], true
		case strings.HasPrefix(thinkOpen, start):
			pass(backend.Delta{Text: text[:len(text)-len(start)]})
			t.held = start
			return
		default:
			t.past = true
		}
	}
	if t.inside {
		var thought string
		thought, text, t.past = strings.Cut(text, thinkClose)
		t.inside = !t.past
		if i := strings.LastIndexByte(thought, '<'); t.inside && i >= 0 && strings.HasPrefix(thinkClose, thought[i:]) {
			thought, t.held = thought[:i], thought[i:]
		}
		pass(backend.Delta{Text: thought, Reasoning: true})
	}
	pass(backend.Delta{Text: text})
}

func (t *thinkTags) flush(pass func(backend.Delta)) {
	pass(backend.Delta{Text: t.held, Reasoning: t.inside})
}
