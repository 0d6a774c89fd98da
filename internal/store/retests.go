package store

import (
	"cmp"
	"context"
	"database/sql"
	"net/http"
	"time"

	"belay/internal/access"
	"belay/internal/finding"
	"belay/internal/httpmsg"
)

// AddRetest records what a later try of a finding showed. The finding may have been folded into another meanwhile.
func (s Findings) AddRetest(ctx context.Context, id int64, r finding.Retest) error {
	return s.db.write(ctx, func(tx *transaction) error {
		added, err := tx.id(`INSERT INTO retests SELECT id, ?2, ?3, ?4 FROM findings
			WHERE id = ifnull((SELECT finding FROM folded WHERE folded.id = ?1), ?1) RETURNING finding`,
			id, r.Time.UnixMilli(), r.Fixed, r.Exchange)
		if added == 0 {
			return cmp.Or(err, ErrNoFinding)
		}
		return err
	})
}

// fixedSince is an SQL expression for the time of the last retest of the row of findings, if that says "fixed".
const fixedSince = `(SELECT iif(fixed, time, NULL) FROM retests WHERE finding = findings.id
	ORDER BY time DESC, rowid DESC LIMIT 1)`

// noteRelapse records "still there" for a finding that counts as fixed, if a repeat of it shows in an exchange that was made
// since. A mere lead that joins a proved finding shows nothing: a mended page still reflects its input.
func noteRelapse(tx *transaction, id int64, repeat finding.Finding) error {
	since, err := tx.id(`SELECT ifnull(`+fixedSince+`, 0) FROM findings WHERE id = ? AND (? OR confidence <= ?)`,
		id, repeat.Severity > finding.Info, repeat.Confidence)
	if since == 0 {
		return err
	}
	for _, e := range repeat.Evidence {
		made, err := timeMade(tx, e.Exchange)
		if err != nil {
			return err
		}
		if made > since { // a finding that includes this one is no longer fixed either
			return tx.exec(`INSERT INTO retests SELECT id, ?2, 0, ?3 FROM findings WHERE `+fixedSince+` < ?2
				AND (id = ?1 OR length(includes) > 0 AND ?1 IN (SELECT value FROM json_each(CAST(includes AS TEXT))))
				AND NOT EXISTS (SELECT 1 FROM retests WHERE finding = findings.id AND exchange = ?3)`, id, made, e.Exchange)
		}
	}
	return nil
}

// timeMade returns when an exchange was made, in Unix milliseconds, or 0 if that is not known. The time of its arrival would
// make old traffic new, so the response's Date stands in where the source recorded none.
func timeMade(tx *transaction, exchange int64) (int64, error) {
	made, err := tx.id(`SELECT iif(captured IS NULL AND source != ?, -1, time) FROM exchanges WHERE id = ?`,
		string(httpmsg.FromBelay), exchange)
	if made >= 0 {
		return min(made, time.Now().UnixMilli()), err
	}
	statement, err := tx.prepare(selectExchange)
	if err != nil {
		return 0, err
	}
	x, err := scanExchange(statement.QueryRowContext(tx.ctx, exchange), exchange, tx.codec)
	if date, unreadable := http.ParseTime(httpmsg.Parse(x.Response).Get("Date")); unreadable == nil {
		return min(date.UnixMilli(), x.Time.UnixMilli()), err
	}
	return 0, err
}

func (s Findings) retests(ctx context.Context, id int64) ([]finding.Retest, error) {
	return collect(ctx, s.db, func(rows *sql.Rows) (r finding.Retest, err error) {
		var millis int64
		err = rows.Scan(&millis, &r.Fixed, &r.Exchange)
		r.Time = time.UnixMilli(millis)
		return r, err
	}, `SELECT time, fixed, exchange FROM retests WHERE finding = ? ORDER BY time, rowid`, id)
}

// Exchanges returns the ids of all the exchanges that show a finding, the oldest first.
func (s Findings) Exchanges(ctx context.Context, id int64) ([]int64, error) {
	return collect(ctx, s.db, scanID, `SELECT exchange FROM occurrences WHERE finding = ? ORDER BY exchange`, id)
}

// IsExpected reports whether the tester has ever marked a cell's access as meant. The cell need not be of the last test.
func (a Access) IsExpected(ctx context.Context, c access.Cell) (bool, error) {
	return queryValue[bool](ctx, a.db, `SELECT 1 FROM access_expected WHERE key = ?`, cellKey(c))
}
