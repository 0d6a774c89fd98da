package agent

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools/accesstest"
	"belay/internal/activity"
)

// Access puts a test of who can read what on a card, and runs it if that is approved. It needs no model.
// The words are "new", to start a stopped test again; methods in capitals, which add requests that change state; and a filter.
// Each may be left out. For each user whose session is dead, before or during the test, it first offers their login.
func (c *Chat) Access(ctx context.Context, words string, emit func(events.Event)) error {
	c.busy.Lock()
	defer c.busy.Unlock()
	if err := c.read(ctx); err != nil {
		return err
	}
	t := &transcript{chat: c, trace: activity.NewScanTrace(), show: emit}
	args, methods := parseAccess(words)
	written := func() gate.Call {
		arguments, _ := json.Marshal(args) // a string and a flag
		return gate.Call{Arguments: string(arguments), AllowedMethods: methods}
	}
	offered := map[string]bool{}
	c.offerLogins(ctx, t, c.deadUsers(ctx, written()), offered)
	for ctx.Err() == nil {
		result := t.performForTester(ctx, accesstest.Name, strings.TrimSpace(words), written())
		if result.Outcome != events.OK {
			break
		}
		lines := slices.DeleteFunc(strings.Split(result.Text, "\n"), func(line string) bool {
			return !strings.HasPrefix(line, accesstest.LeftPrefix) // the grid has the rest
		})
		for _, line := range lines {
			emit(events.Notice{Text: strings.TrimPrefix(line, accesstest.LeftPrefix)})
		}
		args.Restart = false
		if len(lines) == 0 || ctx.Err() != nil || !c.offerLogins(ctx, t, c.deadUsers(ctx, written()), offered) {
			break
		}
	}
	return ctx.Err()
}

// parseAccess splits what follows /access.
func parseAccess(words string) (args accesstest.Args, methods []string) {
	for rest := strings.TrimSpace(words); ; {
		word, after, _ := strings.Cut(rest, " ")
		switch {
		case word == "new" && !args.Restart:
			args.Restart = true
		case slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, word):
			methods = append(methods, word)
		default:
			args.Filter = rest
			return args, methods
		}
		rest = strings.TrimSpace(after)
	}
}

// deadUsers returns those whom an access test would have to leave out. It plans the test only if some session is dead.
func (c *Chat) deadUsers(ctx context.Context, written gate.Call) []string {
	if !c.hasDeadSession(ctx) {
		return nil
	}
	return accesstest.DeadUsers(c.chats.calls.PrepareForTester(ctx, accesstest.Name, written))
}
