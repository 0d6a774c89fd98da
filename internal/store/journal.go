package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"

	"belay/internal/httpmsg"
)

// SentToBelay is the status of an item in the inbox that the tester has sent to belay itself, and not to the Organizer.
const SentToBelay = "SENT_TO_BELAY"

// A JournalEntry is traffic that only belay's own extension has a list of. One with no Request only moves the journal's end.
type JournalEntry struct {
	Number   int64
	Exchange httpmsg.Exchange
	Selected bool // the tester sent it to belay, so it is an item of the inbox; otherwise it is Repeater's
	Stale    bool // it counts as the inbox's backlog
}

// JournalEnd returns the number of the last entry that was put from a journal, or 0.
func (s Inbox) JournalEnd(ctx context.Context, journal string) (int64, error) {
	return journalEndIn(ctx, s.db.cached, journal)
}

func journalEndIn(ctx context.Context, from querier, journal string) (int64, error) {
	kept, err := property(ctx, from, journalEnd)
	number, same := strings.CutPrefix(string(kept), journal+" ")
	if err != nil || !same {
		return 0, err
	}
	return strconv.ParseInt(number, 10, 64)
}

// PutJournal stores the entries past a journal's end, and moves that end, in one transaction. So an entry is stored once,
// and stays forgotten. It returns how many exchanges it has added.
func (s Inbox) PutJournal(ctx context.Context, journal string, entries []JournalEntry) (added int, err error) {
	err = writeExchanges(ctx, s.db, func(w *exchangeWriter) error {
		end, err := journalEndIn(ctx, w, journal)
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
		return w.exec(`INSERT OR REPLACE INTO properties VALUES (?, ?)`, string(journalEnd), fmt.Append(nil, journal, " ", end))
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

// putJournalEntry reports whether it has added an exchange. A selection is mostly of a row that is stored already.
func putJournalEntry(w *exchangeWriter, entry JournalEntry) (isNew bool, err error) {
	var id int64
	if entry.Selected {
		id, err = findOriginal(w, entry.Exchange)
	}
	if id == 0 && err == nil {
		isNew = true
		id, err = w.insert(entry.Exchange, digestOf(entry.Exchange))
	}
	if err != nil || !entry.Selected {
		return isNew, err
	}
	// The random digest keeps the item apart from the Organizer's and another journal's, whose numbers overlap.
	return isNew, w.exec(`INSERT INTO inbox VALUES (NULL, ?, ?, ?, ?, ?, ?)`,
		entry.Number, []byte(rand.Text()), id, SentToBelay, entry.Exchange.Note, entry.Stale)
}
