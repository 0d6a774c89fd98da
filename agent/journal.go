package agent

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"time"

	"belay/agent/internal/backend"
	"belay/agent/internal/tools"
	"belay/internal/store"
)

// streamDelay is how much of a streaming reply a crash can lose.
const streamDelay = 500 * time.Millisecond

// A journal saves a chat's entries in order. What it cannot write, it tries
// again with the next. A nil one saves nothing.
type journal struct {
	held *store.HeldChat

	mu      sync.Mutex
	unsaved []store.ChatEntry
	text    Text // of which the delta is in stream
	stream  strings.Builder
	timer   *time.Timer
	failure error // of the last write
}

// add writes entries at once, and all or none of them.
func (j *journal) add(entries ...entry) {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.endText()
	for _, e := range entries {
		j.unsaved = append(j.unsaved, e.encode())
	}
	if len(j.unsaved) == 0 {
		return
	}
	// A turn that was stopped is saved too.
	if j.failure = j.held.Append(context.Background(), j.unsaved); j.failure == nil {
		j.unsaved = nil
	}
}

// addText gathers the pieces of a reply, which are too many to write one by one.
func (j *journal) addText(text Text) {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if text.Restart || text.Reasoning != j.text.Reasoning {
		j.endText()
		j.text = Text{Reasoning: text.Reasoning, Restart: text.Restart}
	}
	if j.stream.WriteString(text.Delta); j.timer == nil {
		j.timer = time.AfterFunc(streamDelay, func() { j.add() })
	}
}

func (j *journal) endText() {
	if j.timer != nil {
		j.timer.Stop()
	}
	if text := j.text; j.stream.Len() > 0 || text.Restart {
		text.Delta = j.stream.String()
		j.unsaved = append(j.unsaved, entry{Text: &text}.encode())
	}
	j.text, j.timer = Text{}, nil
	j.stream.Reset()
}

func (j *journal) err() error {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.failure
}

// saving returns emit, with each event saved first. A result is saved with its part.
func (t *turn) saving(emit func(Event)) func(Event) {
	var last Speaker
	return func(event Event) {
		switch event := event.(type) {
		case Attached:
			t.journal.add(entry{Attached: event.ID, quote: &quote{Attached: event}})
		case Text:
			if last.Backend == "" {
				info := t.link.route().info
				last = Speaker{t.link.name, info.Model, info.Local, info.NoModel}
				t.journal.add(entry{Speaker: &last})
			}
			t.journal.addText(event)
		case Call:
			t.journal.add(entry{Call: &event})
		case Notice:
			t.journal.add(entry{Notice: &event})
		}
		emit(event)
	}
}

// addReply saves the question with its first reply, since one that got none is no part of the chat.
func (t *turn) addReply(reply backend.Reply, to parcel) {
	var entries []entry
	if len(t.parts) == t.asked.After+1 {
		entries = append(entries, entry{Question: &t.asked})
	}
	saved := savedReply{
		Text: reply.Text, Calls: reply.Calls, By: savedAuthor{to.by.Info, to.by.backend, to.by.mode},
		Opaque: reply.Opaque, Fallback: reply.Fallback, Bound: reply.Bound, After: to.hash[:], History: to.history[:],
	}
	saved.Stamp = t.replyAuthor().Stamp(replyOf(reply, to.by), to.redactor)
	t.parts = append(t.parts, t.replyPart(reply, to, saved.Stamp))
	t.journal.add(append(entries, entry{Reply: &saved})...)
}

// saveResult freezes an output, since the tool cannot be run again to make it.
func (c *Chat) saveResult(ctx context.Context, output tools.Output, shown Result) {
	if c.journal == nil {
		return
	}
	saved := savedResult{Outcome: shown.Outcome, Exchanges: output.Exchanges, Cites: output.Exchanges, Offers: output.Offers}
	if len(saved.Cites) == 0 {
		saved.Cites = cited(shown.Text)
	}
	kept := quote{Shown: shown.Text}
	if r, err := c.agent.vault.Redactor(ctx); err == nil {
		kept.Frozen, _ = output.Freeze(ctx, r) // without it, the model is told that the result was not saved
	}
	c.journal.add(entry{Result: &saved, quote: &kept})
}

var citation = regexp.MustCompile(`\B#(\d{1,18})\b`)

func cited(text string) []int64 { return idsIn(citation, text) }
