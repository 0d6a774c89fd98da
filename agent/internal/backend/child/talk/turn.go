package talk

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
)

// A Turn is a reply that is being read.
type Turn struct {
	name  string
	emit  func(backend.Delta)
	text  strings.Builder
	calls []backend.Call
	usage backend.Usage
	size  int // of all that was read, so that restarting for ever has an end too
	ended bool
}

// Say adds text.
func (t *Turn) Say(text string) {
	t.text.WriteString(text)
	t.send(backend.Delta{Text: text})
}

// Said reports whether there is any text.
func (t *Turn) Said() bool { return t.text.Len() > 0 }

// Think adds reasoning.
func (t *Turn) Think(text string) { t.send(backend.Delta{Text: text, Reasoning: true}) }

func (t *Turn) send(d backend.Delta) {
	if t.size += len(d.Text); d.Text != "" {
		t.emit(d)
	}
}

// Restart makes the text so far void.
func (t *Turn) Restart() {
	if t.Said() {
		t.text.Reset()
		t.emit(backend.Delta{Restart: true})
	}
}

// Settle takes a message whole, in the place of its pieces if they say something else.
func (t *Turn) Settle(text string) {
	if !strings.HasSuffix(t.text.String(), text) {
		t.Restart()
		t.Say(text)
	}
}

// Call adds a tool call.
func (t *Turn) Call(call backend.Call) {
	t.size += len(call.ID) + len(call.Name) + len(call.Arguments) + 1
	t.calls = append(t.calls, call)
}

// Count adds the tokens at two paths of an event. A path may give a list.
func (t *Turn) Count(event gjson.Result, input, output string) {
	sum := func(path string) (n int) {
		for _, part := range event.Get(path).Array() {
			n += max(0, int(part.Int()))
		}
		return n
	}
	t.usage.Input += sum(input)
	t.usage.Output += sum(output)
}

// End says that the reply is whole. The program must still exit with 0.
func (t *Turn) End() { t.ended = true }

// A complaint is a failure that the program itself reported.
type complaint string

func (c complaint) Error() string { return string(c) }

// Failed returns the error for a failure that the program reports in these words.
func (t *Turn) Failed(words string) error {
	return complaint(fmt.Sprintf("%s failed: %s", t.name, words))
}
