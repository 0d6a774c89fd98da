package chat

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"belay/agent/events"
	"belay/tui/internal/ui"
)

// RetestCommand is /retest.
func (c *Chat) RetestCommand(s ui.State, argument string) (ui.Intent, error) {
	words := append(strings.Fields(strings.ToUpper(argument)), "")
	id, err := strconv.ParseInt(strings.TrimPrefix(strings.TrimPrefix(words[0], "@"), "F"), 10, 64)
	if err != nil {
		return nil, errors.New("name a finding, as in /retest f7; then its method, if it may change state")
	}
	rest := words[1 : len(words)-1]
	switch {
	case !slices.Contains(rest, "FIXED") && !slices.Contains(rest, "OPEN"):
		return c.Retest(s, id, rest)
	case len(rest) > 1:
		return nil, errors.New("your own verdict is one word, and sends nothing: /retest f7 fixed, or /retest f7 open")
	}
	return c.recordVerdict(s, id, rest[0] == "FIXED")
}

func (c *Chat) recordVerdict(s ui.State, id int64, isFixed bool) (ui.Intent, error) {
	if err := whyNoTurn(s); err != nil {
		return nil, err
	}
	conversation := c.conversation
	return c.start("", func(ctx context.Context, emit func(events.Event)) error {
		return conversation.RecordRetest(ctx, id, isFixed, emit)
	}), nil
}

// Retest starts a turn that tries a finding again.
func (c *Chat) Retest(s ui.State, id int64, methods []string) (ui.Intent, error) {
	if err := whyNoTurn(s); err != nil {
		return nil, err
	}
	conversation := c.conversation
	return c.start("", func(ctx context.Context, emit func(events.Event)) error {
		return conversation.Retest(ctx, id, methods, emit)
	}), nil
}
