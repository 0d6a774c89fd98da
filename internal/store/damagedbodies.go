package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"

	"belay/internal/httpmsg"
	"belay/internal/store/bodyblob"
)

// eachStored calls visit for the messages of the exchanges that meet an SQL condition. They are valid only during the call.
func eachStored(
	ctx context.Context, from querier, visit func(id int64, m storedMessages) error, condition string, args ...any,
) error {
	return eachRow(ctx, from, func(rows *sql.Rows) error {
		var id int64
		var stored storedMessages
		if err := rows.Scan(stored.borrowedAfter(&id)...); err != nil {
			return err
		}
		return visit(id, stored)
	}, `SELECT messages.id, `+messageColumns+` FROM messages`+joinBodies+` WHERE `+condition, args...)
}

// checkBodies returns the error of the first exchange with a damaged body.
func checkBodies(ctx context.Context, db *database) error {
	var x httpmsg.Exchange
	return eachStored(ctx, db, func(id int64, m storedMessages) error {
		x.ID = id
		return m.unpackInto(&x, db.codec)
	}, `true`)
}

// dropDamagedBodies makes exchanges readable again, as partial ones without their damaged bodies. It reports whether any had one.
func dropDamagedBodies(ctx context.Context, db *database, ids []int64) (dropped bool, err error) {
	var buffer []byte
	isDamaged := func(m storedMessage) bool {
		var err error
		buffer, err = m.appendTo(buffer[:0], db.codec)
		return errors.Is(err, bodyblob.ErrDamaged)
	}
	err = db.write(ctx, func(tx *transaction) error {
		damaged := map[int64]httpmsg.Partial{}
		err := eachStored(tx.ctx, tx, func(id int64, m storedMessages) error {
			if lost := (httpmsg.Partial{Request: isDamaged(m.request), Response: isDamaged(m.response)}); lost.Any() {
				damaged[id] = lost
			}
			return nil
		}, `messages.id IN `+listed, idList(ids))
		for id, lost := range damaged {
			err = cmp.Or(err,
				tx.exec(`UPDATE exchanges SET partial = partial | ? WHERE id = ?`, partialColumn(lost), id),
				tx.exec(`UPDATE messages SET request_body = iif(?, 0, request_body), response_body = iif(?, 0, response_body) WHERE id = ?`,
					lost.Request, lost.Response, id))
		}
		dropped = len(damaged) > 0
		return err
	})
	return dropped, err
}
