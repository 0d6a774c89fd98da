package chat

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/internal/screen"
	"belay/tui/internal/markdown"
	"belay/tui/internal/pager"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

// MaxRepeatable is how many lines about the MCP server and its clients a transcript keeps.
const MaxRepeatable = 500

// A Transcript draws the events of a chat, as they happen or as they were saved.
type Transcript struct {
	pager      pager.Pager
	speaker    events.Destination // who writes the next reply
	unfolded   bool               // reasoning and tool results are shown whole
	repeatable int                // how many lines SayRepeatable has kept

	reply     *markdown.Stream // the reply that is growing, if any
	reasoning *reasoning       // the reasoning that is growing, if any

	plan       view.PlanFollower
	planBefore events.Plan // the last message, for a retry

	passages  []passage
	lastReply *markdown.Stream
}

// A passage is a reply, a result or an attachment, kept for Passages. The text of a reply may still grow.
type passage struct {
	kind string
	text func() string
}

func newTranscript() *Transcript { return &Transcript{pager: pager.Pager{AtEnd: true}} }

// View returns at most height lines.
func (t *Transcript) View(width, height int) []screen.Text {
	if len(t.pager.Blocks) == 0 {
		const welcome = "Ask about the traffic. @12 attaches an exchange, @last the newest, and Tab goes to the history."
		return screen.Fixed(welcome).Styled(screen.Faint).Wrap(width)
	}
	return t.pager.View(width, height)
}

// PlanLines shows the model's plan in a part of the rows that are free: one line beside a card, and more once unfolded.
func (t *Transcript) PlanLines(s ui.State, width, free int) []screen.Text {
	const most = 6
	height := min(most, free/3)
	switch {
	case s.CardShown:
		height = min(1, height)
	case t.unfolded:
		height = free * 2 / 3
	}
	return view.PlanLines(t.plan.Plan, width, height)
}

// Page scrolls down by a number of pages, or up if that is negative.
func (t *Transcript) Page(pages, width, height int) {
	t.pager.Scroll(pages*max(1, height-1), width, height)
}

// ScrollToEnd has the transcript follow new lines again.
func (t *Transcript) ScrollToEnd() { t.pager.Jump(true) }

// ToggleFolds unfolds or folds the reasoning and the tool results.
func (t *Transcript) ToggleFolds() { t.unfolded = !t.unfolded }

// CopyReply copies the source of the last reply.
func (t *Transcript) CopyReply() ui.Intent {
	if t.lastReply == nil {
		return ui.Flash("there is no reply to copy yet")
	}
	return ui.Copy{What: "reply", Text: t.lastReply.Source()}
}

// Passages yields the kind ("reply", "result" or "attached") and the text of each, newest first.
func (t *Transcript) Passages(yield func(kind, text string) bool) {
	for _, p := range slices.Backward(t.passages) {
		if !yield(p.kind, p.text()) {
			return
		}
	}
}

func (t *Transcript) addPassage(kind, text string) {
	t.passages = append(t.passages, passage{kind, func() string { return text }})
}

// Say adds one of belay's own lines.
func (t *Transcript) Say(line view.Line) { t.pager.Add(pager.Cached(line.Wrap)) }

// SayRepeatable adds a line that others can cause any number of, and drops the oldest of its kind when there are too many.
func (t *Transcript) SayRepeatable(line view.Line) {
	block := pager.Cached(line.Wrap)
	block.Droppable = true
	t.pager.Add(block)
	if t.repeatable < MaxRepeatable {
		t.repeatable++
	} else {
		t.pager.DropOldest()
	}
}

// addMessage adds what the tester has sent.
func (t *Transcript) addMessage(text string) {
	if t.plan.Plan.Next() < 0 { // it has been carried out
		t.plan.Plan = nil
	}
	t.planBefore = t.plan.Plan
	t.endReply()
	t.ScrollToEnd()
	t.pager.Add(pager.Cached(func(width int) []screen.Text {
		lines := screen.WrapLines(strings.TrimSpace(text), screen.Bold, width-view.Indent)
		return append([]screen.Text{{}}, view.Hang(screen.Fixed("›").Styled(screen.Cyan|screen.Bold), lines)...)
	}))
}

func (t *Transcript) endReply() {
	t.reply = nil
	t.reasoning = nil
}

// Show adds an event.
func (t *Transcript) Show(event events.Event) {
	if text, ok := event.(events.Text); ok {
		t.stream(text)
		return
	}
	t.endReply()
	shown, _ := t.plan.Take(event)
	for _, event := range shown {
		t.add(event)
	}
}

func (t *Transcript) add(event events.Event) {
	switch event := event.(type) {
	case events.Attached:
		t.Say(view.Attached(event))
		t.addPassage("attached", fmt.Sprintf("#%d %s %.200s", event.ID, event.Method, event.URL))
	case events.Call:
		t.Say(view.Call(event))
	case events.Result:
		t.pager.Add(t.foldable(view.Result(event).Wrap, func(width int) []screen.Text { return view.WholeResult(event, width) }))
		t.addPassage("result", event.Text)
	case events.Summarised:
		t.pager.Add(t.foldable(view.Summary(event, false).Wrap, view.Summary(event, true).Wrap))
	case events.Notice:
		t.Say(view.Notice(event.Text))
	case events.Asked:
		if event.Again {
			t.plan.Plan = t.planBefore
		}
		t.addMessage(event.Text)
		if event.Again {
			t.Say(view.Notice("asked again; the model no longer sees its earlier answer"))
		}
	case events.Speaker:
		t.speaker = event.Destination
	case events.Decided:
		t.Say(view.Decision(event))
	case events.Ended:
		if event.Error != "" {
			t.Say(view.Failure(errors.New(event.Error)))
		} else {
			t.Say(view.Notice(event.String()))
		}
	}
}

// replay puts a chat's past above whatever has happened since it was opened.
func (t *Transcript) replay(past []events.Event) {
	// The past is drawn by t itself, since its blocks must follow t.unfolded.
	live := *t
	t.pager.Blocks = nil
	t.passages = nil
	t.endReply()
	for _, event := range past {
		t.Show(event)
	}
	live.pager.Prepend(t.pager.Blocks)
	live.passages = append(t.passages, live.passages...)
	if live.plan.Plan == nil {
		live.plan.Plan, live.planBefore = t.plan.Plan, t.planBefore
	}
	live.lastReply = cmp.Or(live.lastReply, t.lastReply)
	*t = live
}

// foldable returns a block that shows something as one line, and whole when the transcript is unfolded.
func (t *Transcript) foldable(drawFolded, drawWhole func(width int) []screen.Text) pager.Block {
	folded, whole := pager.Cached(drawFolded), pager.Cached(drawWhole)
	return pager.Block{Draw: func(width int) []screen.Text {
		if t.unfolded {
			return whole.Draw(width)
		}
		return folded.Draw(width)
	}}
}

func (t *Transcript) stream(text events.Text) {
	if text.Restart && t.reply != nil {
		*t.reply = markdown.Stream{}
	}
	if last := len(t.passages) - 1; text.Restart && text.Reasoning && last >= 0 && t.passages[last].text() == "" {
		t.passages = t.passages[:last] // that reply turned out to be reasoning, so there is nothing of it to pick
	}
	if text.Reasoning {
		if t.reasoning == nil {
			t.reasoning = &reasoning{unfolded: &t.unfolded}
			t.reply = nil
			t.pager.Add(pager.Block{Draw: t.reasoning.draw})
		}
		t.reasoning.text.WriteString(text.Delta)
		return
	}
	if t.reply == nil && strings.TrimSpace(text.Delta) == "" {
		return
	}
	t.reasoning = nil
	if t.reply == nil {
		t.reply = &markdown.Stream{}
		t.lastReply = t.reply
		t.passages = append(t.passages, passage{"reply", t.reply.Source})
		t.pager.Add(speakerLine(t.reply, t.speaker), pager.Block{Draw: t.reply.Lines, Indent: view.Indent})
	}
	t.reply.Append(text.Delta)
}

// speakerLine names who wrote a reply, unless all of its text has been taken back.
func speakerLine(reply *markdown.Stream, speaker events.Destination) pager.Block {
	var name screen.Text
	if speaker != (events.Destination{}) {
		name = view.Backend(speaker).Styled(screen.Faint)
	}
	line := pager.Cached(view.Line{Mark: screen.Fixed("◆").Styled(screen.Green), Text: name}.Wrap)
	return pager.Block{Draw: func(width int) []screen.Text {
		if len(reply.Lines(width-view.Indent)) == 0 {
			return nil
		}
		return line.Draw(width)
	}}
}

// maxReasoning bounds what unfolded reasoning costs to draw while it grows.
const maxReasoning = 32 << 10

// A model's reasoning is one line until the tester unfolds it.
type reasoning struct {
	text     strings.Builder
	unfolded *bool // the transcript's

	lines                 []screen.Text
	drawnWidth, drawnSize int // what lines were made for
}

func (r *reasoning) draw(width int) []screen.Text {
	text := r.text.String()
	heading := view.Line{Mark: screen.Fixed("…").Styled(screen.Faint)}
	if !*r.unfolded {
		heading.Text = screen.Escape("reasoning, " + view.Size(len(text)) + " · Ctrl+T unfolds").Styled(screen.Faint)
		return heading.Wrap(width)
	}
	if width == r.drawnWidth && len(text) == r.drawnSize {
		return r.lines
	}
	r.drawnWidth, r.drawnSize = width, len(text)
	heading.Text = screen.Fixed("reasoning · Ctrl+T folds").Styled(screen.Faint)
	if len(text) > maxReasoning {
		text = "…" + strings.ToValidUTF8(text[len(text)-maxReasoning:], "")
	}
	for _, line := range screen.Lines(strings.TrimSpace(text)) {
		heading.Below = append(heading.Below, line.Styled(screen.Faint|screen.Italic))
	}
	r.lines = heading.Wrap(width)
	return r.lines
}
