package store

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"

	"belay/internal/finding"
	"belay/internal/httpmsg"
)

// A foldable is what folding needs of a stored finding.
type foldable struct {
	origin
	id             int64
	target         httpmsg.Target
	path           string
	samplePath     string // the path of its sample, or else its own
	severity       finding.Severity
	state          finding.State
	rated          sql.NullInt64
	judged, edited bool
	unseen         bool // it was made a moment ago, to succeed findings of an earlier version of the checks
}

// isWrittenUp is an SQL condition on a row of findings: the tester has written in it, has begun to, or has made it a part of
// another.
const isWrittenUp = `(` + isTesters + ` OR unsaved != '' OR id IN (
	SELECT value FROM findings AS whole, json_each(CAST(whole.includes AS TEXT))
	WHERE length(whole.includes) > 0 AND value NOT NULL))`

const selectFoldable = `SELECT id, host, port, tls, path, ifnull((SELECT path FROM exchanges WHERE id = sample), path),
	cause, sample, local_version, severity, state, rated, judged, ` + isWrittenUp + ` FROM findings `

func scanFoldable(rows *sql.Rows) (*foldable, error) {
	var f foldable
	err := rows.Scan(&f.id, &f.target.Host, &f.target.Port, &f.target.TLS, &f.path, &f.samplePath,
		&f.cause, &f.sample, &f.localVersion, &f.severity, &f.state, &f.rated, &f.judged, &f.edited)
	return &f, err
}

// care ranks how much work the tester has put into a finding.
func (f *foldable) care() int {
	switch {
	case f.edited:
		return 2
	case f.judged || f.rated.Valid:
		return 1
	}
	return 0
}

// canTakeIn reports whether other can be folded into f with nothing of the tester's lost. A dismissal spreads only to a mere
// lead, since testers also dismiss all but one of several twins.
func (f *foldable) canTakeIn(other *foldable) bool {
	isMereLead := func(f *foldable) bool {
		return f.care() == 0 && (f.unseen || f.localVersion != 0 && f.severity == finding.Info)
	}
	switch {
	case other.edited, f.rated.Valid && other.rated.Valid && f.rated != other.rated:
		return false
	case f.state == other.state:
		return true
	case f.state == finding.Dismissed:
		return isMereLead(other)
	case other.state == finding.Dismissed:
		return isMereLead(f)
	}
	return !f.judged || !other.judged
}

// A fold puts one finding into another.
type fold struct{ from, into *foldable }

// foldsOf returns how to make as few findings as possible of some twins. Those that the tester cared most for keep their ids,
// and then the oldest.
func foldsOf(twins []*foldable) (folds []fold) {
	slices.SortFunc(twins, func(a, b *foldable) int { return cmp.Or(cmp.Compare(b.care(), a.care()), cmp.Compare(a.id, b.id)) })
	var kept []*foldable
	for _, f := range twins {
		i := slices.IndexFunc(kept, func(k *foldable) bool { return k.state != finding.Dismissed && k.canTakeIn(f) })
		if i < 0 {
			i = slices.IndexFunc(kept, func(k *foldable) bool { return k.canTakeIn(f) })
		}
		if i < 0 {
			kept = append(kept, f)
			continue
		}
		into := kept[i]
		folds = append(folds, fold{from: f, into: into})
		if !into.judged && (f.judged || f.state != finding.Open) {
			into.state, into.judged = f.state, f.judged
		}
		if !into.rated.Valid {
			into.rated = f.rated
		}
		into.severity = max(into.severity, f.severity)
	}
	return folds
}

// Fold gives each check's finding the endpoint that template returns for its path, and makes one finding of those that then have
// the same cause and endpoint. The keys and ids of the others lead to that one from then on.
func (s Findings) Fold(ctx context.Context, template func(httpmsg.Target, string) string) error {
	moved, folds, err := planFolds(ctx, s.db, template)
	if err != nil || len(moved)+len(folds) == 0 {
		return err
	}
	return s.db.write(ctx, func(tx *transaction) error {
		moved, folds, err := planFolds(ctx, tx, template) // again, since the tester may just have given a verdict
		for _, f := range moved {
			err = cmp.Or(err, tx.exec(`UPDATE findings SET path = ? WHERE id = ?`, f.path, f.id))
		}
		if err != nil {
			return err
		}
		return applyFolds(tx, folds)
	})
}

// planFolds returns the findings whose endpoint has changed, and the folds that are due.
func planFolds(
	ctx context.Context, db querier, template func(httpmsg.Target, string) string,
) (moved []*foldable, folds []fold, err error) {
	all, err := collect(ctx, db, scanFoldable, selectFoldable+`WHERE cause != ''`)
	type fault struct {
		target      httpmsg.Target
		cause, path string
	}
	twins := map[fault][]*foldable{}
	for _, f := range all {
		if path := template(f.target, f.samplePath); path != f.path {
			f.path = path
			moved = append(moved, f)
		}
		key := fault{f.target, f.cause, f.path}
		if strings.HasPrefix(f.cause, finding.AtAnyPath) {
			key.path = ""
		}
		twins[key] = append(twins[key], f)
	}
	for group := range maps.Values(twins) {
		if len(group) > 1 {
			folds = append(folds, foldsOf(group)...)
		}
	}
	return moved, folds, err
}

func applyFolds(tx *transaction, folds []fold) error {
	if len(folds) == 0 {
		return nil
	}
	var gone, grown []int64
	for _, f := range folds {
		if err := f.apply(tx); err != nil {
			return err
		}
		gone, grown = append(gone, f.from.id), append(grown, f.into.id)
	}
	// Each of these reads a whole table, so they run once for all the folds.
	const isListed = `IN (SELECT value FROM json_each(?))`
	const successor = `(SELECT folded.finding FROM folded WHERE folded.id = this.finding)`
	return cmp.Or(
		tx.exec(`UPDATE access_cells AS this SET finding = `+successor+` WHERE finding `+isListed, idList(gone)),
		tx.exec(`UPDATE OR REPLACE occurrences AS this SET finding = `+successor+` WHERE finding `+isListed, idList(gone)),
		tx.exec(`UPDATE findings SET count = counted.n FROM (SELECT finding, count(*) AS n FROM occurrences
			WHERE finding `+isListed+` GROUP BY finding) AS counted WHERE counted.finding = id`, idList(grown)))
}

// apply moves all but the occurrences and the access test's cells. The more confident texts win, as with any repeat.
func (f fold) apply(tx *transaction) error {
	from, into := f.from.id, f.into.id
	whole, err := f.from.read(tx)
	if err != nil {
		return err
	}
	kept, err := f.into.read(tx)
	if err != nil {
		return err
	}
	return cmp.Or(
		updateFinding(tx, into, whole, f.from.origin),
		tx.exec(`UPDATE findings SET (state, judged, rated) = (?, ?, ?) WHERE id = ?`,
			string(f.into.state), f.into.judged, f.into.rated, into),
		tx.exec(`UPDATE retests SET finding = ? WHERE finding = ?`, into, from),
		noteRelapse(tx, into, f.from.proofOf(whole)),
		noteRelapse(tx, into, f.into.proofOf(kept)),
		tx.exec(`UPDATE folded SET finding = ? WHERE finding = ?`, into, from),
		tx.exec(`INSERT INTO folded SELECT key, id, ? FROM findings WHERE id = ?`, into, from),
		tx.exec(`DELETE FROM evidence WHERE finding = ?`, from),
		tx.exec(`DELETE FROM findings WHERE id = ?`, from))
}

// read returns the whole finding, with the severity that its check gave it.
func (f *foldable) read(tx *transaction) (finding.Finding, error) {
	read, err := collect(tx.ctx, tx, scanFinding, selectFinding+` WHERE id = ?`, f.id)
	if len(read) == 0 {
		return finding.Finding{}, cmp.Or(err, ErrNoFinding)
	}
	whole := read[0]
	whole.Severity = f.severity
	whole.Evidence, err = collect(tx.ctx, tx, scanEvidence, selectEvidence, f.id)
	return whole, err
}

// proofOf leaves a finding only the evidence that surely shows its fault. After a proof may come the leads that have joined it.
func (f *foldable) proofOf(whole finding.Finding) finding.Finding {
	if f.localVersion == 0 || f.edited || whole.IsLead {
		whole.Evidence = whole.Evidence[:min(1, len(whole.Evidence))]
	}
	return whole
}
