package store

import (
	"context"
	"encoding/json"

	"belay/internal/httpmsg"
)

// A Correction is an entry of a file, both as the file has it and as belay mends or marks it.
type Correction struct{ AsWritten, Corrected httpmsg.Exchange }

// Mend corrects, in place, the exchanges that a database of format 13 or older
// took from a file as they were written. It returns how many had been wrong.
func (s Exchanges) Mend(ctx context.Context, corrections []Correction) (mended int, err error) {
	if len(corrections) == 0 {
		return 0, nil
	}
	err = s.write(ctx, func(w *writer) error {
		if first, err := w.id(`SELECT exchange FROM unmended LIMIT 1`); first == 0 {
			return err
		}
		for _, c := range corrections {
			was, is := digestOf(c.AsWritten), digestOf(c.Corrected)
			id, err := w.findSame(c.AsWritten, was,
				` AND captured IS ? AND source = ? AND id IN (SELECT exchange FROM unmended) ORDER BY id LIMIT 1`,
				captured(c.AsWritten), string(c.AsWritten.Source))
			if id != 0 {
				err = w.replace(id, c.Corrected, is)
			}
			if err != nil {
				return err
			}
			if id != 0 && (was != is || c.AsWritten.Target != c.Corrected.Target || c.Corrected.Partial.Any()) {
				mended++
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return mended, nil
}

// Unstrip notes that exchanges have all their headers after all.
func (s Exchanges) Unstrip(ctx context.Context, ids []int64) error {
	return s.write(ctx, func(w *writer) error { return w.unstrip(ids) })
}

func (w *writer) unstrip(ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	list, _ := json.Marshal(ids) // numbers
	return w.exec(`UPDATE exchanges SET stripped = 0 WHERE stripped AND id IN `+listed, string(list))
}
