package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"time"

	"belay/internal/httpmsg"
)

// SentToBelay is the status of an item in the inbox that the tester has sent to belay itself, and not to the Organizer.
const SentToBelay = "SENT_TO_BELAY"

// A selection goes into the tester's draft only while it is fresh. An older one counts as the inbox's backlog.
const freshFor = 5 * time.Minute

// A JournalEntry is traffic that only belay's own extension has a list of. One with no Request only moves the journal's end.
type JournalEntry struct {
	Number     int64
	Exchange   httpmsg.Exchange
	SelectedAt time.Time // when the tester sent it to belay, which makes it an item of the inbox; zero for Repeater's
}

// JournalEnd returns the number of the last entry that was put from a journal, or 0.
func (s Inbox) JournalEnd(ctx context.Context, journal string) (int64, error) {
	return queryValue[int64](ctx, s.db.cached, selectNumber, string(journalEnd)+journal)
}

// selectNumber is SQL for a property that is a number.
const selectNumber = `SELECT value FROM properties WHERE name = ?`

// PutJournal stores the entries past a journal's end, and moves that end, in one transaction. So an entry is stored once,
// and stays forgotten. It returns how many exchanges it has added.
func (s Inbox) PutJournal(ctx context.Context, journal string, entries []JournalEntry) (added int, err error) {
	err = writeExchanges(ctx, s.db, func(w *exchangeWriter) error {
		end, err := w.id(selectNumber, string(journalEnd)+journal)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.Number > end && len(entry.Exchange.Request) > 0 {
				isNew, err := putJournalEntry(w, entry)
				if err != nil {
					return err
				}
				if isNew {
					added++
				}
			}
			end = max(end, entry.Number)
		}
		return w.exec(`INSERT OR REPLACE INTO properties VALUES (?, ?)`, string(journalEnd)+journal, end)
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

// putJournalEntry reports whether it has added an exchange. A selection is mostly of a row that is stored already.
func putJournalEntry(w *exchangeWriter, entry JournalEntry) (isNew bool, err error) {
	x := entry.Exchange
	if entry.SelectedAt.IsZero() {
		_, err := w.insert(x, digestOf(x))
		return true, err
	}
	id, err := findSelected(w, x)
	isNew = id == 0
	if isNew && err == nil {
		// A selection from before the last forgetting may be of what was forgotten, of which nothing is left to compare.
		if at, err := w.id(selectNumber, string(forgottenAt)); at > entry.SelectedAt.UnixMilli() || err != nil {
			return false, err
		}
		id, err = w.insert(x, digestOf(x))
	}
	if err != nil {
		return false, err
	}
	// The random digest keeps the item apart from the Organizer's and another journal's, whose numbers overlap.
	return isNew, w.exec(`INSERT INTO inbox VALUES (NULL, ?, ?, ?, ?, ?, ?)`,
		entry.Number, []byte(rand.Text()), id, SentToBelay, x.Note, time.Since(entry.SelectedAt) > freshFor)
}

// findSelected is findOriginal for a selection, whose row may have got its response since.
func findSelected(w *exchangeWriter, x httpmsg.Exchange) (int64, error) {
	if id, err := findOriginal(w, x); id != 0 || err != nil || len(x.Response) > 0 {
		return id, err
	}
	for stored, err := range possibleOriginals(w, x, `source = ?3`, string(httpmsg.FromBurp)) {
		if err != nil || stored.Target == x.Target && bytes.Equal(stored.Request, x.Request) {
			return stored.ID, err
		}
	}
	return 0, nil
}
