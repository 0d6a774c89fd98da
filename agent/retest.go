package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools/retest"
	"belay/internal/finding"
)

// Retest puts the requests that show a finding on a card. If that is approved, it sends them and records whether the finding is
// fixed, unless their answers do not tell. Methods are those that may be sent though they change state. It needs no model.
func (c *Chat) Retest(ctx context.Context, id int64, methods []string, emit func(events.Event)) error {
	c.busy.Lock()
	defer c.busy.Unlock()
	if err := c.catchUp(ctx); err != nil {
		return err
	}
	t := c.forCommand(emit)
	arguments, _ := json.Marshal(retest.Args{ID: id}) // a number
	written := gate.Call{Arguments: string(arguments), AllowedMethods: methods}
	if c.hasDeadSession(ctx) {
		t.offerLogins(ctx, retest.DeadUsers(c.chats.calls.PrepareForTester(ctx, retest.Name, written)), map[string]bool{})
	}
	typed := strings.Join(append([]string{fmt.Sprint("f", id)}, methods...), " ")
	t.performForTester(ctx, retest.Name, typed, written)
	return ctx.Err()
}

// RecordRetest records the tester's own verdict on whether a finding is fixed. It sends nothing, and no tool leads to it.
func (c *Chat) RecordRetest(ctx context.Context, id int64, isFixed bool, emit func(events.Event)) error {
	now := time.Now()
	if err := c.chats.store.Findings.AddRetest(ctx, id, finding.Retest{Time: now, Fixed: isFixed}); err != nil {
		return fmt.Errorf("f%d: %w", id, err)
	}
	verdict := map[bool]string{true: "fixed", false: "still there"}[isFixed]
	emit(events.Notice{Text: fmt.Sprintf("f%d: %s on %s, by your own verdict", id, verdict, now.Format(time.DateOnly))})
	return nil
}
