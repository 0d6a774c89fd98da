package judge

import (
	"context"
	"fmt"
	"slices"

	"belay/internal/access"
	"belay/internal/httpmsg"
)

// JudgeOne judges a check of one exchange, and completes its proofs. Each has only Baseline and Sent so far. Those in
// others were sent as the user in As, and those in neighbours ask for another id as the exchange's own user.
func (s Source) JudgeOne(ctx context.Context, x httpmsg.Exchange, others, neighbours []*Proof) error {
	owner := s.makerOf(x.ID)
	if owner == access.Nobody {
		owner = fmt.Sprintf("the user of #%d", x.ID)
	}
	request := httpmsg.Parse(x.Request)
	var anonymous int64
	var cells []access.Cell
	all := slices.Concat(others, neighbours)
	attempts := make([]Attempt, len(all))
	for i, p := range all {
		p.Exchange, p.Method, p.Target, p.Path, p.Owner = x.ID, request.Method(), x.Target, request.Path(), owner
		if i >= len(others) {
			p.As = owner
		}
		attempt, err := s.Attempt(ctx, p.Sent, p.As)
		if err != nil {
			return err
		}
		if p.As == access.Nobody {
			anonymous = p.Sent
		}
		attempts[i], cells = attempt, append(cells, p.Cell)
	}
	baseline, err := s.Attempt(ctx, others[0].Baseline, owner)
	if err != nil {
		return err
	}
	j, err := s.NewJudge(ctx, cells)
	if err != nil {
		return err
	}
	j.Add(Row{Captured: x, Baseline: baseline, Others: attempts[:len(others)]})
	outcomes := j.Outcomes()[0]
	for _, attempt := range attempts[len(others):] {
		outcomes = append(outcomes, j.Neighbour(attempt.Exchange))
	}
	for i, p := range all {
		p.Verdict, p.Reason, p.Shown, p.Evidence = outcomes[i].Verdict, outcomes[i].Reason, outcomes[i].Shown, outcomes[i].Evidence
		p.Anonymous, p.Response = anonymous, string(httpmsg.Parse(attempts[i].Response).Readable())
	}
	return nil
}
