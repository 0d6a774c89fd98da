package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/tui/view"
)

// tagPatience is how long the start of a reply waits for a closing think tag, before it streams into a pipe.
const tagPatience = time.Second

// startsInThought matches the models whose chat templates write the opening think tag for them.
var startsInThought = regexp.MustCompile(`(?i)think|reason|qwq|qwen3\.\d|deepseek|\br1\b|magistral|glm|nemotron|minimax`)

// An answer writes the text of replies to standard output. Text that may yet turn out to be reasoning streams
// to a terminal, where it can be erased. For a pipe or a file it waits: for tagPatience, or to the reply's end if
// the model is one that starts in thought.
type answer struct {
	toTerminal, waitsToEnd bool

	mu       sync.Mutex // the timer writes too
	waiting  strings.Builder
	patience *time.Timer // nil until text waits

	written strings.Builder // of this reply
	midLine bool
	heldCR  string // at the end of a delta: the next may start with its LF
}

func newAnswer(model string) *answer {
	return &answer{toTerminal: isTerminal(os.Stdout), waitsToEnd: startsInThought.MatchString(model)}
}

func (a *answer) add(text events.Text) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case text.Restart:
		a.restart(text.Reasoning)
	case text.Reasoning:
	case text.Tentative && !a.toTerminal && a.written.Len() == 0:
		a.wait(text.Delta)
	default:
		a.write(text.Delta)
	}
}

func (a *answer) wait(delta string) {
	a.waiting.WriteString(delta)
	if a.patience == nil && !a.waitsToEnd {
		a.patience = time.AfterFunc(tagPatience, func() { a.add(events.Text{}) })
	}
}

// end ends a reply, with any text that was waiting.
func (a *answer) end() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.endLine()
}

func (a *answer) restart(wasReasoning bool) {
	a.waiting.Reset()
	if !wasReasoning {
		a.endLine()
		printLine(view.Notice("the backend starts its reply again"))
		return
	}
	erased := a.written.Len() == 0 || a.erase()
	a.endLine()
	if !erased {
		printLine(view.Notice("the text above was the model's reasoning; its answer follows"))
	}
}

// erase clears this reply from the terminal, and reports whether it could. It cannot once the reply has scrolled.
func (a *answer) erase() bool {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	text := a.written.String()
	rows := strings.Count(ansi.Hardwrap(text, width, true), "\n")
	if err != nil || width == 0 || rows >= height || strings.Contains(text, "\t") || os.Getenv("TERM") == "dumb" {
		return false
	}
	fmt.Print("\r" + strings.Repeat(ansi.CursorUp(1), rows) + ansi.EraseScreenBelow)
	a.midLine, a.heldCR = false, ""
	return true
}

// write escapes even into a pipe, which mostly ends on a terminal too.
func (a *answer) write(delta string) {
	delta = a.heldCR + a.waiting.String() + delta
	a.waiting.Reset()
	text := strings.TrimSuffix(delta, "\r")
	a.heldCR = delta[len(text):]
	if text != "" {
		plain := screen.Plain(text)
		fmt.Print(plain)
		a.written.WriteString(plain)
		a.midLine = !strings.HasSuffix(text, "\n")
	}
}

func (a *answer) endLine() {
	if a.patience != nil {
		a.patience.Stop()
		a.patience = nil
	}
	a.write("")
	if a.midLine || a.heldCR != "" {
		a.write("\n")
	}
	a.written.Reset()
}
