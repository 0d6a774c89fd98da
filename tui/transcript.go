package tui

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/tui/internal/markdown"
	"belay/tui/view"
)

// maxPassing is how many lines about the MCP server and its clients a transcript keeps.
const maxPassing = 500

// A transcript draws the events of a chat, as they happen or as they were saved.
type transcript struct {
	pager
	speaker  screen.Text // who writes the next reply
	unfolded bool        // reasoning and tool results are shown
	passing  int         // blocks of that kind

	reply   *markdown.Stream // the one that is growing, if any
	thought *thought         // likewise

	passages  []passage
	lastReply *markdown.Stream
}

// A passage is a text that the picker offers. A reply's may still grow.
type passage struct {
	kind string
	text func() string
}

func (t *transcript) offer(kind, text string) {
	t.passages = append(t.passages, passage{kind, func() string { return text }})
}

func newTranscript() *transcript { return &transcript{pager: pager{tail: true}} }

func (t *transcript) view(width, height int) []screen.Text {
	if len(t.blocks) == 0 {
		return screen.Fixed("Ask about the traffic. @12 attaches an exchange, @last the newest, and Tab goes to the history.").Styled(screen.Faint).Wrap(width)
	}
	return t.pager.view(width, height)
}

func (t *transcript) say(line view.Line) { t.add(cached(line.Wrap)) }

// sayInPassing adds a line that others can cause any number of, and drops the oldest of its kind.
func (t *transcript) sayInPassing(line view.Line) {
	b := cached(line.Wrap)
	b.passing = true
	t.add(b)
	if t.passing++; t.passing <= maxPassing {
		return
	}
	oldest := slices.IndexFunc(t.blocks, func(b block) bool { return b.passing })
	t.blocks, t.passing = slices.Delete(t.blocks, oldest, oldest+1), maxPassing
	if oldest < t.top.block {
		t.top.block--
	}
}

// said adds the tester's message.
func (t *transcript) said(text string) {
	t.endReply()
	t.jump(true)
	t.add(cached(func(width int) []screen.Text { return message(text, width) }))
}

func message(text string, width int) []screen.Text {
	var lines []screen.Text
	for _, line := range screen.Lines(strings.TrimSpace(text)) {
		lines = append(lines, line.Styled(screen.Bold).Wrap(width-view.Indent)...)
	}
	return append([]screen.Text{{}}, view.Hang(screen.Fixed("›").Styled(screen.Cyan|screen.Bold), lines)...)
}

func (t *transcript) endReply() { t.reply, t.thought = nil, nil }

func (t *transcript) show(event events.Event) {
	if text, ok := event.(events.Text); ok {
		t.stream(text)
		return
	}
	t.endReply()
	switch event := event.(type) {
	case events.Attached:
		t.say(view.Attached(event))
		t.offer("attached", fmt.Sprintf("#%d %s %.200s", event.ID, event.Method, event.URL))
	case events.Call:
		t.say(view.Call(event))
	case events.Result:
		t.add(t.foldable(event))
		t.offer("result", event.Text)
	case events.Notice:
		t.say(view.Notice(event.Text))
	case events.Asked:
		if t.said(event.Text); event.Again {
			t.say(view.Notice("asked again; the model no longer sees its earlier answer"))
		}
	case events.Speaker:
		t.speaker = view.Backend(event.Destination)
	case events.Decided:
		t.say(view.Decision(event))
	case events.Ended:
		if event.Error != "" {
			t.say(view.Failure(errors.New(event.Error)))
		} else {
			t.say(view.Notice(event.String()))
		}
	}
}

// foldable returns a result as one line, and whole when the transcript is unfolded.
func (t *transcript) foldable(r events.Result) block {
	folded, whole := cached(view.Result(r).Wrap), cached(func(width int) []screen.Text { return view.WholeResult(r, width) })
	return block{draw: func(width int) []screen.Text {
		if t.unfolded {
			return whole.draw(width)
		}
		return folded.draw(width)
	}}
}

func (t *transcript) stream(text events.Text) {
	if text.Restart && t.reply != nil {
		*t.reply = markdown.Stream{}
	}
	if last := len(t.passages) - 1; text.Restart && text.Reasoning && last >= 0 && t.passages[last].text() == "" {
		t.passages = t.passages[:last] // that reply was reasoning, so there is nothing of it to pick
	}
	if text.Reasoning {
		if t.thought == nil {
			t.thought, t.reply = &thought{unfolded: &t.unfolded}, nil
			t.add(block{draw: t.thought.draw})
		}
		t.thought.text.WriteString(text.Delta)
		return
	}
	if t.reply == nil && strings.TrimSpace(text.Delta) == "" {
		return
	}
	if t.thought = nil; t.reply == nil {
		t.reply = &markdown.Stream{}
		t.lastReply, t.passages = t.reply, append(t.passages, passage{"reply", t.reply.Source})
		t.add(heading(t.reply, t.speaker))
		t.add(block{draw: t.reply.Lines, indent: view.Indent})
	}
	t.reply.Append(text.Delta)
}

// heading names the speaker of a reply, unless all its text has been taken back.
func heading(reply *markdown.Stream, speaker screen.Text) block {
	line := cached(view.Line{Mark: screen.Fixed("◆").Styled(screen.Green), Text: speaker.Styled(screen.Faint)}.Wrap)
	return block{draw: func(width int) []screen.Text {
		if len(reply.Lines(width-view.Indent)) == 0 {
			return nil
		}
		return line.draw(width)
	}}
}
