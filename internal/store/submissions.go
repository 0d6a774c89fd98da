package store

import (
	"context"

	"belay/internal/httpmsg"
)

// FindSubmissions gives each lead about a form the exchange that its trial needs: one that submitted the form.
// Find returns such an exchange for an endpoint, or 0 if there is none yet.
func (s Findings) FindSubmissions(ctx context.Context, find func(httpmsg.Target, string) int64) error {
	const waiting = `WHERE trial_check = 'csrf' AND local_version != 0 AND trial_exchange NOT IN (SELECT id FROM exchanges)`
	leads, err := collect(ctx, s.db, scanFoldable, selectFoldable+waiting)
	found := map[int64]int64{}
	for _, lead := range leads {
		if exchange := find(lead.target, lead.path); exchange != 0 {
			found[lead.id] = exchange
		}
	}
	if len(found) == 0 {
		return err
	}
	return s.db.write(ctx, func(tx *transaction) error {
		for id, exchange := range found {
			if err := tx.exec(`UPDATE findings SET trial_exchange = ? WHERE id = ?`, exchange, id); err != nil {
				return err
			}
		}
		return nil
	})
}
