package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"

	"belay/internal/httpmsg"
)

// Summary is what a list shows of an exchange.
type Summary struct {
	ID      int64
	Time    time.Time
	Source  httpmsg.Source
	Target  httpmsg.Target
	Guessed bool
	Method  string
	Path    string // with the query
	Status  int    // 0 with no response
	Type    string // the response's media type
	Size    int    // of the response's body, as captured
	Partial httpmsg.Partial
}

// URL returns the address that the request asked for.
func (s Summary) URL() string { return s.Target.URL(s.Path) }

// Summarize returns the summary of x.
func Summarize(x httpmsg.Exchange) Summary {
	request, response := httpmsg.Parse(x.Request), httpmsg.Parse(x.Response)
	return Summary{
		ID: x.ID, Time: x.Time, Source: x.Source, Target: x.Target, Guessed: x.Guessed, Partial: x.Partial,
		Method: request.Method(), Path: request.Path(),
		Status: response.Status(), Type: response.MediaType(), Size: len(response.Body),
	}
}

// ErrNotFound says that no exchange has an id.
var ErrNotFound = errors.New("no such exchange")

const selectExchange = `SELECT time, source, host, port, tls, guessed, partial, stripped, note, request, response, draft, draft_mode, draft_base,
	ifnull(annotation, ''), ifnull(annotation_mode, '') FROM exchanges JOIN messages USING (id) LEFT JOIN annotations USING (id) WHERE id = ?`

// Get returns the exchange with the given id.
func (s Exchanges) Get(ctx context.Context, id int64) (httpmsg.Exchange, error) {
	statement, err := s.often.statement(ctx, selectExchange)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return httpmsg.Exchange{ID: id}, explain(err)
	}
	return scanExchange(statement.QueryRowContext(context.WithoutCancel(ctx), id), id)
}

// Each is Find for whole exchanges.
// It reads only those that want accepts, and skips any that is deleted meanwhile.
func (s Exchanges) Each(ctx context.Context, q Query, want func(Summary) bool) iter.Seq2[httpmsg.Exchange, error] {
	return func(yield func(httpmsg.Exchange, error) bool) {
		for summary, err := range s.Exchanges.Find(ctx, q) {
			var x httpmsg.Exchange
			if err = cmp.Or(err, ctx.Err()); err == nil {
				if !want(summary) {
					continue
				}
				x, err = s.Exchanges.Get(ctx, summary.ID)
			}
			if !errors.Is(err, ErrNotFound) && (!yield(x, err) || err != nil) {
				return
			}
		}
	}
}

func scanExchange(row *sql.Row, id int64) (httpmsg.Exchange, error) {
	x := httpmsg.Exchange{ID: id}
	var millis int64
	err := row.Scan(&millis, &x.Source,
		&x.Target.Host, &x.Target.Port, &x.Target.TLS, &x.Guessed, (*partialColumn)(&x.Partial), &x.Stripped,
		&x.Note, &x.Request, &x.Response, &x.Draft.Text, &x.Draft.Stamp, &x.Draft.Base,
		&x.Annotation.Text, &x.Annotation.Stamp)
	if errors.Is(err, sql.ErrNoRows) {
		return x, fmt.Errorf("#%d: %w; the history lists the ids", id, ErrNotFound)
	}
	x.Time = time.UnixMilli(millis)
	return x, explain(err)
}

// Missing returns the ids of those rows that are no longer stored. Unlike Forgot, it counts a request that was taken back unsent.
func (s Exchanges) Missing(ctx context.Context, of []Summary) ([]int64, error) {
	ids := make([]int64, len(of))
	for i, row := range of {
		ids[i] = row.ID
	}
	list, _ := json.Marshal(ids)
	return collect(ctx, &s.often, scanID, `SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM exchanges WHERE exchanges.id = value)`, string(list))
}

// Count returns the number of exchanges.
func (s Exchanges) Count(ctx context.Context) (n int, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT count(*) FROM exchanges`).Scan(&n)
	return n, explain(err)
}

// Range selects exchanges by id. Its zero value is all of them, oldest first.
type Range struct {
	NewestFirst bool
	From        int64 // the first id to consider; 0 starts at the end that comes first
}

// Summaries walks r. It reads a page at a time, so a slow consumer holds no
// lock and little memory.
func (s Exchanges) Summaries(ctx context.Context, r Range) iter.Seq2[Summary, error] {
	return s.Exchanges.Find(ctx, Query{Range: r})
}

// pages walks r a few summaries at a time. Each page is valid until the next.
func (s *Store) pages(ctx context.Context, r Range) iter.Seq2[[]Summary, error] {
	const size = 256
	order, step, from := `id >= ? ORDER BY id LIMIT ?`, int64(1), r.From
	if r.NewestFirst {
		order, step, from = `id <= ? ORDER BY id DESC LIMIT ?`, -1, cmp.Or(from, math.MaxInt64)
	}
	return func(yield func([]Summary, error) bool) {
		var page []Summary
		for next := from; ; next = page[size-1].ID + step {
			page = page[:0]
			err := s.eachSummary(ctx, order, next, size, func(one Summary) { page = append(page, one) })
			if !yield(page, err) || err != nil || len(page) < size {
				return
			}
		}
	}
}

// eachSummary reads the rows that a condition with two parameters selects.
func (s *Store) eachSummary(ctx context.Context, condition string, first, second int64, do func(Summary)) error {
	return s.directly(ctx, func(conn *sqlite3.Conn) error {
		row, _, err := conn.Prepare(`SELECT id, time, source, host, port, tls, guessed, method, path, status, type, size, partial
			FROM exchanges WHERE ` + condition)
		if err != nil {
			return err
		}
		err = errors.Join(row.BindInt64(1, first), row.BindInt64(2, second))
		for err == nil && row.Step() {
			do(Summary{
				ID: row.ColumnInt64(0), Time: time.UnixMilli(row.ColumnInt64(1)), Source: httpmsg.Source(row.ColumnText(2)),
				Target:  httpmsg.Target{Host: row.ColumnText(3), Port: row.ColumnInt(4), TLS: row.ColumnBool(5)},
				Guessed: row.ColumnBool(6), Method: row.ColumnText(7), Path: row.ColumnText(8),
				Status: row.ColumnInt(9), Type: row.ColumnText(10), Size: row.ColumnInt(11), Partial: partialOf(row.ColumnInt64(12)),
			})
		}
		return cmp.Or(err, row.Err(), row.Close())
	})
}

// directly lends SQLite's own connection, which spares a long read the copies that database/sql makes.
func (s *Store) directly(ctx context.Context, do func(*sqlite3.Conn) error) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return explain(err)
	}
	defer func() { _ = conn.Close() }()
	return explain(conn.Raw(func(raw any) error { return do(raw.(driver.Conn).Raw()) }))
}

// A querier is the database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func collect[T any](ctx context.Context, from querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := from.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, explain(err)
	}
	defer func() { _ = rows.Close() }()
	var all []T
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, explain(err)
		}
		all = append(all, one)
	}
	return all, explain(rows.Err())
}
