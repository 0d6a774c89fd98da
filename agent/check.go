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
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/activecheck"
)

// ActiveChecks returns the names that Check takes.
func ActiveChecks() []string { return active.Names() }

// CheckPurposes says what each of the ActiveChecks looks for, for a report.
func CheckPurposes() map[string]string { return active.Purposes() }

// Check puts a plan of active checks for one exchange on a card, and runs it if that is approved. It needs no model; a model
// gets the result with the next message. The words name the checks to run, by default all that fit, and with in:NAME the inputs.
// One may be the request's method, which allows a request that may change state.
func (c *Chat) Check(ctx context.Context, id int64, words []string, emit func(events.Event)) error {
	order := checkOrder{Args: activecheck.Args{ID: tools.ExchangeID(id)}}
	for _, word := range words {
		switch upper := strings.ToUpper(word); {
		case order.take(word):
		case word == upper || isCommonMethod(upper):
			order.methods = append(order.methods, upper)
		default: // the tool says which checks there are
			order.Checks = append(order.Checks, word)
		}
	}
	return c.runChecks(ctx, order, strings.Join(append([]string{fmt.Sprint("#", id)}, words...), " "), emit)
}

// CheckMatching is Check for one exchange of each endpoint that a filter matches. The filter follows the words of Check,
// of which methods are in capitals, and "again", which adds the endpoints that have been checked before.
// It offers a new card for whatever the last one had no room for.
func (c *Chat) CheckMatching(ctx context.Context, words string, emit func(events.Event)) error {
	var order checkOrder
	rest := strings.TrimSpace(words)
	for rest != "" {
		word, after, _ := strings.Cut(rest, " ")
		if word == "again" {
			order.Again = true
		} else if !order.take(strings.TrimSuffix(word, ",")) {
			break
		}
		rest = strings.TrimSpace(after)
	}
	order.Filter = &rest
	return c.runChecks(ctx, order, strings.TrimSpace(words), emit)
}

// A checkOrder is what the tester typed after /check.
type checkOrder struct {
	activecheck.Args
	methods []string
}

// take reports whether a word is a check, an input or a common method in capitals, and adds it if so.
func (o *checkOrder) take(word string) bool {
	switch name, isInput := strings.CutPrefix(word, "in:"); {
	case isInput && name != "":
		o.Inputs = append(o.Inputs, name)
	case isInput: // a lead of the whole request names no input
	case slices.Contains(ActiveChecks(), strings.ToLower(word)):
		o.Checks = append(o.Checks, word)
	case isCommonMethod(word):
		o.methods = append(o.methods, word)
	default:
		return false
	}
	return true
}

func isCommonMethod(word string) bool {
	return slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, word)
}

func (o *checkOrder) written() gate.Call {
	arguments, _ := json.Marshal(o.Args) // numbers, strings and a flag
	return gate.Call{Arguments: string(arguments), AllowedMethods: o.methods}
}

func (c *Chat) runChecks(ctx context.Context, order checkOrder, typed string, emit func(events.Event)) error {
	c.busy.Lock()
	defer c.busy.Unlock()
	if err := c.catchUp(ctx); err != nil {
		return err
	}
	t := c.forCommand(emit)
	if (active.Choice{Checks: order.Checks}).Names(active.Callback) {
		if t.performForTester(ctx, "collaborator_generate", "", gate.Call{Arguments: "{}"}).Outcome != events.OK {
			return ctx.Err()
		}
	}
	if c.hasDeadSession(ctx) {
		dead := activecheck.DeadUsers(c.chats.calls.PrepareForTester(ctx, activecheck.Name, order.written()))
		t.offerLogins(ctx, dead, map[string]bool{})
	}
	for goesOn := true; goesOn && ctx.Err() == nil; {
		goesOn = false
		result := t.performForTester(ctx, activecheck.Name, typed, order.written())
		if result.Outcome != events.OK {
			break
		}
		for line := range strings.Lines(result.Text) {
			if _, err := fmt.Sscanf(line, activecheck.LeftFormat, new(int), &order.After); err == nil {
				goesOn = true
			}
		}
	}
	return ctx.Err()
}
