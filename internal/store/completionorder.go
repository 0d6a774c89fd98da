package store

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"belay/internal/httpmsg"
)

// Rows that Burp cut to the same bytes cannot be told apart, so an import completes them in the order of the file. Their ids
// are in the order of time, but an export follows the sorting of Burp's table. So the entries may have to change places.

// A completion is an entry that took the place of a partial row.
type completion struct {
	id     int64
	millis int64
}

// noteCompletion records that x is about to replace a partial row. It must be called before the row is replaced.
func (im *Importer) noteCompletion(w *exchangeWriter, id int64, x httpmsg.Exchange) error {
	// A WebSocket handshake never moves, since its messages are known by its id.
	if x.Time.IsZero() || httpmsg.Parse(x.Response).Status() == 101 {
		return nil
	}
	row, err := w.load(id, `source = 'burp'`)
	if row.ID != 0 {
		d := digestOf(row)
		im.completions[d] = append(im.completions[d], completion{id, x.Time.UnixMilli()})
	}
	return err
}

// Finish puts the exchanges that were completed in the order of their times, where nothing else told them apart.
func (im *Importer) Finish(ctx context.Context) error {
	moves := map[int64]int64{}
	for _, inFile := range im.completions {
		byID, byTime := slices.Clone(inFile), slices.Clone(inFile)
		if inFile[0].millis > inFile[len(inFile)-1].millis {
			slices.Reverse(byTime) // the file is newest first, and so are the entries of one second
		}
		slices.SortStableFunc(byTime, func(a, b completion) int { return cmp.Compare(a.millis, b.millis) })
		slices.SortFunc(byID, func(a, b completion) int { return cmp.Compare(a.id, b.id) })
		for i, c := range byTime {
			if c.id != byID[i].id {
				moves[c.id] = byID[i].id
			}
		}
	}
	clear(im.completions)
	if len(moves) == 0 {
		return nil
	}
	return writeExchanges(ctx, im.db, func(w *exchangeWriter) error {
		// A move onto an id that was forgotten meanwhile would lose an exchange.
		if forgotten, err := forgottenAmong(w.ctx, w, slices.Collect(maps.Keys(moves))); len(forgotten) > 0 || err != nil {
			return err
		}
		return moveExchanges(w, moves)
	})
}

// moveExchanges gives each exchange the id of another. The ids that are left and those that are taken must be the same.
func moveExchanges(w *exchangeWriter, moves map[int64]int64) error {
	list, _ := json.Marshal(moves) // numbers always encode
	for start := range moves {
		carried, err := w.exchange(start)
		for from := start; moves[from] != 0 && err == nil; {
			to := moves[from]
			delete(moves, from)
			var displaced httpmsg.Exchange
			displaced, err = w.exchange(to)
			if err == nil {
				err = cmp.Or(w.replace(to, carried, digestOf(carried)),
					w.exec(`UPDATE messages SET note = ? WHERE id = ?`, carried.Note, to))
			}
			from, carried = to, displaced
		}
		if err != nil {
			return err
		}
	}
	return w.exec(`WITH moves AS MATERIALIZED (SELECT CAST(key AS INTEGER) AS old, value AS new FROM json_each(?))
		UPDATE sightings SET exchange = moves.new FROM moves WHERE exchange = moves.old`, string(list))
}
