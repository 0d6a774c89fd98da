package store

import (
	"cmp"
	"context"
	"encoding/json"

	"belay/internal/finding"
)

// Rewrite stores a write-up of the finding with f's id: its texts, its ratings and its evidence, in that order and of any length.
// No scan changes them afterwards. f must come from Finding.ForEditing. Evidence that has been forgotten meanwhile is left out.
func (s Findings) Rewrite(ctx context.Context, f finding.Finding) error {
	steps, _ := json.Marshal(f.Steps) // strings always encode
	drafts, _ := json.Marshal(f.Drafts)
	includes, _ := json.Marshal(f.Includes)
	return s.db.write(ctx, func(tx *transaction) error {
		id, err := tx.id(`UPDATE findings SET rated = iif(ifnull(rated, severity) = ?1, rated, ?1), title = ?, cwe = ?, cvss = ?,
			observed = ?, supposed = ?, impact = ?, steps = ?, fix = ?, drafts = ?, includes = ?, adopted = ?, edited = 1, judged = 1
			WHERE id = ? RETURNING id`,
			int(f.Severity), f.Title, f.CWE, f.CVSS, f.Observed, f.Supposed, f.Impact, steps, f.Fix, drafts, includes, f.Adopted, f.ID)
		if id == 0 {
			return cmp.Or(err, ErrNoFinding)
		}
		err = tx.exec(`DELETE FROM evidence WHERE finding = ?`, id)
		for _, e := range f.Evidence {
			quote := append([]byte{}, e.Quote...) // never nil, which would be NULL
			err = cmp.Or(err, tx.exec(`INSERT OR IGNORE INTO evidence (finding, exchange, part, quote, caption)
				SELECT ?, id, ?, ?, ? FROM exchanges WHERE id = ?`, id, string(e.Part), quote, e.Caption, e.Exchange))
		}
		return cmp.Or(err, addOccurrences(tx, id, f.Evidence))
	})
}

// Disown takes back the tester's adoption of what a model wrote in a finding, and leaves their verdict as it is.
func (s Findings) Disown(ctx context.Context, id int64) error {
	return s.db.write(ctx, func(tx *transaction) error { return tx.exec(`UPDATE findings SET adopted = 0 WHERE id = ?`, id) })
}

// KeepUnsaved keeps an edit of a finding that was refused, so that the tester can go on with it. An empty text drops it.
func (s Findings) KeepUnsaved(ctx context.Context, id int64, text string) error {
	return s.db.writeQuietly(ctx, func(tx *transaction) error {
		return tx.exec(`UPDATE findings SET unsaved = ?1 WHERE id = ? AND unsaved != ?1`, text, id)
	})
}

// Unsaved returns what KeepUnsaved has kept.
func (s Findings) Unsaved(ctx context.Context, id int64) (string, error) {
	return queryValue[string](ctx, s.db, `SELECT unsaved FROM findings WHERE id = ?`, id)
}

// Alike returns the first few other findings with the same title and host, of those that are neither edited nor dismissed.
func (s Findings) Alike(ctx context.Context, id int64) ([]int64, error) {
	return collect(ctx, s.db, scanID, `SELECT id FROM findings WHERE id != ?1 AND NOT edited AND state != 'dismissed'
		AND source != 'tester' AND (title, host, port) = (SELECT title, host, port FROM findings WHERE id = ?1)
		ORDER BY id LIMIT 100`, id)
}
