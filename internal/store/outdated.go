package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
)

// isOutdated is an SQL condition on a row of findings: an earlier version of the local checks made it, and the current one
// has not.
const isOutdated = `local_version BETWEEN 1 AND (SELECT version FROM checks) - 1`

// RetireOutdated deals with the findings that only an earlier version of the local checks made, once all their exchanges
// have been checked again. Each is folded with the finding that those exchanges have now under its title. If they have none,
// it was a false alarm and is deleted, unless the tester has had a say in it.
func (c Checks) RetireOutdated(ctx context.Context) error {
	due, err := queryValue[bool](ctx, c.db, `SELECT 1 FROM findings WHERE `+isOutdated+` LIMIT 1`)
	if !due {
		return err
	}
	return c.db.write(ctx, func(tx *transaction) error {
		const waiting = `SELECT finding FROM unchecked JOIN occurrences USING (exchange)`
		outdated, err := collect(ctx, tx, scanFoldable, selectFoldable+`WHERE `+isOutdated+` AND id NOT IN (`+waiting+`) ORDER BY id`)
		if err != nil {
			return err
		}
		successors, err := successorsOfOutdated(tx)
		if err != nil {
			return err
		}
		return retire(tx, outdated, successors)
	})
}

// successorsOfOutdated returns, by an outdated finding's id, the current findings with its title in the first exchange that
// has any.
func successorsOfOutdated(tx *transaction) (map[int64][]int64, error) {
	const query = `SELECT was.finding, was.exchange, now.finding FROM occurrences AS was
		CROSS JOIN findings AS old ON old.id = was.finding AND old.` + isOutdated + `
		CROSS JOIN occurrences AS now ON now.exchange = was.exchange
		CROSS JOIN findings AS new ON new.id = now.finding AND new.local_version = (SELECT version FROM checks)
		WHERE new.title = old.title OR old.edited AND new.cwe = old.cwe AND new.confidence = old.confidence ORDER BY was.exchange`
	successors, first := map[int64][]int64{}, map[int64]int64{}
	err := eachRow(tx.ctx, tx, func(rows *sql.Rows) error {
		var old, exchange, successor int64
		err := rows.Scan(&old, &exchange, &successor)
		first[old] = cmp.Or(first[old], exchange)
		if first[old] == exchange {
			successors[old] = append(successors[old], successor)
		}
		return err
	}, query)
	return successors, err
}

func retire(tx *transaction, outdated []*foldable, successors map[int64][]int64) error {
	heirs := map[int64][]*foldable{} // the outdated findings, by their successor
	var ids, withdrawn []int64
	for _, f := range outdated {
		ids = append(ids, f.id)
		switch next := successors[f.id]; {
		case len(next) == 1 || len(next) > 1 && f.care() == 0: // a verdict never goes to a mere guess at its finding
			heirs[next[0]] = append(heirs[next[0]], f)
		case f.care() == 0:
			withdrawn = append(withdrawn, f.id)
		}
	}
	var folds []fold
	for id, twins := range heirs {
		successor, err := collect(tx.ctx, tx, scanFoldable, selectFoldable+`WHERE id = ?`, id)
		if err != nil {
			return err
		}
		successor[0].unseen = id > twins[len(twins)-1].id
		planned := foldsOf(append(twins, successor...))
		// The successor's texts replace those of the finding that takes it in.
		if i := slices.IndexFunc(planned, func(f fold) bool { return f.from.id == id }); i >= 0 {
			const outdate = `UPDATE findings SET confidence = -1 WHERE id = ? AND NOT ` + isTesters
			planned[0], planned[i] = planned[i], planned[0]
			if err := cmp.Or(tx.exec(outdate, planned[0].into.id), successor[0].store(tx, planned[0].into.id)); err != nil {
				return err
			}
		}
		folds = append(folds, planned...)
	}
	const isListed = ` IN (SELECT value FROM json_each(?))`
	return cmp.Or(
		applyFolds(tx, folds),
		tx.exec(`DELETE FROM evidence WHERE finding`+isListed, idList(withdrawn)),
		tx.exec(`DELETE FROM occurrences WHERE finding`+isListed, idList(withdrawn)),
		tx.exec(`DELETE FROM findings WHERE id`+isListed, idList(withdrawn)),
		tx.exec(`UPDATE findings SET local_version = (SELECT version FROM checks) WHERE id`+isListed, idList(ids)))
}
