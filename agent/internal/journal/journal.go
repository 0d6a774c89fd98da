// Package journal saves a chat as it happens: a list of entries, each one thing that was said or done.
// A file lock keeps a saved chat to one belay. Only belay forget changes an entry, by EraseForgotten.
package journal

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/agent/events"
	"belay/internal/store"
)

// streamDelay is how much of a streaming reply a crash can lose.
const streamDelay = 500 * time.Millisecond

// A Journal saves one chat's entries in order. What it cannot write, it tries again with the next.
// It is safe for concurrent use. A nil Journal is that of a chat which is not saved.
type Journal struct {
	held *store.HeldChat

	mu      sync.Mutex
	unsaved []store.ChatEntry
	text    events.Text // the kind of the reply's pieces in stream
	stream  strings.Builder
	timer   *time.Timer
	failure error // of the last write
}

// New returns the journal of a chat that the caller holds.
func New(held *store.HeldChat) *Journal { return &Journal{held: held} }

// ID returns the chat's id, or 0 while nothing of it is saved.
func (j *Journal) ID() int64 {
	if j == nil {
		return 0
	}
	return j.held.ID()
}

// Held returns the chat in the store, for its title and its draft.
func (j *Journal) Held() *store.HeldChat { return j.held }

// Add writes entries at once, and all or none of them. A failure is kept for Flush and Err.
func (j *Journal) Add(entries ...Entry) {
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
	j.failure = j.held.Append(context.Background(), j.unsaved) // a turn that was stopped is saved too
	if j.failure == nil {
		j.unsaved = nil
	}
}

// AddText gathers the pieces of a reply, which are too many to write one by one.
func (j *Journal) AddText(text events.Text) {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if text.Restart || text.Reasoning != j.text.Reasoning {
		j.endText()
		j.text = events.Text{Reasoning: text.Reasoning, Restart: text.Restart}
	}
	j.stream.WriteString(text.Delta)
	if j.timer == nil {
		j.timer = time.AfterFunc(streamDelay, func() { j.Add() })
	}
}

// endText turns the gathered pieces into an entry.
func (j *Journal) endText() {
	if j.timer != nil {
		j.timer.Stop()
		j.timer = nil
	}
	if text := j.text; j.stream.Len() > 0 || text.Restart {
		text.Delta = j.stream.String()
		j.unsaved = append(j.unsaved, Entry{Text: &text}.encode())
	}
	j.text = events.Text{}
	j.stream.Reset()
}

// Err returns why the last write failed, if it did.
func (j *Journal) Err() error {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.failure
}

// Flush writes all that waits, and returns why it cannot.
func (j *Journal) Flush() error {
	j.Add()
	return j.Err()
}

// Entries returns the saved entries. It erases what a turn wrote after belay forget had been through the chat.
func (j *Journal) Entries(ctx context.Context) ([]Entry, error) {
	if j == nil {
		return nil, nil
	}
	stored, err := j.held.Entries(ctx)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(stored))
	for i := range stored {
		entries[i], err = decodeEntry(stored[i])
		if err != nil {
			return nil, err
		}
	}
	if len(erase(entries, store.ForgottenContent{})) > 0 {
		_ = j.Erase(ctx) // if it cannot be stored now, the next reading tries again
	}
	return slices.DeleteFunc(entries, func(e Entry) bool { return e == Entry{} }), nil
}

// Revision returns a number that changes whenever belay forget changes the chat.
func (j *Journal) Revision(ctx context.Context) (int64, error) {
	if j == nil {
		return 0, nil
	}
	return j.held.Revision(ctx)
}

// Erase takes out of the saved chat what it still has from forgotten exchanges.
func (j *Journal) Erase(ctx context.Context) error { return j.held.Revise(ctx, EraseForgotten) }

// DropSummaries takes every summary out of the saved chat.
func (j *Journal) DropSummaries(ctx context.Context) error {
	return errors.Join(j.Flush(), j.held.Revise(ctx, dropSummaries))
}
