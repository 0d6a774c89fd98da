package ingest

import (
	"context"
	"errors"
	"slices"

	"belay/burpapi"
	"belay/burpapi/connect"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

// history implements burpapi.History on the store's mirror, and counts what is put into it. It is for one sync at a time.
type history struct {
	store *store.Store

	entries  []burpapi.Entry // remembered, so that a sync that finds nothing need not read them all
	revision int64           // of the store, when entries were read

	tally  Pulled
	advice []string
}

func isModelRequest(x httpmsg.Exchange) bool { return burpapi.IsModelRequest(httpmsg.Parse(x.Request)) }

// Put keeps the place of a request to a model, but not its exchange.
func (h *history) Put(ctx context.Context, rows []burpapi.Row) ([]burpapi.Entry, error) {
	incoming := make([]*store.IncomingRow, len(rows))
	for i, row := range rows {
		incoming[i] = &store.IncomingRow{MirrorRow: store.MirrorRow{ID: row.ID, Fingerprint: row.Fingerprint}}
		if !isModelRequest(row.Exchange) {
			incoming[i].Exchange = row.Exchange
		}
	}
	added, err := h.store.Mirror.Put(ctx, incoming, connect.Placeholders)
	if err != nil {
		return nil, err
	}
	h.tally.Added += added
	entries := make([]burpapi.Entry, len(rows))
	for i, row := range incoming {
		entries[i] = burpapi.Entry(row.MirrorRow)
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

func (h *history) Entries(ctx context.Context) ([]burpapi.Entry, error) {
	revision, err := h.store.Revision(ctx) // first, so that a change during the reading shows next time
	if err != nil {
		return nil, err
	}
	if h.entries == nil || revision != h.revision {
		rows, err := h.store.Mirror.Rows(ctx)
		if err != nil {
			return nil, err
		}
		h.entries = entriesOf(rows)
		h.revision = revision
	}
	return slices.Clone(h.entries), nil
}

func (h *history) Archived(ctx context.Context) ([]burpapi.Entry, error) {
	rows, err := h.store.Mirror.ArchivedRows(ctx)
	return entriesOf(rows), err
}

func entriesOf(rows []store.MirrorRow) []burpapi.Entry {
	entries := make([]burpapi.Entry, len(rows))
	for i, row := range rows {
		entries[i] = burpapi.Entry(row)
	}
	return entries
}

func (h *history) Replace(ctx context.Context, entries []burpapi.Entry) error {
	rows := make([]store.MirrorRow, len(entries))
	for i, entry := range entries {
		rows[i] = store.MirrorRow(entry)
	}
	return h.store.Mirror.Replace(ctx, rows)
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

// advise notes a line for the tester, unless it is empty or is noted already.
func (h *history) advise(text string) {
	if text != "" && !slices.Contains(h.advice, text) {
		h.advice = append(h.advice, text)
	}
}

// takeTally returns the counts and the advice since the last call.
func (h *history) takeTally() (Pulled, []string) {
	tally, advice := h.tally, h.advice
	h.tally = Pulled{}
	h.advice = nil
	return tally, advice
}
