package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/httpmsg"
	"belay/internal/store/bodyblob"
)

// Exchanges holds the captured requests and responses.
type Exchanges struct{ db *database }

// ErrNotFound says that no exchange has an id.
var ErrNotFound = errors.New("no such exchange")

// Add stores x as a new exchange and returns its id.
func (e Exchanges) Add(ctx context.Context, x httpmsg.Exchange) (id int64, err error) {
	err = writeExchanges(ctx, e.db, func(w *exchangeWriter) error {
		id, err = w.insert(x, digestOf(x))
		return err
	})
	return id, err
}

// Annotate keeps a model's note with exchanges, in the place of any earlier note.
func (e Exchanges) Annotate(ctx context.Context, ids []int64, note httpmsg.Draft) error {
	return e.db.write(ctx, func(tx *transaction) error {
		for _, id := range ids {
			if err := tx.exec(`INSERT OR REPLACE INTO annotations VALUES (?, ?, ?)`, id, note.Text, note.Provenance); err != nil {
				return err
			}
		}
		return nil
	})
}

const selectExchange = `SELECT burp_number, time, source, host, port, tls, guessed, partial, stripped, note,
	draft, draft_mode, draft_base, ifnull(annotation, ''), ifnull(annotation_mode, ''), ` + messageColumns + `
	FROM exchanges JOIN messages USING (id) LEFT JOIN annotations USING (id)` + joinBodies + ` WHERE exchanges.id = ?`

// Get returns the exchange with the given id.
func (e Exchanges) Get(ctx context.Context, id int64) (httpmsg.Exchange, error) {
	statement, err := e.db.cached.statement(ctx, selectExchange)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return httpmsg.Exchange{ID: id}, explain(err)
	}
	return scanExchange(statement.QueryRowContext(context.WithoutCancel(ctx), id), id, e.db.codec)
}

func scanExchange(row *sql.Row, id int64, codec bodyblob.Codec) (httpmsg.Exchange, error) {
	x := httpmsg.Exchange{ID: id}
	var stored storedMessages
	var millis int64
	err := row.Scan(stored.after(&x.Number, &millis, &x.Source,
		&x.Target.Host, &x.Target.Port, &x.Target.TLS, &x.Guessed, (*partialColumn)(&x.Partial), &x.Stripped,
		&x.Note, &x.Draft.Text, &x.Draft.Provenance, &x.Draft.Base,
		&x.Annotation.Text, &x.Annotation.Provenance)...)
	if errors.Is(err, sql.ErrNoRows) {
		return x, fmt.Errorf("#%d: %w; the history lists the ids", id, ErrNotFound)
	}
	if err != nil {
		return x, explain(err)
	}
	x.Time = time.UnixMilli(millis)
	err = stored.unpackInto(&x, codec)
	return x, err
}

// Count returns the number of exchanges.
func (e Exchanges) Count(ctx context.Context) (int, error) {
	return queryValue[int](ctx, e.db, `SELECT count(*) FROM exchanges`)
}

// Summaries walks the exchanges in r. It reads a page at a time, so a slow consumer holds no lock and little memory.
func (e Exchanges) Summaries(ctx context.Context, r Range) iter.Seq2[Summary, error] {
	return e.Find(ctx, Query{Range: r})
}

// Find walks the exchanges that q selects. It reads messages only as the filter needs them.
func (e Exchanges) Find(ctx context.Context, q Query) iter.Seq2[Summary, error] {
	return func(yield func(Summary, error) bool) {
		matcher := e.NewMatcher(q)
		defer matcher.Finish()
		for page, err := range e.pages(ctx, q.Range) {
			if err != nil {
				yield(Summary{}, err)
				return
			}
			for i, err := range matcher.All(ctx, len(page), func(i int) Summary { return page[i] }) {
				if err != nil {
					yield(Summary{}, err)
					return
				}
				if !yield(page[i], nil) {
					return
				}
			}
		}
	}
}

// Each is Find for whole exchanges. It reads only those that want accepts, and skips any that is deleted meanwhile.
func (e Exchanges) Each(ctx context.Context, q Query, want func(Summary) bool) iter.Seq2[httpmsg.Exchange, error] {
	return func(yield func(httpmsg.Exchange, error) bool) {
		for summary, err := range e.Find(ctx, q) {
			var x httpmsg.Exchange
			err = cmp.Or(err, ctx.Err())
			if err == nil {
				if !want(summary) {
					continue
				}
				x, err = e.Get(ctx, summary.ID)
			}
			if errors.Is(err, ErrNotFound) {
				continue
			}
			if !yield(x, err) || err != nil {
				return
			}
		}
	}
}

// pages walks r a few summaries at a time. Each page is valid until the next.
func (e Exchanges) pages(ctx context.Context, r Range) iter.Seq2[[]Summary, error] {
	const size = 256
	order := `id >= ? ORDER BY id LIMIT ?`
	from, step := r.From, int64(1)
	if r.NewestFirst {
		order = `id <= ? ORDER BY id DESC LIMIT ?`
		from, step = cmp.Or(from, math.MaxInt64), -1
	}
	return func(yield func([]Summary, error) bool) {
		var page []Summary
		for next := from; ; next = page[size-1].ID + step {
			page = page[:0]
			err := e.eachSummary(ctx, order, next, size, func(one Summary) { page = append(page, one) })
			if !yield(page, err) || err != nil || len(page) < size {
				return
			}
		}
	}
}

// eachSummary reads the rows that an SQL condition with two parameters selects.
func (e Exchanges) eachSummary(ctx context.Context, condition string, first, second int64, do func(Summary)) error {
	return e.db.withRawConn(ctx, func(conn *sqlite3.Conn) error {
		row, _, err := conn.Prepare(`SELECT id, time, source, host, port, tls, guessed, method, path, status, type, size, partial,
			burp_number FROM exchanges WHERE ` + condition)
		if err != nil {
			return err
		}
		err = errors.Join(row.BindInt64(1, first), row.BindInt64(2, second))
		for err == nil && row.Step() {
			do(Summary{
				ID:      row.ColumnInt64(0),
				Time:    time.UnixMilli(row.ColumnInt64(1)),
				Source:  httpmsg.Source(row.ColumnText(2)),
				Target:  httpmsg.Target{Host: row.ColumnText(3), Port: row.ColumnInt(4), TLS: row.ColumnBool(5)},
				Guessed: row.ColumnBool(6),
				Method:  row.ColumnText(7),
				Path:    row.ColumnText(8),
				Status:  row.ColumnInt(9),
				Type:    row.ColumnText(10),
				Size:    row.ColumnInt(11),
				Partial: partialOf(row.ColumnInt64(12)),
				Number:  row.ColumnInt64(13),
			})
		}
		return cmp.Or(err, row.Err(), row.Close())
	})
}

// Missing returns the ids of the summaries whose exchanges are no longer stored.
// Unlike AnyForgotten, it counts a request that was dropped unsent.
func (e Exchanges) Missing(ctx context.Context, of []Summary) ([]int64, error) {
	ids := make([]int64, len(of))
	for i, summary := range of {
		ids[i] = summary.ID
	}
	return collect(ctx, e.db.cached, scanID,
		`SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM exchanges WHERE exchanges.id = value)`, idList(ids))
}

// AnyForgotten reports whether Store.Forget has deleted any of the exchanges.
func (e Exchanges) AnyForgotten(ctx context.Context, ids []int64) (bool, error) {
	forgotten, err := forgottenAmong(ctx, e.db, ids)
	return len(forgotten) > 0, err
}

// BlockSize is the number of ids in a Block. The triggers that fill the table "altered" have the same number in them.
const BlockSize = 512

// A Block is one version of a run of BlockSize exchange ids. Its value changes whenever an exchange in the run
// is added, changed or deleted, so a cache of summaries need read again only the blocks that differ.
type Block struct{ lastID, changes int64 }

// Number returns the position of the block among all blocks, from 0.
func (b Block) Number() int { return int(b.lastID / BlockSize) }

// Len returns how many exchanges the block has at most.
func (b Block) Len() int { return int(b.lastID%BlockSize) + 1 }

// Blocks returns the current version of each block, oldest first. There is always at least one.
func (e Exchanges) Blocks(ctx context.Context) ([]Block, error) {
	newest, err := queryValue[int64](ctx, e.db.cached, `SELECT ifnull(max(id), 0) FROM exchanges`)
	if err != nil {
		return nil, err
	}
	blocks := make([]Block, newest/BlockSize+1)
	for i := range blocks {
		blocks[i].lastID = min(newest, int64(i+1)*BlockSize-1)
	}
	err = eachRow(ctx, e.db.cached, func(rows *sql.Rows) error {
		var number, changes int64
		err := rows.Scan(&number, &changes)
		blocks[number].changes = changes
		return err
	}, `SELECT shelf, times FROM altered WHERE shelf < ?`, len(blocks))
	return blocks, err
}

// ReadBlock calls do for each exchange of a block, newest first. What it reads is at least as new as b.
func (e Exchanges) ReadBlock(ctx context.Context, b Block, do func(Summary)) error {
	return e.eachSummary(ctx, `id BETWEEN ? AND ? ORDER BY id DESC`, int64(b.Number())*BlockSize, b.lastID, do)
}
