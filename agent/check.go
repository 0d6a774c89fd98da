package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"belay/agent/events"
	"belay/agent/internal/checks/active"
	"belay/agent/internal/gate"
	"belay/agent/internal/tools/requests"
)

// ActiveChecks returns the names that Check takes.
func ActiveChecks() []string { return active.Names() }

// Check puts a plan of active checks for one exchange on a card, and runs it if
// that is approved. It needs no model; a model gets the result with the next message.
// The words name the checks to run, by default all that fit. One may be the
// request's method, which allows a request that may change state.
func (c *Chat) Check(ctx context.Context, id int64, words []string, emit func(events.Event)) error {
	c.busy.Lock()
	defer c.busy.Unlock()
	if err := c.catchUp(ctx); err != nil {
		return err
	}
	t := c.forCommand(emit)
	typed := strings.Join(append([]string{fmt.Sprint("#", id)}, words...), " ")
	checks, method := splitMethod(words)
	arguments, _ := json.Marshal(map[string]any{"id": id, "checks": checks}) // a number and strings
	written := gate.Call{Arguments: string(arguments), AllowedMethods: strings.Fields(method)}
	if prepared, err := c.chats.calls.PrepareForTester(ctx, requests.ActiveCheck, written); err == nil {
		t.offerLogins(ctx, requests.DeadUsers(prepared), map[string]bool{})
	}
	result := t.performForTester(ctx, requests.ActiveCheck, typed, written)
	if result.Outcome == events.OK { // no reply follows to tell what the result's first line leaves out
		lines := strings.FieldsFunc(result.Text, func(r rune) bool { return r == '\n' })
		for _, line := range lines[1:] {
			emit(events.Notice{Text: line})
		}
	}
	return ctx.Err()
}

// splitMethod takes a word in capitals, or a common method in any letter case, for the method.
func splitMethod(words []string) (checks []string, method string) {
	for _, word := range words {
		upper := strings.ToUpper(word)
		common := slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, upper)
		if method == "" && (common || word == upper && !slices.Contains(ActiveChecks(), strings.ToLower(word))) {
			method = upper
		} else {
			checks = append(checks, word)
		}
	}
	return checks, method
}
