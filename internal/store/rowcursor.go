package store

import (
	"cmp"

	"github.com/ncruces/go-sqlite3"
)

// A rowCursor reads the rows of a table by id. While each id follows the last, it steps there, at half the cost of a search.
type rowCursor struct {
	conn      *sqlite3.Conn
	query     string
	step      int64         // 1 or -1
	statement *sqlite3.Stmt // nil before the first row
	next      int64         // the id that a step may lead to; 0 if the statement is on no row
}

// newRowCursor returns a cursor for a query that selects all rows of a table, with the id as the first column.
func newRowCursor(conn *sqlite3.Conn, query string, newestFirst bool) *rowCursor {
	if newestFirst {
		return &rowCursor{conn: conn, query: query + ` WHERE id <= ? ORDER BY id DESC`, step: -1}
	}
	return &rowCursor{conn: conn, query: query + ` WHERE id >= ? ORDER BY id`, step: 1}
}

// row returns a statement that is on the row with an id, or nil if there is none. It is valid until the next call.
func (c *rowCursor) row(id int64) (_ *sqlite3.Stmt, err error) {
	if c.statement == nil {
		c.statement, _, err = c.conn.Prepare(c.query)
		if err != nil {
			return nil, err
		}
	}
	row := c.statement
	if id != c.next {
		err = cmp.Or(row.Reset(), row.BindInt64(1, id))
	}
	c.next = 0
	if err != nil || !row.Step() || row.ColumnInt64(0) != id {
		return nil, cmp.Or(err, row.Err())
	}
	c.next = id + c.step
	return row, nil
}

func (c *rowCursor) close() error { return c.statement.Close() }
