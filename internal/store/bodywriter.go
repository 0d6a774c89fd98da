package store

import (
	"belay/internal/httpmsg"
	"belay/internal/store/bodyblob"
)

// minSharedBody is the size from which a body is kept in the table "bodies". A row there would save a shorter one too little.
const minSharedBody = 512

// A bodyWriter stores the bodies of one transaction. Triggers delete each with the last message that has it.
type bodyWriter struct {
	tx     *transaction
	codec  bodyblob.Codec
	buffer []byte
}

// put stores the body of a message unless it is short or stored already. The caller must store the result.
func (w *bodyWriter) put(message []byte) (m storedMessage, err error) {
	start, _ := httpmsg.Bodies.Bounds(message)
	body := message[start:]
	if len(body) < minSharedBody {
		return storedMessage{inline: message}, nil
	}
	m.inline = message[:start]
	m.body, err = w.putBody(body)
	return m, err
}

func (w *bodyWriter) putBody(body []byte) (id int64, err error) {
	d := digestOfPair(nil, body)
	find := func() (int64, error) { return w.tx.id(`SELECT id FROM bodies WHERE digest = ?`, d[:]) }
	// Looking first costs less than compressing in vain, but more than an insert that is ignored.
	if len(body) >= bodyblob.MinCompressed {
		if id, err := find(); id != 0 || err != nil {
			return id, err
		}
	}
	w.buffer, err = w.codec.Pack(w.buffer, body)
	if err != nil {
		return 0, err
	}
	result, err := w.tx.result(`INSERT OR IGNORE INTO bodies (digest, blob) VALUES (?, ?)`, d[:], w.buffer)
	if err != nil {
		return 0, err
	}
	if inserted, _ := result.RowsAffected(); inserted == 0 { // the driver's counts cannot fail
		return find()
	}
	return result.LastInsertId()
}

// putBoth is put for both messages of an exchange.
func (w *bodyWriter) putBoth(x httpmsg.Exchange) (m storedMessages, err error) {
	m.request, err = w.put(x.Request)
	if err == nil {
		m.response, err = w.put(x.Response)
	}
	return m, err
}
