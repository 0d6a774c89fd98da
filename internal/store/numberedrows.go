package store

import (
	"cmp"
	"context"
	"strings"

	"belay/internal/httpmsg"
)

// belay's own extension gives each row with Burp's number, and exactly. This file makes the stored exchange agree with it.

// An Origin is where the mirror's rows are from, as that extension says.
type Origin struct {
	Project string // its id in Burp
	Loading string // names one loading of the extension, and has no space
}

// Origin returns what SetOrigin has kept, or the zero origin.
func (m Mirror) Origin(ctx context.Context) (origin Origin, err error) {
	kept, err := property(ctx, m.db.cached, burpProject)
	origin.Loading, origin.Project, _ = strings.Cut(string(kept), " ")
	return origin, err
}

// SetOrigin keeps the origin of the rows, until Archive.
func (m Mirror) SetOrigin(ctx context.Context, origin Origin) error {
	return Properties{m.db}.Set(ctx, burpProject, []byte(origin.Loading+" "+origin.Project))
}

// ProjectID returns the Project of the Origin.
func (m Mirror) ProjectID(ctx context.Context) (string, error) {
	origin, err := m.Origin(ctx)
	return origin.Project, err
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
