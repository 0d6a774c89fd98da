package store

import (
	"context"
	"database/sql"
)

// A Cover is what the tester has written for the start of the report. Either text may be empty.
type Cover struct {
	Title   string
	Summary string // in Markdown
}

// Cover returns the report's cover.
func (s Findings) Cover(ctx context.Context) (c Cover, err error) {
	scan := func(rows *sql.Rows) error { return rows.Scan(&c.Title, &c.Summary) }
	err = eachRow(ctx, s.db, scan, `SELECT title, summary FROM report`)
	return c, err
}

// SetCover stores the report's cover.
func (s Findings) SetCover(ctx context.Context, c Cover) error {
	return s.db.writeQuietly(ctx, func(tx *transaction) error {
		return tx.exec(`INSERT OR REPLACE INTO report VALUES (1, ?, ?)`, c.Title, c.Summary)
	})
}

// LocallyChecked returns the last exchange that was queued for the local checks, and those up to it that still wait for them.
func (s Findings) LocallyChecked(ctx context.Context) (last int64, waiting []int64, err error) {
	last, err = queryValue[int64](ctx, s.db, `SELECT queued FROM checks`)
	if err == nil {
		waiting, err = collect(ctx, s.db, scanID, `SELECT exchange FROM unchecked ORDER BY exchange`)
	}
	return last, waiting, err
}
