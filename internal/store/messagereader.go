package store

import (
	"cmp"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/store/bodyblob"
)

// A messageReader reads many messages in one transaction, and their bodies only on demand.
type messageReader struct {
	conn             *sqlite3.Conn
	unpacked         *unpackedBodies
	messages, bodies *rowCursor
	txn              *sqlite3.Txn // nil before the first read
	bytes            int          // how much it has read
}

// newMessageReader returns a reader that is quickest for exchanges in the order of the n summaries.
func newMessageReader(conn *sqlite3.Conn, unpacked *unpackedBodies, n int, summary func(int) Summary) *messageReader {
	const messages = `SELECT id, request_inline, request_body, response_inline, response_body, draft_mode FROM messages`
	newestFirst := n > 1 && summary(n-1).ID < summary(0).ID
	return &messageReader{
		conn: conn, unpacked: unpacked,
		messages: newRowCursor(conn, messages, newestFirst), bodies: newRowCursor(conn, `SELECT id, blob FROM bodies`, newestFirst),
	}
}

// read returns an exchange's messages without their blobs, which are valid until it is called again.
func (r *messageReader) read(id int64) (m storedMessages, err error) {
	if r.txn == nil {
		r.txn = new(r.conn.Begin())
	}
	row, err := r.messages.row(id)
	if row == nil {
		return m, cmp.Or(err, ErrNotFound)
	}
	m.request = storedMessage{inline: row.ColumnRawBlob(1), body: row.ColumnInt64(2)}
	m.response = storedMessage{inline: row.ColumnRawBlob(3), body: row.ColumnInt64(4)}
	r.bytes += len(m.request.inline) + len(m.response.inline)
	return m, row.Err()
}

// provenance returns that of the draft of the exchange that was read last.
func (r *messageReader) provenance() string { return r.messages.statement.ColumnText(5) }

// appendWhole appends to buffer one of the messages that were read last, with its body.
func (r *messageReader) appendWhole(buffer []byte, m storedMessage) (_ []byte, err error) {
	buffer = append(buffer, m.inline...)
	if m.body == 0 {
		return buffer, nil
	}
	start := len(buffer)
	buffer, err = r.unpacked.appendBody(buffer, m.body, r.blob)
	r.bytes += max(0, len(buffer)-start)
	return buffer, err
}

// blob returns a body's blob, which is valid until it is called again.
func (r *messageReader) blob(id int64) ([]byte, error) {
	row, err := r.bodies.row(id)
	if row == nil {
		return nil, cmp.Or(err, bodyblob.ErrDamaged)
	}
	return row.ColumnRawBlob(1), row.Err()
}

func (r *messageReader) close() error {
	if r.txn == nil {
		return nil
	}
	return cmp.Or(r.messages.close(), r.bodies.close(), r.txn.Rollback())
}
