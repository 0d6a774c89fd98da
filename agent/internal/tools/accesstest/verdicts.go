package accesstest

import (
	"context"
	"errors"
	"slices"

	"belay/agent/internal/checks/judge"
	"belay/internal/access"
	"belay/internal/store"
	"belay/internal/users"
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
	if err := f.noteEnded(ctx, source.Roster, j.Ended()); err != nil {
		return result{}, err
	}
	return f.keep(ctx, cells, evidence)
}

// noteEnded tells the directory of the sessions that only the comparison has shown to be dead.
func (f Family) noteEnded(ctx context.Context, roster *users.Roster, exchanges []int64) error {
	for _, id := range exchanges {
		if session, known := roster.SessionOf(id); known && session.State != users.Dead {
			if err := f.Users.NoteEnded(ctx, id); err != nil {
				return err
			}
		}
	}
	return nil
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

// ignoreForgotten passes over a row of which the tester has deleted an exchange while the test ran.
func ignoreForgotten(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
