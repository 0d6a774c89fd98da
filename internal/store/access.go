package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"belay/internal/access"
	"belay/internal/finding"
)

// Access holds the last access test, and which access the tester has accepted.
type Access struct{ db *database }

// An AccessTest says how far the last access test has come. The zero value is none.
type AccessTest struct {
	Started  time.Time
	Finished bool
	plan     digest
}

// IsOf reports whether the test began with this description of what was asked for.
func (t AccessTest) IsOf(plan string) bool { return t.plan == digestOfPair(nil, []byte(plan)) }

// Test returns the state of the last access test.
func (a Access) Test(ctx context.Context) (test AccessTest, err error) {
	err = eachRow(ctx, a.db, func(rows *sql.Rows) error {
		var plan []byte
		var millis int64
		err := rows.Scan(&plan, &millis, &test.Finished)
		copy(test.plan[:], plan)
		test.Started = time.UnixMilli(millis)
		return err
	}, `SELECT plan, started, finished FROM access_test`)
	return test, err
}

// Begin replaces the last test with a new one. Plan describes what was asked for, and is kept only as a digest.
func (a Access) Begin(ctx context.Context, plan string, cells []access.Cell) error {
	d := digestOfPair(nil, []byte(plan))
	return a.db.write(ctx, func(tx *transaction) error {
		return cmp.Or(
			tx.exec(`INSERT OR REPLACE INTO access_test VALUES (1, ?, ?, 0)`, d[:], time.Now().UnixMilli()),
			tx.exec(`DELETE FROM access_cells`),
			putCells(tx, cells))
	})
}

// Put stores cells of the test, each in the place of the one with the same exchange and user.
func (a Access) Put(ctx context.Context, cells ...access.Cell) error {
	return a.db.write(ctx, func(tx *transaction) error { return putCells(tx, cells) })
}

// Finish notes that the test has nothing left to send.
func (a Access) Finish(ctx context.Context) error {
	return a.db.write(ctx, func(tx *transaction) error { return tx.exec(`UPDATE access_test SET finished = 1`) })
}

// putCells leaves out a cell if one of its exchanges has been forgotten meanwhile.
func putCells(tx *transaction, cells []access.Cell) error {
	const put = `INSERT INTO access_cells SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11
		WHERE NOT EXISTS (SELECT 1 FROM forgotten WHERE id IN (?1, ?4, ?5))
		ON CONFLICT DO UPDATE
		SET (owner, baseline, sent, verdict, reason, shown, finding, pending, key) = (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)`
	for _, c := range cells {
		shown, _ := json.Marshal(c.Shown) // strings always encode
		err := tx.exec(put, c.Exchange, c.As, c.Owner, c.Baseline, c.Sent,
			string(c.Verdict), c.Reason, shown, c.Finding, c.Pending, cellKey(c))
		if err != nil {
			return err
		}
	}
	return nil
}

func cellKey(c access.Cell) []byte {
	d := digestOfPair(fmt.Appendf(nil, "%q %q %s", c.Owner, c.As, c.Method), []byte(c.URL()))
	return d[:]
}

// Cells returns the cells of the last test, in the order in which they were planned.
func (a Access) Cells(ctx context.Context) ([]access.Cell, error) {
	const query = `SELECT exchange, baseline, sent, method, host, port, tls, path, owner, as_user, verdict, reason, shown, finding,
		pending, key IN access_expected FROM access_cells JOIN exchanges ON id = exchange ORDER BY access_cells.rowid`
	return collect(ctx, a.db, func(rows *sql.Rows) (c access.Cell, err error) {
		var shown []byte
		err = rows.Scan(&c.Exchange, &c.Baseline, &c.Sent, &c.Method, &c.Target.Host, &c.Target.Port, &c.Target.TLS, &c.Path,
			&c.Owner, &c.As, &c.Verdict, &c.Reason, &shown, &c.Finding, &c.Pending, &c.Expected)
		if c.Expected && (c.Verdict == access.Exposed || c.Verdict == access.Unsure) {
			c.Verdict, c.Reason = access.Shared, "the tester marked this as expected"
		}
		err = cmp.Or(err, json.Unmarshal(shown, &c.Shown))
		return c, err
	}, query)
}

// Expect keeps, or takes back, the tester's word that a cell's access is meant. It holds for later tests too.
// The cell's finding is dismissed once none of its exposed cells is left, and is open again when one returns.
func (a Access) Expect(ctx context.Context, c access.Cell, expected bool) error {
	const unexpected = `EXISTS (SELECT 1 FROM access_cells WHERE finding = ?1 AND verdict = ?2 AND key NOT IN access_expected)`
	// The key is read and not worked out again, since an import may have settled the cell's scheme or port meanwhile.
	const key = `SELECT key FROM access_cells WHERE exchange = ? AND as_user = ?`
	change, was, now, when := `DELETE FROM access_expected WHERE key IN (`+key+`)`, finding.Dismissed, finding.Open, unexpected
	if expected {
		change, was, now, when = `INSERT OR IGNORE INTO access_expected `+key, finding.Open, finding.Dismissed, `NOT `+unexpected
	}
	return a.db.write(ctx, func(tx *transaction) error {
		const wasExposed = `EXISTS (SELECT 1 FROM access_cells WHERE exchange = ?5 AND as_user = ?6 AND verdict = ?2)`
		return cmp.Or(
			tx.exec(change, c.Exchange, c.As),
			tx.exec(`UPDATE findings SET state = ?4, judged = 1 WHERE id = ?1 AND state = ?3 AND `+wasExposed+` AND `+when,
				c.Finding, string(access.Exposed), string(was), string(now), c.Exchange, c.As))
	})
}
