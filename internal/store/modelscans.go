package store

import (
	"cmp"
	"context"
	"crypto/sha256"
)

// A ModelScan says that a model has answered a prompt about an exchange.
type ModelScan struct {
	Exchange int64
	Prompt   [sha256.Size]byte // its hash
}

// Add passes over an exchange that has been forgotten meanwhile.
func (s ModelScans) Add(ctx context.Context, scans []ModelScan) error {
	return s.writeQuietly(ctx, func(w *writer) (err error) {
		for _, scan := range scans {
			err = cmp.Or(err, w.exec(`INSERT OR IGNORE INTO model_scans SELECT ?, id FROM exchanges WHERE id = ?`, scan.Prompt[:], scan.Exchange))
		}
		return err
	})
}

// Answered reports whether a model has answered the prompt with a hash.
func (s ModelScans) Answered(ctx context.Context, prompt [sha256.Size]byte) (answered bool, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM model_scans WHERE prompt = ?)`, prompt[:]).Scan(&answered)
	return answered, explain(err)
}

// Scanned returns the ids of the exchanges that any model has scanned, in order.
func (s ModelScans) Scanned(ctx context.Context) ([]int64, error) {
	return collect(ctx, s.db, scanID, `SELECT DISTINCT exchange FROM model_scans ORDER BY 1`)
}
