package accesstest

import (
	"cmp"
	"context"
	"slices"

	"belay/agent/internal/checks"
	"belay/agent/internal/checks/judge"
	"belay/agent/internal/checks/local"
	"belay/internal/access"
	"belay/internal/finding"
	"belay/internal/httpmsg"
)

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
			one, isFault := proof.Finding()
			if !isFault {
				continue
			}
			one, err = f.preferExposedFile(ctx, proof.Cell, one)
			if err != nil {
				return r, err
			}
			proving, found = append(proving, proof.Cell), append(found, one)
		}
	}
	ids, err := checks.Record(ctx, f.Store, found...)
	if err != nil {
		return r, err
	}
	for i, id := range ids {
		proving[i].Finding = id
		if slices.Contains(ids[:i], id) {
			continue
		}
		stored, err := f.Store.Findings.Get(ctx, id)
		if err != nil {
			return r, err
		}
		found[i].Path = stored.Path
		r.findings = append(r.findings, found[i])
	}
	filed := slices.Concat(proving, besideAnonymous(proving, r.cells))
	if err := cmp.Or(f.Store.Access.Put(ctx, filed...), f.reopen(ctx, proving, r.cells)); err != nil || r.pending() > 0 {
		return r, err
	}
	return r, f.Store.Access.Finish(ctx)
}

// preferExposedFile returns, in place of a cell's own finding, a local check's that says as gravely that the file is exposed.
// The request with no login then adds to that one.
func (f Family) preferExposedFile(ctx context.Context, c access.Cell, own finding.Finding) (finding.Finding, error) {
	if c.As != access.Nobody {
		return own, nil
	}
	x, err := f.Store.Exchanges.Get(ctx, c.Sent)
	if err != nil {
		return own, err
	}
	files := local.New().ExposedFiles(x)
	if len(files) == 0 || files[0].Severity < own.Severity {
		return own, nil
	}
	files[0].Evidence[0].Caption = "With no login, the file is served"
	return files[0], nil
}

// besideAnonymous returns the users' exposed cells at addresses that anybody can read, each with the finding that says so.
func besideAnonymous(proving, all []access.Cell) (beside []access.Cell) {
	findings := map[int64]int64{} // by exchange
	for _, c := range proving {
		if c.As == access.Nobody && c.Verdict == access.Exposed {
			findings[c.Exchange] = c.Finding
		}
	}
	for _, c := range all {
		if c.As != access.Nobody && c.Verdict == access.Exposed && findings[c.Exchange] != 0 {
			c.Finding = findings[c.Exchange]
			beside = append(beside, c)
		}
	}
	return beside
}

// reopen takes back the dismissal of an endpoint's finding that came of expected access, if other access is exposed there now.
func (f Family) reopen(ctx context.Context, proving, all []access.Cell) error {
	endpoints, err := checks.LoadEndpoints(ctx, f.Store)
	if err != nil {
		return err
	}
	endpointOf := func(c access.Cell) string { return c.Method + c.Target.URL(endpoints.Template(c.Target, c.Path)) }
	expected := map[string]bool{}
	for _, c := range all {
		if c.Expected {
			expected[endpointOf(c)] = true
		}
	}
	for _, c := range proving {
		if c.Verdict != access.Exposed || !expected[endpointOf(c)] {
			continue
		}
		if err := f.Store.Access.Expect(ctx, c, false); err != nil {
			return err
		}
	}
	return nil
}

// proofsIn returns the cells of a row that may be faults. If anybody can read an address, that is its one fault.
func (f Family) proofsIn(
	ctx context.Context, row access.Row, evidence map[int64]judge.Evidence,
) (proofs []judge.Proof, err error) {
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
