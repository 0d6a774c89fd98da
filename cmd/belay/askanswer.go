package main

import (
	"fmt"
	"strings"

	"belay/agent"
	"belay/internal/screen"
	"belay/internal/view"
)

// An answer writes the text of replies to standard output. That cannot be taken back,
// so text that may yet turn out to be reasoning waits, unless a person is watching it come.
type answer struct {
	streamsAll bool
	waiting    strings.Builder

	started bool // some of this reply is written
	midLine bool
	heldCR  string // at the end of a delta: the next may start with its LF
}

func (a *answer) add(text agent.Text) {
	switch {
	case text.Restart:
		a.restart(text.Reasoning)
	case text.Reasoning:
	case text.Tentative && !a.streamsAll:
		a.waiting.WriteString(text.Delta)
	default:
		a.write(text.Delta)
	}
}

func (a *answer) restart(wasReasoning bool) {
	a.waiting.Reset()
	written := a.started
	a.endLine()
	switch {
	case !wasReasoning:
		printLine(view.Notice("the backend starts its reply again"))
	case written:
		printLine(view.Notice("that was the model's reasoning; its answer follows"))
	}
}

// write escapes even into a pipe, which mostly ends on a terminal too.
func (a *answer) write(delta string) {
	delta = a.heldCR + a.waiting.String() + delta
	a.waiting.Reset()
	text := strings.TrimSuffix(delta, "\r")
	a.heldCR = delta[len(text):]
	if text != "" {
		fmt.Print(screen.Plain(text))
		a.started, a.midLine = true, !strings.HasSuffix(text, "\n")
	}
}

// endLine ends a reply, with any text that was waiting.
func (a *answer) endLine() {
	a.write("")
	if a.midLine || a.heldCR != "" {
		a.write("\n")
	}
	a.started = false
}
