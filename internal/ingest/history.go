package ingest

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belay/burpapi"
	"belay/burpapi/connect"
	"belay/internal/httpmsg"
	"belay/internal/match"
	"belay/internal/store"
)

// history implements burpapi.Project on the store's mirror, and counts what is put into it. It is for one sync at a time.
type history struct {
	store.Mirror // for Replace and Archived
	store        *store.Store

	entries  []match.Entry // remembered, so that a sync that finds nothing need not read them all
	revision int64         // of the store, when entries were read

	tally   Pulled // of the current sync
	advised []string
}

func isModelRequest(x httpmsg.Exchange) bool { return burpapi.IsModelRequest(httpmsg.Parse(x.Request)) }

// Put keeps the place of a request to a model, but not its exchange.
func (h *history) Put(ctx context.Context, rows []burpapi.Row) ([]match.Entry, error) {
	incoming := make([]*store.IncomingRow, len(rows))
	for i, row := range rows {
		incoming[i] = &store.IncomingRow{Entry: match.Entry{ID: row.ID, Fingerprint: row.Fingerprint}}
		if !isModelRequest(row.Exchange) {
			incoming[i].Exchange = row.Exchange
		}
	}
	added, err := h.Mirror.Put(ctx, incoming, connect.Placeholders)
	if err != nil {
		return nil, err
	}
	h.tally.Added += added
	entries := make([]match.Entry, len(rows))
	for i, row := range incoming {
		entries[i] = row.Entry
		switch {
		case !row.IsNew:
		case len(rows[i].Exchange.Request) == 0:
			h.tally.Unreadable++
		case row.Exchange.Partial.Any() && rows[i].Advice != "":
			h.advise(rows[i].Advice)
		case row.Exchange.Partial.Any():
			h.tally.Cut++
		}
	}
	return entries, nil
}

func (h *history) Entries(ctx context.Context) ([]match.Entry, error) {
	revision, err := h.store.Revision(ctx) // first, so that a change during the reading shows next time
	if err != nil {
		return nil, err
	}
	if h.entries == nil || revision != h.revision {
		h.entries, err = h.Mirror.Entries(ctx)
		if err != nil {
			return nil, err
		}
		h.revision = revision
	}
	return slices.Clone(h.entries), nil
}

func (h *history) Exchange(ctx context.Context, id int64) (httpmsg.Exchange, error) {
	x, err := h.store.Exchanges.Get(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return httpmsg.Exchange{}, nil
	}
	return x, err
}

func (h *history) Hosts(ctx context.Context, exchanges map[int64]bool) (map[int64]string, error) {
	hosts := map[int64]string{}
	for summary, err := range h.store.Exchanges.Summaries(ctx, store.Range{}) {
		if err != nil {
			return nil, err
		}
		if exchanges[summary.ID] {
			hosts[summary.ID] = summary.Target.Host
		}
	}
	return hosts, nil
}

func (h *history) Origin(ctx context.Context) (burpapi.Origin, error) {
	origin, err := h.Mirror.Origin(ctx)
	return burpapi.Origin(origin), err
}

func (h *history) SetOrigin(ctx context.Context, origin burpapi.Origin) error {
	return h.Mirror.SetOrigin(ctx, store.Origin(origin))
}

func (h *history) PutSocketMessages(ctx context.Context, messages []httpmsg.KeyedSocketMessage) error {
	added, err := h.store.Sockets.PutKeyed(ctx, messages)
	h.tally.SocketMessages += added
	return err
}

func (h *history) JournalEnd(ctx context.Context, journal string) (int64, error) {
	return h.store.Inbox.JournalEnd(ctx, journal)
}

// PutJournal moves the journal's end past a request to a model, but does not keep its exchange.
func (h *history) PutJournal(ctx context.Context, journal string, entries []burpapi.JournalEntry) error {
	incoming := make([]store.JournalEntry, len(entries))
	for i, entry := range entries {
		incoming[i] = store.JournalEntry(entry)
		if isModelRequest(entry.Exchange) {
			incoming[i].Exchange = httpmsg.Exchange{}
		}
	}
	added, err := h.store.Inbox.PutJournal(ctx, journal, incoming)
	h.tally.Added += added
	return err
}

// advise adds a line for the tester to the tally, unless the line is empty or was given before.
func (h *history) advise(line string) {
	if line != "" && !slices.Contains(h.advised, line) {
		h.advised = append(h.advised, line)
		h.tally.Advice = strings.TrimPrefix(h.tally.Advice+"\n"+line, "\n")
	}
}
