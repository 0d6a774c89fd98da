package store

import (
	"context"
	"database/sql"
	"math"
)

// Tested records which tests have been run on which exchanges. The access test records itself, by a trigger.
type Tested struct {
	db        *database
	exchanges Exchanges
}

// TestedForAccess is the name under which Tested lists the access test. Every other name is an active check's.
const TestedForAccess = "access"

// Note records that the named active checks have been run on an exchange.
func (s Tested) Note(ctx context.Context, id int64, checks ...string) error {
	return s.db.write(ctx, func(tx *transaction) error {
		for _, name := range checks {
			if err := tx.exec(`INSERT OR IGNORE INTO tested SELECT id, ? FROM exchanges WHERE id = ?`, name, id); err != nil {
				return err
			}
		}
		return nil
	})
}

// All returns, for each exchange that was tested, the names of its tests in alphabetical order.
func (s Tested) All(ctx context.Context) (map[int64][]string, error) {
	all := map[int64][]string{}
	err := eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var id int64
		var name string
		err := rows.Scan(&id, &name)
		all[id] = append(all[id], name)
		return err
	}, `SELECT exchange, name FROM tested ORDER BY exchange, name`)
	return all, err
}

// Probed returns the exchanges that an active check has been run on, the newest first.
func (s Tested) Probed(ctx context.Context) (probed []Summary, err error) {
	const isProbed = `id IN (SELECT exchange FROM tested WHERE name != '` + TestedForAccess + `' AND exchange BETWEEN ? AND ?)
		ORDER BY id DESC`
	err = s.exchanges.eachSummary(ctx, isProbed, 0, math.MaxInt64, func(one Summary) { probed = append(probed, one) })
	return probed, err
}
