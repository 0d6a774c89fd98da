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
	"belay/internal/scope"
)

// Findings holds the engagement's findings.
type Findings struct {
	db        *database
	exchanges Exchanges
}

// A finding keeps this much of the evidence that scans bring. Further exchanges are only counted.
const (
	maxEvidence = 5
	maxQuote    = 400
)

// ErrNoFinding says that no finding has an id.
var ErrNoFinding = errors.New("no such finding; its exchanges may have been forgotten")

// Record stores findings and returns their ids, and how many are new. A finding with a known key adds its
// exchanges to the stored one, and replaces its texts if it is more confident. The tester's verdict stays,
// and so do the texts and the evidence of a finding that they have edited, or of a model's that they have confirmed.
// Recording the same twice changes nothing, so an interrupted scan can go over its last stretch again.
func (s Findings) Record(ctx context.Context, found ...finding.Finding) (ids []int64, added int, err error) {
	if len(found) == 0 {
		return nil, 0, nil
	}
	err = s.db.write(ctx, func(tx *transaction) error {
		for _, f := range found {
			id, isNew, err := recordFinding(tx, f, 0)
			if err != nil {
				return err
			}
			ids = append(ids, id)
			if isNew {
				added++
			}
		}
		return nil
	})
	return ids, added, err
}

// isTesters is an SQL condition on a row of findings: its texts and its evidence are the tester's, and no scan may change them.
const isTesters = `(edited OR adopted AND source IS 'model')`

func findingKey(f finding.Finding) []byte {
	key := sha256.Sum256([]byte(f.Key))
	return key[:]
}

// recordFinding is Record for one finding. localVersion is that of the local checks if they made it, and otherwise 0.
func recordFinding(tx *transaction, f finding.Finding, localVersion int) (id int64, isNew bool, err error) {
	from := originOf(f, localVersion)
	id, err = storedTwin(tx, f, from)
	isNew = id == 0
	if isNew && err == nil {
		id, err = tx.id(`INSERT INTO findings (key, host, port, tls, state, found) VALUES (?, ?, ?, ?, ?, ?) RETURNING id`,
			findingKey(f), f.Target.Host, f.Target.Port, f.Target.TLS, string(cmp.Or(f.State, finding.Open)), time.Now().UnixMilli())
	} else if localVersion != 0 && err == nil {
		err = outdateTexts(tx, id, f, from)
	}
	if err != nil {
		return 0, false, err
	}
	return id, isNew, cmp.Or(updateFinding(tx, id, f, from), noteRelapse(tx, id, f))
}

// updateFinding adds a repeat to a stored finding.
func updateFinding(tx *transaction, id int64, f finding.Finding, from origin) error {
	steps, _ := json.Marshal(f.Steps)
	replaced, err := tx.id(`UPDATE findings SET title = ?, severity = ?, confidence = ?3, cwe = ?, path = ?,
		observed = ?, supposed = ?, steps = ?, fix = ?, source = ?, written_in = ?,
		trial_check = ?, trial_input = ?, trial_exchange = ?, impact = ?, cvss = ?, adopted = 0,
		cause = ?, sample = ?, local_version = ?
		WHERE id = ? AND confidence < ?3 AND NOT `+isTesters+` RETURNING id`,
		f.Title, int(f.Severity), max(0, f.Confidence), f.CWE, f.Path,
		f.Observed, f.Supposed, steps, f.Fix, string(f.Source), f.WrittenIn,
		f.Trial.Check, f.Trial.Input, f.Trial.Exchange, f.Impact, f.CVSS, from.cause, from.sample, from.localVersion, id)
	if err == nil && replaced != 0 && len(f.Evidence) > 0 {
		err = tx.exec(`DELETE FROM evidence WHERE finding = ?`, id)
	}
	if err != nil {
		return err
	}
	return addEvidence(tx, id, f.Evidence)
}

// addEvidence adds evidence to a finding. It skips an exchange that has been forgotten meanwhile.
func addEvidence(tx *transaction, id int64, evidence []finding.Evidence) error {
	for _, e := range evidence[:min(len(evidence), maxEvidence)] {
		quote := append([]byte{}, e.Quote[:min(len(e.Quote), maxQuote)]...) // never nil, which would be NULL
		err := tx.exec(`INSERT OR IGNORE INTO evidence (finding, exchange, part, quote, caption)
			SELECT ?1, id, ?3, ?4, ?5 FROM exchanges WHERE id = ?2 AND (SELECT count(*) FROM evidence WHERE finding = ?1) < ?6
			AND NOT (SELECT `+isTesters+` FROM findings WHERE id = ?1)`, id, e.Exchange, string(e.Part), quote, e.Caption, maxEvidence)
		if err != nil {
			return err
		}
	}
	return addOccurrences(tx, id, evidence)
}

// addOccurrences counts the exchanges of some evidence among those that show a finding.
func addOccurrences(tx *transaction, id int64, evidence []finding.Evidence) error {
	exchanges := make([]int64, len(evidence))
	for i, e := range evidence {
		exchanges[i] = e.Exchange
	}
	result, err := tx.result(`INSERT OR IGNORE INTO occurrences
		SELECT exchanges.id, ? FROM json_each(?) JOIN exchanges ON exchanges.id = value`, id, idList(exchanges))
	if err != nil {
		return err
	}
	added, err := result.RowsAffected()
	return cmp.Or(err, tx.exec(`UPDATE findings SET count = count + ? WHERE id = ?`, added, id))
}

const selectFinding = `SELECT id, title, ifnull(rated, severity) AS rank, confidence, cwe, host, port, tls, path,
	observed, supposed, steps, fix, source, written_in, state, count, found,
	trial_check, trial_input, trial_exchange, impact, cvss, edited, adopted, drafts, includes,
	local_version != 0 AND trial_check != '' FROM findings`

func scanFinding(rows *sql.Rows) (f finding.Finding, err error) {
	var steps, drafts, includes []byte
	var millis int64
	err = rows.Scan(&f.ID, &f.Title, &f.Severity, &f.Confidence, &f.CWE, &f.Target.Host, &f.Target.Port, &f.Target.TLS, &f.Path,
		&f.Observed, &f.Supposed, &steps, &f.Fix, &f.Source, &f.WrittenIn, &f.State, &f.Count, &millis,
		&f.Trial.Check, &f.Trial.Input, &f.Trial.Exchange, &f.Impact, &f.CVSS, &f.Edited, &f.Adopted, &drafts, &includes, &f.IsLead)
	f.Found = time.UnixMilli(millis)
	err = cmp.Or(err, json.Unmarshal(steps, &f.Steps))
	if len(drafts) > 0 { // both are set by Rewrite
		err = cmp.Or(err, json.Unmarshal(drafts, &f.Drafts), json.Unmarshal(includes, &f.Includes))
	}
	return f, err
}

const selectEvidence = `SELECT exchange, part, quote, caption FROM evidence WHERE finding = ? ORDER BY id`

func scanEvidence(rows *sql.Rows) (e finding.Evidence, err error) {
	err = rows.Scan(&e.Exchange, &e.Part, &e.Quote, &e.Caption)
	return e, err
}

// All returns the findings without their evidence and retests, by severity and then by confidence, highest first.
func (s Findings) All(ctx context.Context) ([]finding.Finding, error) {
	return collect(ctx, s.db, scanFinding, selectFinding+` ORDER BY rank DESC, confidence DESC, id`)
}

// CountOpen counts the findings that wait for a verdict.
func (s Findings) CountOpen(ctx context.Context) (int, error) {
	return queryValue[int](ctx, s.db, `SELECT count(*) FROM findings WHERE state = 'open'`)
}

// Get returns a finding with its evidence. If all the exchanges that it quoted have been forgotten,
// the evidence is the other exchanges that show the finding, with no quotes, unless the tester chose it.
func (s Findings) Get(ctx context.Context, id int64) (finding.Finding, error) {
	const hasOrTookInID = ` WHERE id = ifnull((SELECT finding FROM folded WHERE folded.id = ?1), ?1)`
	all, err := collect(ctx, s.db, scanFinding, selectFinding+hasOrTookInID, id)
	if len(all) == 0 {
		return finding.Finding{}, cmp.Or(err, ErrNoFinding)
	}
	f := all[0]
	id = f.ID
	f.Evidence, err = collect(ctx, s.db, scanEvidence, selectEvidence, id)
	if err == nil && len(f.Evidence) == 0 && f.Count > 0 && !f.Edited {
		const others = `SELECT exchange, 'request', '', '' FROM occurrences WHERE finding = ? LIMIT ?`
		f.Evidence, err = collect(ctx, s.db, scanEvidence, others, id, maxEvidence)
	}
	if err == nil {
		f.Retests, err = s.retests(ctx, id)
	}
	return f, err
}

// Parts returns the findings that count as parts of a whole.
func (s Findings) Parts(ctx context.Context, whole finding.Finding) (parts []finding.Finding, err error) {
	for _, id := range whole.Includes {
		switch part, err := s.Get(ctx, id); {
		case errors.Is(err, ErrNoFinding):
		case err != nil:
			return nil, err
		case part.IsPartOf(whole):
			parts = append(parts, part)
		}
	}
	return parts, nil
}

// TestersOnlyIn returns the findings that the tester has edited, confirmed or made, and that no exchanges but these show.
// To forget the exchanges is to delete them.
func (s Findings) TestersOnlyIn(ctx context.Context, exchanges []int64) ([]finding.Finding, error) {
	const condition = ` WHERE (edited OR state = 'confirmed' OR source = 'tester')
		AND (id, count) IN (SELECT finding, count(*) FROM occurrences WHERE exchange IN ` + listed + ` GROUP BY finding) ORDER BY id`
	return collect(ctx, s.db, scanFinding, selectFinding+condition, idList(exchanges))
}

// SetState keeps the tester's verdict on a finding. To confirm it is to adopt what a model wrote in it.
func (s Findings) SetState(ctx context.Context, id int64, state finding.State) error {
	if !slices.Contains([]finding.State{finding.Open, finding.Confirmed, finding.Dismissed}, state) {
		return fmt.Errorf("%q is no state of a finding", state)
	}
	return s.db.write(ctx, func(tx *transaction) error {
		return tx.exec(`UPDATE findings SET state = ?1, judged = 1, adopted = (?1 = 'confirmed') WHERE id = ?`, string(state), id)
	})
}

// SetSeverity keeps the tester's severity for a finding, which no later scan changes.
func (s Findings) SetSeverity(ctx context.Context, id int64, severity finding.Severity) error {
	return s.db.write(ctx, func(tx *transaction) error {
		return tx.exec(`UPDATE findings SET rated = ? WHERE id = ?`, int(severity), id)
	})
}

// OutOfScope reports whether a scope leaves out all of a finding's evidence or, if it has none, its address.
func (s Findings) OutOfScope(ctx context.Context, f finding.Finding, rules scope.Scope) (bool, error) {
	const isEvidence = `id IN (SELECT exchange FROM evidence WHERE finding = ?) LIMIT ?`
	var evidence []Summary
	err := s.exchanges.eachSummary(ctx, isEvidence, f.ID, maxEvidence, func(x Summary) { evidence = append(evidence, x) })
	if len(evidence) == 0 {
		evidence = []Summary{{Target: f.Target, Path: cmp.Or(f.Path, "/")}}
	}
	return !slices.ContainsFunc(evidence, func(x Summary) bool { return x.Verdict(rules) != scope.Out }), err
}

// Occurrences says which of some exchanges show a finding.
type Occurrences struct {
	Count int
	First []int64 // the ids of the first few
}

// Of returns, by its id, each finding that shows in the exchanges that q selects. It also counts those exchanges.
func (s Findings) Of(ctx context.Context, q Query) (found map[int64]Occurrences, exchanges int, err error) {
	const atOnce, few = 2000, 4
	var ids []int64
	for one, err := range s.exchanges.Find(ctx, q) {
		if err != nil {
			return nil, 0, err
		}
		ids = append(ids, one.ID)
	}
	found = map[int64]Occurrences{}
	count := func(rows *sql.Rows) error {
		var id, exchange int64
		err := rows.Scan(&id, &exchange)
		shown := found[id]
		shown.Count++
		if len(shown.First) < few {
			shown.First = append(shown.First, exchange)
		}
		found[id] = shown
		return err
	}
	for some := range slices.Chunk(ids, atOnce) {
		const query = `SELECT finding, exchange FROM json_each(?) CROSS JOIN occurrences ON exchange = value`
		if err := eachRow(ctx, s.db, count, query, idList(some)); err != nil {
			return nil, 0, err
		}
	}
	return found, len(ids), nil
}
