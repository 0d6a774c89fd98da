package store

import (
	"context"

	"belay/internal/finding"
)

// An origin is what folding needs to know of where a finding's texts came from. Migration 22 describes its parts.
type origin struct {
	cause        string
	sample       int64
	localVersion int
}

// originOf returns the origin of a new finding. Only a check's finding has a cause or a sample.
func originOf(f finding.Finding, localVersion int) origin {
	if f.Source != finding.Check || f.Path == "" {
		return origin{localVersion: localVersion}
	}
	return origin{cause: finding.CauseOf(f.Key), sample: SampleOf(f), localVersion: localVersion}
}

// SampleOf returns the id of an exchange whose path is that of a check's new finding, or 0.
func SampleOf(f finding.Finding) int64 {
	switch {
	case f.Path == "" || len(f.Evidence) == 0:
		return 0
	case f.Trial.Check != "":
		return f.Trial.Exchange
	}
	return f.Evidence[0].Exchange
}

func (o origin) store(tx *transaction, id int64) error {
	return tx.exec(`UPDATE findings SET (cause, sample, local_version) = (?, ?, ?) WHERE id = ?`,
		o.cause, o.sample, o.localVersion, id)
}

const selectByKey = `SELECT id FROM findings WHERE key = ?1 UNION ALL SELECT finding FROM folded WHERE key = ?1`

// IDOf returns the id of the finding that has a key, or that a finding with the key was folded into. It returns 0 for none.
func (s Findings) IDOf(ctx context.Context, key string) (int64, error) {
	return queryValue[int64](ctx, s.db.cached, selectByKey, findingKey(finding.Finding{Key: key}))
}

// storedTwin returns the id of the stored finding that f is a repeat of, or 0. That is the one with its key, or else one with its
// cause and endpoint. A dismissed one does not take in another address's proof, or anything graver than itself.
func storedTwin(tx *transaction, f finding.Finding, o origin) (int64, error) {
	key := findingKey(f)
	id, err := tx.id(selectByKey, key)
	if id != 0 || err != nil || o.cause == "" {
		return id, err
	}
	return tx.id(`INSERT INTO folded SELECT ?, NULL, id FROM findings
		WHERE cause != '' AND (path, cause, host, port, tls) = (?, ?, ?, ?, ?) AND (state != 'dismissed' OR ? AND severity >= ?)
		ORDER BY state = 'dismissed', id LIMIT 1 RETURNING finding`,
		key, f.Path, o.cause, f.Target.Host, f.Target.Port, f.Target.TLS, o.localVersion != 0, int(f.Severity))
}

// outdateTexts lets a local check's finding replace the texts that an earlier version of the checks wrote, whatever their
// confidence. Texts that are the tester's stay, and only gain the trial.
func outdateTexts(tx *transaction, id int64, f finding.Finding, o origin) error {
	return tx.exec(`UPDATE findings SET confidence = iif(`+isTesters+`, confidence, -1),
		(cause, sample, local_version, trial_check, trial_input, trial_exchange) = (?, ?, ?3, ?, ?, ?)
		WHERE id = ? AND local_version BETWEEN 1 AND ?3 - 1`,
		o.cause, o.sample, o.localVersion, f.Trial.Check, f.Trial.Input, f.Trial.Exchange, id)
}
