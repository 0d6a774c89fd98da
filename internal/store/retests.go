package store

import (
	"context"
	"database/sql"
	"time"

	"belay/internal/access"
	"belay/internal/finding"
)

// AddRetest records what a later try of a finding showed.
func (s Findings) AddRetest(ctx context.Context, id int64, r finding.Retest) error {
	return s.db.write(ctx, func(tx *transaction) error {
		return tx.exec(`INSERT INTO retests SELECT id, ?, ?, ? FROM findings WHERE id = ?`, r.Time.UnixMilli(), r.Fixed, r.Exchange, id)
	})
}

func (s Findings) retests(ctx context.Context, id int64) ([]finding.Retest, error) {
	return collect(ctx, s.db, func(rows *sql.Rows) (r finding.Retest, err error) {
		var millis int64
		err = rows.Scan(&millis, &r.Fixed, &r.Exchange)
		r.Time = time.UnixMilli(millis)
		return r, err
	}, `SELECT time, fixed, exchange FROM retests WHERE finding = ? ORDER BY rowid`, id)
}

// Exchanges returns the ids of all the exchanges that show a finding, the oldest first.
func (s Findings) Exchanges(ctx context.Context, id int64) ([]int64, error) {
	return collect(ctx, s.db, scanID, `SELECT exchange FROM occurrences WHERE finding = ? ORDER BY exchange`, id)
}

// IsExpected reports whether the tester has ever marked a cell's access as meant. The cell need not be of the last test.
func (a Access) IsExpected(ctx context.Context, c access.Cell) (bool, error) {
	return queryValue[bool](ctx, a.db, `SELECT 1 FROM access_expected WHERE key = ?`, cellKey(c))
}
