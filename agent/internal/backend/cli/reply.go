package cli

import (
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
)

// A readFunc adds one event of a program, a JSON object, to the reply. An error stops the program.
type readFunc func(reply *replyBuilder, event gjson.Result) error

// A reportedError is a failure that the program itself reported, in its own words.
type reportedError string

func (e reportedError) Error() string { return string(e) }

// A replyBuilder collects a reply from a program's events, and passes its text on.
type replyBuilder struct {
	emit     func(backend.Delta)
	text     strings.Builder
	calls    []backend.Call
	usage    backend.Usage
	size     int  // includes text that was withdrawn, so that a program cannot restart for ever
	complete bool // the program has said that the reply is whole
}

func (b *replyBuilder) addText(text string) {
	b.text.WriteString(text)
	b.emitDelta(backend.Delta{Text: text})
}

func (b *replyBuilder) addReasoning(text string) {
	b.emitDelta(backend.Delta{Text: text, Reasoning: true})
}

func (b *replyBuilder) emitDelta(d backend.Delta) {
	b.size += len(d.Text)
	if d.Text != "" {
		b.emit(d)
	}
}

func (b *replyBuilder) hasText() bool { return b.text.Len() > 0 }

// restart withdraws the text so far.
func (b *replyBuilder) restart() {
	if b.hasText() {
		b.text.Reset()
		b.emit(backend.Delta{Restart: true})
	}
}

// setMessage takes the whole text of a message. It replaces the text so far, unless that already ends with it.
func (b *replyBuilder) setMessage(text string) {
	if !strings.HasSuffix(b.text.String(), text) {
		b.restart()
		b.addText(text)
	}
}

func (b *replyBuilder) addCall(call backend.Call) {
	b.size += len(call.ID) + len(call.Name) + len(call.Arguments) + 1
	b.calls = append(b.calls, call)
}

// addUsage adds the token counts at the gjson paths of an event. A path may give a list of counts.
func (b *replyBuilder) addUsage(event gjson.Result, inputPath, outputPath, cachedPath string) {
	sum := func(path string) (n int) {
		for _, part := range event.Get(path).Array() {
			n += max(0, int(part.Int()))
		}
		return n
	}
	b.usage.Input += sum(inputPath)
	b.usage.Output += sum(outputPath)
	b.usage.Cached += sum(cachedPath)
}

// markComplete records that the reply is whole. The program must still exit with code 0.
func (b *replyBuilder) markComplete() { b.complete = true }
