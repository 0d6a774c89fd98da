package store

import (
	"cmp"
	"context"

	"belay/internal/httpmsg"
)

// belay's own extension gives each row with Burp's number, and exactly. This file makes the stored exchange agree with it.

// ProjectID returns the id of the project in Burp that the rows are from, or "" if no extension has given one.
func (m Mirror) ProjectID(ctx context.Context) (string, error) {
	id, err := property(ctx, m.db.cached, burpProject)
	return string(id), err
}

// SetProjectID keeps the id of Burp's project, until Archive.
func (m Mirror) SetProjectID(ctx context.Context, id string) error {
	return Properties{m.db}.Set(ctx, burpProject, []byte(id))
}

// dropStaleNumbers is SQL that takes the numbers from the exchanges that have left the mirror, since other rows may get them.
const dropStaleNumbers = `UPDATE exchanges SET burp_number = 0 WHERE burp_number AND id NOT IN (SELECT exchange FROM burp_rows)`

// takeNumberedRow gives the exchange of a row all that the row knows better.
func takeNumberedRow(w *exchangeWriter, row *IncomingRow) error {
	stored, err := w.exchange(row.ExchangeID)
	if stored.ID == 0 || len(row.Exchange.Request) == 0 {
		return err
	}
	if stored.Number != row.ID {
		err = w.exec(`UPDATE exchanges SET burp_number = ? WHERE id = ?`, row.ID, stored.ID)
	}
	if err != nil || stored.Source == httpmsg.FromBelay { // what belay sent stays as it was approved
		return cmp.Or(err, addLateResponse(w, row))
	}
	best := bestOf(stored, row.Exchange)
	if best.Note != stored.Note {
		err = w.exec(`UPDATE messages SET note = ? WHERE id = ?`, best.Note, stored.ID)
	}
	d := digestOf(best)
	switch {
	case err != nil:
		return err
	case d != digestOf(stored) || best.Partial != stored.Partial || best.Target != stored.Target || best.Guessed != stored.Guessed:
		return w.replace(stored.ID, best, d)
	case best.Time.IsZero():
		return nil
	}
	return w.exec(`UPDATE exchanges SET time = ?, captured = ? WHERE id = ? AND captured IS NULL`,
		best.Time.UnixMilli(), captured(best), stored.ID)
}

// bestOf returns a row's exchange, with whatever it lacks and a file has given the stored one.
func bestOf(stored, row httpmsg.Exchange) httpmsg.Exchange {
	if row.Partial.Request && !stored.Partial.Request {
		row.Request, row.Partial.Request = stored.Request, false
	}
	if len(stored.Response) > 0 && (len(row.Response) == 0 || row.Partial.Response && !stored.Partial.Response) {
		row.Response, row.Partial.Response = stored.Response, stored.Partial.Response
	}
	if stored.Source != httpmsg.FromBurp {
		row.Note = cmp.Or(row.Note, stored.Note)
	}
	return row
}
