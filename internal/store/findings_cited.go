package store

import (
	"context"
	"database/sql"

	"belay/internal/finding"
)

// A Citation says which findings have an exchange as their evidence.
type Citation struct {
	Gravest  int64 // the id of the gravest of them
	Severity finding.Severity
	Findings int // how many there are
}

// Citations returns, by exchange, the findings that it is evidence for. Those that are dismissed do not count.
func (s Findings) Citations(ctx context.Context) (map[int64]Citation, error) {
	const query = `SELECT exchange, finding, max(ifnull(rated, severity)), count(DISTINCT finding)
		FROM evidence JOIN findings ON findings.id = finding WHERE state != ? GROUP BY exchange`
	cited := map[int64]Citation{}
	err := eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var exchange int64
		var c Citation
		err := rows.Scan(&exchange, &c.Gravest, &c.Severity, &c.Findings)
		cited[exchange] = c
		return err
	}, query, finding.Dismissed)
	return cited, err
}
