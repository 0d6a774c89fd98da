package store

import (
	"cmp"
	"database/sql"
	"fmt"

	"github.com/ncruces/go-sqlite3"

	"belay/internal/httpmsg"
	"belay/internal/store/bodyblob"
)

// A storedMessage is a request or a response as the tables hold it.
type storedMessage struct {
	inline []byte // the head at least, and the whole message if body is 0
	body   int64  // the id in the table "bodies"
	blob   []byte // of that body, where it has been read
}

// storedMessages are the two messages of an exchange.
type storedMessages struct{ request, response storedMessage }

// A query gets storedMessages by selecting messageColumns from the table "messages" with joinBodies.
const (
	messageColumns = `request_inline, ifnull(request_body, 0), request_row.blob,
		response_inline, ifnull(response_body, 0), response_row.blob`
	joinBodies = ` LEFT JOIN bodies AS request_row ON request_row.id = request_body
		LEFT JOIN bodies AS response_row ON response_row.id = response_body`
)

// after returns the arguments of Scan for a row that has messageColumns after some others.
func (m *storedMessages) after(others ...any) []any {
	return append(others,
		&m.request.inline, &m.request.body, &m.request.blob, &m.response.inline, &m.response.body, &m.response.blob)
}

// borrowedAfter is after for sql.Rows. It spares a copy, so the messages are valid only until the next row.
func (m *storedMessages) borrowedAfter(others ...any) []any {
	return append(others, (*sql.RawBytes)(&m.request.inline), &m.request.body, (*sql.RawBytes)(&m.request.blob),
		(*sql.RawBytes)(&m.response.inline), &m.response.body, (*sql.RawBytes)(&m.response.blob))
}

// setMessages is the SQL that gives a row of the table "messages" what storedMessages.values returns.
const setMessages = `request_inline = ?, request_body = ?, response_inline = ?, response_body = ?`

// values returns the arguments of a statement that starts with those of setMessages.
func (m storedMessages) values(others ...any) []any {
	return append([]any{m.request.inline, m.request.body, m.response.inline, m.response.body}, others...)
}

// messagesAt returns the messageColumns that start at one column of a row. They are valid until the next row.
func messagesAt(row *sqlite3.Stmt, column int) storedMessages {
	at := func(first int) storedMessage {
		return storedMessage{row.ColumnRawBlob(first), row.ColumnInt64(first + 1), row.ColumnRawBlob(first + 2)}
	}
	return storedMessages{at(column), at(column + 3)}
}

// unpackInto gives x, which has its id, both whole messages. It reuses the memory of those that x has.
func (m storedMessages) unpackInto(x *httpmsg.Exchange, codec bodyblob.Codec) error {
	var requestErr, responseErr error
	x.Request, requestErr = m.request.appendTo(x.Request[:0], codec)
	x.Response, responseErr = m.response.appendTo(x.Response[:0], codec)
	return inExchange(x.ID, cmp.Or(requestErr, responseErr))
}

// appendTo appends the whole message to buffer.
func (m storedMessage) appendTo(buffer []byte, codec bodyblob.Codec) ([]byte, error) {
	buffer = append(buffer, m.inline...)
	if m.body == 0 {
		return buffer, nil
	}
	return codec.Unpack(buffer, m.blob)
}

// inExchange makes an error name the exchange that could not be read.
func inExchange(id int64, err error) error {
	if err == nil {
		return nil
	}
	return explain(fmt.Errorf("#%d: %w", id, err))
}
