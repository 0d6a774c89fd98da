package journal

import (
	"slices"
	"strings"

	"belay/agent/events"
	"belay/agent/internal/backend"
	"belay/agent/internal/mention"
	"belay/agent/internal/model"
	"belay/internal/store"
)

// These take the place of a reply, for the model and for the tester.
const (
	erasedReply  = "[withheld: this reply drew on an exchange that the tester has deleted]"
	erasedNotice = "a reply is erased here, as it drew on an exchange that has been forgotten"
)

// EraseForgotten is the store.Reviser of a saved chat: it takes out what the chat has from forgotten exchanges.
// An entry that cannot be read stays as it is.
func EraseForgotten(chat *store.ChatText, traces store.ForgottenContent) {
	entries := make([]Entry, len(chat.Entries))
	for i, stored := range chat.Entries {
		entries[i], _ = decodeEntry(stored)
	}
	if len(entries) > 0 && entries[0].Asked != nil && chat.Title == store.TitleOf(entries[0].Asked.Text) {
		chat.Title = store.TitleOf(traces.EraseSecrets(entries[0].Asked.Text)) // the title may end inside a secret
	}
	chat.Title, chat.Draft = traces.EraseSecrets(chat.Title), traces.EraseSecrets(chat.Draft)
	for _, i := range erase(entries, traces) {
		chat.Entries[i] = store.ChatEntry{}
		if entries[i] != (Entry{}) {
			chat.Entries[i] = entries[i].encode()
		}
	}
	erasedTurn := false
	for i, e := range entries {
		if e.Asked != nil {
			erasedTurn = e.Erased
		}
		chat.Entries[i].Erased = erasedTurn
	}
}

// erase takes the traces out of a chat's entries, and returns the indexes of those that it changed.
// One that must go becomes the zero Entry. Erasing twice changes nothing more.
//
// All that the model wrote goes from a turn that showed a forgotten exchange. In later turns it could
// still read that exchange, so those are erased if they repeat something of it.
func erase(entries []Entry, traces store.ForgottenContent) (changed []int) {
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
	// A summary retells the whole chat in other words, so it goes with anything else. The chat is summed up anew when it needs that.
	touched := len(changed) > 0 || e.forgottenNow || slices.ContainsFunc(entries, e.summarises)
	for i := range entries {
		if touched && entries[i].Summary != nil {
			entries[i], changed = Entry{}, append(changed, i)
		}
	}
	return changed
}

// dropSummaries is a store.Reviser that takes out every summary.
func dropSummaries(chat *store.ChatText, _ store.ForgottenContent) {
	for i, stored := range chat.Entries {
		if e, _ := decodeEntry(stored); e.Summary != nil {
			chat.Entries[i] = store.ChatEntry{}
		}
	}
}

// An eraser goes through a chat turn by turn. It replaces what an entry points to, and never changes that.
type eraser struct {
	traces       store.ForgottenContent
	mayKnow      bool   // the model may have read a forgotten exchange by now
	forgottenNow bool   // that exchange is among those being forgotten now
	briefed      string // what the briefing has said of those exchanges
	erasedAny    bool   // a turn so far has lost its replies
}

func (r *eraser) eraseTurn(turn []Entry) {
	shown := false
	for i := range turn {
		e := &turn[i]
		e.Briefed = r.eraseBriefed(e.Briefed)
		if e.Quote != nil && r.quotes(*e) {
			e.Quote = nil
			r.forgottenNow = true
		}
		shown = shown || e.Erased || (e.Attached != 0 || e.Result != nil) && e.Quote == nil
		citesOne := e.Result != nil && r.traces.HasExchange(e.Result.Cites...)
		r.forgottenNow = r.forgottenNow || citesOne || r.traces.HasExchange(e.Attached)
		// A finding brings its evidence along, and the built-in rules read the store themselves.
		knowsMore := e.Asked != nil && len(mention.Findings(e.Asked.Text)) > 0 || e.Speaker != nil && e.Speaker.NoModel
		r.mayKnow = r.mayKnow || shown || knowsMore
	}
	written := writtenIn(turn)
	repeats := r.mayKnow && r.traces.AppearsIn(written) || r.traces.Within(r.briefed).AppearsIn(written)
	// What a running turn is still to write cannot be looked at.
	running := turn[0].Asked != nil && turn[len(turn)-1].Ended == nil
	if shown || running && r.forgottenNow || repeats || r.traces.EraseSecrets(written) != written {
		r.mayKnow, r.erasedAny = true, true
		r.eraseReplies(turn)
	}
	r.eraseSecrets(turn)
}

// eraseBriefed returns the lines that have nothing of a forgotten exchange, and remembers the others.
func (r *eraser) eraseBriefed(lines string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(lines, "\n"), func(line string) bool {
		line = r.traces.NoteText(line)
		gone := r.traces.AppearsIn(line) || r.traces.EraseSecrets(line) != line
		if gone {
			r.briefed += line + "\n"
			r.forgottenNow = true
		}
		return gone
	}), "\n")
}

// quotes finds a result that shows something of a forgotten exchange without naming it.
func (r *eraser) quotes(e Entry) bool {
	held := e.Quote.Shown + "\n" + string(e.Quote.Marshaled)
	namesNone := e.Result != nil && e.Result.Outcome == events.OK && len(e.Result.Cites) == 0
	return namesNone && r.traces.AppearsIn(e.Quote.Shown) || r.traces.EraseSecrets(held) != held
}

// summarises finds a summary that has something of a forgotten exchange.
func (r *eraser) summarises(e Entry) bool {
	if e.Summary == nil {
		return false
	}
	text := e.Summary.Reply.Text
	return r.traces.AppearsIn(text) || r.traces.EraseSecrets(text) != text
}

// writtenIn returns what the model wrote in a turn.
func writtenIn(turn []Entry) string {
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

func (r *eraser) eraseReplies(turn []Entry) {
	if turn[0].Asked != nil {
		turn[0].Erased = true
	}
	hasNotice := slices.ContainsFunc(turn, func(e Entry) bool { return e.Notice != nil && e.Notice.Text == erasedNotice })
	for i := range turn {
		switch e := &turn[i]; {
		case e.Text != nil && !hasNotice:
			*e = Entry{Notice: &events.Notice{Text: erasedNotice}}
			hasNotice = true
		case e.Text != nil, e.Notice != nil && e.Notice.Text != erasedNotice && r.traces.AppearsIn(e.Notice.Text):
			*e = Entry{}
		case e.Call != nil && e.Call.Arguments != "{}":
			e.Call = &events.Call{Tool: e.Call.Tool, Arguments: "{}"}
		case e.Reply != nil && e.Reply.Text != erasedReply:
			e.Reply = erased(e.Reply)
		case e.Result != nil && e.Result.Outcome != events.Denied && len(e.Result.Cites) == 0:
			e.Quote = nil // it was made from the call's arguments
		}
	}
}

// erased returns an erased reply. It keeps the calls' ids and names, which their results need.
func erased(s *model.PastReply) *model.PastReply {
	empty := &model.PastReply{Text: erasedReply, By: s.By, Fallback: s.Fallback}
	for _, call := range s.Calls {
		empty.Calls = append(empty.Calls, backend.Call{ID: call.ID, Name: call.Name, Arguments: "{}"})
	}
	return empty
}

// eraseSecrets leaves the rest of what the tester and belay wrote.
func (r *eraser) eraseSecrets(turn []Entry) {
	for i := range turn {
		switch e := &turn[i]; {
		case e.Asked != nil:
			e.Asked = replaced(e.Asked, func(q *Question) *string { return &q.Text }, r.traces.EraseSecrets(e.Asked.Text))
		case e.Question != nil && turn[0].Asked != nil: // it repeats the message, and may be written after that was erased
			e.Question = replaced(e.Question, func(q *Question) *string { return &q.Text }, turn[0].Asked.Text)
		case e.Decided != nil:
			e.Decided = replaced(e.Decided, func(d *events.Decided) *string { return &d.Note }, r.traces.EraseSecrets(e.Decided.Note))
		case e.Notice != nil:
			e.Notice = replaced(e.Notice, func(n *events.Notice) *string { return &n.Text }, r.traces.EraseSecrets(e.Notice.Text))
		case e.Ended != nil:
			e.Ended = replaced(e.Ended, func(d *events.Ended) *string { return &d.Error }, r.traces.EraseSecrets(e.Ended.Error))
		case e.Reply != nil && r.erasedAny && e.Reply.Opaque != nil:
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
