package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"belay/internal/finding"
)

// What a finding keeps of its evidence. Further exchanges are only counted.
const (
	maxEvidence = 5
	maxQuote    = 400
)

// Record stores findings and returns their ids, and how many are new. A repeat adds its
// exchanges to the first, and takes its place if it is more confident. The tester's verdict stays.
// Recording the same twice changes nothing, so an interrupted scan can go over its last stretch again.
func (s Findings) Record(ctx context.Context, found ...finding.Finding) (ids []int64, added int, err error) {
	if len(found) == 0 {
		return nil, 0, nil
	}
	err = s.write(ctx, func(w *writer) error {
		for _, f := range found {
			id, isNew, err := w.record(f)
			if err != nil {
				return err
			}
			ids, added = append(ids, id), added+int(bit(isNew))
		}
		return nil
	})
	return ids, added, err
}

func findingKey(f finding.Finding) []byte {
	key := sha256.Sum256([]byte(f.Key))
	return key[:]
}

func (w *writer) record(f finding.Finding) (id int64, isNew bool, err error) {
	key := findingKey(f)
	if id, err = w.id(`SELECT id FROM findings WHERE key = ?`, key); err != nil {
		return 0, false, err
	}
	if isNew = id == 0; isNew {
		id, err = w.id(`INSERT INTO findings (key, host, port, tls, state, found) VALUES (?, ?, ?, ?, ?, ?) RETURNING id`,
			key, f.Target.Host, f.Target.Port, f.Target.TLS, string(cmp.Or(f.State, finding.Open)), time.Now().UnixMilli())
		if err != nil {
			return 0, false, err
		}
	}
	steps, _ := json.Marshal(f.Steps)
	surer, err := w.id(`UPDATE findings SET title = ?, severity = ?, confidence = ?3, cwe = ?, path = ?, observed = ?, supposed = ?, steps = ?, fix = ?,
		source = ?, written_in = ? WHERE id = ? AND confidence < ?3 RETURNING id`,
		f.Title, int(f.Severity), max(0, f.Confidence), f.CWE, f.Path, f.Observed, f.Supposed, steps, f.Fix, string(f.Source), f.WrittenIn, id)
	if err == nil && surer != 0 && len(f.Evidence) > 0 {
		err = w.exec(`DELETE FROM evidence WHERE finding = ?`, id)
	}
	if err != nil {
		return 0, false, err
	}
	return id, isNew, w.addEvidence(id, f.Evidence)
}

// addEvidence passes over an exchange that has been forgotten meanwhile.
func (w *writer) addEvidence(id int64, evidence []finding.Evidence) error {
	exchanges := make([]int64, len(evidence))
	for i, e := range evidence {
		exchanges[i] = e.Exchange
	}
	for _, e := range evidence[:min(len(evidence), maxEvidence)] {
		err := w.exec(`INSERT OR IGNORE INTO evidence SELECT ?1, id, ?3, ?4 FROM exchanges WHERE id = ?2 AND (SELECT count(*) FROM evidence WHERE finding = ?1) < ?5`,
			id, e.Exchange, string(e.Part), append([]byte{}, e.Quote[:min(len(e.Quote), maxQuote)]...), maxEvidence)
		if err != nil {
			return err
		}
	}
	list, _ := json.Marshal(exchanges)
	result, err := w.result(`INSERT OR IGNORE INTO occurrences SELECT exchanges.id, ? FROM json_each(?) JOIN exchanges ON exchanges.id = value`, id, string(list))
	if err != nil {
		return err
	}
	added, err := result.RowsAffected()
	return cmp.Or(err, w.exec(`UPDATE findings SET count = count + ? WHERE id = ?`, added, id))
}

const selectFinding = `SELECT id, title, ifnull(rated, severity) AS rank, confidence, cwe, host, port, tls, path, observed, supposed, steps, fix,
	source, written_in, state, count, found FROM findings`

func scanFinding(rows *sql.Rows) (f finding.Finding, err error) {
	var steps []byte
	var millis int64
	err = rows.Scan(&f.ID, &f.Title, &f.Severity, &f.Confidence, &f.CWE, &f.Target.Host, &f.Target.Port, &f.Target.TLS, &f.Path,
		&f.Observed, &f.Supposed, &steps, &f.Fix, &f.Source, &f.WrittenIn, &f.State, &f.Count, &millis)
	f.Found = time.UnixMilli(millis)
	err = cmp.Or(err, json.Unmarshal(steps, &f.Steps))
	return f, err
}

// All returns all of them without their evidence, the gravest and surest first.
func (s Findings) All(ctx context.Context) ([]finding.Finding, error) {
	return collect(ctx, s.db, scanFinding, selectFinding+` ORDER BY rank DESC, confidence DESC, id`)
}

// CountOpen counts those that wait for a verdict.
func (s Findings) CountOpen(ctx context.Context) (n int, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT count(*) FROM findings WHERE state = 'open'`).Scan(&n)
	return n, explain(err)
}

// ErrNoFinding says that no finding has an id.
var ErrNoFinding = errors.New("no such finding; its exchanges may have been forgotten")

// Get returns one with its evidence. Once all that it quoted is forgotten, that is the exchanges that are left.
func (s Findings) Get(ctx context.Context, id int64) (finding.Finding, error) {
	all, err := collect(ctx, s.db, scanFinding, selectFinding+` WHERE id = ?`, id)
	if len(all) == 0 {
		return finding.Finding{}, cmp.Or(err, ErrNoFinding)
	}
	f, scan := all[0], func(rows *sql.Rows) (e finding.Evidence, err error) {
		err = rows.Scan(&e.Exchange, &e.Part, &e.Quote)
		return e, err
	}
	f.Evidence, err = collect(ctx, s.db, scan, `SELECT exchange, part, quote FROM evidence WHERE finding = ? ORDER BY rowid`, id)
	if err == nil && len(f.Evidence) == 0 && f.Count > 0 {
		f.Evidence, err = collect(ctx, s.db, scan, `SELECT exchange, 'request', '' FROM occurrences WHERE finding = ? LIMIT ?`, id, maxEvidence)
	}
	return f, err
}

// SetState keeps the tester's verdict on a finding.
func (s Findings) SetState(ctx context.Context, id int64, state finding.State) error {
	if !slices.Contains([]finding.State{finding.Open, finding.Confirmed, finding.Dismissed}, state) {
		return fmt.Errorf("%q is no state of a finding", state)
	}
	return s.write(ctx, func(w *writer) error {
		return w.exec(`UPDATE findings SET state = ?, judged = 1 WHERE id = ?`, string(state), id)
	})
}

// SetSeverity keeps the tester's severity for a finding, which no later scan changes.
func (s Findings) SetSeverity(ctx context.Context, id int64, severity finding.Severity) error {
	return s.write(ctx, func(w *writer) error { return w.exec(`UPDATE findings SET rated = ? WHERE id = ?`, int(severity), id) })
}
