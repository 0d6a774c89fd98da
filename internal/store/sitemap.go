package store

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/ncruces/go-sqlite3"
)

// SiteMap holds what package sitemap has read of the traffic, and the tester's marks on the map.
type SiteMap struct{ db *database }

// Generation returns a number that rises when nothing that was read of earlier traffic may be kept, as after Store.Forget.
func (s SiteMap) Generation(ctx context.Context) (int64, error) {
	return queryValue[int64](ctx, s.db.cached, `SELECT generation FROM map_checkpoint`)
}

// Checkpoint returns the stored state, or nothing if that is of another version or generation.
func (s SiteMap) Checkpoint(ctx context.Context, version int, generation int64) ([]byte, error) {
	const query = `SELECT state FROM map_checkpoint WHERE version = ? AND generation = ?`
	return queryValue[[]byte](ctx, s.db, query, version, generation)
}

// SaveCheckpoint stores a state, unless its generation is over: it may then hold what has been forgotten.
func (s SiteMap) SaveCheckpoint(ctx context.Context, version int, generation int64, state []byte) error {
	return s.db.writeQuietly(ctx, func(tx *transaction) error {
		return tx.exec(`UPDATE map_checkpoint SET version = ?, state = ? WHERE generation = ?`, version, state, generation)
	})
}

// Version returns a block's version in a form that can be stored.
func (b Block) Version() [2]int64 { return [2]int64{b.lastID, b.changes} }

// A DoneMark says that the tester is done with the endpoint of an exchange or, if Mention is set, with one that it names.
type DoneMark struct {
	Exchange int64
	Mention  string
}

// DoneMarks returns all the marks.
func (s SiteMap) DoneMarks(ctx context.Context) ([]DoneMark, error) {
	return collect(ctx, s.db, func(rows *sql.Rows) (m DoneMark, err error) {
		err = rows.Scan(&m.Exchange, &m.Mention)
		return m, err
	}, `SELECT exchange, mention FROM done_marks`)
}

// ChangeDoneMarks removes some marks and adds others. It adds none to an exchange that has been forgotten meanwhile.
func (s SiteMap) ChangeDoneMarks(ctx context.Context, remove, add []DoneMark) error {
	return s.db.write(ctx, func(tx *transaction) (err error) {
		for _, m := range remove {
			err = cmp.Or(err, tx.exec(`DELETE FROM done_marks WHERE exchange = ? AND mention = ?`, m.Exchange, m.Mention))
		}
		for _, m := range add {
			err = cmp.Or(err, tx.exec(`INSERT OR IGNORE INTO done_marks SELECT id, ? FROM exchanges WHERE id = ?`, m.Mention, m.Exchange))
		}
		return err
	})
}

// An Occurrence is an exchange that shows a finding.
type Occurrence struct{ Exchange, Finding int64 }

// Occurrences returns those of the findings that are not dismissed and not about a whole host, in the order of the exchanges.
func (s SiteMap) Occurrences(ctx context.Context) (all []Occurrence, err error) {
	err = s.db.withRawConn(ctx, func(conn *sqlite3.Conn) error {
		row, _, err := conn.Prepare(`SELECT exchange, finding FROM occurrences
			WHERE +finding IN (SELECT id FROM findings WHERE path != '' AND state != 'dismissed')`)
		if err != nil {
			return err
		}
		for row.Step() {
			all = append(all, Occurrence{row.ColumnInt64(0), row.ColumnInt64(1)})
		}
		return cmp.Or(row.Err(), row.Close())
	})
	return all, err
}
