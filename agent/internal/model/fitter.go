package model

import (
	"context"
	"errors"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/fit"
	"belay/internal/vault"
	"belay/privacy"
)

// A fitter finds the window of a history.
type fitter struct {
	history  *History
	guard    *Guard
	redactor *privacy.Redactor
	briefing privacy.Clean
	room     int // in bytes

	start   int   // the first message that is not gone
	unread  int   // the first message that the model has not replied to, and that therefore does not shrink
	summary *part // of the messages before start, or of some of them
	lead    *form // the briefing, and what the tester wrote before start
	wasFull bool  // the request does not fit with what was shrunk for the last one
	leftOut leftOut
}

func (f *fitter) window(ctx context.Context) (window, error) {
	h := f.history
	summarised := h.summarised()
	f.start, f.unread = summarised, h.unread()
	if summarised > 0 {
		f.summary = h.parts[summarised-1].summary
	}
	roomForOld, cuttable, err := f.divideRoom(ctx)
	if err != nil {
		return window{}, err
	}
	for {
		if err := f.findStart(ctx, roomForOld); err != nil {
			return window{}, err
		}
		slots, size, err := f.shrinkToFit(ctx)
		if err != nil {
			return window{}, err
		}
		if size-cuttable <= f.room || f.start >= h.lastRound() {
			f.leftOut.replies = countReplies(h.parts[summarised:f.start])
			w := window{slots: slots, messages: f.cut(slots, size), reduced: f.start > 0 || f.leftOut.shrunk > 0}
			w.leftOut, w.crowded = f.leftOut, f.leftOut.replies > 0 || f.wasFull && f.isCrowded()
			return w, nil
		}
		roomForOld -= size - cuttable - f.room // legends take room too, and are known only now
	}
}

// divideRoom returns the bytes that the lead and the old messages may take, and how many can be cut from the rest if they do.
func (f *fitter) divideRoom(ctx context.Context) (roomForOld, cuttable int, err error) {
	newest, said := 0, 0
	for _, p := range f.history.parts[f.unread:] {
		if err := p.redact(ctx, f.redactor); err != nil {
			return 0, 0, err
		}
		said += len(p.words.text.String())
		newest += p.whole.size() - len(p.words.text.String())
	}
	summary := 0
	if f.summary != nil {
		if err := f.summary.redact(ctx, f.redactor); err != nil {
			return 0, 0, err
		}
		summary = f.summary.whole.size()
	}
	kept := min(newest, f.room/3) + min(summary, f.room/4)
	return f.room - said - kept, newest + summary - kept, nil
}

// findStart moves the start on until the lead and the old messages after it, shrunk, fit in room bytes.
func (f *fitter) findStart(ctx context.Context, room int) error {
	for {
		f.makeLead()
		start, err := f.oldestWithin(ctx, room-f.lead.size())
		if err != nil || start == f.start {
			return err
		}
		f.start = start // the lead grows by what the tester wrote before this
	}
}

// oldestWithin redacts the newest messages that fit in room bytes when they are shrunk, and returns the first of them.
// The last round stays in any case, and a reply needs its question.
func (f *fitter) oldestWithin(ctx context.Context, room int) (int, error) {
	h := f.history
	oldest := h.lastRound()
	for i := f.unread - 1; i >= f.start && (room >= 0 || i >= oldest); i-- {
		p, question := h.parts[i], h.questionOf(i)
		if err := errors.Join(p.redact(ctx, f.redactor), question.redact(ctx, f.redactor)); err != nil {
			return 0, err
		}
		room -= p.short.size()
		if p == question && room >= 0 || p.role == backend.Assistant && room >= question.short.size() {
			oldest = i
		}
	}
	return oldest, nil
}

// shrinkToFit returns the slots from the start on, with as many shrunk as the room demands, and their size.
func (f *fitter) shrinkToFit(ctx context.Context) (slots []slot, size int, err error) {
	last := &f.history.last
	if f.room-last.shrunkFor > last.shrunkFor/4 { // another model has room for more
		last.shrunk = 0
	}
	wholeFrom := min(max(last.shrunk, f.start), f.unread)
	slots, size, err = f.slots(ctx, wholeFrom)
	f.wasFull = size > f.room
	for err == nil && size > f.room && wholeFrom < f.unread { // legends move as messages shrink, so once may not do
		wholeFrom = f.shrinkFrom(wholeFrom, size)
		last.shrunk, last.shrunkFor = wholeFrom, f.room
		slots, size, err = f.slots(ctx, wholeFrom)
	}
	f.leftOut.shrunk = 0
	for _, p := range f.history.parts[f.start:wholeFrom] {
		if p.short != p.whole {
			f.leftOut.shrunk++
		}
	}
	return slots, size, err
}

// makeLead makes what stands before the window's messages.
func (f *fitter) makeLead() {
	h := f.history
	question := h.questionOf(f.start)
	var said []*words
	for _, p := range h.parts[:f.start] {
		if p.words.typed != "" && p != question {
			said = append(said, &p.words)
		}
	}
	const step = 1024 // the room is an estimate that moves a little with each reply, and the lead should not
	var earlier privacy.Clean
	earlier, f.leftOut.words = earlierWords(said, f.redactor, max(step, f.room/2/step*step))
	text := privacy.Join(f.briefing, earlier)
	if f.summary != nil {
		text = privacy.Join(text, privacy.Fixed("Sum up your work so far."))
	}
	if h.last.lead == nil || h.last.leadBy != f.redactor || h.last.lead.message.Text.String() != text.String() {
		h.last.lead, h.last.leadBy = newForm(backend.Message{Role: backend.User}, []piece{{text: text}}), f.redactor
	}
	f.lead = h.last.lead
}

// slots returns the window's messages, with each stand-in explained in the first of them that has it, and their size.
func (f *fitter) slots(ctx context.Context, wholeFrom int) (slots []slot, size int, err error) {
	h := f.history
	before := []*form{f.lead}
	if f.summary != nil {
		slots = append(slots, slot{forms: before}, slot{forms: []*form{f.summary.whole}, opaque: f.summary.opaque})
		before = nil
	}
	if question := h.questionOf(f.start); question != h.parts[f.start] {
		if err := question.redact(ctx, f.redactor); err != nil {
			return nil, 0, err
		}
		goOn := privacy.Fixed("You were part of the way through this:\n")
		again := newForm(backend.Message{Role: backend.User}, []piece{{text: goOn}})
		slots = append(slots, slot{forms: append(before, again, question.short)})
		before = nil
	}
	for i, p := range h.parts[f.start:] {
		own := p.whole
		if f.start+i < wholeFrom {
			own = p.short
		}
		slots = append(slots, slot{forms: append(before, own), opaque: p.opaque})
		before = nil
	}
	explained := vault.Explained{}
	for i := range slots {
		s := &slots[i]
		for _, form := range s.forms {
			pieces, err := form.explain(ctx, f.guard, f.redactor, explained)
			if err != nil {
				return nil, 0, err
			}
			s.pieces = append(s.pieces, pieces...)
		}
		s.uncut = joined(s.pieces)
		size += fit.SizeOf(s.message(s.uncut))
	}
	return slots, size, nil
}

// shrinkFrom returns the first message that can stay whole, when those from wholeFrom on take too many bytes.
// It makes room for some rounds to come, but not at the cost of the last few messages.
func (f *fitter) shrinkFrom(wholeFrom, size int) int {
	const recent = 4
	for ; wholeFrom < f.unread && (size > f.room || size > f.room/3*2 && wholeFrom < f.unread-recent); wholeFrom++ {
		p := f.history.parts[wholeFrom]
		size -= p.whole.size() - p.short.size()
	}
	return wholeFrom
}

// cut returns the messages of slots that have size bytes, cut to the room.
func (f *fitter) cut(slots []slot, size int) []backend.Message {
	messages := make([]backend.Message, len(slots))
	for i, s := range slots {
		messages[i] = s.message(s.uncut)
	}
	for _, kind := range []pieceKind{evidence, written} {
		if size <= f.room {
			break
		}
		gone := fit.Shorten(textsOf(slots, kind), size-f.room)
		if kind == evidence {
			f.leftOut.bytes = gone
		} else if gone > 0 {
			f.leftOut.words++
		}
		for i, s := range slots {
			messages[i].Text = joined(s.pieces)
		}
		size = fit.Size(backend.Request{Messages: messages})
	}
	return messages
}

func textsOf(slots []slot, kind pieceKind) (texts []*privacy.Clean) {
	for _, s := range slots {
		for i := range s.pieces {
			if s.pieces[i].kind == kind {
				texts = append(texts, &s.pieces[i].text)
			}
		}
	}
	return texts
}

// isCrowded reports whether the model's old replies and the lines of their results leave too little room for new results.
func (f *fitter) isCrowded() bool {
	const mostShrunk = 100 // each is redacted again whenever a secret is learned
	size := 0
	for _, p := range f.history.parts[f.start:max(f.start, f.history.lastRound())] {
		size += p.short.size() - len(p.words.text.String())
	}
	return size > f.room/3 || f.leftOut.shrunk > mostShrunk
}
