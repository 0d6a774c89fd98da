package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/backend"
	"belay/internal/store"
)

// These take the place of a reply, for the model and for the tester.
const (
	erasedReply  = "[withheld: this reply drew on an exchange that the tester has deleted]"
	erasedNotice = "a reply is erased here, as it drew on an exchange that has been forgotten"
)

var errForgottenMeanwhile = errors.New("an exchange in this chat was forgotten during the turn; send your message again to go on without it")

// Forget deletes exchanges from an engagement, with what its chats have from them.
// It returns how many WebSocket messages went too that Burp had tied to no handshake.
func Forget(ctx context.Context, st *store.Store, ids []int64) (untied int64, err error) {
	return st.Forget(ctx, ids, reviseChat)
}

// reviseChat is the store.Reviser of a saved chat. An entry that cannot be read stays as it is.
func reviseChat(chat *store.ChatText, traces store.Traces) {
	entries := make([]entry, len(chat.Entries))
	for i, stored := range chat.Entries {
		entries[i], _ = decodeEntry(stored)
	}
	if len(entries) > 0 && entries[0].Asked != nil && chat.Title == store.TitleOf(entries[0].Asked.Text) {
		chat.Title = store.TitleOf(traces.Erase(entries[0].Asked.Text)) // the title may end inside a secret
	}
	chat.Title, chat.Draft = traces.Erase(chat.Title), traces.Erase(chat.Draft)
	for _, i := range erase(entries, traces) {
		chat.Entries[i] = store.ChatEntry{}
		if entries[i] != (entry{}) {
			chat.Entries[i] = entries[i].encode()
		}
	}
}

// erase takes the traces out of a chat's entries, and returns the indexes of those that it changed.
// One that must go becomes the zero entry. Erasing twice changes nothing more.
//
// All that the model wrote goes from a turn that showed a forgotten exchange. In later turns it could
// still read that exchange, so those are erased if they repeat something of it.
func erase(entries []entry, traces store.Traces) (changed []int) {
	e := eraser{traces: traces}
	for start := 0; start < len(entries); {
		end := start + 1
		for end < len(entries) && entries[end].Asked == nil && entries[end-1].Ended == nil {
			end++
		}
		before := slices.Clone(entries[start:end])
		e.eraseTurn(entries[start:end])
		for i := start; i < end; i++ {
			if entries[i] != before[i-start] {
				changed = append(changed, i)
			}
		}
		start = end
	}
	return changed
}

// An eraser goes through a chat turn by turn. It replaces what an entry points to, and never changes that.
type eraser struct {
	traces     store.Traces
	mayKnow    bool // the model may have read a forgotten exchange by now
	justCaught bool // and that is one of those being forgotten now
	erasedOne  bool // a turn so far has lost its replies
}

func (r *eraser) eraseTurn(turn []entry) {
	shown := false
	for i := range turn {
		e := &turn[i]
		if e.quote != nil && r.quotes(*e) {
			e.quote, r.justCaught = nil, true
		}
		shown = shown || e.Erased || (e.Attached != 0 || e.Result != nil) && e.quote == nil
		r.justCaught = r.justCaught || r.traces.Has(e.Attached) || e.Result != nil && r.traces.Has(e.Result.Cites...)
		// A finding brings its evidence along, and the built-in rules read the store themselves.
		r.mayKnow = r.mayKnow || shown || e.Asked != nil && len(findingsIn(e.Asked.Text)) > 0 || e.Speaker != nil && e.Speaker.NoModel
	}
	written := writtenIn(turn)
	// What a running turn is still to write cannot be looked at.
	running := turn[0].Asked != nil && turn[len(turn)-1].Ended == nil
	if shown || running && r.justCaught || r.mayKnow && r.traces.In(written) || r.traces.Erase(written) != written {
		r.mayKnow, r.erasedOne = true, true
		r.eraseReplies(turn)
	}
	r.eraseSecrets(turn)
}

// quotes finds a result that shows something of a forgotten exchange without naming it.
func (r *eraser) quotes(e entry) bool {
	held := e.quote.Shown + "\n" + string(e.quote.Frozen)
	namesNone := e.Result != nil && e.Result.Outcome == OK && len(e.Result.Cites) == 0
	return namesNone && r.traces.In(e.quote.Shown) || r.traces.Erase(held) != held
}

// writtenIn returns what the model wrote in a turn.
func writtenIn(turn []entry) string {
	var text strings.Builder
	for _, e := range turn {
		switch {
		case e.Text != nil:
			text.WriteString(e.Text.Delta)
		case e.Call != nil:
			text.WriteString("\n" + e.Call.Arguments + "\n")
		case e.Reply != nil && e.Reply.Text != erasedReply:
			text.WriteString("\n" + e.Reply.Text + "\n")
		}
	}
	return text.String()
}

func (r *eraser) eraseReplies(turn []entry) {
	if turn[0].Asked != nil {
		turn[0].Erased = true
	}
	told := slices.ContainsFunc(turn, func(e entry) bool { return e.Notice != nil && e.Notice.Text == erasedNotice })
	for i := range turn {
		switch e := &turn[i]; {
		case e.Text != nil && !told:
			*e, told = entry{Notice: &Notice{erasedNotice}}, true
		case e.Text != nil, e.Notice != nil && e.Notice.Text != erasedNotice && r.traces.In(e.Notice.Text):
			*e = entry{}
		case e.Call != nil && e.Call.Arguments != "{}":
			e.Call = &Call{e.Call.Tool, "{}"}
		case e.Reply != nil && e.Reply.Text != erasedReply:
			e.Reply = e.Reply.erased()
		case e.Result != nil && e.Result.Outcome != Denied && len(e.Result.Cites) == 0:
			e.quote = nil // it was made from the call's arguments
		}
	}
}

// erased keeps the calls' ids and names, which their results need.
func (s *savedReply) erased() *savedReply {
	erased := &savedReply{Text: erasedReply, By: s.By, Fallback: s.Fallback}
	for _, call := range s.Calls {
		erased.Calls = append(erased.Calls, backend.Call{ID: call.ID, Name: call.Name, Arguments: "{}"})
	}
	return erased
}

// eraseSecrets leaves the rest of what the tester and belay wrote.
func (r *eraser) eraseSecrets(turn []entry) {
	for i := range turn {
		switch e := &turn[i]; {
		case e.Asked != nil:
			e.Asked = replaced(e.Asked, func(q *question) *string { return &q.Text }, r.traces.Erase(e.Asked.Text))
		case e.Question != nil && turn[0].Asked != nil: // it repeats the message, and may be written after that was erased
			e.Question = replaced(e.Question, func(q *question) *string { return &q.Text }, turn[0].Asked.Text)
		case e.Decided != nil:
			e.Decided = replaced(e.Decided, func(d *Decided) *string { return &d.Note }, r.traces.Erase(e.Decided.Note))
		case e.Notice != nil:
			e.Notice = replaced(e.Notice, func(n *Notice) *string { return &n.Text }, r.traces.Erase(e.Notice.Text))
		case e.Ended != nil:
			e.Ended = replaced(e.Ended, func(d *Ended) *string { return &d.Error }, r.traces.Erase(e.Ended.Error))
		case e.Reply != nil && r.erasedOne && e.Reply.Opaque != nil:
			// A provider's own data can hold the model's reasoning, which cannot be looked at.
			plain := *e.Reply
			plain.Opaque = nil
			e.Reply = &plain
		}
	}
}

// replaced returns a copy of value with text in one field, or value itself if that has the text already.
func replaced[T any](value *T, field func(*T) *string, text string) *T {
	if *field(value) == text {
		return value
	}
	changed := *value
	*field(&changed) = text
	return &changed
}

// revised reports whether belay forget has changed the saved chat since it was read.
func (c *Chat) revised(ctx context.Context) (bool, error) {
	if c.journal == nil {
		return false, nil
	}
	now, err := c.journal.held.Revision(ctx)
	return err == nil && now != c.revision, err
}

// catchUp is read for a caller that holds c.busy. It reads the chat again if belay forget has changed it.
func (c *Chat) catchUp(ctx context.Context) error {
	if err := c.read(ctx); err != nil {
		return err
	}
	if revised, err := c.revised(ctx); !revised {
		return err
	}
	c.journal.add()
	if err := c.journal.err(); err != nil {
		return fmt.Errorf("the chat must be saved before it can go on without a forgotten exchange: %w", err)
	}
	c.reading.Lock()
	defer c.reading.Unlock()
	past := c.past // the screen has it already, or will ask for it
	err := c.rebuild(ctx)
	c.past = past
	return err
}

// checkForgotten stops a turn whose earlier replies may quote an exchange that is gone.
func (t *turn) checkForgotten(ctx context.Context) error {
	revised, err := t.revised(ctx)
	if revised {
		return errForgottenMeanwhile
	}
	return err
}
