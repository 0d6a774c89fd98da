package agent

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools/accesstest"
)

// Access puts a test of who can read what on a card, and runs it if that is approved. It needs no model.
// The words are "new", to start a stopped test again; methods in capitals, which add requests that change state; and a filter.
// Each may be left out. Before the test, and if a session dies on the way, it offers the logins that are needed.
// As long as the test gets on, it offers a new card for whatever is left.
func (c *Chat) Access(ctx context.Context, words string, emit func(events.Event)) error {
	c.busy.Lock()
	defer c.busy.Unlock()
	if err := c.catchUp(ctx); err != nil {
		return err
	}
	run := accessRun{transcript: c.forCommand(emit), offered: map[string]bool{}}
	run.args, run.methods = parseAccess(words)
	if c.hasDeadSession(ctx) {
		run.offerLogins(ctx, accesstest.DeadUsers(run.prepare(ctx)), run.offered)
	}
	for goesOn := true; goesOn && ctx.Err() == nil; {
		result := run.performForTester(ctx, accesstest.Name, strings.TrimSpace(words), run.written())
		run.args.Restart = false
		goesOn = result.Outcome == events.OK && run.readyForMore(ctx, result.Text)
	}
	return ctx.Err()
}

// An accessRun is one /access command, with all its cards.
type accessRun struct {
	*transcript
	args    accesstest.Args
	methods []string
	offered map[string]bool // the users whose logins have been put on a card
	left    string          // what the last result said is still to do
}

func (r *accessRun) written() gate.Call {
	arguments, _ := json.Marshal(r.args) // a string and a flag
	return gate.Call{Arguments: string(arguments), AllowedMethods: r.methods}
}

// prepare returns what the next card would be.
func (r *accessRun) prepare(ctx context.Context) (gate.Call, error) {
	return r.chat.chats.calls.PrepareForTester(ctx, accesstest.Name, r.written())
}

// readyForMore reports whether another card can get on with what a result leaves undone.
func (r *accessRun) readyForMore(ctx context.Context, result string) bool {
	var stopped, left string
	for line := range strings.SplitSeq(result, "\n") {
		switch {
		case strings.HasPrefix(line, accesstest.StoppedPrefix):
			stopped = line
		case strings.HasPrefix(line, accesstest.LeftPrefix):
			left = line
		}
	}
	if left == "" || ctx.Err() != nil {
		return false
	}
	gotOn := stopped == "" && left != r.left
	r.left = left
	next, err := r.prepare(ctx)
	return r.offerLogins(ctx, accesstest.DeadUsers(next, err), r.offered) || gotOn && accesstest.Continues(next)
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
