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

// A Transcript draws the events of a chat, as they happen or as they were saved.
type Transcript struct {
	pager    pager.Pager
	speaker  events.Destination // who writes the next reply
	unfolded bool               // reasoning, tool calls and notices are shown whole

	reply        *markdown.Stream // the reply that is growing, if any
	reasoning    *reasoning       // the reasoning that is growing, if any
	calls        *callRun         // the newest calls, if any
	callsAreLast bool             // nothing has been added after them
	notices      *noticeRun       // the notices at the end, if any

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
func (t *Transcript) View(width, height int) []screen.Text { return t.pager.View(width, height) }

// HasMore reports whether any line lies below the window.
func (t *Transcript) HasMore(width, height int) bool { return t.pager.HasMore(width, height) }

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

// showEnd leaves the start of a long answer for the end, unless the tester has scrolled by themselves.
func (t *Transcript) showEnd() {
	if t.pager.AtEnd {
		t.ScrollToEnd()
	}
}

// ToggleFolds unfolds or folds the reasoning, the tool calls and the notices.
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

// Add appends a block.
func (t *Transcript) Add(block pager.Block) {
	t.notices, t.callsAreLast = nil, false
	t.pager.Add(block)
}

// Say adds one of belay's own lines.
func (t *Transcript) Say(line view.Line) {
	if t.notices == nil {
		run := &noticeRun{}
		t.Add(run.block(&t.unfolded, run.draw))
		t.notices = run
	}
	t.notices.add(line)
}

// AwaitAnswer goes to the end, where the answer to a command will be. The notices that are there may then fold.
func (t *Transcript) AwaitAnswer() {
	t.ScrollToEnd()
	if t.notices != nil {
		t.notices.news = 0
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
	t.Add(pager.Cached(func(width int) []screen.Text {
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
		t.Add(pager.Cached(view.Attached(event).Wrap))
		t.addPassage("attached", fmt.Sprintf("#%d %s %.200s", event.ID, event.Method, event.URL))
	case events.Call:
		t.addCall(view.ToolCall{Call: event})
	case events.Result:
		if call := t.calls.open(); call != nil {
			call.Result = &event
			if call.IsReport() && t.callsAreLast {
				t.pager.KeepLastInView()
			}
		}
		t.addPassage("result", event.Text)
	case events.Summarised:
		t.Add(new(drawing).block(&t.unfolded, func(width int, unfolded bool) []screen.Text {
			return view.Summary(event, unfolded).Wrap(width)
		}))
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
		if call := t.calls.open(); call != nil && event.Subject == events.RunTool {
			call.Decided = &event
		} else {
			t.Add(pager.Cached(view.Decision(event).Wrap))
		}
	case events.Ended:
		if event.Error != "" {
			t.Say(view.Failure(errors.New(event.Error)))
		} else {
			t.Say(view.Notice(event.String()))
		}
	}
}

func (t *Transcript) addCall(call view.ToolCall) {
	if t.callsAreLast && t.calls.add(call) {
		return
	}
	if !t.callsAreLast && len(t.pager.Blocks) > 0 {
		t.Add(pager.Prose(screen.Text{}))
	}
	run := &callRun{calls: []view.ToolCall{call}}
	t.Add(run.block(&t.unfolded, run.draw))
	t.calls, t.callsAreLast = run, true
}

// replay puts a chat's past above whatever has happened since it was opened.
func (t *Transcript) replay(past []events.Event) {
	// The past is drawn by t itself, since its blocks must follow t.unfolded.
	live := *t
	t.pager.Blocks = nil
	t.passages, t.calls, t.notices, t.callsAreLast = nil, nil, nil, false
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

func (t *Transcript) stream(text events.Text) {
	if text.Restart && t.reply != nil {
		*t.reply = markdown.Stream{}
	}
	if last := len(t.passages) - 1; text.Restart && text.Reasoning && last >= 0 && t.passages[last].text() == "" {
		t.passages = t.passages[:last] // that reply turned out to be reasoning, so there is nothing of it to pick
	}
	if text.Reasoning {
		if t.reasoning == nil {
			t.reasoning = &reasoning{}
			t.reply = nil
			t.Add(t.reasoning.block(&t.unfolded, t.reasoning.draw))
		}
		t.reasoning.add(text.Delta)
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
		t.Add(speakerLine(t.reply, t.speaker))
		t.pager.KeepLastInView()
		t.Add(pager.Block{Draw: t.reply.Lines, Indent: view.Indent})
	}
	t.reply.Append(text.Delta)
}

// speakerLine names who wrote a reply, unless all of its text has been taken back.
func speakerLine(reply *markdown.Stream, speaker events.Destination) pager.Block {
	var name screen.Text
	if speaker != (events.Destination{}) {
		name = view.Speaker(speaker)
	}
	line := pager.Cached(view.Line{Mark: screen.Fixed("◆").Styled(screen.Magenta), Text: name}.Wrap)
	return pager.Block{Draw: func(width int) []screen.Text {
		if len(reply.Lines(width-view.Indent)) == 0 {
			return nil
		}
		return append([]screen.Text{{}}, line.Draw(width)...)
	}}
}
