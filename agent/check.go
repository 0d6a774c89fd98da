package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/checks/active"
	"belay/agent/internal/tools"
	"belay/internal/activity"
	"belay/privacy"
)

// ActiveChecks returns the names that Check takes.
func ActiveChecks() []string { return active.Names() }

// Check puts a plan of active checks for one exchange on a card, and runs it if
// that is approved. It needs no model, and adds nothing to a model's history.
// Words are the checks to run, by default all that fit. One may be the
// request's method, which allows a request that may change state.
func (c *Chat) Check(ctx context.Context, id int64, words []string, emit func(Event)) error {
	c.busy.Lock()
	defer c.busy.Unlock()
	if err := c.read(ctx); err != nil {
		return err
	}
	t := &turn{Chat: c, trace: activity.NewScanTrace()}
	t.emit = t.saving(emit)
	arguments := strings.Join(append([]string{fmt.Sprint("#", id)}, words...), " ")
	t.emit(Call{tools.ActiveCheck, arguments})
	call := t.newCall(tools.ActiveCheck, arguments)

	var output tools.Output
	checks, method := splitMethod(words)
	prepared, err := c.agent.catalogue.PrepareChecks(ctx, id, checks, method)
	if err == nil {
		output, err = call.dispatch(ctx, prepared)
	}
	if call.err = err; err != nil {
		output = tools.Text(err.Error())
	}
	lasting := context.WithoutCancel(ctx)
	told := t.resultPart(privacy.HeardCall{}, author{}, output)
	result := Result{call.outcome(), t.shown(lasting, told)}
	t.logCall(call, told, output)
	t.saveResult(lasting, output, result)
	emit(result)
	if err == nil { // no reply follows to tell what the result's first line leaves out
		for _, line := range lines(result.Text)[1:] {
			emit(Notice{line})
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
