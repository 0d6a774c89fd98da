package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"iter"
	"math"
)

// listed is SQL for the ids in a statement's first parameter, which comes from idList.
const listed = `(SELECT value FROM json_each(?1))`

// idList returns ids as a JSON list, so that one parameter can hold any number of them.
func idList(ids []int64) string {
	if len(ids) == 0 {
		return "[]"
	}
	list, _ := json.Marshal(ids) // numbers always encode
	return string(list)
}

// An idSet takes about a bit for each id, where ids are close together.
type idSet map[int64]uint64

func (s idSet) add(id int64)      { s[id/64] |= 1 << (id % 64) }
func (s idSet) has(id int64) bool { return s[id/64]&(1<<(id%64)) != 0 }

// A querier is the database, its statement cache or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// eachRow calls visit for each row of a query, until visit fails.
func eachRow(ctx context.Context, from querier, visit func(*sql.Rows) error, query string, args ...any) error {
	rows, err := from.QueryContext(ctx, query, args...)
	if err != nil {
		return explain(err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return explain(err)
		}
	}
	return explain(rows.Err())
}

// collect returns what scan makes of each row of a query, or nothing if there is an error.
func collect[T any](ctx context.Context, from querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	var all []T
	err := eachRow(ctx, from, func(rows *sql.Rows) error {
		one, err := scan(rows)
		all = append(all, one)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// queryValue returns the value of a query that selects one column of at most one row, or the zero value if it selects none.
func queryValue[T any](ctx context.Context, from querier, query string, args ...any) (value T, err error) {
	err = eachRow(ctx, from, func(rows *sql.Rows) error { return rows.Scan(&value) }, query, args...)
	return value, err
}

func scanID(rows *sql.Rows) (id int64, err error) {
	err = rows.Scan(&id)
	return id, err
}

// newestFirst walks a table a page at a time. scan fills in one item, and returns a pointer to its id.
func newestFirst[T any](
	ctx context.Context, from querier, query string, scan func(*sql.Rows, *T) (*int64, error),
) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for before := int64(math.MaxInt64); ; {
			page, err := collect(ctx, from, func(rows *sql.Rows) (item T, err error) {
				id, err := scan(rows, &item)
				before = *id
				return item, err
			}, query+` WHERE id < ? ORDER BY id DESC LIMIT 32`, before)
			if err != nil {
				yield(*new(T), err)
			}
			if len(page) == 0 {
				return
			}
			for _, item := range page {
				if !yield(item, nil) {
					return
				}
			}
		}
	}
}
