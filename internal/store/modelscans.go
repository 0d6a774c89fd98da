package store

import (
	"cmp"
	"context"
	"crypto/sha256"
)

// ModelScans records what the model scan has read already, so that no prompt is paid for twice.
type ModelScans struct{ db *database }

// A ModelScan says that a model has answered a prompt about an exchange.
type ModelScan struct {
	Exchange int64
	Prompt   [sha256.Size]byte // the prompt's hash
}

// Add records scans. It skips an exchange that has been forgotten meanwhile.
func (s ModelScans) Add(ctx context.Context, scans []ModelScan) error {
	const insert = `INSERT OR IGNORE INTO model_scans SELECT ?, id FROM exchanges WHERE id = ?`
	return s.db.writeQuietly(ctx, func(tx *transaction) (err error) {
		for _, scan := range scans {
			err = cmp.Or(err, tx.exec(insert, scan.Prompt[:], scan.Exchange))
		}
		return err
	})
}

// Answered reports whether a model has answered the prompt with a hash.
func (s ModelScans) Answered(ctx context.Context, prompt [sha256.Size]byte) (bool, error) {
	return queryValue[bool](ctx, s.db, `SELECT EXISTS (SELECT 1 FROM model_scans WHERE prompt = ?)`, prompt[:])
}

// Scanned returns the ids of the exchanges that any model has scanned, in order.
func (s ModelScans) Scanned(ctx context.Context) ([]int64, error) {
	return collect(ctx, s.db, scanID, `SELECT DISTINCT exchange FROM model_scans ORDER BY 1`)
}
