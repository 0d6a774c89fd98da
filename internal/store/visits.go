package store

import (
	"context"
	"fmt"
	"time"
)

// Visits remembers what the engagement held when the tester last closed the screen.
type Visits struct{ db *database }

// A Visit is that moment. Its zero value stands for an engagement that has never been on the screen.
type Visit struct {
	Ended                     time.Time
	LastExchange, LastFinding int64 // the highest ids by then
}

// NoteEnd records that the tester is leaving.
func (v Visits) NoteEnd(ctx context.Context, now time.Time) error {
	return v.db.writeQuietly(ctx, func(tx *transaction) error {
		return tx.exec(`INSERT OR REPLACE INTO properties VALUES (?, CAST(format('%d %d %d', ?,
			(SELECT max(id) FROM exchanges), (SELECT max(id) FROM findings)) AS BLOB))`, string(lastVisit), now.Unix())
	})
}

// Last returns what NoteEnd last recorded.
func (v Visits) Last(ctx context.Context) (last Visit, err error) {
	kept, err := property(ctx, v.db.cached, lastVisit)
	if len(kept) == 0 {
		return Visit{}, err
	}
	var seconds int64
	_, err = fmt.Sscan(string(kept), &seconds, &last.LastExchange, &last.LastFinding)
	last.Ended = time.Unix(seconds, 0)
	return last, err
}

// ExchangesSince counts the exchanges that have been stored after a visit.
func (v Visits) ExchangesSince(ctx context.Context, visit Visit) (int, error) {
	return queryValue[int](ctx, v.db, `SELECT count(*) FROM exchanges WHERE id > ?`, visit.LastExchange)
}
