package store

import (
	"context"
	"database/sql"
	"time"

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
