package accesstest

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/internal/access"
	"belay/internal/httpmsg"
	"belay/internal/users"
)

// A progress stores each request's place in the grid as it is sent, so that a test can go on after any kind of stop.
type progress struct {
	Family
	rows     map[int64]access.Row // by exchange
	refusals map[users.SessionID]int
}

// run sends the plan, and judges all that the test has sent so far, however the sending ends.
func (f Family) run(ctx context.Context, run tools.Invocation) (tools.Output, error) {
	p := run.Plan.(*plan)
	cells := slices.Clone(p.cells)
	var err error
	if p.goesOn {
		err = f.Store.Access.Put(ctx, slices.DeleteFunc(slices.Clone(cells), func(c access.Cell) bool { return c.Sent != 0 })...)
	} else {
		err = f.Store.Access.Begin(ctx, p.asked, cells)
	}
	if err != nil {
		return tools.Output{}, fmt.Errorf("nothing was sent, as the test cannot be stored: %w", err)
	}
	track := progress{Family: f, rows: map[int64]access.Row{}, refusals: map[users.SessionID]int{}}
	for _, row := range rowsIn(cells) {
		track.rows[row[0].Exchange] = row
	}
	lasting := context.WithoutCancel(ctx)
	done, stop := f.Sender.SendEach(ctx, run.Permit, run.Emit, func(i int, sent send.Sent) error {
		if err := sent.CheckComparable(); err != nil { // its cell stays to do
			return err
		}
		return track.note(lasting, p.steps[i], sent.ID)
	})
	if len(done) == 0 {
		return tools.Output{}, stop
	}
	result, err := f.judge(lasting, cells)
	if err != nil {
		return tools.Output{}, fmt.Errorf("%d requests were sent, but cannot be judged: %w", len(done), err)
	}
	result.sent, result.planned, result.stop = done, len(p.steps), stop
	return result.output(), nil
}

// note stores a request that has been sent. An error ends the test.
func (p *progress) note(ctx context.Context, s step, id int64) error {
	row := p.rows[s.exchange]
	isBaseline := s.as == row[0].Owner
	if isBaseline { // a baseline that ends the test is not kept, and so is sent again
		if err := p.checkSession(ctx, s, id); err != nil {
			return err
		}
	}
	for i := range row {
		switch c := &row[i]; {
		case isBaseline:
			c.Baseline = id
		case c.As == s.as:
			c.Sent, c.Pending, c.Reason = id, false, "sent, and not judged yet"
		}
	}
	return p.Store.Access.Put(ctx, row...)
}

// checkSession ends the test once a session has died, since all that is sent with it would be refused.
// One page may ask for the password again, so it takes two.
func (p *progress) checkSession(ctx context.Context, s step, baseline int64) error {
	roster, err := p.Users.Roster(ctx)
	if err != nil {
		return err
	}
	session, _ := roster.SessionOf(baseline)
	if session.State != users.Dead {
		return nil
	}
	x, err := p.Store.Exchanges.Get(ctx, baseline)
	response := httpmsg.Parse(x.Response)
	if err != nil || response.Status()/100 == 2 && !bytes.Contains(response.Readable(), []byte(`type="password"`)) {
		return err
	}
	p.refusals[session.ID]++
	if p.refusals[session.ID] < 2 {
		return nil
	}
	return fmt.Errorf("%s's session is dead", s.as)
}
