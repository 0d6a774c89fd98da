package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"belay/agent/events"
	"belay/internal/lazyregexp"
	"belay/internal/screen"
	"belay/tui/view"
)

// thinkTagWait is how long the start of a reply is held back from a pipe, in case a closing think tag follows.
const thinkTagWait = time.Second

// startsWithReasoning matches the models whose chat templates write the opening think tag for them.
var startsWithReasoning = lazyregexp.New(`(?i)think|reason|qwq|qwen3\.\d|deepseek|\br1\b|magistral|glm|nemotron|minimax`)

// A replyWriter writes the text of replies to standard output. Text that may yet turn out to be reasoning streams to a
// terminal, where it can be erased. From a pipe or a file it is held back: for thinkTagWait, or to the reply's end if the
// model starts with reasoning.
type replyWriter struct {
	toTerminal, holdsToEnd bool

	mu         sync.Mutex // flushTimer writes from another goroutine
	held       strings.Builder
	flushTimer *time.Timer // nil until text is held

	written strings.Builder // what has been printed of this reply
	midLine bool
	heldCR  string // a CR that ended the last delta, as the next may start with its LF
}

func newReplyWriter(model string) *replyWriter {
	return &replyWriter{toTerminal: isTerminal(os.Stdout), holdsToEnd: startsWithReasoning().MatchString(model)}
}

func (w *replyWriter) add(text events.Text) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case text.Restart:
		w.restart(text.Reasoning)
	case text.Reasoning:
	case text.Tentative && !w.toTerminal && w.written.Len() == 0:
		w.hold(text.Delta)
	default:
		w.write(text.Delta)
	}
}

func (w *replyWriter) hold(delta string) {
	w.held.WriteString(delta)
	if w.flushTimer == nil && !w.holdsToEnd {
		w.flushTimer = time.AfterFunc(thinkTagWait, func() { w.add(events.Text{}) })
	}
}

// end prints any text that was held back, and ends the reply and its line.
func (w *replyWriter) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.endLine()
}

// restart discards the reply so far, because it was reasoning or because the backend starts again.
func (w *replyWriter) restart(wasReasoning bool) {
	w.held.Reset()
	if !wasReasoning {
		w.endLine()
		printLine(view.Notice("the backend starts its reply again"))
		return
	}
	erased := w.written.Len() == 0 || w.erase()
	w.endLine()
	if !erased {
		printLine(view.Notice("the text above was the model's reasoning; its answer follows"))
	}
}

// erase clears this reply from the terminal, and reports whether it could. It cannot once the reply has scrolled off the
// top.
func (w *replyWriter) erase() bool {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	text := w.written.String()
	rows := strings.Count(ansi.Hardwrap(text, width, true), "\n")
	if err != nil || width == 0 || rows >= height || strings.Contains(text, "\t") || os.Getenv("TERM") == "dumb" {
		return false
	}
	fmt.Print("\r" + strings.Repeat(ansi.CursorUp(1), rows) + ansi.EraseScreenBelow)
	w.midLine = false
	w.heldCR = ""
	return true
}

// write prints the held text and a delta. It escapes control characters even for a pipe, which mostly ends on a terminal
// too.
func (w *replyWriter) write(delta string) {
	delta = w.heldCR + w.held.String() + delta
	w.held.Reset()
	text := strings.TrimSuffix(delta, "\r")
	w.heldCR = delta[len(text):]
	if text != "" {
		plain := screen.Plain(text)
		fmt.Print(plain)
		w.written.WriteString(plain)
		w.midLine = !strings.HasSuffix(text, "\n")
	}
}

func (w *replyWriter) endLine() {
	if w.flushTimer != nil {
		w.flushTimer.Stop()
		w.flushTimer = nil
	}
	w.write("")
	if w.midLine || w.heldCR != "" {
		w.write("\n")
	}
	w.written.Reset()
}
