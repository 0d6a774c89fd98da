package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"

	"belay/internal/finding"
)

// FindingChanges is what has happened to the findings since a list last read them.
type FindingChanges struct {
	// Changed has those that were added or changed. Of their texts they have only the title and the path, and of their retests
	// only the outcome of the last.
	Changed []*finding.Finding
	Deleted []int64
	Whole   bool  // Changed has all findings
	Next    int64 // what to pass to the next call of Changes
}

// Changes returns what has happened since the call that returned since as its Next. For 0 it returns all findings.
// It may repeat a change, and never misses one.
func (s Findings) Changes(ctx context.Context, since int64) (changes FindingChanges, err error) {
	const (
		columns = `SELECT id, title, ifnull(rated, severity), confidence, cwe, host, port, tls, path, source, state, count,
			adopted, edited, iif(edited, includes, NULL),
			(SELECT fixed FROM retests WHERE finding = findings.id ORDER BY time DESC, rowid DESC LIMIT 1)`
		changed = `SELECT finding FROM finding_changes WHERE revision >= ?`
	)
	// The revision is read first, so that whatever is written meanwhile counts as a change the next time.
	changes.Next, err = queryValue[int64](ctx, s.db, `SELECT value FROM properties WHERE name = 'revision'`)
	if err != nil {
		return changes, err
	}
	if since == 0 {
		changes.Whole = true
		changes.Changed, err = collect(ctx, s.db, scanListedFinding, columns+` FROM findings`)
		return changes, err
	}
	changes.Changed, err = collect(ctx, s.db, scanListedFinding, columns+` FROM findings WHERE id IN (`+changed+`)`, since)
	if err == nil {
		const deleted = changed + ` AND NOT EXISTS (SELECT 1 FROM findings WHERE id = finding)`
		changes.Deleted, err = collect(ctx, s.db, scanID, deleted, since)
	}
	return changes, err
}

func scanListedFinding(rows *sql.Rows) (*finding.Finding, error) {
	f := &finding.Finding{}
	var includes []byte
	var fixed sql.NullBool
	err := rows.Scan(&f.ID, &f.Title, &f.Severity, &f.Confidence, &f.CWE, &f.Target.Host, &f.Target.Port, &f.Target.TLS,
		&f.Path, &f.Source, &f.State, &f.Count, &f.Adopted, &f.Edited, &includes, &fixed)
	if fixed.Valid {
		f.Retests = []finding.Retest{{Fixed: fixed.Bool}}
	}
	if len(includes) > 0 {
		err = cmp.Or(err, json.Unmarshal(includes, &f.Includes))
	}
	return f, err
}
