package accesstest

import (
	"context"
	"errors"
	"slices"

	"belay/agent/internal/checks/judge"
	"belay/internal/access"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
)

// judge gives each cell that has been sent its verdict, and stores the grid and its findings. It judges what earlier cards
// sent too, since one address is evidence about another.
func (f Family) judge(ctx context.Context, cells []access.Cell) (result, error) {
	source, err := judge.NewSource(ctx, f.Store, f.Users, f.Vault)
	if err != nil {
		return result{}, err
	}
	j, err := source.NewJudge(ctx, cells)
	if err != nil {
		return result{}, err
	}
	var judged [][]*access.Cell
	for _, row := range rowsIn(cells) {
		sent, err := addRow(ctx, j, source, row)
		if err != nil {
			return result{}, err
		}
		if sent != nil {
			judged = append(judged, sent)
		}
	}
	evidence := map[int64]judge.Evidence{} // by Cell.Sent
	for i, outcomes := range j.Outcomes() {
		for k, outcome := range outcomes {
			apply(outcome, judged[i][k])
			evidence[judged[i][k].Sent] = outcome.Evidence
		}
	}
	return f.keep(ctx, cells, evidence)
}

// addRow gives the judge a row that has its baseline and its request with no login, and returns the cells that were sent.
func addRow(ctx context.Context, j *judge.Judge, source judge.Source, row access.Row) (sent []*access.Cell, err error) {
	if row[0].Baseline == 0 || slices.ContainsFunc(row, func(c access.Cell) bool { return c.As == access.Nobody && c.Pending }) {
		return nil, nil
	}
	var given judge.Row
	given.Captured, err = source.Store.Exchanges.Get(ctx, row[0].Exchange)
	if err == nil {
		given.Baseline, err = source.Attempt(ctx, row[0].Baseline, row[0].Owner)
	}
	for i := 0; i < len(row) && err == nil; i++ {
		if row[i].Sent != 0 && !row[i].Pending {
			var attempt judge.Attempt
			attempt, err = source.Attempt(ctx, row[i].Sent, row[i].As)
			given.Others = append(given.Others, attempt)
			sent = append(sent, &row[i])
		}
	}
	if err != nil || sent == nil {
		return nil, ignoreForgotten(err)
	}
	j.Add(given)
	return sent, nil
}

// apply puts a verdict in a cell. A cell that a dead session or a missing token spoiled waits to be sent again.
func apply(outcome judge.Outcome, c *access.Cell) {
	c.Verdict, c.Reason, c.Shown, c.Finding = outcome.Verdict, outcome.Reason, outcome.Shown, 0
	c.Pending = outcome.Retry != ""
	if outcome.Retry == c.Owner {
		c.Baseline = 0
	}
}

// keep stores the cells, and then a finding for each endpoint that they show a fault of.
func (f Family) keep(ctx context.Context, cells []access.Cell, evidence map[int64]judge.Evidence) (r result, err error) {
	if err := f.Store.Access.Put(ctx, cells...); err != nil {
		return r, err
	}
	r.cells, err = f.Store.Access.Cells(ctx) // these say what the tester has marked as expected
	if err != nil {
		return r, err
	}
	var proving []access.Cell
	var found []finding.Finding
	for _, row := range rowsIn(r.cells) {
		proofs, err := f.proofsIn(ctx, row, evidence)
		if err != nil {
			return r, err
		}
		for _, proof := range proofs {
			if one, isFault := proof.Finding(); isFault {
				proving, found = append(proving, proof.Cell), append(found, one)
			}
		}
	}
	ids, _, err := f.Store.Findings.Record(ctx, found...)
	if err != nil {
		return r, err
	}
	for i, id := range ids {
		proving[i].Finding = id
		if !slices.Contains(ids[:i], id) {
			r.findings = append(r.findings, found[i])
		}
	}
	if err := f.Store.Access.Put(ctx, proving...); err != nil || r.pending() > 0 {
		return r, err
	}
	return r, f.Store.Access.Finish(ctx)
}

// proofsIn returns the cells of a row that may be faults. If anybody can read an address, that is its one fault.
func (f Family) proofsIn(ctx context.Context, row access.Row, evidence map[int64]judge.Evidence) (proofs []judge.Proof, err error) {
	var anonymous int64
	if i := slices.IndexFunc(row, func(c access.Cell) bool { return c.As == access.Nobody }); i >= 0 {
		anonymous = row[i].Sent
		if row[i].Verdict == access.Exposed {
			row = row[i : i+1]
		}
	}
	for _, c := range row {
		if c.Verdict != access.Exposed && evidence[c.Sent].Leak == nil {
			continue
		}
		x, err := f.Store.Exchanges.Get(ctx, c.Sent)
		if err != nil {
			return nil, err
		}
		response := string(httpmsg.Parse(x.Response).Readable())
		proofs = append(proofs, judge.Proof{Cell: c, Evidence: evidence[c.Sent], Anonymous: anonymous, Response: response})
	}
	return proofs, nil
}

// ignoreForgotten passes over a row of which the tester has deleted an exchange while the test ran.
func ignoreForgotten(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
