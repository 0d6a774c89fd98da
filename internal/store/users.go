package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/httpmsg"
)

// Users holds what package users has learned from the traffic, and what the tester has decided about it.
type Users struct{ db *database }

// A TrafficMark is a point in the life of the stored traffic.
type TrafficMark struct {
	Generation int64 // rises when nothing that was learned from earlier traffic may be kept, as after Store.Forget
	Exchange   int64 // the highest id
	Change     int64 // counts the changes to stored exchanges
}

// UserStatus says how far the traffic, the checkpoint and the decisions have come.
type UserStatus struct {
	Traffic    TrafficMark
	Checkpoint int64    // the last exchange that the checkpoint covers; 0 if there is none of the version asked for
	Decisions  [2]int64 // differs whenever they do, within one generation
}

// Status is quick enough to ask before every use of what was learned.
func (u Users) Status(ctx context.Context, version int) (s UserStatus, err error) {
	const query = `SELECT generation, (SELECT ifnull(max(id), 0) FROM exchanges),
		(SELECT ifnull(max(position), 0) FROM changed_exchanges), iif(version = ?, exchange, 0),
		(SELECT ifnull(max(id), 0) FROM user_decisions), (SELECT count(*) FROM user_decisions) FROM user_checkpoint`
	err = eachRow(ctx, u.db.cached, func(rows *sql.Rows) error {
		return rows.Scan(&s.Traffic.Generation, &s.Traffic.Exchange, &s.Traffic.Change, &s.Checkpoint, &s.Decisions[0], &s.Decisions[1])
	}, query, version)
	return s, err
}

// Checkpoint returns the stored state and the traffic that it covers. The state is empty if none has that version.
func (u Users) Checkpoint(ctx context.Context, version int) (state []byte, covers TrafficMark, err error) {
	err = eachRow(ctx, u.db, func(rows *sql.Rows) error {
		return rows.Scan(&covers.Generation, &covers.Exchange, &covers.Change, &state)
	}, `SELECT generation, exchange, change, state FROM user_checkpoint WHERE version = ?`, version)
	return state, covers, err
}

// SaveCheckpoint stores a state, unless its generation is over: it may then hold what has been forgotten.
func (u Users) SaveCheckpoint(ctx context.Context, version int, state []byte, covers TrafficMark) error {
	return u.db.writeQuietly(ctx, func(tx *transaction) error {
		return tx.exec(`UPDATE user_checkpoint SET version = ?, exchange = ?, change = ?, state = ? WHERE generation = ?`,
			version, covers.Exchange, covers.Change, state, covers.Generation)
	})
}

// Changed returns the exchanges up to one mark that have changed or been dropped between that mark and a later one.
func (u Users) Changed(ctx context.Context, from, to TrafficMark) ([]int64, error) {
	if from.Change == to.Change {
		return nil, nil
	}
	return collect(ctx, u.db.cached, scanID,
		`SELECT exchange FROM changed_exchanges WHERE position > ? AND position <= ? AND +exchange <= ? ORDER BY position`,
		from.Change, to.Change, from.Exchange)
}

// ReadTraffic calls visit for the exchanges with ids from first to last, without their notes and drafts. The messages
// are valid only during the call, and visit must not use the store.
func (u Users) ReadTraffic(ctx context.Context, first, last int64, visit func(httpmsg.Exchange)) error {
	return u.db.withRawConn(ctx, func(conn *sqlite3.Conn) error {
		row, _, err := conn.Prepare(`SELECT exchanges.id, time, source, host, port, tls, partial, stripped, ` + messageColumns + `
			FROM exchanges JOIN messages USING (id)` + joinBodies + ` WHERE exchanges.id BETWEEN ? AND ? ORDER BY exchanges.id`)
		if err != nil {
			return err
		}
		err = errors.Join(row.BindInt64(1, first), row.BindInt64(2, last))
		var x httpmsg.Exchange
		for err == nil && row.Step() {
			x = httpmsg.Exchange{
				ID:       row.ColumnInt64(0),
				Time:     time.UnixMilli(row.ColumnInt64(1)),
				Source:   httpmsg.Source(row.ColumnText(2)),
				Target:   httpmsg.Target{Host: row.ColumnText(3), Port: row.ColumnInt(4), TLS: row.ColumnBool(5)},
				Partial:  partialOf(row.ColumnInt64(6)),
				Stripped: row.ColumnBool(7),
				Request:  x.Request,
				Response: x.Response,
			}
			err = messagesAt(row, 8).unpackInto(&x, u.db.codec)
			if err == nil {
				visit(x)
			}
		}
		return cmp.Or(err, row.Err(), row.Close())
	})
}

// A UserDecision is something that the tester has said about a user, who is given by some of their exchanges.
// It is deleted when all the exchanges of either of its users are forgotten.
type UserDecision struct {
	ID             int64 // zero until stored
	Kind           string
	Subject, Other []int64
	Text           string
}

// Decisions returns the decisions, oldest first.
func (u Users) Decisions(ctx context.Context) ([]UserDecision, error) {
	return collect(ctx, u.db.cached, func(rows *sql.Rows) (d UserDecision, err error) {
		var subject, other []byte
		err = rows.Scan(&d.ID, &d.Kind, &subject, &other, &d.Text)
		return d, cmp.Or(err, json.Unmarshal(subject, &d.Subject), json.Unmarshal(other, &d.Other))
	}, `SELECT id, kind, subject, other, text FROM user_decisions ORDER BY id`)
}

// Decide adds a decision.
func (u Users) Decide(ctx context.Context, d UserDecision) error {
	return u.db.write(ctx, func(tx *transaction) error {
		return tx.exec(`INSERT INTO user_decisions (kind, subject, other, text) VALUES (?, ?, ?, ?)`,
			d.Kind, idList(d.Subject), idList(d.Other), d.Text)
	})
}

// Undo deletes decisions.
func (u Users) Undo(ctx context.Context, ids []int64) error {
	return u.db.write(ctx, func(tx *transaction) error {
		return tx.exec(`DELETE FROM user_decisions WHERE id IN `+listed, idList(ids))
	})
}

// forgetUsers voids the checkpoint, and takes the exchanges in an idList out of the decisions.
func forgetUsers(tx *transaction, list string) error {
	staying := func(column string) string {
		return `(SELECT json_group_array(value) FROM json_each(` + column + `) WHERE value NOT IN ` + listed + `)`
	}
	return cmp.Or(
		tx.exec(`UPDATE user_checkpoint SET generation = generation + 1, exchange = 0, change = 0, state = x''`),
		tx.exec(`DELETE FROM user_decisions WHERE `+staying("subject")+` = '[]' OR other != '[]' AND `+staying("other")+` = '[]'`,
			list),
		tx.exec(`UPDATE user_decisions SET subject = `+staying("subject")+`, other = `+staying("other"), list))
}

// Makers tells who made each exchange.
type Makers interface {
	// NameOfMaker returns the name of the user who made an exchange, or "".
	NameOfMaker(exchange int64) string
}

// FindMakersWith says where every query on this store gets the users for "~user" from.
func (u Users) FindMakersWith(current func(context.Context) (Makers, error)) {
	u.db.makers.Store(&current)
}

// NoMakers knows no user.
type NoMakers struct{}

// NameOfMaker returns "".
func (NoMakers) NameOfMaker(int64) string { return "" }

// Makers returns who made each exchange, as far as the traffic has come. It knows nobody before FindMakersWith.
func (u Users) Makers(ctx context.Context) (Makers, error) {
	current := u.db.makers.Load()
	if current == nil {
		return NoMakers{}, nil
	}
	return (*current)(ctx)
}
